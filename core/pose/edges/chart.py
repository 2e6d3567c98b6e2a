"""A picture's edges, a pixel at a time."""

from __future__ import annotations

import cv2
import numpy as np

from core.arrays import Array, Image
from core.compiled import kernel

TURN = 240  # steps in half a turn; an edge has no front or back
NONE = 255
SOBEL_GAIN = 4


def chart_of(image: Image, least_step: float) -> Array:
    """uint8: the direction across the edge at each pixel, or `NONE`. Colour counts, by its strongest channel."""
    across, down = (cv2.Sobel(image, cv2.CV_16S, *order) for order in ((1, 0), (0, 1)))
    edges = cv2.Canny(across, down, SOBEL_GAIN * least_step, 1.6 * SOBEL_GAIN * least_step, L2gradient=True)
    return _directions(edges, np.atleast_3d(across), np.atleast_3d(down))


@kernel
def direction_of(x: float, y: float) -> int:
    return int(np.arctan2(y, x) * (TURN / np.pi) + 2 * TURN + 0.5) % TURN


@kernel
def _directions(edges: Array, across: Array, down: Array) -> Array:
    chart = np.full(edges.shape, NONE, np.uint8)
    for i in range(edges.shape[0]):
        for j in range(edges.shape[1]):
            if edges[i, j]:
                x = y = 0
                for channel in range(across.shape[2]):
                    u, v = int(across[i, j, channel]), int(down[i, j, channel])
                    if u * u + v * v > x * x + y * y:
                        x, y = u, v
                chart[i, j] = direction_of(x, y)
    return chart
