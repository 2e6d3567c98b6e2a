"""Holes, pockets and bosses that the part in a picture lacks.

Light can hide a straight crease, but not a closed one, whose wall faces every way in turn. So a closed loop of
outliers is either hidden or not there; and what hides it must have come in through a gap in the inliers round it.
"""

from __future__ import annotations

from collections.abc import Iterator

import cv2
import numpy as np

from core.arrays import Array

WIDTH_CELLS = 100  # across the part
BORDER_CELLS = 30  # beyond the radius of any occluder that is tried
JOINING_CELLS = (2, 5)  # half the widest gap between the edgelets of a small loop, and of a large one
MIN_FREE_CELLS = 2.5  # the radius of the space that is left within a loop, once its gaps are closed
MAX_INLIERS = 0.1  # on and within a loop, for each outlier
OCCLUDER_RADIUS = 0.4  # the least, in the loop's radii


def lacks_feature(pixels: Array, inliers: Array) -> bool:
    """From the pixels (n, 2) of the edgelets that should be in sight."""
    cells = (pixels - pixels.min(axis=0)) * WIDTH_CELLS / (np.ptp(pixels, axis=0).max() + 1e-9)
    columns, rows = np.round(cells).astype(int).T + BORDER_CELLS
    absent, present = np.zeros((2, *[WIDTH_CELLS + 2 * BORDER_CELLS + 1] * 2), np.uint8)
    absent[rows[~inliers], columns[~inliers]] = present[rows[inliers], columns[inliers]] = 1
    for enclosed, middle, radius in _loops(absent):
        own = inliers[enclosed[rows, columns] > 0]
        if own.sum() <= MAX_INLIERS * (~own).sum():
            # Where the centre of a round occluder can be, without its covering an inlier.
            free = cv2.distanceTransform(1 - present, cv2.DIST_L2, 5) > OCCLUDER_RADIUS * radius
            spaces = cv2.connectedComponents(free.view(np.uint8))[1]
            if spaces[middle] != spaces[0, 0]:
                return True
    return False


def _loops(marks: Array) -> Iterator[tuple[Array, tuple[int, int], float]]:
    """For each closed loop of marks: a mask of all on and within it, and its inscribed circle's cell and radius."""
    for joining in JOINING_CELLS:
        disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * joining + 1,) * 2)
        contours, tree = cv2.findContours(cv2.dilate(marks, disc), cv2.RETR_CCOMP, cv2.CHAIN_APPROX_SIMPLE)
        for number, contour in enumerate(contours):
            if tree[0, number, 3] >= 0 and cv2.contourArea(contour) > np.pi * MIN_FREE_CELLS**2:  # it bounds a hole
                within = cv2.drawContours(np.zeros_like(marks), [contour], 0, 1, cv2.FILLED)
                _, radius, _, (column, row) = cv2.minMaxLoc(cv2.distanceTransform(within, cv2.DIST_L2, 5))
                if radius >= MIN_FREE_CELLS:
                    yield cv2.dilate(cv2.dilate(within, disc), np.ones((3, 3))), (row, column), radius + joining
