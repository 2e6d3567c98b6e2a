"""Where an edge crosses a short line in a picture, to a small fraction of a pixel."""

from __future__ import annotations

import numpy as np

from core.arrays import Array, Image
from core.compiled import kernel
from core.geometry import row
from core.parts import project_edgelet

BESIDE = 1.2  # pixels from the line to the two beside it, which average out noise and give the edge's direction
MIN_STEP = 3.5  # grey levels over two pixels
CLEAR_STEP = 25.0  # beyond which a stronger edge is no likelier to be the part's
MAX_ASKEW = np.tan(np.radians(24))
MIN_SIGMA_PX = 0.07  # pixels: the error of the clearest edge
CROWDED = 0.35, 2.6  # pixels between two edges
MAX_TAIL = 0.55  # of an edge's slope, two pixels from its middle
NOISE = 1.5  # pixels of error, times the step


def channels_of(image: Image) -> Array:
    """As the kernels take a picture, grey or not."""
    return np.ascontiguousarray(np.atleast_3d(image))


@kernel
def _light(level: np.float32, bend: np.float32) -> np.float32:
    """A lens blurs light, not grey levels. With a `bend` of 0 they are proportional; with 1 light is their square."""
    return level * (bend * level + np.float32(255) * (np.float32(1) - bend))


@kernel
def _profile(image: Array, bend: float, x: float, y: float, nx: float, ny: float, light: Array) -> bool:
    """Fill `light` (3 lines, samples, channels) across an edge."""
    half, k = (light.shape[1] - 1) / 2, np.float32(bend)
    room = half + BESIDE
    if not (room < x < image.shape[1] - 1 - room and room < y < image.shape[0] - 1 - room):
        return False
    for line in range(3):
        for step in range(light.shape[1]):
            u = x + (step - half) * nx - (line - 1) * BESIDE * ny
            v = y + (step - half) * ny + (line - 1) * BESIDE * nx
            j, i, one = np.uint64(u), np.uint64(v), np.uint64(1)
            a, b = np.float32(u - j), np.float32(v - i)
            for channel in range(image.shape[2]):
                p, q = np.float32(image[i, j, channel]), np.float32(image[i, j + one, channel])
                r, s = np.float32(image[i + one, j, channel]), np.float32(image[i + one, j + one, channel])
                p, q, r, s = _light(p, k), _light(q, k), _light(r, k), _light(s, k)
                upper, lower = p + a * (q - p), r + a * (s - r)
                light[line, step, channel] = upper + b * (lower - upper)
    return True


@kernel
def _crossing(light: Array, bend: float, gradients: Array) -> tuple[float, float, float]:
    """The likeliest edge's offset from the middle of a profile, its variance and its step. The step is 0 for none."""
    samples, channels = light.shape[1], light.shape[2]
    half = (samples - 1) / 2
    for at in range(1, samples - 1):
        squares = np.float32(1e-3)
        for channel in range(channels):
            rise = np.float32(0)
            for line in range(3):
                rise += light[line, at + 1, channel] - light[line, at - 1, channel]
            squares += rise * rise
        gradients[at] = squares
    best, found = 0.0, (0.0, 1.0, 0.0)
    for at in range(2, samples - 2):
        if gradients[at] < gradients[at - 1] or gradients[at] <= gradients[at + 1]:
            continue
        level = askew = 0.0
        for channel in range(channels):
            level += light[1, at, channel]
            rise = light[1, at + 1, channel] - light[1, at - 1, channel]
            askew += rise * (light[2, at, channel] - light[0, at, channel])
        step = np.sqrt(gradients[at] / (channels * (255 * (1 - bend)) ** 2 + 4 * bend * level + 120)) / 3
        if step < MIN_STEP or abs(askew) * 9 > MAX_ASKEW * BESIDE * gradients[at]:
            continue
        # A blurred step's slope is a Gaussian, whose logarithm is a parabola.
        before, after = np.log(gradients[at - 1] / gradients[at]) / 2, np.log(gradients[at + 1] / gradients[at]) / 2
        offset = at - half + (after - before) / (-2 * (before + after))
        score = np.sqrt(min(step, CLEAR_STEP)) / (1 + (2 * offset / (half - 2)) ** 2)
        if score > best:
            width = max(-1 / (before + after), 1.0)  # squared: wide where the edge is soft, or two have merged
            best, found = score, (offset, (MIN_SIGMA_PX**2 + (NOISE / step) ** 2) * width * width, step)
    return found


@kernel
def measure(image: Array, bend: float, lines: Array, reach: int) -> Array:
    """For lines (n, 4) of a pixel and a unit direction: the crossing's offset, variance and step (n, 3).

    The step is 0 where no edge is within `reach` pixels, and -1 where the line leaves the picture.
    """
    light, gradients = np.empty((3, 2 * reach + 5, image.shape[2]), np.float32), np.empty(2 * reach + 5)
    found = np.empty((len(lines), 3))
    for index in range(len(lines)):
        inside = _profile(image, bend, lines[index, 0], lines[index, 1], lines[index, 2], lines[index, 3], light)
        found[index, 0], found[index, 1], found[index, 2] = (
            _crossing(light, bend, gradients) if inside else (0.0, 1.0, -1.0)
        )
    return found


@kernel
def abrupt(image: Array, lines: Array) -> Array:
    """Which lines cross a step that ends on one side or the other. The shading of a curved surface does not."""
    light, steps = np.empty((3, 7, image.shape[2]), np.float32), np.zeros(len(lines), np.bool_)
    for n in range(len(lines)):
        if _profile(image, 0.0, lines[n, 0], lines[n, 1], lines[n, 2], lines[n, 3], light):
            before = middle = after = 0.0
            for channel in range(image.shape[2]):
                before += (light[:, 2, channel].sum() - light[:, 0, channel].sum()) ** 2
                middle += (light[:, 4, channel].sum() - light[:, 2, channel].sum()) ** 2
                after += (light[:, 6, channel].sum() - light[:, 4, channel].sum()) ** 2
            steps[n] = min(before, after) < MAX_TAIL**2 * middle
    return steps


@kernel
def uncrowded(lines: Array) -> Array:
    """Which lines have no other edge just beside theirs, as the two of a face seen nearly edge on: those merge."""
    apart = np.ones(len(lines), np.bool_)
    for one in range(len(lines)):
        x, y, nx, ny = lines[one, 0], lines[one, 1], lines[one, 2], lines[one, 3]
        for other in range(one):
            dx, dy = lines[other, 0] - x, lines[other, 1] - y
            if abs(dx) < 6 and abs(dy) < 6 and abs(nx * lines[other, 2] + ny * lines[other, 3]) > 0.97:
                near, far = abs(dx * nx + dy * ny), abs(dx * lines[other, 2] + dy * lines[other, 3])
                if CROWDED[0] < min(near, far) < CROWDED[1]:
                    apart[one] = apart[other] = False
    return apart


@kernel
def lines_across(lens: Array, pose: Array, points: Array, tangents: Array) -> Array:
    lines = np.empty((len(points), 4))
    for n in range(len(points)):
        lines[n, 0], lines[n, 1], lines[n, 2], lines[n, 3] = project_edgelet(
            lens, pose, row(points, n), row(tangents, n)
        )
    return lines


@kernel
def as_matches(lines: Array, crossings: Array) -> Array:
    """In the form of patches' matches: an edge fixes a place only across itself."""
    matches = np.empty((len(lines), 6))
    for n in range(len(lines)):
        nx, ny, offset, weight = lines[n, 2], lines[n, 3], crossings[n, 0], 1 / crossings[n, 1]
        matches[n, 0], matches[n, 1] = lines[n, 0] + offset * nx, lines[n, 1] + offset * ny
        matches[n, 2], matches[n, 3], matches[n, 4] = weight * nx * nx, weight * nx * ny, weight * ny * ny
        matches[n, 5] = crossings[n, 2]
    return matches
