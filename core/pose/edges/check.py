"""Whether the pose of a plain part may be called found."""

from __future__ import annotations

import numpy as np
from scipy.spatial import KDTree

from core.arrays import Array
from core.pose.candidates import Candidate
from core.pose.check import doubt_of_bounds
from core.pose.refine import Fit

LEAST_COVERAGE = 0.4
LEAST_PIECES = 30
TELLING = 6  # pieces, for one pose to beat another


def doubt_of(fit: Fit, pixels: Array, size: tuple[int, int], diagonal: float) -> str:
    if fit.coverage < LEAST_COVERAGE or np.count_nonzero(fit.agrees) < LEAST_PIECES:
        return f"Only {fit.coverage:.0%} of its edges show. Uncover it, or check that it is the right part."
    return doubt_of_bounds(fit, diagonal)


def beats(one: Candidate, other: Candidate) -> bool:
    """Whether one pose explains edges that the other does not, and the other hardly any in return.

    A part that is nearly symmetric is told by a few pieces, which its coverage would hardly notice.
    """
    apart = max(np.ptp(one.pixels, axis=0).max() / 35, 3.0)
    mine, theirs = (
        np.count_nonzero(KDTree(b.pixels).query(a.pixels)[0] > apart) for a, b in ((one, other), (other, one))
    )
    return bool(mine >= TELLING + 3 * theirs)
