"""The step that finds a part."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from core.geometry.codec import JsonPose
from core.jobs.step import Step, part_field
from core.motion import Failed, MotionCause, Ticks

if TYPE_CHECKING:
    from core.jobs.cycle import JobCycle
    from core.jobs.program import Plan

REFITS = 4  # now and then a fit settles on neighbouring edges, and is then looser and millimetres out


@dataclass(frozen=True)
class LocateResult:
    base_from_part: JsonPose


class Locate(Step):
    title = "Locate"
    summary = "Find a part with the camera, from where the arm stands. Paths avoid it from then on."

    kind: str = "locate"
    part: int = part_field()

    def describe(self, name_of: Callable[[int], str]) -> str:
        return f"Locate {name_of(self.part)}"

    def check(self, plan: Plan) -> None:
        plan.located.add(self.part)

    def run(self, cycle: JobCycle) -> Ticks[LocateResult]:
        world, name = cycle.world, cycle.program.name_of(self.part)
        cycle.doing = f"Looking for '{name}'"
        best = yield from cycle.find(self.part)
        if isinstance(best, str):
            raise Failed(f"'{name}' was not found. {best} Put it in the camera's view.", MotionCause.PART_NOT_FOUND)
        for _ in range(REFITS):
            again = yield from cycle.find(self.part, world.estimate.corrected(best), frames=1)
            if not isinstance(again, str) and again.translation_bound <= best.translation_bound:
                best = again
        world.located(self.part, best)
        return LocateResult(world.where(self.part))
