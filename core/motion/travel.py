"""Going to a pose from anywhere, even from inside a socket."""

from __future__ import annotations

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from core.arrays import Array
from core.geometry import Pose
from core.motion.activity import Activity, Command, Failed, Needs, Observation
from core.motion.cell_layout import CellLayout, clear_run
from core.motion.paths import line
from core.motion.trajectory import SPEED, Trajectory

COMPLIANT = np.array([3000.0] * 3 + [40.0] * 3)  # N/m and Nm/rad, for whenever the tool may touch something
WITHDRAWAL_SPEED = 0.025
FORCE_LIMIT = 18.0
SETTLED = 0.0001, 0.0005  # metres and radians from the goal
NEAR = 0.003, 0.02  # will do once the time is up: friction holds a soft arm a little short
SETTLING_TIME = 2.0
OVER_A_BOX = 0.02, 0.08  # the second for a tool that leans


@dataclass(frozen=True, eq=False)
class Leg:
    goal: Pose
    speed: float = SPEED
    stiffness: Array | None = None  # for an arm that can yield


def route(places: CellLayout, start: Pose, goal: Pose) -> list[Leg]:
    """Withdraw gently along the tool's axis if the plug may be in a socket, then rise, cross and descend.

    It crosses as low as clears the table and keeps the whole tool out of the keep-out boxes, and raises `Failed` if no
    height does.
    """
    if not places.allow(goal):
        raise Failed(
            "There the tip is outside the workspace box, or the tool is in a keep-out box. Check them in the Setup tab."
        )
    first, lifted = [], start
    if (sunk := places.free_height - start.translation[2]) > 0:
        lifted = start @ Pose.from_translation((0, 0, -sunk))
        first = [Leg(lifted, WITHDRAWAL_SPEED, COMPLIANT)]
    tops = (box.high[2] + over for box in places.keep_out for over in OVER_A_BOX)
    higher = sorted(top for top in tops if places.crossing_height < top <= places.workspace.high[2])
    for height in (places.crossing_height, *higher):
        rise, descent = _up_to(height, lifted), _up_to(height, goal)
        across = [*(rise or [lifted]), *descent, goal]  # boxes stand on the table, so rising brushes none anew
        if not places.keep_out or (_tip_clear(places, [start, lifted, *across]) and _tool_clear(places, across)):
            return [*first, *map(Leg, (*rise, *descent, goal))]
    raise Failed("A keep-out box is in the way, with no room over it. Jog the arm round it first.")


def _up_to(height: float, pose: Pose) -> list[Pose]:
    """The pose raised to that height, unless it is there already."""
    return [Pose.from_translation((0, 0, low)) @ pose] if (low := height - pose.translation[2]) > 0 else []


def _tip_clear(places: CellLayout, corners: Sequence[Pose]) -> bool:
    return all(np.isinf(clear_run(places.limits, a.translation, b.translation)) for a, b in pairwise(corners))


def _tool_clear(places: CellLayout, corners: Sequence[Pose]) -> bool:
    return not any(places.brushed(line(a, b)) for a, b in pairwise(corners))


class Travel(Activity):
    """Follows the `route`, or `legs` that were planned elsewhere. `speed` caps that of every leg."""

    def __init__(
        self, places: CellLayout, goal: Pose, doing: str = "Moving", speed: float = SPEED, legs: Sequence[Leg] = ()
    ) -> None:
        self.places, self.goal, self.speed, self._planned = places, goal, speed, legs
        self._purpose = self.doing = doing
        self._legs: deque[Leg] = deque()
        self._trajectory: Trajectory | None = None
        self._arrived_at = np.inf

    def step(self, seen: Observation) -> Command | None:
        arm = seen.arm
        if self._trajectory is None:
            if arm.base_from_tool.near(self.goal, SETTLED):
                return None
            self._legs.extend(self._planned or route(self.places, arm.base_from_tool, self.goal))
            self._trajectory = self._set_off(arm.base_from_tool)
        elif self._trajectory.arrived and len(self._legs) > 1:
            self._trajectory = self._set_off(self._legs.popleft().goal)
        elif self._trajectory.arrived:
            self._arrived_at = min(self._arrived_at, arm.time)
            time_is_up = arm.time - self._arrived_at > SETTLING_TIME
            if arm.base_from_tool.near(self.goal, NEAR if time_is_up else SETTLED):
                return None
            if time_is_up:
                raise Failed("The arm did not reach its goal. Check that it is within reach and nothing is in the way.")
        if arm.newtons > FORCE_LIMIT:
            raise Failed("The tool is caught on something, so the arm has stopped. Free it by hand.")
        return Command(self._trajectory.advance(), None if arm.wrench is None else self._legs[0].stiffness)

    def _set_off(self, start: Pose) -> Trajectory:
        leg = self._legs[0]
        self.doing = self._purpose if leg.stiffness is None else "Withdrawing"
        trajectory = Trajectory(start, min(self.speed, leg.speed))
        trajectory.aim(leg.goal)
        return trajectory


def go_home(places: CellLayout) -> Travel:
    travel = Travel(places, places.home, "Going home", places.sweep_speed)
    travel.needs = Needs(calibration=False)
    return travel
