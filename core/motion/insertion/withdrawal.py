"""Getting a plug out of its socket after a stop or a restart."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from typing import TypeVar

import numpy as np

from core.geometry import Pose
from core.motion.activity import Activity, Command, Failed, Needs, Observation
from core.motion.cell_layout import CellLayout
from core.motion.insertion.parameters import Insert
from core.motion.trajectory import Trajectory
from core.motion.travel import COMPLIANT, FORCE_LIMIT

SomePlaces = TypeVar("SomePlaces", bound=CellLayout)

CLEAR = 0.012  # above where a plug was shown to enter, it is free of any socket that a job accepts
BEYOND = 0.003  # so that a soft arm, which lags, gets clear too
SPEED = 0.012
STEEPEST = np.cos(np.radians(30))
PATIENCE = 2.0  # seconds for the arm to follow

IN_CONTACT = "The tool may be touching something. Press Recover to withdraw it first."


def around(places: SomePlaces, steps: Iterable[Insert]) -> SomePlaces:
    """With its heights raised, if need be, above the sockets of those steps."""
    free = max([places.free_height, *(step.entry[2] + CLEAR for step in steps if step.entry)])
    return replace(places, free_height=free, crossing_height=places.crossing_height + free - places.free_height)


def in_contact(places: CellLayout, steps: Iterable[Insert], base_from_tool: Pose) -> bool:
    """Whether the plug may be in or on a socket. It goes by the arm's pose alone, so it holds after a restart."""
    return bool(base_from_tool.translation[2] < around(places, steps).free_height)


class Withdrawal(Activity):
    """Backs away slowly along the tool's axis, softly and under a limit of force. It leaves the gripper as it is."""

    doing = "Withdrawing"
    needs = Needs(calibration=False)

    def __init__(self, height: float) -> None:
        self._height = height
        self._trajectory: Trajectory | None = None
        self._arrived_at = np.inf

    def step(self, seen: Observation) -> Command | None:
        pose, wrench = seen.arm.base_from_tool, seen.arm.wrench
        sunk, downwards = self._height - pose.translation[2], -pose.rotation[2, 2]
        if sunk <= 0 and (self._trajectory is None or self._trajectory.arrived):
            return None
        if self._trajectory is None:
            if downwards < STEEPEST:
                raise Failed("The tool does not point down, so it cannot back away upwards. Guide it clear by hand.")
            self._trajectory = Trajectory(pose, SPEED)
            self._trajectory.aim(pose @ Pose.from_translation((0, 0, -(sunk + BEYOND) / downwards)))
        if self._trajectory.arrived:
            self._arrived_at = min(self._arrived_at, seen.arm.time)
        if seen.arm.newtons > FORCE_LIMIT or seen.arm.time - self._arrived_at > PATIENCE:
            raise Failed(
                f"The plug does not come out with {FORCE_LIMIT:.0f} N, so the arm has stopped. Free it by hand."
            )
        return Command(self._trajectory.advance(), None if wrench is None else COMPLIANT)


def recovery(places: CellLayout, steps: Iterable[Insert]) -> Withdrawal:
    """Once it is done, `in_contact` is false."""
    return Withdrawal(around(places, steps).free_height)
