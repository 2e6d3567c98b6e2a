"""Going to a pose from anywhere, even from inside a socket."""

from __future__ import annotations

from collections import deque
from dataclasses import dataclass

import numpy as np

from core.arrays import Array
from core.assembly.activity import Activity, Command, Failed, Observation
from core.assembly.places import Places
from core.assembly.trajectory import SPEED, Trajectory
from core.geometry import Pose

COMPLIANT = np.array([3000.0] * 3 + [40.0] * 3)  # N/m and Nm/rad, for whenever the tool may touch something
WITHDRAWAL_SPEED = 0.025
FORCE_LIMIT = 18.0
SETTLED = 0.0001, 0.0005  # metres and radians from the goal
SETTLING_TIME = 2.0


@dataclass(frozen=True, eq=False)
class Leg:
    goal: Pose
    speed: float = SPEED
    stiffness: Array | None = None


class Travel(Activity):
    """Withdraws gently along the tool's axis if the plug may be in a socket, then rises, crosses and descends."""

    def __init__(self, rig: Places, goal: Pose, doing: str = "Moving") -> None:
        self._rig, self._goal, self._purpose = rig, goal, doing
        self._legs: deque[Leg] = deque()
        self._trajectory: Trajectory | None = None
        self._arrived_at = np.inf
        self.doing = doing

    def step(self, seen: Observation) -> Command | None:
        arm = seen.arm
        if self._trajectory is None:
            if self._there(arm.base_from_tool):
                return None
            self._legs.extend(self._route(arm.base_from_tool))
            self._trajectory = self._set_off(arm.base_from_tool)
        elif self._trajectory.arrived and len(self._legs) > 1:
            self._trajectory = self._set_off(self._legs.popleft().goal)
        elif self._trajectory.arrived:
            self._arrived_at = min(self._arrived_at, arm.time)
            if self._there(arm.base_from_tool):
                return None
            if arm.time - self._arrived_at > SETTLING_TIME:
                raise Failed("The arm did not reach its goal. Check that it is within reach and nothing is in the way.")
        if arm.wrench is not None and np.linalg.norm(arm.wrench[:3]) > FORCE_LIMIT:
            raise Failed("The tool is caught on something, so the arm has stopped. Free it by hand.")
        return Command(self._trajectory.advance(), self._legs[0].stiffness)

    def _route(self, start: Pose) -> list[Leg]:
        rig, goal, legs = self._rig, self._goal, []
        if (sunk := rig.free_height - start.translation[2]) > 0:
            start = start @ Pose.from_translation((0, 0, -sunk))
            legs.append(Leg(start, WITHDRAWAL_SPEED, COMPLIANT))
        for end in (start, goal):
            if (low := rig.crossing_height - end.translation[2]) > 0:
                legs.append(Leg(Pose.from_translation((0, 0, low)) @ end))
        return [*legs, Leg(goal)]

    def _set_off(self, start: Pose) -> Trajectory:
        leg = self._legs[0]
        self.doing = self._purpose if leg.stiffness is None else "Withdrawing the plug"
        trajectory = Trajectory(start, leg.speed)
        trajectory.aim(leg.goal)
        return trajectory

    def _there(self, pose: Pose) -> bool:
        error = pose.inverse() @ self._goal
        return error.distance < SETTLED[0] and error.angle < SETTLED[1]
