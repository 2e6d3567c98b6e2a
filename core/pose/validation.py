"""Whether a fitted pose may be called found. Each check gives its reason for rejecting it, or None."""

from __future__ import annotations

from collections import Counter

import cv2
import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

from core.arrays import Array
from core.pose.estimate import Rejection
from core.pose.patches.alignment import SIDE
from core.pose.patches.refinement import UNOCCLUDED_RATIO, Fit

MIN_INLIER_RATIO = 0.3
MIN_PATCHES = 15
MAX_OUTLIER_RATIO = 0.15
MAX_UNEXPLAINED = 0.14  # of the patches
MAX_SHOWING_THROUGH = 0.055  # of the inliers
NEIGHBOURS = 7
MAX_ERROR = 0.013  # of the part's diagonal, by the bounds, at a corner of its box
# From the fit's standard deviations to bounds that hold in 95 % of frames; `benchmarks/pose/textured.py` measures that.
TRANSLATION_SIGMAS, ROTATION_SIGMAS = 2.3, 1.8


def bounds_of(fit: Fit) -> tuple[float, float]:
    """How far the part's centre may be out in metres, and its rotation in radians."""
    variances = fit.covariance.diagonal()
    return TRANSLATION_SIGMAS * float(np.sqrt(variances[3:].sum())), ROTATION_SIGMAS * float(
        np.sqrt(variances[:3].sum())
    )


def rejection_of(fit: Fit, pixels: Array, size: tuple[int, int], diagonal: float) -> Rejection | None:
    """`pixels` are where the pose puts the fit's patches, in a picture of `size`."""
    if fit.inlier_ratio < MIN_INLIER_RATIO or np.count_nonzero(fit.inliers) < MIN_PATCHES:
        return Rejection.LOW_CONFIDENCE
    if fit.outlier_ratio > MAX_OUTLIER_RATIO:
        return Rejection.MISMATCH
    inside = np.all((pixels > SIDE / 2) & (pixels < np.subtract(size, SIDE / 2)), axis=1) | fit.inliers
    if fit.inlier_ratio < UNOCCLUDED_RATIO and not _one_occluder_explains(pixels[inside], fit.inliers[inside]):
        return Rejection.MISMATCH
    return rejection_of_bounds(fit, diagonal)


def rejection_of_bounds(fit: Fit, diagonal: float, most: float = MAX_ERROR) -> Rejection | None:
    translation, rotation = bounds_of(fit)
    if not translation / diagonal + rotation / 2 < most:
        return Rejection.IMPRECISE
    return None


def _one_occluder_explains(pixels: Array, inliers: Array) -> bool:
    """Whether one convex thing in front of the part accounts for the patches that fail.

    A hand or a tool hides one region, wholly. A look-alike differs here and there, and its edges agree in between.
    """
    neighbours = KDTree(pixels).query(pixels, NEIGHBOURS)[1]
    fails = inliers[neighbours].mean(axis=1) < 0.4  # by regions: single patches fail for many small reasons
    first, second = np.repeat(np.arange(len(pixels)), NEIGHBOURS), neighbours.ravel()
    linked = fails[first] & fails[second]
    graph = coo_array((np.ones(linked.sum()), (first[linked], second[linked])), shape=(len(pixels),) * 2)
    regions = connected_components(graph, directed=False)[1]
    # Plain stretches of a part split one hidden region into several, so let the cover grow while that explains more.
    covered, least = np.zeros(len(pixels), bool), float(fails.mean())
    for region, _ in Counter(regions[fails].tolist()).most_common(8):
        wider = within_hull(pixels, pixels[covered | (regions == region)])
        share = float(np.mean(wider != fails))
        if share < least:
            covered, least = wider, share
    return least < MAX_UNEXPLAINED and bool(inliers[covered].sum() < MAX_SHOWING_THROUGH * inliers.sum())


def within_hull(pixels: Array, corners: Array) -> Array:
    hull = cv2.convexHull(corners.astype(np.float32)).reshape(-1, 2)
    if len(hull) < 3:
        return np.zeros(len(pixels), bool)
    sides, offsets = np.roll(hull, -1, axis=0) - hull, pixels[:, None] - hull
    return np.all(sides[:, 0] * offsets[..., 1] - sides[:, 1] * offsets[..., 0] > -0.1, axis=1)
