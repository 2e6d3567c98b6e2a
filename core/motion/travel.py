"""Going to a pose from anywhere, even from inside a socket."""

from __future__ import annotations

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from core.arrays import Array
from core.devices import Body, OrientedBoxes
from core.geometry import Pose
from core.motion.activity import Activity, Command, Failed, Needs, Observation
from core.motion.blending import BlendedPath, RoomFor
from core.motion.causes import MotionCause
from core.motion.cell_layout import CellLayout, free_distance
from core.motion.collision import Obstacles
from core.motion.paths import interpolate
from core.motion.trajectory import MAX_SPEED_M_S, Trajectory

COMPLIANT = np.array([3000.0] * 3 + [40.0] * 3)  # N/m and Nm/rad, for whenever the tool may touch something
GUARDED_SPEED_M_S = 0.025
MAX_FORCE_N = 18.0
GOAL_TOLERANCE = 0.0001, 0.0005  # m and rad
LOOSE_TOLERANCE = 0.003, 0.02  # will do once the time is up: friction holds a soft arm a little short
SETTLING_TIMEOUT_S = 2.0
BOX_CLEARANCES_M = 0.02, 0.08  # the second for a tilted tool


@dataclass(frozen=True, eq=False)
class Segment:
    goal: Pose
    speed: float = MAX_SPEED_M_S
    stiffness: Array | None = None  # for an arm that can yield
    free: bool = False  # it keeps well clear of everything, so it may be as fast as the cell allows, and be blended


def route(layout: CellLayout, start: Pose, goal: Pose, bodies: Sequence[Body] = ()) -> list[Segment]:
    """Withdraw gently along the tool's axis if the plug may be in a socket, then rise, cross and descend.

    It crosses as low as clears the table and keeps the tool and the arm out of the keep-out boxes, and raises `Failed`
    if no height does. `bodies` move with the tool, and are kept out too.
    """
    if not layout.allow(goal, bodies):
        raise Failed(
            "There the TCP is outside the workspace box, or the tool is in a keep-out box.", MotionCause.OUT_OF_BOUNDS
        )
    first, lifted = [], start
    if (below := layout.free_height - start.translation[2]) > 0:
        lifted = start @ Pose.from_translation((0, 0, -below))
        first = [Segment(lifted, GUARDED_SPEED_M_S, COMPLIANT)]
    moving = [*layout.tool.envelope, *bodies]
    hanging = max(0.0, goal.translation[2] - OrientedBoxes.of(moving, [goal]).lowest) if moving else 0.0
    tops = (box.high[2] + hanging + over for box in layout.keep_out for over in BOX_CLEARANCES_M)
    higher = sorted(top for top in tops if layout.crossing_height < top <= layout.workspace.high[2])
    for height in (layout.crossing_height, *higher):
        rise, descent = _up_to(height, lifted), _up_to(height, goal)
        across = [*(rise or [lifted]), *descent, goal]  # boxes stand on the table, so rising enters none anew
        if not layout.keep_out or (
            _tcp_is_clear(layout, [start, lifted, *across])
            and layout.tool_is_clear(poses := [pose for leg in pairwise(across) for pose in interpolate(*leg)], bodies)
            and Obstacles(layout).arm_is_clear(poses[1:])
        ):
            return [*first, *map(Segment, (*rise, *descent, goal))]
    message = "A keep-out box is in the way of the tool or the arm, with no room over it. Jog the arm round it first."
    raise Failed(message, MotionCause.NO_PATH)


def _up_to(height: float, pose: Pose) -> list[Pose]:
    """The pose raised to that height, unless it is there already."""
    return [Pose.from_translation((0, 0, low)) @ pose] if (low := height - pose.translation[2]) > 0 else []


def _tcp_is_clear(layout: CellLayout, waypoints: Sequence[Pose]) -> bool:
    return all(np.isinf(free_distance(layout.limits, a.translation, b.translation)) for a, b in pairwise(waypoints))


class Travel(Activity):
    """Follows the `route`, or `segments` that were planned elsewhere. `speed` caps that of every segment."""

    def __init__(
        self,
        layout: CellLayout,
        goal: Pose,
        doing: str = "Moving",
        speed: float = MAX_SPEED_M_S,
        segments: Sequence[Segment] = (),
        room: RoomFor | None = None,
    ) -> None:
        self.layout, self.goal, self.speed, self._planned, self._room = layout, goal, speed, segments, room
        self._purpose = self.doing = doing
        self._segments: deque[Segment] = deque()
        self._trajectory: Trajectory | BlendedPath | None = None
        self._arrived_at = np.inf

    def step(self, seen: Observation) -> Command | None:
        arm = seen.arm
        if self._trajectory is None:
            if arm.base_from_tool.near(self.goal, GOAL_TOLERANCE):
                return None
            self._segments.extend(self._planned or route(self.layout, arm.base_from_tool, self.goal, seen.bodies))
            self._trajectory = self._plan(arm.base_from_tool)
        elif self._trajectory.arrived and len(self._segments) > 1:
            self._trajectory = self._plan(self._segments.popleft().goal)
        elif self._trajectory.arrived:
            self._arrived_at = min(self._arrived_at, arm.time)
            timed_out = arm.time - self._arrived_at > SETTLING_TIMEOUT_S
            if arm.base_from_tool.near(self.goal, LOOSE_TOLERANCE if timed_out else GOAL_TOLERANCE):
                return None
            if timed_out:
                raise Failed(
                    "The arm did not reach its goal. Check that it is within reach and nothing is in the way.",
                    MotionCause.GOAL_NOT_REACHED,
                )
        if arm.force_n > MAX_FORCE_N:
            raise Failed(
                "The tool is caught on something, so the arm has stopped. Free it by hand.", MotionCause.COLLISION
            )
        segment = self._segments[0]
        return Command(self._trajectory.advance(), segment.stiffness if seen.yields else None, free_space=segment.free)

    def _plan(self, start: Pose) -> Trajectory | BlendedPath:
        segment = self._segments[0]
        self.doing = self._purpose if segment.stiffness is None else "Withdrawing"
        if segment.free:
            poses = [start, segment.goal]
            while len(self._segments) > 1 and self._segments[1].free:
                self._segments.popleft()
                poses.append(self._segments[0].goal)
            speed = min(self.speed, self.layout.reach.max_speed_m_s)
            return BlendedPath(poses, speed, fast=self.layout.guarded, room=self._room)
        trajectory = Trajectory(start, min(self.speed, segment.speed))
        trajectory.aim(segment.goal)
        return trajectory


def go_home(layout: CellLayout) -> Travel:
    travel = Travel(layout, layout.home, "Going home", layout.sweep_speed)
    travel.needs = Needs(calibration=False)
    return travel
