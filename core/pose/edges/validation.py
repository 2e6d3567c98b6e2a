"""Whether the pose of a textureless part may be called found."""

from __future__ import annotations

from itertools import product

import numpy as np
from scipy.spatial.distance import cdist

from core.arrays import Array
from core.pose.edges.missing_features import lacks_feature
from core.pose.estimate import Rejection
from core.pose.patches.refinement import ORIENTATION_BINS, Fit
from core.pose.validation import MAX_ERROR, rejection_of_bounds

MIN_EDGELETS, MIN_OBLIQUE = 30, 10
UNOCCLUDED_RATIO = 0.6  # of inliers, at the least: light hides some creases, and moves the shadows
CLEAR_SHARE = 0.45  # of the edgelets
USUAL, TIGHT = (0.4, 0.7), (0.33, 0.6)  # the least inlier ratio in all, and of the clear share
TIGHT_ERROR = 0.003  # of the diagonal: no false fit in trials was pinned so well
MAX_ERROR_OCCLUDED = 0.009  # of the diagonal; a false fit leans on few edges, and so is loose
DISTINCT_WIDTH_PX = 120  # pixels
NEAR_MISS_ERROR, NEAR_MISS_SHARE = 0.0042, 0.19
_OCCLUDERS = np.array(list(product((-1.5, -0.5, -0.25, 0, 0.25, 0.5, 1.5), repeat=2)))  # their middles, in widths


def rejection_of(fit: Fit, pixels: Array, diagonal: float, placed: bool) -> Rejection | None:
    """A pose that is `placed` has passed a test that a false fit would fail, and is spared those for occlusion."""
    whole = placed or fit.inlier_ratio >= UNOCCLUDED_RATIO
    oblique = _oblique(fit)
    tight = oblique >= 2 * MIN_OBLIQUE and not rejection_of_bounds(fit, diagonal, TIGHT_ERROR)
    min_ratio, min_clear_ratio = TIGHT if tight else USUAL
    if fit.inlier_ratio < min_ratio or np.count_nonzero(fit.inliers) < MIN_EDGELETS:
        return Rejection.LOW_CONFIDENCE
    if oblique < MIN_OBLIQUE:
        return Rejection.LOW_CONFIDENCE
    if not whole and _clearest(fit, pixels) < min_clear_ratio:
        return Rejection.MISMATCH
    imprecise = rejection_of_bounds(fit, diagonal, MAX_ERROR if whole else MAX_ERROR_OCCLUDED)
    return imprecise or (Rejection.MISMATCH if lacks_feature(pixels, fit.inliers) else None)


def rejection_of_search(fit: Fit, inlier_pixels: Array, diagonal: float, symmetric: bool) -> Rejection | None:
    """For a part that is partly hidden, and has been found from nothing."""
    if fit.inlier_ratio > UNOCCLUDED_RATIO:
        return None
    # Half of a small or symmetric part is a few arcs and lines, which other things have too.
    if symmetric or np.ptp(inlier_pixels, axis=0).max() < DISTINCT_WIDTH_PX:
        return Rejection.LOW_CONFIDENCE
    # A pose that is some degrees out fits loosely, and has many edges just beside their places.
    return rejection_of_bounds(fit, diagonal, NEAR_MISS_ERROR) if fit.outlier_ratio > NEAR_MISS_SHARE else None


def _oblique(fit: Fit) -> int:
    """How many inliers have neither of the two commonest orientations."""
    assert fit.orientations is not None
    counts = np.bincount(fit.orientations[fit.inliers], minlength=ORIENTATION_BINS)
    threes = (np.arange(ORIENTATION_BINS)[:, None] + (-1, 0, 1)) % ORIENTATION_BINS
    for _ in range(2):
        counts[threes[counts[threes].sum(axis=1).argmax()]] = 0
    return int(counts.sum())


def _clearest(fit: Fit, pixels: Array) -> float:
    """The best inlier ratio outside one round occluder. An occluded part is whole somewhere; a false fit nowhere."""
    middles = pixels.mean(axis=0) + _OCCLUDERS * np.ptp(pixels, axis=0).max()
    count = int(CLEAR_SHARE * len(pixels))
    clear = np.argpartition(-cdist(middles, pixels), count, axis=1)[:, :count]
    return float(np.max((fit.weights * fit.inliers)[clear].sum(axis=1) / fit.weights[clear].sum(axis=1)))
