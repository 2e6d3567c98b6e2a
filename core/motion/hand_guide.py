"""Teach mode: the arm follows the technician's hand over the socket, and stops when the hand lets go."""

from __future__ import annotations

import numpy as np

from core.arrays import Array
from core.geometry import Pose
from core.motion.activity import Command, Failed, Observation
from core.motion.calibrated_cell import CalibratedCell, pointing_down
from core.motion.jog import DeadMan
from core.motion.trajectory import Trajectory
from core.motion.travel import FORCE_LIMIT

REACH = 0.1  # to each side of the socket, as in the paper
LOWEST, HIGHEST = 0.005, 0.17  # of the plug's tip, above the height at which it is free
MAX_YAW = np.radians(60)
SPEED = 0.08


def coordinates(base_from_tool: Pose) -> Array:
    """x, y, z and yaw."""
    yaw = (base_from_tool @ pointing_down((0, 0, 0)).inverse()).rotvec[2]
    return np.array([*base_from_tool.translation, yaw])


class HandGuide(DeadMan):
    """One pull. Call `pull` again and again, from any thread, for as long as the hand holds on."""

    doing = "Following your hand"

    def __init__(self, calibrated: CalibratedCell, spot: Array, base_from_tool: Pose) -> None:
        super().__init__()
        self._low = np.array([*(spot[:2] - REACH), calibrated.free_height + LOWEST, -MAX_YAW])
        self._high = np.array([*(spot[:2] + REACH), calibrated.free_height + HIGHEST, MAX_YAW])
        self._goal = coordinates(base_from_tool)
        self._trajectory: Trajectory | None = None
        self._braking = False

    @property
    def within_reach(self) -> bool:
        """Whether the arm starts where it may be guided. From anywhere else, it might cross the table too low."""
        return bool(np.abs(self._goal.clip(self._low, self._high) - self._goal).max() < LOWEST / 2)

    def pull(self, by: Array) -> None:
        """Move the goal in x, y, z and yaw, but no further than the edge of its range."""
        self._goal = (self._goal + by).clip(self._low, self._high)
        self.hold()

    def step(self, seen: Observation) -> Command | None:
        arm = seen.arm
        if arm.newtons > FORCE_LIMIT:
            raise Failed("The tool has met something, so the arm has stopped. Clear its way.")
        self._trajectory = self._trajectory or Trajectory(arm.base_from_tool, SPEED, straight=False)
        if self._braking and self._trajectory.arrived:
            return None
        if self._still_held(arm.time):
            self._trajectory.aim(pointing_down(self._goal[:3], self._goal[3]))
        elif not self._braking:
            self._trajectory.brake()
            self._braking = True
        return Command(self._trajectory.advance())
