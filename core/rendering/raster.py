"""The studio's per-pixel loops: which face a ray meets, and that face's filtered colour.

A ray is (x, y, 1) in the camera's frame, so lens distortion is the caller's affair. A face is convex. It is given by
`edges` (k, 3), each the normal of a plane through the camera that has the face on its positive side, and by
`mapping` (3, 3), which takes a ray to (u, v, 1) / depth, where u and v count texels.
"""

import cv2
import numpy as np

from core.arrays import Array, Image
from core.compiled import kernel

SAMPLES = 16  # in a pixel that an outline crosses
# A lattice in which no two samples share a row or a column, so that upright edges get 16 shades too.
_LATTICE = (np.column_stack([np.arange(SAMPLES), np.arange(SAMPLES) * 5 % SAMPLES]) + 0.5) / SAMPLES - 0.5
FILTER_VARIANCE = 0.45**2  # pixels squared
MAX_TAPS = 8
FILTER_KEPT = 16  # for so many pixels of a row, over which it barely changes


def pyramid(picture: Image) -> tuple[Array, Array]:
    """All halvings of a picture end to end (n, 3), and each one's start, width and height."""
    levels = [picture]
    while min(levels[-1].shape[:2]) > 2:
        levels.append(cv2.pyrDown(levels[-1], borderType=cv2.BORDER_REPLICATE))
    starts = np.cumsum([0] + [level.size // 3 for level in levels])
    layout = [(start, level.shape[1], level.shape[0]) for start, level in zip(starts, levels, strict=False)]
    return np.concatenate([level.reshape(-1, 3) for level in levels]), np.array(layout, np.int64)


def samples_round(rays: Array, pixel: float) -> Array:
    """(n, SAMPLES, 2) rays spread over the pixels of `rays` (n, 2)."""
    return (rays[:, None] + _LATTICE * pixel).astype(np.float32)


@kernel
def cover(rays: Array, edges: Array, mapping: Array, face: int, faces: Array, nearness: Array) -> None:
    """Enter `face` and its 1 / depth for those of `rays` (h, w, 2) on which it is the nearest so far."""
    for row in range(len(rays)):
        for column in range(rays.shape[1]):
            x, y = rays[row, column, 0], rays[row, column, 1]
            near = mapping[2, 0] * x + mapping[2, 1] * y + mapping[2, 2]
            if near > nearness[row, column]:
                for edge in range(len(edges)):
                    if edges[edge, 0] * x + edges[edge, 1] * y + edges[edge, 2] < 0:
                        break
                else:
                    faces[row, column], nearness[row, column] = face, near


@kernel
def paint(rays: Array, pixel: float, mapping: Array, texels: Array, layout: Array, weights: Array, out: Array) -> None:
    """Add a face's colour at `rays` (h, w, 2), times `weights` (h, w), to `out` (h, w, 3)."""
    (ux, uy, u1), (vx, vy, v1), (nx, ny, n1) = mapping
    for row in range(len(rays)):
        stale = 0
        for column in range(rays.shape[1]):
            if weights[row, column] == 0:
                continue
            x, y = rays[row, column, 0], rays[row, column, 1]
            depth = 1 / max(nx * x + ny * y + n1, 1e-3)
            u, v = (ux * x + uy * y + u1) * depth, (vx * x + vy * y + v1) * depth
            if column >= stale:
                stale, reach = column + FILTER_KEPT, depth * pixel
                gradients = (ux - u * nx) * reach, (uy - u * ny) * reach, (vx - v * nx) * reach, (vy - v * ny) * reach
                taps, step_u, step_v, level, coarse = _filter(*gradients, len(layout))
                shrink = 0.5**level
            u, v = (u - (taps - 1) / 2 * step_u) * shrink, (v - (taps - 1) / 2 * step_v) * shrink
            blue = green = red = 0.0
            for _ in range(taps):
                b, g, r = _bilinear(texels, layout, level, u, v)
                if coarse:
                    b2, g2, r2 = _bilinear(texels, layout, level + 1, u / 2, v / 2)
                    b, g, r = b + coarse * (b2 - b), g + coarse * (g2 - g), r + coarse * (r2 - r)
                blue, green, red, u, v = blue + b, green + g, red + r, u + step_u * shrink, v + step_v * shrink
            weight = weights[row, column] / taps
            out[row, column, 0] += weight * blue
            out[row, column, 1] += weight * green
            out[row, column, 2] += weight * red


@kernel
def _filter(ux: float, uy: float, vx: float, vy: float, levels: int) -> tuple[int, float, float, int, float]:
    """From the texels to a pixel: the taps, the step between them, the finer level, and the coarser one's share.

    A pixel covers an ellipse of the print. Its short axis picks two levels to blend, and taps run along its long one.
    """
    uu, uv, vv = ux * ux + uy * uy, ux * vx + uy * vy, vx * vx + vy * vy
    spread = np.hypot((uu - vv) / 2, uv)
    long = (uu + vv) / 2 + spread
    # Read bilinearly, level n has a variance of 4^n / 2 - 1 / 3 texels squared.
    short = max(long - 2 * spread, long / MAX_TAPS**2, 1 / 6 / FILTER_VARIANCE)
    taps, step_u, step_v = 1, 0.0, 0.0
    if long > 1.5 * short:
        taps = int(np.sqrt(long / short) + 0.8)
        step = np.sqrt(12 * FILTER_VARIANCE * (long - short) / (taps * taps - 1) / (2 * spread))
        step_u, step_v = step * np.sqrt(max(long - vv, 0.0)), step * np.copysign(np.sqrt(max(long - uu, 0.0)), uv)
    level, wanted = 0, 2 * FILTER_VARIANCE * short + 2 / 3
    while wanted >= 4 and level < levels - 2:
        level, wanted = level + 1, wanted / 4
    return taps, step_u, step_v, level, min((wanted - 1) / 3, 1.0) if wanted > 1.01 else 0.0


@kernel
def _bilinear(texels: Array, layout: Array, level: int, u: float, v: float) -> tuple[float, float, float]:
    start, width, height = layout[level, 0], layout[level, 1], layout[level, 2]
    u, v = min(max(u, 0.0), width - 1.001), min(max(v, 0.0), height - 1.001)
    right, down = u - int(u), v - int(v)
    # Unsigned, so that no index is checked for counting from the end.
    top = np.uint64(start + int(v) * width + int(u))
    low, one = top + np.uint64(width), np.uint64(1)
    w, x, y, z = (1 - right) * (1 - down), right * (1 - down), (1 - right) * down, right * down
    return (
        w * texels[top, 0] + x * texels[top + one, 0] + y * texels[low, 0] + z * texels[low + one, 0],
        w * texels[top, 1] + x * texels[top + one, 1] + y * texels[low, 1] + z * texels[low + one, 1],
        w * texels[top, 2] + x * texels[top + one, 2] + y * texels[low, 2] + z * texels[low + one, 2],
    )
