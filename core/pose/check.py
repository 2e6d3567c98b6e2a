"""Whether a fitted pose may be called found."""

from __future__ import annotations

import numpy as np

from core.pose.refine import Fit

LEAST_COVERAGE = 0.35
LOST_COVERAGE = 0.15
LEAST_PATCHES = 15
MOST_SHIFT = 0.012  # of the part's diagonal
MOST_TURN = np.radians(1.0)
SHIFT_SIGMAS = 3.0
TURN_SIGMAS = 3.0


def bounds_of(fit: Fit) -> tuple[float, float]:
    """How far the part's centre may be out in metres, and its turn in radians, in 95 % of frames."""
    variances = np.diag(fit.covariance)
    return SHIFT_SIGMAS * float(np.sqrt(variances[3:].sum())), TURN_SIGMAS * float(np.sqrt(variances[:3].sum()))


def doubt_of(fit: Fit, diagonal: float) -> str:
    """Why the pose is not to be acted on, or nothing."""
    shift, turn = bounds_of(fit)
    if fit.coverage < LEAST_COVERAGE or np.count_nonzero(fit.agrees) < LEAST_PATCHES:
        return f"Only {fit.coverage:.0%} of it looks as taught: it is covered, or it is another part."
    if not (shift < MOST_SHIFT * diagonal and turn < MOST_TURN):
        return "Too little of it shows to fix its pose. Come closer, or uncover it."
    return ""
