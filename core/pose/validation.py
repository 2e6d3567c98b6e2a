"""What every pose must satisfy to be called found, whatever evidence it rests on."""

from __future__ import annotations

import cv2
import numpy as np

from core.arrays import Array
from core.pose.estimate import Rejection
from core.pose.patches.refinement import Fit

MAX_ERROR = 0.013  # of the part's diagonal, by the bounds, at a corner of its box
# From the fit's standard deviations to bounds that hold in 95 % of frames; `benchmarks/pose/textured.py` measures that.
TRANSLATION_SIGMAS, ROTATION_SIGMAS = 2.3, 1.8


def bounds_of(fit: Fit) -> tuple[float, float]:
    """How far the part's centre may be out in metres, and its rotation in radians."""
    variances = fit.covariance.diagonal()
    return TRANSLATION_SIGMAS * float(np.sqrt(variances[3:].sum())), ROTATION_SIGMAS * float(
        np.sqrt(variances[:3].sum())
    )


def rejection_of_bounds(fit: Fit, diagonal: float, most: float = MAX_ERROR) -> Rejection | None:
    translation, rotation = bounds_of(fit)
    if not translation / diagonal + rotation / 2 < most:
        return Rejection.IMPRECISE
    return None


def within_hull(pixels: Array, corners: Array) -> Array:
    hull = cv2.convexHull(corners.astype(np.float32)).reshape(-1, 2)
    if len(hull) < 3:
        return np.zeros(len(pixels), bool)
    sides, offsets = np.roll(hull, -1, axis=0) - hull, pixels[:, None] - hull
    return np.all(sides[:, 0] * offsets[..., 1] - sides[:, 1] * offsets[..., 0] > -0.1, axis=1)
