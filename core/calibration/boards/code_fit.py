"""Placing a square code exactly, by fitting the edges between its modules."""

from __future__ import annotations

from dataclasses import dataclass

import cv2
import numpy as np

from core.arrays import Array, Image
from core.calibration.boards.codes import Code
from core.calibration.boards.kinds import UNIT_SQUARE
from core.imaging import MAX_REACH_PX, apply_homography, homography_of, inside, probe_edges, sampled

# The Gauss points of a code: there a fit is surest, and least moved by the distortion of the lens.
ANCHORS = 0.5 + (UNIT_SQUARE - 0.5) / np.sqrt(3)
MIN_QR_MODULES = 21
FINDER_DETAIL, FINDER_SEARCH = 4, 3  # pixels a module, and modules each way
FINDER = np.where(np.isin(np.abs(np.mgrid[-4:5, -4:5]).max(axis=0), (2, 4)), 255, 0).astype(np.uint8)
FINDER_PICTURE = FINDER.repeat(FINDER_DETAIL, axis=0).repeat(FINDER_DETAIL, axis=1)
MIN_NCC = 0.6
MIN_CONTRAST = 15.0  # grey levels
MAX_RESIDUAL_MODULES = 0.12
MIN_INLIER_RATIO = 0.8
CONVERGED_MODULES, MAX_ITERATIONS = 0.03, 5


@dataclass(frozen=True, eq=False)
class _Edges:
    """Where a code's modules change along one axis, in modules."""

    points: Array  # (n, 2)
    to_white: Array  # (n,) 1 where the white side is further along the axis, else -1
    axis: int


def fit_code(intensities: Image, code: Code) -> Array | None:
    """The pixels (4, 2) of the code's `ANCHORS`, or None if it is covered, smeared or not there."""
    size, anchors = code.modules, ANCHORS * code.modules
    homography = homography_of(UNIT_SQUARE * size, code.outline)
    if size >= MIN_QR_MODULES:
        finders = np.array([[3.5, 3.5], [size - 3.5, 3.5], [3.5, size - 3.5]], np.float32)
        found = [_finder_near(intensities, homography, centre) for centre in finders]
        if any(centre is None for centre in found):
            return None
        homography = homography @ np.vstack([cv2.getAffineTransform(finders, np.array(found, np.float32)), [0, 0, 1]])

    for _ in range(MAX_ITERATIONS):
        white, contrast = _read_modules(intensities, homography, size)
        if contrast < MIN_CONTRAST:
            return None
        fits = [_corrections(intensities, homography, _edges(white, axis), size, contrast) for axis in (0, 1)]
        corrections = np.column_stack([correction for correction, _ in fits])
        pixels = apply_homography(homography, anchors + corrections)
        if np.abs(corrections).max() < CONVERGED_MODULES:
            clean = min(inlier_ratio for _, inlier_ratio in fits) >= MIN_INLIER_RATIO
            return pixels if clean and inside(intensities, pixels).all() else None
        homography = homography_of(anchors, pixels)
    return None


def _finder_near(intensities: Image, homography: Array, centre: Array) -> Array | None:
    """The centre of a QR code's finder square, in modules. A decoder's corners can be more than a module out."""
    half = len(FINDER) / 2 + FINDER_SEARCH
    left, top = centre - half + 0.5 / FINDER_DETAIL
    window = homography @ [[1 / FINDER_DETAIL, 0, left], [0, 1 / FINDER_DETAIL, top], [0, 0, 1]]
    side = int(2 * half * FINDER_DETAIL)
    upright = cv2.warpPerspective(intensities, window, (side, side), flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP)
    _, ncc, _, best = cv2.minMaxLoc(cv2.matchTemplate(upright, FINDER_PICTURE, cv2.TM_CCOEFF_NORMED))
    return centre + np.array(best) / FINDER_DETAIL - FINDER_SEARCH if ncc > MIN_NCC else None


def _read_modules(intensities: Image, homography: Array, size: int) -> tuple[Array, float]:
    """Which modules are white, with a ring of quiet zone, and the contrast between white and black."""
    centres = apply_homography(homography, np.stack(np.meshgrid(*[np.arange(size) + 0.5] * 2), axis=-1))
    values = sampled(intensities, centres[..., 0], centres[..., 1]).astype(np.uint8)
    white = values > cv2.threshold(values, 0, 1, cv2.THRESH_OTSU)[0]
    contrast = float(values[white].mean() - values[~white].mean()) if 0 < white.sum() < white.size else 0.0
    return cv2.copyMakeBorder(white.astype(np.int16), 1, 1, 1, 1, cv2.BORDER_CONSTANT, value=1), contrast


def _edges(white: Array, axis: int) -> _Edges:
    changes = np.diff((white.T if axis else white)[1:-1], axis=1)
    lines, places = np.nonzero(changes)
    within = np.array([0.5] if len(changes) >= MIN_QR_MODULES else [0.3, 0.5, 0.7])  # a marker has few edges, but long
    points = np.column_stack([places.repeat(len(within)), (lines[:, None] + within).ravel()])
    return _Edges(points[:, ::-1] if axis else points, changes[lines, places].repeat(len(within)), axis)


def _corrections(
    intensities: Image, homography: Array, edges: _Edges, size: int, contrast: float
) -> tuple[Array, float]:
    """How far the anchors must move along the edges' axis, in modules, and the share of the edges that are inliers."""
    centres = apply_homography(homography, edges.points)
    steps = (apply_homography(homography, edges.points + 0.01 * np.eye(2)[edges.axis]) - centres) / 0.01
    reach = min(0.5, MAX_REACH_PX / np.abs(steps).max())
    places, rises = probe_edges(intensities, centres, steps * (reach * edges.to_white)[:, None])
    offsets, strong = places * reach * edges.to_white, rises > contrast / 4

    terms = np.column_stack([_quadratic(edges.points / size), edges.to_white])  # the last is the bias towards white
    weights = strong.astype(float)
    for _ in range(3):
        weighted = terms.T * weights
        solution = np.linalg.solve(weighted @ terms + 1e-3 * np.eye(terms.shape[1]), weighted @ offsets)
        residuals = np.abs(offsets - terms @ solution)
        weights = strong / (1 + (3 * residuals / MAX_RESIDUAL_MODULES) ** 4)
    return _ANCHOR_TERMS @ solution[:-1], float(np.mean(strong & (residuals < MAX_RESIDUAL_MODULES)))


def _quadratic(points: Array) -> Array:
    """The six terms of a surface that can follow both perspective and the lens, for points (n, 2) from 0 to 1."""
    u, v = (2 * points - 1).T
    return np.column_stack([np.ones(len(u)), u, v, u * v, u * u - 1 / 3, v * v - 1 / 3])


_ANCHOR_TERMS = _quadratic(ANCHORS)
