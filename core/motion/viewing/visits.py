"""Going slowly from pose to pose, and looking from each once the arm is at rest."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from core.arrays import Array
from core.errors import BadInput
from core.geometry import Pose
from core.motion.activity import Analyser, Command, Failed, FrameResult, Needs
from core.motion.causes import MotionCause
from core.motion.cell_layout import CellLayout
from core.motion.script import Script, Ticks
from core.motion.travel import Travel, route

REST_TOLERANCE = 0.00005, 0.0002  # m and rad that an arm at rest may stray
REST_TIME_S, REST_TIMEOUT_S = 0.25, 5.0
START_TOLERANCE = 0.002, 0.01  # m and rad between the arm and the pose from which the visits were planned


class Visits(Script):
    """Starts and ends at `start`. `frame_results` grows as it goes, so that a stop loses none."""

    needs = Needs(calibration=False)

    def __init__(self, layout: CellLayout, start: Pose, poses: Sequence[Pose], analysis: Analyser) -> None:
        if start.translation[2] < layout.free_height:
            raise BadInput("The tool is too near the table to be tilted. Jog it higher.", MotionCause.OUT_OF_BOUNDS)
        super().__init__(layout)
        self.start, self.poses, self._analysis = start, poses, analysis
        # Between views the arm keeps to the height at which the technician has shown that there is room.
        self._low = replace(layout, crossing_height=min(layout.crossing_height, start.translation[2]))
        self.count = len(poses)
        self.frame_results: list[FrameResult] = []

    @property
    def stops(self) -> Array:
        """(n, 3) where the TCP is at each photo."""
        return np.array([pose.translation for pose in self.poses])

    def path(self, start: Pose) -> Array:
        """(n, 3) waypoints of the TCP, for a preview. Raises `Failed` if a box is in it."""
        poses = [start]
        for goal in (*self.poses, self.start):
            poses += [segment.goal for segment in route(self._low, poses[-1], goal)]
        return np.array([pose.translation for pose in poses])

    def run(self) -> Ticks[None]:
        if not self.here.near(self.start, START_TOLERANCE):
            raise Failed("The arm has moved since these poses were planned. Start again.", MotionCause.PLAN_OUTDATED)
        for number, pose in enumerate(self.poses, 1):
            self.doing = f"Looking from pose {number} of {self.count}"
            yield from self.reach(self._low, pose)
            self.frame_results.append((yield from self.capture(self._analysis)))
            yield from self.after(self.frame_results[-1])
        self.doing = "Going back"
        yield from self.reach(self._low, self.start)

    def after(self, frame_result: FrameResult) -> Ticks[None]:
        """What else is done from each pose."""
        yield from ()

    def reach(self, layout: CellLayout, goal: Pose, speed: float = np.inf) -> Ticks[None]:
        """Until the arm's own readings say that it has stopped: a soft arm arrives well after its commands."""
        yield from self.perform(Travel(layout, goal, speed=min(speed, layout.sweep_speed)), self.doing)
        began = since = self.seen.arm.time
        anchor = self.here
        while (now := self.seen.arm.time) - since < REST_TIME_S:
            if not self.here.near(anchor, REST_TOLERANCE):
                anchor, since = self.here, now
            if now - began > REST_TIMEOUT_S:
                raise Failed(
                    "The arm does not come to rest. Check that its base is firm and that no cable pulls it.",
                    MotionCause.GOAL_NOT_REACHED,
                )
            yield Command(goal)
