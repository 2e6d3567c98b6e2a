"""A picture's edges, a pixel at a time."""

from __future__ import annotations

import cv2
import numpy as np

from core.arrays import Array, Image
from core.compiled import kernel

ORIENTATIONS = 240  # steps in 180 degrees; an edge has no front or back
NONE = 255
SOBEL_GAIN = 4
BESIDE, ALONG = 2.4, 4.0  # pixels from an edge at which its sides are looked at, and how far each way
UNEVEN = 0.35  # of the step across an edge: how much its plainer side may vary along it
_NORMALS = np.column_stack([f(np.arange(ORIENTATIONS) * np.pi / ORIENTATIONS) for f in (np.cos, np.sin)])


def orientation_map_of(image: Image, min_step: float) -> Array:
    """uint8: the direction across the edge at each pixel, or `NONE`. Colour counts, by its strongest channel."""
    across, down = (cv2.Sobel(image, cv2.CV_16S, *order) for order in ((1, 0), (0, 1)))
    edges = cv2.Canny(across, down, SOBEL_GAIN * min_step, 1.6 * SOBEL_GAIN * min_step, L2gradient=True)
    return _directions(edges, np.atleast_3d(across), np.atleast_3d(down))


@kernel
def direction_of(x: float, y: float) -> int:
    return int(np.arctan2(y, x) * (ORIENTATIONS / np.pi) + 2 * ORIENTATIONS + 0.5) % ORIENTATIONS


@kernel
def _directions(edges: Array, across: Array, down: Array) -> Array:
    orientations = np.full(edges.shape, NONE, np.uint8)
    for i in range(edges.shape[0]):
        for j in range(edges.shape[1]):
            if edges[i, j]:
                x = y = 0.0
                for channel in range(across.shape[2]):
                    u, v = float(across[i, j, channel]), float(down[i, j, channel])
                    if u * u + v * v > x * x + y * y:
                        x, y = u, v
                orientations[i, j] = direction_of(x, y)
    return orientations


@kernel
def keep_plain_sided(orientations: Array, image: Array) -> None:
    """Suppress the edges that a textureless part cannot have: those along which neither side keeps one colour."""
    height, width, channels = image.shape
    rim = ALONG + BESIDE
    for i in range(height):
        for j in range(width):
            if orientations[i, j] == NONE:
                continue
            if not (rim <= i < height - rim and rim <= j < width - rim):
                orientations[i, j] = NONE
                continue
            nx, ny = _NORMALS[orientations[i, j], 0], _NORMALS[orientations[i, j], 1]
            evenest, step = 255.0, 0.0
            for channel in range(channels):
                dj, di = round(1.6 * nx), round(1.6 * ny)
                step = max(step, abs(float(image[i + di, j + dj, channel]) - float(image[i - di, j - dj, channel])))
            for side in (-BESIDE, BESIDE):
                widest = 0.0
                for channel in range(channels):
                    low, high = 255.0, 0.0
                    for ahead in (-ALONG, -ALONG / 2, 0.0, ALONG / 2, ALONG):
                        x, y = j + side * nx - ahead * ny + 0.5, i + side * ny + ahead * nx + 0.5
                        level = float(image[np.uint64(y), np.uint64(x), channel])
                        low, high = min(low, level), max(high, level)
                    widest = max(widest, high - low)
                evenest = min(evenest, widest)
            if evenest > 2 + UNEVEN * step:
                orientations[i, j] = NONE
