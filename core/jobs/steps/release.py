"""The step that lets go where the arm stands."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from core.jobs.step import Step
from core.motion import Failed, MotionCause, Ticks

if TYPE_CHECKING:
    from core.jobs.cycle import JobCycle
    from core.jobs.program import Plan

OPENING_TIME_S = 0.3  # a gripper says that it is empty before its fingers are clear, or its pad has vented


class Release(Step):
    title = "Release"
    summary = "Let go of what the tool holds, such as over a bin."

    kind: str = "release"

    def describe(self, name_of: Callable[[int], str]) -> str:
        return "Release"

    def check(self, plan: Plan) -> None:
        plan.let_go()

    def run(self, cycle: JobCycle) -> Ticks[None]:
        cycle.doing = "Letting go"
        if not (yield from cycle.grip(False)):
            raise Failed("The tool did not let go. Check the tool.", MotionCause.RELEASE_FAILED)
        yield from cycle.wait(OPENING_TIME_S)
