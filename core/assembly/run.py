"""A run of a job: its cycles, and the waiting between them.

The whole run is one activity, so nothing else can move the arm or change the cell until it has ended.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from enum import StrEnum

from core.assembly.activity import Activity, Command, Needs, Observation
from core.assembly.cycle import JobCycle
from core.assembly.handshake import Handshake
from core.assembly.paced import Paced
from core.devices.protocols import Signals
from core.errors import PegwrightError

DRY_PACE = 0.25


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
    dry: bool = False  # slowly, and the line is told nothing


@dataclass(frozen=True, eq=False)
class EndedCycle:
    cycle: JobCycle
    error: PegwrightError | None


class JobRun(Activity):
    """Ends after its last cycle, or with the first that fails.

    `pause`, `go_on` and `finish` may be called from any thread.
    """

    def __init__(
        self,
        new_cycle: Callable[[], JobCycle],
        options: RunOptions,
        signals: Signals | None,
        handshake: Handshake,
        needs: Needs,
    ) -> None:
        self._new_cycle, self._signals = new_cycle, signals
        self._handshake = Handshake() if options.dry else handshake
        self._paced: Paced | None = None
        self._go = True
        self._input_was_on = True
        self._over = False
        self.options, self.needs = options, needs
        self.cycle = new_cycle()  # the one under way, or else the last; making it refuses a job that cannot run
        self.good = 0  # cycles so far
        self.finishing = False
        self.ended: deque[EndedCycle] = deque()  # for whoever saves them to take
        self.error: PegwrightError | None = None
        self.doing, self.analysis = self.cycle.doing, self.cycle.analysis

    @property
    def state(self) -> RunState:
        if self._over:
            return RunState.ENDED
        if not (paced := self._paced):
            return RunState.RUNNING if self._go else RunState.WAITING
        if paced.pausing:
            return RunState.PAUSED if paced.at_rest else RunState.PAUSING
        return RunState.RUNNING

    @property
    def under_way(self) -> JobCycle | None:
        return self.cycle if self._paced else None

    @property
    def looking(self) -> bool:
        return bool(self._paced and self._paced.looking)

    def pause(self) -> None:
        """Come to rest on the path, once the tool touches nothing."""
        if paced := self._paced:
            paced.pausing = True

    def go_on(self) -> None:
        """Resume, or begin the next cycle. While a cycle runs it does nothing, and is not remembered."""
        if self.state is RunState.WAITING:
            self._go = True
        elif paced := self._paced:
            paced.pausing = False

    def finish(self) -> None:
        """Begin no further cycle."""
        self.finishing = True

    def end(self, error: PegwrightError | None) -> None:
        if self._paced:
            self.ended.append(EndedCycle(self.cycle, error))
        if error:
            with suppress(PegwrightError):  # a line that cannot be switched may be the very error
                self._switch(self._handshake.fault_output, True)
                self._switch(self._handshake.done_output, False)
        self._paced, self.error, self._over = None, error, True

    def step(self, seen: Observation) -> Command | None:
        if self._paced is None and not self.finishing and self._called():
            self._begin_cycle()
        if paced := self._paced:
            command = paced.step(seen)
            if self.cycle.between_steps:
                self.cycle.between_steps = False
                paced.halt()
            self.doing, self.analysis = "Paused" if paced.at_rest else self.cycle.doing, self.cycle.analysis
            if command:
                return command
            self._end_cycle()
        if self.finishing or self.good == self.options.cycles:
            return None
        self.doing, self.analysis = RunState.WAITING, None
        return Command(seen.arm.base_from_tool, rest=True)

    def _called(self) -> bool:
        """An input counts only as it goes on during the wait, so one that is stuck on starts nothing."""
        line = self._handshake.start_input
        on = bool(self._signals and line is not None and self._signals.input(line))
        was_on, self._input_was_on = self._input_was_on, on
        return self._go or (on and not was_on)

    def _begin_cycle(self) -> None:
        if self.good:
            self.cycle = self._new_cycle()
        self.cycle.stepwise = self.options.stepwise
        self._switch(self._handshake.done_output, False)
        self._switch(self._handshake.fault_output, False)
        self._paced = Paced(self.cycle, DRY_PACE if self.options.dry else 1.0)

    def _end_cycle(self) -> None:
        self.ended.append(EndedCycle(self.cycle, None))
        self.good += 1
        self._go, self._input_was_on = False, True
        self._paced = None
        self._switch(self._handshake.done_output, True)

    def _switch(self, output: int | None, on: bool) -> None:
        if self._signals and output is not None:
            self._signals.set_output(output, on)
