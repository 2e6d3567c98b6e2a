"""The step that switches a digital output."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from pydantic import Field

from core.jobs.step import Step, line_field

if TYPE_CHECKING:
    from core.jobs.cycle import JobCycle
    from core.jobs.program import Plan
    from core.motion import Ticks


@dataclass(frozen=True)
class SignalResult:
    switched: bool  # not in a dry run


class Signal(Step):
    title = "Signal"
    summary = "Switch a digital output. It stays so until another step switches it."

    kind: str = "signal"
    output: int = line_field("output", 0, "Output", "The digital output to switch")
    on: bool = Field(default=True, title="Switch it on", description="Ticked is on, and unticked is off")

    def describe(self, name_of: Callable[[int], str]) -> str:
        return f"Switch output {self.output} {'on' if self.on else 'off'}"

    def check(self, plan: Plan) -> None:
        plan.require_line(self.output, output=True)

    def run(self, cycle: JobCycle) -> Ticks[SignalResult]:
        yield from ()
        return SignalResult(cycle.set_output(self.output, self.on))
