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
from core.motion.insertion.parameters import InsertionParameters
from core.motion.trajectory import Trajectory
from core.motion.travel import COMPLIANT, MAX_FORCE_N

Layout = TypeVar("Layout", bound=CellLayout)

SOCKET_CLEARANCE_M = 0.012  # above where a plug was shown to enter, it is free of any socket that a job accepts
OVERTRAVEL_M = 0.003  # so that a soft arm, which lags, gets clear too
SPEED_M_S = 0.012
MAX_TILT_RAD = np.radians(30)
FOLLOW_TIMEOUT_S = 2.0

IN_CONTACT = "The tool may be touching something. Recover first: that withdraws it."


def above_sockets(layout: Layout, insertions: Iterable[InsertionParameters]) -> Layout:
    """With its heights raised, if need be, above the sockets of those insertions."""
    tops = (insertion.entry.translation[2] + SOCKET_CLEARANCE_M for insertion in insertions if insertion.entry)
    free = max([layout.free_height, *tops])
    return replace(layout, free_height=free, crossing_height=layout.crossing_height + free - layout.free_height)


def in_contact(layout: CellLayout, insertions: Iterable[InsertionParameters], base_from_tool: Pose) -> bool:
    """Whether the plug may be in or on a socket. It goes by the arm's pose alone, so it holds after a restart."""
    return bool(base_from_tool.translation[2] < above_sockets(layout, insertions).free_height)


class Withdrawal(Activity):
    """Backs away slowly along the tool's axis, softly and under a limit of force. It leaves the gripper as it is."""

    doing = "Withdrawing"
    needs = Needs(calibration=False)

    def __init__(self, height: float) -> None:
        self._height = height
        self._trajectory: Trajectory | None = None
        self._arrived_at = np.inf

    def step(self, seen: Observation) -> Command | None:
        pose = seen.arm.base_from_tool
        below, downwards = self._height - pose.translation[2], -pose.rotation[2, 2]
        if below <= 0 and (self._trajectory is None or self._trajectory.arrived):
            return None
        if self._trajectory is None:
            if downwards < np.cos(MAX_TILT_RAD):
                message = "The tool does not point down, so it cannot back away upwards. Guide it clear by hand."
                raise Failed(message, MotionCause.WITHDRAWAL_FAILED)
            self._trajectory = Trajectory(pose, SPEED_M_S)
            self._trajectory.aim(pose @ Pose.from_translation((0, 0, -(below + OVERTRAVEL_M) / downwards)))
        if self._trajectory.arrived:
            self._arrived_at = min(self._arrived_at, seen.arm.time)
        if seen.arm.force_n > MAX_FORCE_N or seen.arm.time - self._arrived_at > FOLLOW_TIMEOUT_S:
            message = f"The plug does not come out with {MAX_FORCE_N:.0f} N, so the arm has stopped. Free it by hand."
            raise Failed(message, MotionCause.WITHDRAWAL_FAILED)
        return Command(self._trajectory.advance(), COMPLIANT if seen.yields else None)


def recovery(layout: CellLayout, insertions: Iterable[InsertionParameters]) -> Withdrawal:
    """Once it is done, `in_contact` is false."""
    return Withdrawal(above_sockets(layout, insertions).free_height)
