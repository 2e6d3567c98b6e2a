"""The step that waits for a time, or for a digital input."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from pydantic import Field

from core.jobs.causes import JobCause
from core.jobs.step import Step, line_field
from core.motion import Failed, Ticks

if TYPE_CHECKING:
    from core.jobs.cycle import JobCycle
    from core.jobs.program import Plan


@dataclass(frozen=True)
class WaitResult:
    seconds: float


class Wait(Step):
    title = "Wait"
    summary = "Stand still for a time. With an input, go on once it is as wanted, and fail when the time is up."
    recoverable = (JobCause.INPUT_TIMEOUT,)
    skippable = True

    kind: str = "wait"
    seconds: float = Field(
        default=1.0,
        gt=0,
        le=600,
        title="Time",
        description="How long to stand still, or to wait at most for the input",
        json_schema_extra={"unit": "s"},
    )
    input: int | None = line_field("input", None, "For input", "A digital input to wait for")
    on: bool = Field(default=True, title="To be on", description="Ticked is on, and unticked is off")

    def describe(self, name_of: Callable[[int], str]) -> str:
        return f"Wait {self.seconds:g} s" if self.input is None else f"Wait for input {self.input} {self._level}"

    def check(self, plan: Plan) -> None:
        plan.require_line(self.input, output=False)

    def run(self, cycle: JobCycle) -> Ticks[WaitResult]:
        cycle.doing = "Waiting" if self.input is None else f"Waiting for input {self.input}"
        began = cycle.seen.arm.time
        if self.input is None:
            yield from cycle.wait(self.seconds)
        while self.input is not None and cycle.input(self.input) != self.on:
            if cycle.seen.arm.time - began >= self.seconds:
                raise Failed(
                    f"Input {self.input} did not go {self._level} within {self.seconds:g} s. Check its wiring.",
                    JobCause.INPUT_TIMEOUT,
                )
            yield cycle.rest()
        return WaitResult(cycle.seen.arm.time - began)

    @property
    def _level(self) -> str:
        return "on" if self.on else "off"
