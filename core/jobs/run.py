"""A run of a job: its cycles, and the waiting between them.

The whole run is one activity, so nothing else can move the arm or change the cell until it has ended.
"""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from enum import StrEnum
from typing import TYPE_CHECKING

from core.devices import Signals
from core.errors import PegwrightError
from core.jobs.handshake import Handshake
from core.motion import Activity, Command, Needs, Observation, SpeedOverride

if TYPE_CHECKING:
    from core.jobs.cycle import JobCycle

DRY_SPEED_SCALE = 0.25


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
    wait_first: bool = False  # before the first cycle too, so that the cell can be loaded


@dataclass(frozen=True, eq=False)
class CycleBegan:
    cycle: JobCycle


@dataclass(frozen=True, eq=False)
class CycleEnded:
    cycle: JobCycle
    error: PegwrightError | None


class JobRun(Activity):
    """Ends after its last cycle, or with a failure that its step does not allow. Steer it from any thread.

    `report` gets each cycle's beginning and end, and each new state. It must not block. With a start input, even the
    first cycle waits for it, or for `resume`.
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
        self._requested = self._handshake.start_input is None and not options.wait_first  # the next cycle
        self._outputs: dict[str, bool] = {}  # as this run has switched them, by their roles
        self._input_was_on = True
        self._reported: RunState | None = None
        self._ended = False
        self.options, self.needs = options, needs
        self.cycle = new_cycle()  # the one under way, or else the last
        self.good = self.bad = self.bad_in_a_row = 0  # cycles so far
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
    def count(self) -> int:
        """Of the cycles that have ended."""
        return self.good + self.bad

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
                self._count(error)
                self._report(CycleEnded(self.cycle, error))
            with suppress(PegwrightError):  # a line that cannot be switched may be the very error
                if error:
                    self._switch(fault=True, done=False)
                self._switch(ready=False, busy=False)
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
        if self.finishing or self.count == self.options.cycles:
            return None
        self.doing, self.analysis = RunState.WAITING, None
        # Ready waits for the input to go off, so that whoever answers it makes an edge.
        self._switch(fault=bool(self.bad_in_a_row), busy=False, ready=not self._input_was_on)
        return Command(seen.arm.base_from_tool, rest=True)

    def _start_requested(self) -> bool:
        """An input counts only by a rising edge during the wait, so one that is stuck on starts nothing."""
        line = self._handshake.start_input
        on = bool(self._signals and line is not None and self._signals.input(line))
        was_on, self._input_was_on = self._input_was_on, on
        return self._requested or (on and not was_on)

    def _begin_cycle(self) -> None:
        if self.count:
            self.cycle = self._new_cycle()
        self.cycle.stepwise = self.options.stepwise
        if self.count + 1 != self.options.cycles:
            self.cycle.bad_before = self.bad_in_a_row
        self._switch(ready=False, done=False, fault=False, busy=True)
        self._override = SpeedOverride(self.cycle, DRY_SPEED_SCALE if self.options.dry else 1.0)
        self._report(CycleBegan(self.cycle))
        self._report_state()

    def _end_cycle(self) -> None:
        self._count(failure := self.cycle.failure)
        self._requested, self._input_was_on, self._override = False, True, None
        self._report(CycleEnded(self.cycle, failure))
        self._switch(done=not failure, fault=bool(failure), busy=False)

    def _count(self, error: PegwrightError | None) -> None:
        if error:
            self.bad, self.bad_in_a_row = self.bad + 1, self.bad_in_a_row + 1
        else:
            self.good, self.bad_in_a_row = self.good + 1, 0

    def _switch(self, **levels: bool) -> None:
        """In the order given."""
        for role, on in levels.items():
            if self._outputs.get(role) != on:
                self._outputs[role] = on
                if self._signals and (line := self._handshake.outputs.get(role)) is not None:
                    self._signals.set_output(line, on)

    def _report_state(self) -> None:
        if (state := self.state) is not self._reported:
            self._reported = state
            self._report(state)
