"""The step that takes hold where the arm stands."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from core.jobs.step import Step
from core.motion import Failed, MotionCause, Ticks

if TYPE_CHECKING:
    from core.jobs.cycle import JobCycle
    from core.jobs.program import Plan


class Grip(Step):
    title = "Grip"
    summary = "Take hold of what lies at the tool, such as a part in a feeder. It fails if nothing is held."
    recoverable = (MotionCause.GRIP_FAILED,)
    repeatable = True

    kind: str = "grip"

    def describe(self, name_of: Callable[[int], str]) -> str:
        return "Grip"

    def check(self, plan: Plan) -> None:
        plan.take()

    def run(self, cycle: JobCycle) -> Ticks[None]:
        cycle.doing = "Gripping"
        if not (yield from cycle.grip(True)):
            yield from cycle.grip(False)  # or closed fingers would come down on the next part
            raise Failed("The tool did not take hold. Check that a part is there.", MotionCause.GRIP_FAILED)
