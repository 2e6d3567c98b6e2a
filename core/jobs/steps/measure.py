"""The step that measures how the held part sits on the tool."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from itertools import dropwhile
from typing import TYPE_CHECKING

from pydantic import Field

from core.arrays import Array
from core.calibration import Mount
from core.errors import BadInput
from core.geometry.codec import JsonPose
from core.jobs.step import Step, part_field, parts_of, walk
from core.motion import Failed, MotionCause, Ticks
from core.motion.handling import VIEWS, presentations

if TYPE_CHECKING:
    from core.jobs.cycle import JobCycle
    from core.jobs.program import Plan

DISAGREE = "Its views disagree. Check that it cannot slip, and check the calibration."


@dataclass(frozen=True)
class MeasureResult:
    tool_from_part: JsonPose
    inliers: int  # among its views


class MeasureInHand(Step):
    title = "Measure in hand"
    summary = "Hold the part up to the fixed camera, near where it is going, to learn how it sits on the tool."
    recoverable = (MotionCause.MEASUREMENT_FAILED,)

    kind: str = "measure"
    part: int = part_field()
    views: int = Field(
        default=4,
        ge=2,
        le=8,
        title="Views",
        description="How many ways it is held up. More are slower, and more exact.",
    )

    def describe(self, name_of: Callable[[int], str]) -> str:
        return f"Measure {name_of(self.part)} in hand"

    def check(self, plan: Plan) -> None:
        plan.require_held(self.part)
        if plan.program.calibrated.mount is not Mount.FIXED:
            message = "Measuring in hand needs a fixed camera, and this cell's is on the wrist. Remove the step."
            raise BadInput(message, MotionCause.WRONG_MOUNT)

    def run(self, cycle: JobCycle) -> Ticks[MeasureResult]:
        world, workpiece = cycle.world, cycle.program.workpieces[self.part]
        cycle.doing, target, reason = f"Measuring '{workpiece.name}' on the tool", self._destination(cycle), ""
        with cycle.carrying(self.part):
            for view in range(min(2 * self.views, len(VIEWS))):
                poses = presentations(view, world.calibrated, target, workpiece.frame.box.diagonal)
                if not (path := (yield from cycle.first(cycle.paths_to(poses)))):
                    reason = "There is no room to hold it up to the camera."
                    continue
                yield from cycle.move(path)
                tip = cycle.here.apply(world.calibrated.tool.occluder)
                measurement = yield from cycle.find(self.part, cycle.here @ world.tool_from_part, 1, tip)
                reason = measurement if isinstance(measurement, str) else DISAGREE
                if not isinstance(measurement, str):
                    world.measured(measurement)
                    if world.estimate.inliers == self.views:
                        break
        if world.estimate.inliers < max(self.views - 1, 2):
            message = f"'{workpiece.name}' could not be measured on the tool. {reason}"
            raise Failed(message, MotionCause.MEASUREMENT_FAILED)
        return MeasureResult(world.tool_from_part, world.estimate.inliers)

    def _destination(self, cycle: JobCycle) -> Array:
        """The position of the located part that a later step brings this one together with, or else the tool's."""
        later = dropwhile(lambda step: step.id != self.id, walk(cycle.program.steps))
        partners = (part for step in later if self.part in parts_of([step]) for part in parts_of([step]))
        located = next(filter(cycle.world.is_located, partners), None)
        return (cycle.here if located is None else cycle.world.where(located)).translation
