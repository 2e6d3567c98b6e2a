"""Whether the pose of a plain part may be called found."""

from __future__ import annotations

from itertools import product

import numpy as np
from scipy.spatial.distance import cdist

from core.arrays import Array
from core.pose.estimate import Rejection
from core.pose.patches.refinement import WAYS, Fit
from core.pose.validation import MAX_ERROR, doubt_of_bounds

MIN_PIECES, MIN_OBLIQUE = 30, 10
WHOLE = 0.6  # the coverage of a part in plain sight, at the least: light hides some creases, and moves the shadows
CLEAR_SHARE = 0.45  # of the pieces
USUAL, TIGHT = (0.4, 0.7), (0.33, 0.6)  # the least coverage in all, and of the clear share
TIGHT_ERROR = 0.003  # of the diagonal: no false fit in trials was pinned so well
MAX_ERROR_COVERED = 0.009  # of the diagonal; a false fit leans on few edges, and so is loose
DISTINCT_WIDTH = 120  # pixels
NEAR_MISS_ERROR, NEAR_MISS_SHARE = 0.0042, 0.19
_COVERS = np.array(list(product((-1.5, -0.5, -0.25, 0, 0.25, 0.5, 1.5), repeat=2)))  # their middles, in widths


def doubt_of(fit: Fit, pixels: Array, size: tuple[int, int], diagonal: float, placed: bool) -> Rejection | None:
    """A pose that is `placed` has passed a test that a false fit would fail, and is spared those for a covered part."""
    whole = placed or fit.coverage >= WHOLE
    oblique = _oblique(fit)
    tight = oblique >= 2 * MIN_OBLIQUE and not doubt_of_bounds(fit, diagonal, TIGHT_ERROR)
    least, least_clear = TIGHT if tight else USUAL
    if fit.coverage < least or np.count_nonzero(fit.agrees) < MIN_PIECES:
        return Rejection.LOW_CONFIDENCE
    if oblique < MIN_OBLIQUE:
        return Rejection.LOW_CONFIDENCE
    if not whole and _clearest(fit, pixels) < least_clear:
        return Rejection.MISMATCH
    return doubt_of_bounds(fit, diagonal, MAX_ERROR if whole else MAX_ERROR_COVERED)


def doubt_of_search(fit: Fit, agreeing: Array, diagonal: float, symmetric: bool) -> Rejection | None:
    """For a part that is partly hidden, and has been found from nothing."""
    if fit.coverage > WHOLE:
        return None
    # Half of a small or symmetric part is a few arcs and lines, which other things have too.
    if symmetric or np.ptp(agreeing, axis=0).max() < DISTINCT_WIDTH:
        return Rejection.LOW_CONFIDENCE
    # A pose that is some degrees out fits loosely, and has many edges just beside their places.
    return doubt_of_bounds(fit, diagonal, NEAR_MISS_ERROR) if fit.misplaced > NEAR_MISS_SHARE else None


def _oblique(fit: Fit) -> int:
    """How many of the pieces that agree run neither of the two commonest ways."""
    assert fit.ways is not None
    counts = np.bincount(fit.ways[fit.agrees], minlength=WAYS)
    threes = (np.arange(WAYS)[:, None] + (-1, 0, 1)) % WAYS
    for _ in range(2):
        counts[threes[counts[threes].sum(axis=1).argmax()]] = 0
    return int(counts.sum())


def _clearest(fit: Fit, pixels: Array) -> float:
    """The best coverage outside any one round cover. A hidden part is wholly there somewhere; a false fit nowhere."""
    middles = pixels.mean(axis=0) + _COVERS * np.ptp(pixels, axis=0).max()
    count = int(CLEAR_SHARE * len(pixels))
    clear = np.argpartition(-cdist(middles, pixels), count, axis=1)[:, :count]
    return float(np.max((fit.weights * fit.agrees)[clear].sum(axis=1) / fit.weights[clear].sum(axis=1)))
