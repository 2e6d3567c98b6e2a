"""The step that lifts a located part."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from math import inf
from typing import TYPE_CHECKING

from pydantic import Field

from core.devices import Body
from core.geometry import Pose
from core.geometry.codec import JsonPose
from core.jobs.step import Step, part_field
from core.jobs.steps.locate import Locate
from core.motion import (
    APPROACH_CLEARANCE_M,
    TRANSIT_CLEARANCE_M,
    Failed,
    MotionCause,
    Ticks,
    backed_off,
    interpolate,
    is_free,
)
from core.motion.handling import grasp_poses

if TYPE_CHECKING:
    from core.jobs.cycle import JobCycle
    from core.jobs.program import Plan
    from core.motion.handling import Approach

PAD_COMPRESSION_M = 0.004  # so that a suction pad seals on a part that is lower than it seemed
HEIGHT_ERROR_M = 0.005  # by which a part may be higher than it seemed
LIFT_OFF_M = 0.002


@dataclass(frozen=True)
class PickResult:
    tool_from_part: JsonPose


class Pick(Step):
    title = "Pick"
    summary = "Lift a located part by the nearest of its grasps that is within reach and free."
    needs_empty_gripper = True
    recoverable = MotionCause.NO_FREE_GRASP, MotionCause.GRIP_FAILED, MotionCause.PART_NOT_FOUND
    repeatable = True

    kind: str = "pick"
    part: int = part_field()
    grasp: str = Field(
        default="",
        max_length=60,
        title="Only this grasp",
        description="The name of one of the part's grasps. Left empty, the best free one is taken.",
    )

    def describe(self, name_of: Callable[[int], str]) -> str:
        return f"Pick {name_of(self.part)}"

    def check(self, plan: Plan) -> None:
        plan.take(self.part)
        plan.require_located(self.part)
        plan.require_site(self.part, "grasp", plan.program.workpieces[self.part].frame.grasps, self.grasp)
        plan.located.remove(self.part)

    def run(self, cycle: JobCycle) -> Ticks[PickResult]:
        world, name = cycle.world, cycle.program.name_of(self.part)
        suction = world.calibrated.tool.holds_by == "suction"
        cycle.doing = f"Picking '{name}'"
        if cycle.seen.holding:
            message = f"The tool already holds something. Take it out before '{name}' is picked."
            raise Failed(message, MotionCause.GRIPPER_OCCUPIED)
        base_from_part = world.where(self.part)
        if not (approach := (yield from cycle.first(self._approaches(cycle, base_from_part)))):
            message = f"No grasp of '{name}' is within reach and free. Move it into the open, or teach another grasp."
            raise Failed(message, MotionCause.NO_FREE_GRASP)
        yield from cycle.grip(False)
        pressed = approach.goal @ Pose.from_translation((0, 0, PAD_COMPRESSION_M * suction))
        # Fingers slide along the part, where a pad meets it only at the end.
        guarded_m = PAD_COMPRESSION_M + HEIGHT_ERROR_M if suction else inf
        yield from cycle.move_in(approach.path, pressed, guarded_m)
        closed_at = approach.goal if suction else cycle.here
        if not (yield from cycle.grip(True)):
            yield from cycle.grip(False)
            yield from cycle.move_out(approach.above, guarded_m)
            message = f"The tool did not take hold of '{name}'. Check the tool, the grasp and the calibration."
            raise Failed(message, MotionCause.GRIP_FAILED)
        world.picked(self.part, closed_at.inverse() @ base_from_part)
        with cycle.carrying(self.part):
            yield from cycle.move_out(approach.above, PAD_COMPRESSION_M + LIFT_OFF_M)
        return PickResult(world.tool_from_part)

    def run_again(self, cycle: JobCycle) -> Ticks[PickResult]:
        """The tool may have pushed the part, so its pose is measured again."""
        yield from cycle.travel(cycle.world.seen_from(self.part))
        yield from Locate(part=self.part).run(cycle)
        return (yield from self.run(cycle))

    def _approaches(self, cycle: JobCycle, base_from_part: Pose) -> Iterator[Approach | None]:
        world, workpiece = cycle.world, cycle.program.workpieces[self.part]
        everything, others = world.obstacles(), world.obstacles(but=self.part)
        names = [self.grasp] if self.grasp else workpiece.frame.grasps
        for grasp in grasp_poses(workpiece, base_from_part, names, cycle.here, world.calibrated.tool):
            back = -grasp.rotation[:, 2]
            load = Body(workpiece.frame.box, grasp.inverse() @ base_from_part)
            lifted = backed_off(others, [*world.tool, load], grasp, back)
            above = backed_off(everything, world.tool, grasp, back)
            above = lifted and above and max(lifted, above, key=lambda pose: float(pose.translation @ back))
            # A reconstructed surface may lie above the part's own, so the last of the way leaves the part out.
            short_of_it = Pose.from_translation(TRANSIT_CLEARANCE_M * back) @ grasp
            free = (
                above
                and is_free(others, world.tool, above, grasp, APPROACH_CLEARANCE_M)
                and everything.clear(interpolate(above, short_of_it), world.tool, 0)
                and others.clear(interpolate(short_of_it, above), [load], 0, table=False)
            )
            yield from cycle.approaches(above if free else None, grasp)
