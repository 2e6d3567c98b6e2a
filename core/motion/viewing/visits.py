"""Going slowly from pose to pose, and looking from each once the arm is at rest."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from core.arrays import Array
from core.errors import BadInput
from core.geometry import Pose
from core.motion.activity import Analyser, Command, Failed, FrameResult, Needs
from core.motion.cell_layout import CellLayout
from core.motion.script import Script, Ticks
from core.motion.travel import Travel, route

STILL = 0.00005, 0.0002  # metres and radians that an arm at rest may stray
STILL_FOR, PATIENCE = 0.25, 5.0  # seconds
SHOWN = 0.002, 0.01  # how near the arm must be to the pose from which the visits were planned


class Visits(Script):
    """Starts and ends at `start`. `sights` grows as it goes, so that those from before a stop are not lost."""

    needs = Needs(calibration=False)

    def __init__(self, places: CellLayout, start: Pose, poses: Sequence[Pose], analysis: Analyser) -> None:
        if start.translation[2] < places.free_height:
            raise BadInput("The tool is too near the table to be tilted. Jog it higher.")
        super().__init__(places)
        self.start, self.poses, self._analysis = start, poses, analysis
        # Between views the arm keeps to the height at which the technician has shown that there is room.
        self._low = replace(places, crossing_height=min(places.crossing_height, start.translation[2]))
        self.count = len(poses)
        self.frame_results: list[FrameResult] = []

    @property
    def stops(self) -> Array:
        """(n, 3) where the tip is at each photo."""
        return np.array([pose.translation for pose in self.poses])

    def path(self, start: Pose) -> Array:
        """(n, 3) corners of the tip's way, for a preview. Raises `Failed` if a box is in it."""
        poses = [start]
        for goal in (*self.poses, self.start):
            poses += [leg.goal for leg in route(self._low, poses[-1], goal)]
        return np.array([pose.translation for pose in poses])

    def run(self) -> Ticks[None]:
        if not self.here.near(self.start, SHOWN):
            raise Failed("The arm has moved since these poses were planned. Start again.")
        for number, pose in enumerate(self.poses, 1):
            self.doing = f"Looking from pose {number} of {self.count}"
            yield from self.reach(self._low, pose)
            self.frame_results.append((yield from self.look(self._analysis)))
            yield from self.after(self.frame_results[-1])
        self.doing = "Going back"
        yield from self.reach(self._low, self.start)

    def after(self, frame_result: FrameResult) -> Ticks[None]:
        """What else is done from each pose."""
        yield from ()

    def reach(self, places: CellLayout, goal: Pose, speed: float = np.inf) -> Ticks[None]:
        """Until the arm's own readings say that it has stopped: a soft arm arrives well after its commands."""
        yield from self.perform(Travel(places, goal, speed=min(speed, places.sweep_speed)))
        began = since = self.seen.arm.time
        anchor = self.here
        while (now := self.seen.arm.time) - since < STILL_FOR:
            if not self.here.near(anchor, STILL):
                anchor, since = self.here, now
            if now - began > PATIENCE:
                raise Failed("The arm does not come to rest. Check that its base is firm and that no cable pulls it.")
            yield Command(goal)
