"""Poses that a picture suggests, and which of them stand when several claim the same pixels."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from core.arrays import Array
from core.geometry import Pose, add_error
from core.parts import Symmetry
from core.pose.estimate import Rejection
from core.pose.patches.refinement import Fit

SAME_POSE = 0.05  # of the part's diagonal
SHARED_CELLS = 0.4


@dataclass(frozen=True, eq=False)
class Hypothesis:
    part: str
    diagonal: float
    start: Pose  # camera_from_board, before refinement
    fit: Fit
    pixels: Array  # of the inliers
    rejection: Rejection | None
    symmetry: Symmetry | None = None

    @property
    def ambiguous(self) -> bool:
        """Whether another pose or part explains the same pixels as well."""
        return self.rejection in (Rejection.AMBIGUOUS, Rejection.OTHER_PART)

    def nearest_to(self, camera_from_board: Pose) -> Pose:
        """Its pose or, of those that the part's symmetry makes equal, the nearest to another."""
        own = self.fit.camera_from_board
        return self.symmetry.nearest(own, camera_from_board) if self.symmetry else own

    def lies_at(self, part: str, camera_from_board: Pose) -> bool:
        gap = add_error(self.nearest_to(camera_from_board), camera_from_board, self.fit.points[:32])
        return part == self.part and gap < SAME_POSE * self.diagonal

    def ambiguous_with(self, part: str) -> Hypothesis:
        return replace(self, rejection=Rejection.AMBIGUOUS if part == self.part else Rejection.OTHER_PART)

    def overlaps(self, other: Hypothesis) -> bool:
        cell = max(np.ptp(self.pixels, axis=0).max(), np.ptp(other.pixels, axis=0).max()) / 8
        mine, theirs = (set((each.pixels // cell @ [1, 1 << 16]).tolist()) for each in (self, other))
        return len(mine & theirs) > SHARED_CELLS * min(len(mine), len(theirs))


def winners(candidates: Iterable[Hypothesis]) -> list[Hypothesis]:
    """The best candidate for each place in the picture, the surest first. A close second makes it ambiguous."""
    standing: list[Hypothesis] = []
    for candidate in sorted(candidates, key=lambda each: -each.fit.inlier_ratio):
        place = next((place for place, held in enumerate(standing) if held.overlaps(candidate)), None)
        if place is None:
            standing.append(candidate)
            continue
        held = standing[place]
        if held.lies_at(candidate.part, candidate.fit.camera_from_board):
            if candidate.ambiguous or (held.rejection and not held.ambiguous and not candidate.rejection):
                standing[place] = candidate
        elif held.fit.inlier_ratio - candidate.fit.inlier_ratio < min(0.12, 0.03 + (1 - held.fit.inlier_ratio) / 2):
            standing[place] = held.ambiguous_with(candidate.part)
    return sorted(standing, key=lambda each: bool(each.rejection))
