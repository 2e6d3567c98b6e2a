"""Warping a taught patch to another view, and finding it there to a fraction of a pixel.

A patch is a small disc on the part's surface. Seen from further off or at a slant it covers fewer pixels, and only
those count: the rest would show the background or the next face.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from core.arrays import Array
from core.compiled import kernel
from core.geometry import Vector, along, project, row, tangents, transform
from core.parts import LEVELS, Pyramids, Warp, sample

SIDE = 16  # of the square of pixels that holds a patch
AREA = SIDE * SIDE
RADIUS_PX = 10.0  # of a patch, in taught pixels
MIN_RADIUS_PX = 2.0  # pixels from a patch's middle to its edge, however far off or slanted
MAX_SLIDE_PX = 4.0  # pixels that a patch may slide
MAX_STEPS = 8
CONVERGED_PX = 0.04  # pixels
MIN_SIGMA_PX = 0.04  # pixels; however clean a patch, its surface is not quite flat and its taught pose not quite right
BLUR_AT = 1.45  # taught pixels to a picture's pixel, above which the next level is sampled so as not to alias
UNSEEN = -2.0  # the NCC score of a patch that does not lie wholly in both pictures

_DOWN, _ACROSS = (np.indices((SIDE, SIDE)).reshape(2, AREA) - (SIDE - 1) / 2).astype(np.float32)


class Match(NamedTuple):
    """Where a patch was found, in pixels of level 0, and the inverse covariance of that place."""

    x: float
    y: float
    xx: float
    xy: float
    yy: float
    ncc: float  # normalised cross-correlation, or UNSEEN


class Scratch(NamedTuple):
    bordered: Array  # the template, with one more pixel all round for its gradients
    basis: Array  # (4, AREA): the template, its gradients along x and y, and each pixel's weight
    window: Array  # (AREA,) of the picture


@kernel
def scratch() -> Scratch:
    bordered, basis = np.empty((SIDE + 2, SIDE + 2), np.float32), np.empty((4, AREA), np.float32)
    return Scratch(bordered, basis, np.empty(AREA, np.float32))


@kernel
def _footprint(lens: Array, pose: Array, point: Vector, normal: Vector) -> tuple[float, float, Warp]:
    """The point's pixel, and the pixels that it moves for each metre along each tangent."""
    first, second = tangents(normal)
    x, y = project(lens, pose, point)
    x1, y1 = project(lens, pose, along(point, first, 1e-6))
    x2, y2 = project(lens, pose, along(point, second, 1e-6))
    return x, y, (1e6 * (x1 - x), 1e6 * (x2 - x), 1e6 * (y1 - y), 1e6 * (y2 - y))


@kernel
def warp_template(
    taught: Pyramids, source: int, seen: Pyramids, target: int, level: int, point: Vector, normal: Vector, out: Array
) -> tuple[bool, float, float, int, int]:
    """Fill `out` with the surface round `point` as `target` should show it at `level`, using the pixels of `source`.

    The template lies on whole pixels of the target. Returns whether it could be made, the point's pixel at that
    level, and the template's left column and top row.
    """
    x, y, (a, b, c, d) = _footprint(seen.lenses[target], seen.poses[target], point, normal)
    u, v, (e, f, g, h) = _footprint(taught.lenses[source], taught.poses[source], point, normal)
    x, y, half = x / (1 << level), y / (1 << level), (len(out) - 1) / 2
    if not (abs(x) < 1e6 and abs(y) < 1e6):
        return False, x, y, 0, 0
    left, top = int(np.floor(x - half + 0.5)), int(np.floor(y - half + 0.5))
    scale = (1 << level) / (a * d - b * c)
    a, b, c, d = (e * d - f * c) * scale, (f * a - e * b) * scale, (g * d - h * c) * scale, (h * a - g * b) * scale
    dx, dy = left + half - x, top + half - y
    u, v, own = u + a * dx + b * dy, v + c * dx + d * dy, 0
    while own < LEVELS - 1 and abs(a * d - b * c) > BLUR_AT**2:
        u, v, a, b, c, d, own = u / 2, v / 2, a / 2, b / 2, c / 2, d / 2, own + 1
    made = a * d > b * c and sample(taught.pixels, taught.layout[source, own], u, v, (a, b, c, d), out)
    return made, x, y, left, top


@kernel
def _weigh(footprint: Warp, radius: float, weights: Array) -> None:
    """1 inside the ellipse that a disc of `radius` metres projects to, fading to 0 at its edge."""
    a, b, c, d = footprint
    xx, yy = radius**2 * (a * a + b * b) + MIN_RADIUS_PX**2, radius**2 * (c * c + d * d) + MIN_RADIUS_PX**2
    xy = radius**2 * (a * c + b * d)
    det = xx * yy - xy * xy
    p, q, r = np.float32(yy / det), np.float32(-2 * xy / det), np.float32(xx / det)
    for k in range(AREA):
        x, y = _ACROSS[k], _DOWN[k]
        fade = np.float32(2) * (np.float32(1) - p * x * x - q * x * y - r * y * y)
        fade = fade if fade > 0 else np.float32(0)
        weights[k] = fade if fade < 1 else np.float32(1)


@kernel
def _prepare(bordered: Array, basis: Array) -> tuple[float, float, float, float, float]:
    """Take brightness out of the template, and brightness and contrast out of its gradients.

    Returns the sum of the weights, the template's squared length and its gradient matrix.
    """
    t, gx, gy, weights, half = basis[0], basis[1], basis[2], basis[3], np.float32(0.5)
    for i in range(SIDE):
        for j in range(SIDE):
            t[i * SIDE + j] = bordered[i + 1, j + 1]
            gx[i * SIDE + j] = half * (bordered[i + 1, j + 2] - bordered[i + 1, j])
            gy[i * SIDE + j] = half * (bordered[i + 2, j + 1] - bordered[i, j + 1])
    area = mean = mean_x = mean_y = tt = tx = ty = xx = xy = yy = np.float32(0)
    for k in range(AREA):
        w = weights[k]
        area, mean, mean_x, mean_y = area + w, mean + w * t[k], mean_x + w * gx[k], mean_y + w * gy[k]
    mean, mean_x, mean_y = mean / area, mean_x / area, mean_y / area
    for k in range(AREA):
        t[k] -= mean
        part = weights[k] * t[k]
        tt, tx, ty = tt + part * t[k], tx + part * gx[k], ty + part * gy[k]
    tt += np.float32(1e-3)
    tx, ty = tx / tt, ty / tt
    for k in range(AREA):
        x, y, w = gx[k] - mean_x - tx * t[k], gy[k] - mean_y - ty * t[k], weights[k]
        gx[k], gy[k], xx, xy, yy = x, y, xx + w * x * x, xy + w * x * y, yy + w * y * y
    return float(area), float(tt), float(xx), float(xy), float(yy)


@kernel
def _cut(pixels: Array, place: Array, left: float, top: float, window: Array) -> bool:
    """`sample` for a window that is only shifted: all its pixels share four weights, so rows go as vectors."""
    if not (0 <= left < place[1] - SIDE and 0 <= top < place[2] - SIDE):
        return False
    a, b = np.float32(left - int(left)), np.float32(top - int(top))
    width, one = np.uint64(place[1]), np.uint64(1)
    start = np.uint64(place[0] + int(top) * place[1] + int(left))
    for i in range(SIDE):
        for j in range(SIDE):
            at = start + np.uint64(i) * width + np.uint64(j)
            upper, lower = np.float32(pixels[at]), np.float32(pixels[at + width])
            upper += a * (np.float32(pixels[at + one]) - upper)
            lower += a * (np.float32(pixels[at + width + one]) - lower)
            window[i * SIDE + j] = upper + b * (lower - upper)
    return True


@kernel
def _compare(basis: Array, window: Array, area: float) -> tuple[float, float, float, float]:
    """The window's squared length about its mean, and its products with the template and its gradients."""
    total = squares = with_t = with_x = with_y = np.float32(0)
    for k in range(AREA):
        value = window[k] - window[(AREA + SIDE) // 2]  # keeps the sums small enough for float32
        part = basis[3, k] * value
        total, squares = total + part, squares + part * value
        with_t, with_x, with_y = with_t + part * basis[0, k], with_x + part * basis[1, k], with_y + part * basis[2, k]
    return max(float(squares) - float(total) ** 2 / area, 1e-3), float(with_t), float(with_x), float(with_y)


@kernel
def match(
    taught: Pyramids, source: int, seen: Pyramids, target: int, level: int, point: Vector, normal: Vector, work: Scratch
) -> Match:
    """Slide the warped patch to its best place, by inverse-compositional Lucas-Kanade with free gain and bias."""
    made, x, y, left, top = warp_template(taught, source, seen, target, level, point, normal, work.bordered)
    if not made:
        return Match(0.0, 0.0, 0.0, 0.0, 0.0, UNSEEN)
    radius = RADIUS_PX * transform(taught.poses[source], point)[2] / taught.lenses[source, 0]
    _weigh(_footprint(seen.lenses[target], seen.poses[target], point, normal)[2], radius, work.basis[3])
    area, tt, xx, xy, yy = _prepare(work.bordered, work.basis)
    damping = 0.01 * (xx + yy) + 1e-3  # keeps a patch on an edge from sliding along it
    det = (xx + damping) * (yy + damping) - xy * xy
    dx = dy = ncc = 0.0
    for attempt in range(MAX_STEPS):
        if not _cut(seen.pixels, seen.layout[target, level], left + 1 + dx, top + 1 + dy, work.window):
            return Match(0.0, 0.0, 0.0, 0.0, 0.0, 0.0 if attempt else UNSEEN)
        ww, with_t, with_x, with_y = _compare(work.basis, work.window, area)
        ncc, scale = with_t / np.sqrt(tt * ww), np.sqrt(tt / ww) / det
        step_x = scale * ((yy + damping) * with_x - xy * with_y)
        step_y = scale * ((xx + damping) * with_y - xy * with_x)
        dx, dy = dx - step_x, dy - step_y
        if dx * dx + dy * dy > MAX_SLIDE_PX**2:
            return Match(0.0, 0.0, 0.0, 0.0, 0.0, 0.0)
        if step_x * step_x + step_y * step_y < CONVERGED_PX**2:
            break
    # What is left unexplained is taken as noise, of which neighbouring pixels share much.
    noise = 8 * tt * max(1 - ncc * ncc, 1e-3) / area
    xx, xy, yy = xx / noise, xy / noise, yy / noise
    floor = MIN_SIGMA_PX**2 * (xx * yy - xy * xy)  # adds that to the covariance, which may be singular
    size = float(1 << level)
    scale = 1 / (size * size * (1 + MIN_SIGMA_PX**2 * (xx + yy + floor)))
    return Match((x + dx) * size, (y + dy) * size, (xx + floor) * scale, xy * scale, (yy + floor) * scale, ncc)


@kernel
def match_all(
    taught: Pyramids, sources: Array, seen: Pyramids, target: int, level: int, points: Array, normals: Array
) -> Array:
    """One `Match` a row."""
    matches, work = np.empty((len(points), 6)), scratch()
    for index in range(len(points)):
        found = match(taught, sources[index], seen, target, level, row(points, index), row(normals, index), work)
        for column in range(6):
            matches[index, column] = found[column]
    return matches


MIN_FACING = 0.17  # cosine
