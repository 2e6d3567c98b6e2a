"""The step that goes to a waypoint."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

import numpy as np

from core.errors import BadInput
from core.geometry import Pose
from core.geometry.codec import JsonPose
from core.jobs.step import Step
from core.motion import MotionCause, Ticks
from core.motion.collision import Obstacles
from core.motion.insertion import Point

if TYPE_CHECKING:
    from core.jobs.cycle import JobCycle
    from core.jobs.program import Plan


@dataclass(frozen=True)
class MoveResult:
    base_from_tool: JsonPose  # as the arm reports it


class Move(Step):
    title = "Move"
    summary = "Go to a waypoint that you teach."
    demonstrated = True

    kind: str = "move"
    waypoint: JsonPose | None = None  # base_from_tool; None until it is taught
    tcp: Point = (0, 0, 0)  # that it was taught with, in the flange's frame

    def describe(self, name_of: Callable[[int], str]) -> str:
        if not self.waypoint:
            return "Move: not taught yet"
        return "Move to {:z.0f}, {:z.0f}, {:z.0f} mm".format(*1000 * self.waypoint.translation)

    def check(self, plan: Plan) -> None:
        if self.waypoint and not plan.program.calibrated.allow(self.waypoint):
            message = "It goes outside the workspace box, or into a keep-out box. Teach it another waypoint."
            raise BadInput(message, MotionCause.OUT_OF_BOUNDS)
        if self.waypoint and not Obstacles(plan.program.calibrated).arm_is_clear([self.waypoint]):
            message = "There the arm behind the tool is in a keep-out box. Teach it another waypoint."
            raise BadInput(message, MotionCause.OUT_OF_BOUNDS)

    def run(self, cycle: JobCycle) -> Ticks[MoveResult]:
        assert self.waypoint, "the steps were checked"
        cycle.doing = "Moving"
        yield from cycle.travel(self.waypoint)
        return MoveResult(cycle.here)

    @property
    def taught(self) -> bool:
        return self.waypoint is not None

    @property
    def missing(self) -> str:
        return "" if self.waypoint else "This move has no waypoint yet. Teach it one."

    def taught_at(self, base_from_tool: Pose, tcp: Point) -> Self:
        return self.model_copy(update={"waypoint": base_from_tool, "tcp": tcp})

    def untaught(self) -> Self:
        return self.model_copy(update={"waypoint": None})

    def for_tcp(self, tcp: Point) -> Self:
        if not self.waypoint or tcp == self.tcp:
            return self
        return self.taught_at(self.waypoint @ Pose.from_translation(np.subtract(tcp, self.tcp)), tcp)
