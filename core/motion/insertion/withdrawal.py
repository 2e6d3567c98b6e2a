"""Getting a plug out of its socket after a stop or a restart."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from typing import TypeVar

import numpy as np

from core.geometry import Pose
from core.motion.activity import Activity, Command, Failed, Needs, Observation
from core.motion.causes import MotionCause
from core.motion.cell_layout import CellLayout
from core.motion.force_control import pulling
from core.motion.insertion.alignment import MAX_OFFSET_M
from core.motion.insertion.parameters import InsertionParameters
from core.motion.script import Script, Ticks
from core.motion.trajectory import Trajectory
from core.motion.travel import MAX_FORCE_N

Layout = TypeVar("Layout", bound=CellLayout)

SOCKET_CLEARANCE_M = 0.012  # above where a plug was shown to enter, it is free of any socket that a job accepts
OVERTRAVEL_M = 0.003  # so that a soft arm, which lags, gets clear too
SPEED_M_S = 0.012
MAX_TILT_RAD = np.radians(30)
FOLLOW_TIMEOUT_S = 2.0
UNLOADING_S = 0.2

IN_CONTACT = "The tool may be touching something. Recover first: that withdraws it."


def above_sockets(layout: Layout, insertions: Iterable[InsertionParameters]) -> Layout:
    """With its heights raised, if need be, above the sockets of those insertions."""
    tops = (insertion.entry.translation[2] + SOCKET_CLEARANCE_M for insertion in insertions if insertion.entry)
    free = max([layout.free_height, *tops])
    crossing = layout.crossing_height + free - layout.free_height
    return replace(layout, free_height=free, crossing_height=crossing)


def in_contact(layout: CellLayout, insertions: Iterable[InsertionParameters], base_from_tool: Pose) -> bool:
    """Whether the plug may be in or on a socket. It goes by the arm's pose alone, so it holds after a restart."""
    return bool(base_from_tool.translation[2] < above_sockets(layout, insertions).free_height)


class Withdrawal(Activity):
    """Backs away slowly along the tool's axis, softly and under a limit of force. It leaves the gripper as it is."""

    doing = "Withdrawing"
    needs = Needs(calibration=False)

    def __init__(self, height: float, pull: float = 0.0) -> None:
        self._height, self._pull = height, max(pull, MAX_FORCE_N)
        self._trajectory: Trajectory | None = None
        self._arrived_at = np.inf

    def step(self, seen: Observation) -> Command | None:
        pose = seen.arm.base_from_tool
        below, downwards = self._height - pose.translation[2], -pose.rotation[2, 2]
        if below <= 0 and (self._trajectory is None or self._trajectory.arrived):
            return None
        if self._trajectory is None:
            if not _points_down(pose):
                message = "The tool does not point down, so it cannot back away upwards. Guide it clear by hand."
                raise Failed(message, MotionCause.WITHDRAWAL_FAILED)
            self._trajectory = Trajectory(pose, SPEED_M_S)
            self._trajectory.aim(pose @ Pose.from_translation((0, 0, -(below + OVERTRAVEL_M) / downwards)))
        if self._trajectory.arrived:
            self._arrived_at = min(self._arrived_at, seen.arm.time)
        if seen.arm.force_n > self._pull or seen.arm.time - self._arrived_at > FOLLOW_TIMEOUT_S:
            message = f"The plug does not come out with {self._pull:.0f} N, so the arm has stopped. Free it by hand."
            raise Failed(message, MotionCause.WITHDRAWAL_FAILED)
        target = self._trajectory.advance()
        return pulling(pose, target, self._pull) if seen.yields else Command(target)


class Extraction(Script):
    """Withdraws as hard as the plugs of the sockets near by need. It lets go only of one that has latched.

    Near a latching plug's socket it pulls no harder than that latch was seen to bear.
    """

    doing = Withdrawal.doing
    needs = Withdrawal.needs

    def __init__(self, layout: CellLayout, insertions: Iterable[InsertionParameters], height: float) -> None:
        super().__init__(layout)
        self._insertions, self._height = list(insertions), height
        self.let_go = False

    def run(self) -> Ticks[None]:
        near = [
            insertion
            for insertion in self._insertions
            if insertion.entry and (insertion.entry.inverse() @ self.here).distance < MAX_OFFSET_M + insertion.depth
        ]
        latches = [
            insertion.extraction_force for insertion in near if insertion.latches
        ]  # which they were seen to bear
        pull = min(latches, default=max((insertion.extraction_force for insertion in near), default=0.0))
        try:
            yield from self.perform(Withdrawal(self._height, pull))
        except Failed:
            if not (self.seen.holding and latches and _points_down(self.here)):
                raise
            yield from self.wait(UNLOADING_S)
            if not (yield from self.grip(False)):
                message = "The plug has latched, and the gripper did not let go. Check the gripper, then recover."
                raise Failed(message, MotionCause.RELEASE_FAILED) from None
            self.let_go = True
            yield from self.perform(Withdrawal(self._height))


def recovery(layout: CellLayout, insertions: Iterable[InsertionParameters]) -> Extraction:
    """Once it is done, `in_contact` is false."""
    insertions = list(insertions)
    return Extraction(layout, insertions, above_sockets(layout, insertions).free_height)


def _points_down(base_from_tool: Pose) -> bool:
    return bool(-base_from_tool.rotation[2, 2] >= np.cos(MAX_TILT_RAD))
