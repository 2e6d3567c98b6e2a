"""Which parts of the picture the board has been seen in, and where to hold it next."""

from __future__ import annotations

from collections.abc import Iterable

import cv2
import numpy as np

from core.arrays import Array
from core.calibration.views import Markers

GRID = 8, 6  # cells across and down
PHOTOS_PER_CELL = 2  # photos in each
_PLACES = (
    ("top left corner", "top edge", "top right corner"),
    ("left edge", "middle", "right edge"),
    ("bottom left corner", "bottom edge", "bottom right corner"),
)


def coverage(detections: Iterable[Markers], size: tuple[int, int]) -> Array:
    """(rows, columns): how many photos have the board's points in each cell, or all round its middle."""
    counts, centres = np.zeros(GRID[::-1], int), cell_centres(size).tolist()
    for markers in detections:
        hull = cv2.convexHull(markers.pixels.astype(np.float32))
        seen = np.reshape([cv2.pointPolygonTest(hull, centre, False) > 0 for centre in centres], counts.shape)
        columns, rows = np.clip(markers.pixels / size * GRID, 0, np.subtract(GRID, 1)).astype(int).T
        seen[rows, columns] = True
        counts += seen
    return counts


def cell_centres(size: tuple[int, int]) -> Array:
    """(rows * columns, 2) pixels, row by row."""
    return (np.mgrid[: GRID[1], : GRID[0]][::-1].reshape(2, -1).T + 0.5) * size / GRID - 0.5


def cell_borders(size: tuple[int, int]) -> Array:
    """(n, 2, 2) pixels: the ends of the lines between the cells."""
    across, down = (np.linspace(0, side, count + 1)[1:-1] for side, count in zip(size, GRID, strict=True))
    return np.array([[(x, 0), (x, size[1])] for x in across] + [[(0, y), (size[0], y)] for y in down]) - 0.5


def least_covered(counts: Array) -> str | None:
    """In words, the ninth of the picture that most needs the board; None once every cell has enough."""
    lack = np.maximum(PHOTOS_PER_CELL - counts, 0)
    ninths = {
        place: lack[np.ix_(rows, columns)].mean()
        for places, rows in zip(_PLACES, np.array_split(range(GRID[1]), 3), strict=True)
        for place, columns in zip(places, np.array_split(range(GRID[0]), [3, 5]), strict=True)
    }
    return max(ninths, key=ninths.__getitem__) if lack.any() else None
