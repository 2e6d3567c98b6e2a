"""Going round a part or a socket and photographing it."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from core.arrays import Image
from core.assembly.activity import Activity, Command, Failed, Observation
from core.assembly.dome import dome, looking_at_board
from core.assembly.rig import Rig
from core.assembly.travel import Travel
from core.geometry import Pose

PATIENCE = 3.0  # seconds for a frame to come


def look_at_board(rig: Rig) -> Travel:
    return Travel(rig, looking_at_board(rig), "Moving to the board")


class Sweep(Activity):
    """Takes a photo at rest from each pose, by default those of the dome, then goes `home`, by default to the board.

    `photos` grows as it goes, so that those taken before a stop are not lost. `between` is the rig for the moves
    from one pose to the next, if they need not rise as high as the first.
    """

    def __init__(
        self, rig: Rig, poses: Sequence[Pose] = (), between: Rig | None = None, home: Travel | None = None
    ) -> None:
        self._rig, self._poses, self._home = between or rig, poses or dome(rig), home or look_at_board(rig)
        self._travel = Travel(rig, self._poses[0])
        self._at_rest_since = np.inf
        self.count = len(self._poses)
        self.photos: list[Image] = []
        self.taken_from: list[Pose] = []  # base_from_tool at each exposure

    @property
    def looking(self) -> bool:
        return self._at_rest_since < np.inf

    def step(self, seen: Observation) -> Command | None:
        taken = len(self.photos)
        if taken == self.count:
            self.doing = self._travel.doing
            return self._travel.step(seen)
        self.doing = f"Taking photo {taken + 1} of {self.count}"
        if not self.looking and (command := self._travel.step(seen)):
            return command
        self._at_rest_since = min(self._at_rest_since, seen.arm.time)
        if seen.sight and seen.sight.base_from_tool and seen.sight.frame.time >= self._at_rest_since:
            self.taken_from.append(seen.sight.base_from_tool)
            self.photos.append(seen.sight.frame.image)
            self._at_rest_since = np.inf
            last = taken + 1 == self.count
            self._travel = self._home if last else Travel(self._rig, self._poses[taken + 1])
        elif seen.arm.time - self._at_rest_since > PATIENCE:
            raise Failed("The wrist camera sends no pictures. Check its cable.")
        return Command(self._poses[taken])
