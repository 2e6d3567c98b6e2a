"""Jerk-limited motion of the tool towards a goal that may change on the way."""

from __future__ import annotations

import numpy as np
from ruckig import InputParameter, OutputParameter, Result, Ruckig, Synchronization

from core.geometry import Pose
from core.motion.activity import PERIOD_S

# Ruckig limits each axis. These keep the sum of three under 250 mm/s and 2 m/s², and the rotation under 1.5 rad/s.
MAX_SPEED_M_S, MAX_ACCELERATION_M_S2, MAX_JERK_M_S3 = 0.14, 1.1, 20.0
ANGULAR_SCALE_RAD_M = 5.5
AXIS_SCALES = np.array([1, 1, 1] + [ANGULAR_SCALE_RAD_M] * 3)


class Trajectory:
    """Starts at rest. `straight` keeps to a line; otherwise each axis arrives as soon as it can."""

    def __init__(self, start: Pose, speed: float = MAX_SPEED_M_S, straight: bool = True) -> None:
        self._start = start
        self._ruckig, self._input, self._output = Ruckig(6, PERIOD_S), InputParameter(6), OutputParameter(6)
        self.limit_speed(speed)
        self._input.max_acceleration = (MAX_ACCELERATION_M_S2 * AXIS_SCALES).tolist()
        self._input.max_jerk = (MAX_JERK_M_S3 * AXIS_SCALES).tolist()
        self._input.synchronization = Synchronization.Phase if straight else Synchronization.No
        self._input.current_position = self._input.target_position = self._coordinates(start)
        self.arrived = True

    def limit_speed(self, speed: float) -> None:
        self._input.max_velocity = (speed * AXIS_SCALES).tolist()

    def aim(self, goal: Pose) -> None:
        self._input.target_position = self._coordinates(goal)
        self.arrived = False

    def brake(self) -> None:
        """Aim for about the nearest place where it can come to rest."""
        velocity, limits = np.array(self._input.current_velocity), np.array(self._input.max_acceleration)
        seconds = np.abs(velocity) / limits + MAX_ACCELERATION_M_S2 / MAX_JERK_M_S3
        self._input.target_position = (self._input.current_position + velocity * seconds / 2).tolist()

    def advance(self) -> Pose:
        """The pose one `PERIOD_S` further on."""
        self.arrived = self._ruckig.update(self._input, self._output) == Result.Finished
        self._output.pass_to_input(self._input)
        at = self._output.new_position
        return Pose(Pose.from_rotvec(at[3:]).rotation @ self._start.rotation, np.array(at[:3]))

    def _coordinates(self, pose: Pose) -> list[float]:
        return [*pose.translation, *(pose @ self._start.inverse()).rotvec]
