"""Going round a part or a socket and photographing it."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from core.arrays import Array, Image
from core.assembly.activity import Activity, Command, Failed, Observation
from core.assembly.dome import dome, looking_at_board
from core.assembly.rig import Rig
from core.assembly.travel import Travel, route
from core.geometry import Pose

PATIENCE = 3.0  # seconds for a frame to come


def look_at_board(rig: Rig) -> Travel:
    return Travel(rig, looking_at_board(rig), "Moving to the board", rig.sweep_speed)


class Sweep(Activity):
    """Takes a photo at rest from each pose, by default those of the dome, then goes `home`, by default to the board.

    `photos` grows as it goes, so that those taken before a stop are not lost. `between` is the rig for the moves
    from one pose to the next, if they need not rise as high as the first.
    """

    def __init__(
        self, rig: Rig, poses: Sequence[Pose] = (), between: Rig | None = None, home: Travel | None = None
    ) -> None:
        self._poses = poses or dome(rig)
        self._travels = [Travel((between or rig) if n else rig, pose) for n, pose in enumerate(self._poses)]
        self._travels.append(home or look_at_board(rig))
        for travel in self._travels:
            travel.speed = rig.sweep_speed
        self._at_rest_since = np.inf
        self.count = len(self._poses)
        self.photos: list[Image] = []
        self.taken_from: list[Pose] = []  # base_from_tool at each exposure

    @property
    def looking(self) -> bool:
        return self._at_rest_since < np.inf

    @property
    def stops(self) -> Array:
        """(count, 3) where the tip is at each photo."""
        return np.array([pose.translation for pose in self._poses])

    def path(self, start: Pose) -> Array:
        """(n, 3) corners of the tip's whole way, for a preview. Raises `Failed` if a box is in it."""
        poses = [start]
        for travel in self._travels:
            poses += [leg.goal for leg in route(travel.places, poses[-1], travel.goal)]
        return np.array([pose.translation for pose in poses])

    def step(self, seen: Observation) -> Command | None:
        taken = len(self.photos)
        travel = self._travels[taken]
        if taken == self.count:
            self.doing = travel.doing
            return travel.step(seen)
        self.doing = f"Taking photo {taken + 1} of {self.count}"
        if not self.looking and (command := travel.step(seen)):
            return command
        self._at_rest_since = min(self._at_rest_since, seen.arm.time)
        if seen.sight and seen.sight.base_from_tool and seen.sight.frame.time >= self._at_rest_since:
            self.taken_from.append(seen.sight.base_from_tool)
            self.photos.append(seen.sight.frame.image)
            self._at_rest_since = np.inf
        elif seen.arm.time - self._at_rest_since > PATIENCE:
            raise Failed("The camera sends no pictures. Check its cable.")
        return Command(self._poses[taken])
