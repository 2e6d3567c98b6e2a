"""What every pose must satisfy to be called found, whatever evidence it rests on."""

from __future__ import annotations

import cv2
import numpy as np

from core.arrays import Array
from core.parts import PartVerdict
from core.pose.estimate import Rejection
from core.pose.patches.refinement import Fit

MAX_ERROR = 0.013  # of the part's diagonal, by the bounds, at a corner of its box
# From the fit's standard deviations to bounds that hold in 95 % of frames; `benchmarks/pose/textured.py` measures that.
TRANSLATION_SIGMAS, ROTATION_SIGMAS = 2.3, 1.8
# The 95th percentile of a Gaussian error's length, in medians: 2.9 if it lies along one axis, and 1.8 along three.
HELD_OUT_MEDIANS = 2.5


def bounds_of(fit: Fit) -> tuple[float, float]:
    """How far the part's centre may be out in metres, and its rotation in radians."""
    rotation, translation = np.sqrt(fit.covariance.diagonal().reshape(2, 3).sum(axis=1)).tolist()
    return TRANSLATION_SIGMAS * translation, ROTATION_SIGMAS * rotation


def stated_bounds(fit: Fit, verdict: PartVerdict | None) -> tuple[float, float]:
    """No tighter than the part's held-out photos bore out: a fit cannot see the errors that all its matches share."""
    translation, rotation = bounds_of(fit)
    if verdict is None or verdict.translation_error is None or verdict.rotation_error is None:
        return translation, rotation
    return (
        max(translation, HELD_OUT_MEDIANS * verdict.translation_error),
        max(rotation, HELD_OUT_MEDIANS * verdict.rotation_error),
    )


def rejection_of_bounds(fit: Fit, diagonal: float, max_error: float = MAX_ERROR) -> Rejection | None:
    translation, rotation = bounds_of(fit)
    if not translation / diagonal + rotation / 2 < max_error:
        return Rejection.IMPRECISE
    return None


def within_hull(pixels: Array, corners: Array) -> Array:
    hull = cv2.convexHull(corners.astype(np.float32)).reshape(-1, 2)
    if len(hull) < 3:
        return np.zeros(len(pixels), bool)
    sides, offsets = np.roll(hull, -1, axis=0) - hull, pixels[:, None] - hull
    return np.all(sides[:, 0] * offsets[..., 1] - sides[:, 1] * offsets[..., 0] > -0.1, axis=1)
