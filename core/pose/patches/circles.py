"""The outline of a round thing in front of a part, by a Hough transform along the edges' normals."""

from __future__ import annotations

from typing import NamedTuple

import cv2
import numpy as np
from scipy.ndimage import uniform_filter

from core.arrays import Array, Image
from core.pose.edges.orientation_map import NONE, ORIENTATIONS, orientation_map_of

SIDE_PX = 256  # of the window that is searched, once resized
ENCLOSED_PX = 28  # the radius there of the least circle round the given pixels
RADII_PX = np.arange(18, 80, 2)
CELL_PX = 2
PEAKS = 6
MIN_STEP = 4.0  # grey levels
MIN_COSINE = np.cos(np.radians(14))  # between an edge's normal and the radius
TOLERANCES_PX = (3.0, 2.0, 1.5, 1.0)  # round by round
SECTORS = 72
MIN_SUPPORT = 0.6  # of the sectors
MIN_ENCLOSED = 0.7  # of the given pixels


class Circle(NamedTuple):
    centre: Array
    radius: float

    def points(self) -> Array:
        angles = np.linspace(0, 2 * np.pi, SECTORS)
        return self.centre + self.radius * np.column_stack([np.cos(angles), np.sin(angles)])


def circle_round(image: Image, pixels: Array) -> Circle | None:
    """A circle that edges trace for the most part, and that holds most of the `pixels` (n, 2)."""
    middle, radius = cv2.minEnclosingCircle(pixels.astype(np.float32))
    shrink = max(radius, 1.0) / ENCLOSED_PX
    side = round(shrink * SIDE_PX)
    window = cv2.resize(cv2.getRectSubPix(image, (side, side), middle), (SIDE_PX,) * 2, interpolation=cv2.INTER_AREA)
    orientations = orientation_map_of(cv2.GaussianBlur(window, (3, 3), 0.6), MIN_STEP)
    rows, columns = np.nonzero(orientations != NONE)
    angles = orientations[rows, columns] * (np.pi / ORIENTATIONS)
    edges, normals = np.column_stack([columns, rows]), np.column_stack([np.cos(angles), np.sin(angles)])
    for rough in _peaks(edges, normals):
        small, support = _fitted(rough, edges, normals)
        circle = Circle(middle + shrink * (small.centre - (SIDE_PX - 1) / 2), shrink * small.radius)
        enclosed = np.mean(np.linalg.norm(pixels - circle.centre, axis=1) < circle.radius)
        if support >= MIN_SUPPORT and enclosed >= MIN_ENCLOSED:
            return circle
    return None


def _peaks(edges: Array, normals: Array) -> list[Circle]:
    """Each edge votes for the centres on either side of it, at every radius."""
    cells = SIDE_PX // CELL_PX
    votes = np.zeros((len(RADII_PX), cells, cells), np.float32)
    for layer, radius in zip(votes, RADII_PX, strict=True):
        centres = (np.vstack([edges + radius * normals, edges - radius * normals]) // CELL_PX).astype(int)
        x, y = centres[np.hypot(*(centres - cells // 2).T) * CELL_PX < radius].T.clip(0, cells - 1)
        layer += np.bincount(y * cells + x, minlength=cells**2).reshape(cells, cells) / radius
    votes, peaks = uniform_filter(votes, (2, 3, 3)), []
    for _ in range(PEAKS):
        number, y, x = np.unravel_index(votes.argmax(), votes.shape)
        peaks.append(Circle(CELL_PX * (np.array([x, y]) + 0.5), float(RADII_PX[number] - 1)))
        votes[max(number - 2, 0) : number + 3, max(y - 2, 0) : y + 3, max(x - 2, 0) : x + 3] = 0
    return peaks


def _fitted(circle: Circle, edges: Array, normals: Array) -> tuple[Circle, float]:
    """By Gauss-Newton on the edges that run along it. Also gives the share of its sectors that have one."""
    for tolerance in TOLERANCES_PX:
        spokes = edges - circle.centre
        lengths = np.hypot(*spokes.T) + 1e-9
        spokes, residuals = spokes / lengths[:, None], lengths - circle.radius
        along = (np.abs(residuals) < tolerance) & (np.abs(np.sum(spokes * normals, axis=1)) > MIN_COSINE)
        step = np.linalg.lstsq(np.column_stack([spokes[along], np.ones(along.sum())]), residuals[along])[0]
        circle = Circle(circle.centre + step[:2], circle.radius + step[2])
    sectors = np.floor(np.arctan2(*spokes[along].T) * SECTORS / (2 * np.pi))
    return circle, len(np.unique(sectors)) / SECTORS
