"""A run of a job: its cycles, and the waiting between them.

The whole run is one activity, so nothing else can move the arm or change the cell until it has ended.
"""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from enum import StrEnum
from typing import TYPE_CHECKING, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from core.devices import Signals
from core.errors import BadInput, PegwrightError
from core.jobs.causes import JobCause
from core.jobs.step import MAX_LINE
from core.motion import Activity, Command, Needs, Observation, SpeedOverride

if TYPE_CHECKING:
    from core.jobs.cycle import JobCycle

DRY_SPEED_SCALE = 0.25


class Handshake(BaseModel):
    """The digital lines by which a run talks to the line's controller. None is not wired."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    start_input: int | None = Field(
        default=None,
        ge=0,
        le=MAX_LINE,
        title="Start input",
        description="Between cycles, it begins the next as it goes from off to on",
    )
    done_output: int | None = Field(
        default=None,
        ge=0,
        le=MAX_LINE,
        title="Done output",
        description="On from the end of a good cycle until the next begins",
    )
    fault_output: int | None = Field(
        default=None,
        ge=0,
        le=MAX_LINE,
        title="Fault output",
        description="On from a failure or a stop until the next run begins",
    )

    @model_validator(mode="after")
    def _apart(self) -> Self:
        if self.done_output is not None and self.done_output == self.fault_output:
            raise BadInput("Done and fault cannot share an output. Give each its own.", JobCause.INVALID_SETTING)
        return self


class RunState(StrEnum):
    RUNNING = "Running"
    PAUSING = "Pausing"
    PAUSED = "Paused"
    WAITING = "Waiting for the next cycle"
    ENDED = "Ended"


@dataclass(frozen=True)
class RunOptions:
    cycles: int | None = 1  # None goes on until it is stopped
    stepwise: bool = False  # pause before each step
    dry: bool = False  # slowly, and with no output switched


@dataclass(frozen=True, eq=False)
class CycleBegan:
    cycle: JobCycle


@dataclass(frozen=True, eq=False)
class CycleEnded:
    cycle: JobCycle
    error: PegwrightError | None


class JobRun(Activity):
    """Ends after its last cycle, or with the first that fails. Pause, resume and finish it from any thread.

    `report` gets each cycle's beginning and end, and each new state. It must not block.
    """

    def __init__(
        self,
        new_cycle: Callable[[], JobCycle],
        options: RunOptions,
        signals: Signals | None,
        handshake: Handshake,
        needs: Needs,
        report: Callable[[CycleBegan | CycleEnded | RunState], object] = lambda event: None,
    ) -> None:
        self._new_cycle, self._signals, self._report = new_cycle, signals, report
        self._handshake = Handshake() if options.dry else handshake
        self._override: SpeedOverride | None = None  # round the cycle that is under way
        self._requested = True  # the next cycle
        self._input_was_on = True
        self._reported: RunState | None = None
        self._ended = False
        self.options, self.needs = options, needs
        self.cycle = new_cycle()  # the one under way, or else the last
        self.good = 0  # cycles so far
        self.finishing = False
        self.error: PegwrightError | None = None

    @property
    def state(self) -> RunState:
        if self._ended:
            return RunState.ENDED
        if not (override := self._override):
            return RunState.RUNNING if self._requested else RunState.WAITING
        if override.pausing:
            return RunState.PAUSED if override.at_rest else RunState.PAUSING
        return RunState.RUNNING

    @property
    def wants_frames(self) -> bool:
        return bool(self._override and self._override.wants_frames)

    def pause(self) -> None:
        """Come to rest on the path, once the tool touches nothing."""
        if override := self._override:
            override.pausing = True

    def resume(self) -> None:
        """Go on, or begin the next cycle. While a cycle runs it does nothing, and is not remembered."""
        if self.state is RunState.WAITING:
            self._requested = True
        elif override := self._override:
            override.pausing = False

    def finish(self) -> None:
        """Begin no further cycle."""
        self.finishing = True

    def end(self, error: PegwrightError | None) -> None:
        cut_short, self._override, self.error, self._ended = self._override, None, error, True
        try:
            if cut_short:
                self.cycle.end(error)
                self._report(CycleEnded(self.cycle, error))
            if error:
                with suppress(PegwrightError):  # a line that cannot be switched may be the very error
                    self._switch(self._handshake.fault_output, True)
                    self._switch(self._handshake.done_output, False)
        finally:
            self._report_state()

    def step(self, seen: Observation) -> Command | None:
        if command := self._step(seen):
            self._report_state()
        return command

    def _step(self, seen: Observation) -> Command | None:
        if self._override is None and not self.finishing and self._start_requested():
            self._begin_cycle()
        if override := self._override:
            command = override.step(seen)
            if self.cycle.between_steps:
                self.cycle.between_steps = False
                override.halt()
            self.doing, self.analysis = "Paused" if override.at_rest else self.cycle.doing, self.cycle.analysis
            if command:
                return command
            self._end_cycle()
        if self.finishing or self.good == self.options.cycles:
            return None
        self.doing, self.analysis = RunState.WAITING, None
        return Command(seen.arm.base_from_tool, rest=True)

    def _start_requested(self) -> bool:
        """An input counts only by a rising edge during the wait, so one that is stuck on starts nothing."""
        line = self._handshake.start_input
        on = bool(self._signals and line is not None and self._signals.input(line))
        was_on, self._input_was_on = self._input_was_on, on
        return self._requested or (on and not was_on)

    def _begin_cycle(self) -> None:
        if self.good:
            self.cycle = self._new_cycle()
        self.cycle.stepwise = self.options.stepwise
        self._switch(self._handshake.done_output, False)
        self._switch(self._handshake.fault_output, False)
        self._override = SpeedOverride(self.cycle, DRY_SPEED_SCALE if self.options.dry else 1.0)
        self._report(CycleBegan(self.cycle))
        self._report_state()

    def _end_cycle(self) -> None:
        self.good += 1
        self._requested, self._input_was_on, self._override = False, True, None
        self._report(CycleEnded(self.cycle, None))
        self._switch(self._handshake.done_output, True)

    def _switch(self, output: int | None, on: bool) -> None:
        if self._signals and output is not None:
            self._signals.set_output(output, on)

    def _report_state(self) -> None:
        if (state := self.state) is not self._reported:
            self._reported = state
            self._report(state)
