"""A run of a job: its cycles, and the waiting between them.

The whole run is one activity, so nothing else can move the arm or change the cell until it has ended.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from enum import StrEnum

import numpy as np

from core.devices import Signals
from core.errors import PegwrightError
from core.jobs.cycle import JobCycle
from core.jobs.handshake import Handshake
from core.motion import PERIOD_S, Activity, Command, FrameResult, Needs, Observation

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


RAMP = 0.5  # seconds from full speed to rest
RESTAMP = 0.1  # seconds lost, after which a sight that is still the newest is aged by them


class Paced(Activity):
    def __init__(self, activity: Activity, pace: float = 1.0) -> None:
        self._activity, self._pace, self._rate = activity, pace, pace
        self._ends: tuple[Command, Command] | None = None  # the activity's last two commands
        self._share = 1.0  # of the way from one to the other
        self._ticked: float | None = None
        self._lost = 0.0  # seconds by which the activity's clock is behind
        self._stamped: tuple[FrameResult, float, FrameResult] | None = None  # a sight, the time lost then, and its copy
        self.pausing = False  # from any thread

    @property
    def at_rest(self) -> bool:
        return self._rate == 0

    @property
    def looking(self) -> bool:
        return self._activity.looking

    def halt(self) -> None:
        """Pause with no ramp, for an arm that stands still already."""
        self.pausing, self._rate = True, 0.0

    def step(self, seen: Observation) -> Command | None:
        # A pause waits until the tool touches nothing: a force's zero drifts, and hands may reach in.
        touching = self._ends and self._ends[1].stiffness is not None and not self._ends[1].rest
        wanted = 0.0 if self.pausing and not touching else self._pace
        self._rate = float(np.clip(wanted, self._rate - PERIOD_S / RAMP, self._rate + PERIOD_S / RAMP))
        now = seen.arm.time
        self._lost += (1 - self._rate) * (now - (now if self._ticked is None else self._ticked))
        self._ticked = now
        if self.at_rest:
            return Command(seen.arm.base_from_tool, rest=True)
        self._share += self._rate
        if self._share > 1 or not self._ends:
            self._share -= 1
            if (command := self._activity.step(self._as_it_sees(seen))) is None:
                return None
            self._ends = self._ends[1] if self._ends and not self._ends[1].rest else command, command
        earlier, later = self._ends
        if self._share == 1:
            return later
        return replace(later, base_from_tool=earlier.base_from_tool.towards(later.base_from_tool, self._share))

    def _as_it_sees(self, seen: Observation) -> Observation:
        """A frame keeps its true age, so a pause cannot make a stale one look fresh."""
        if not self._lost:
            return seen
        if (frame_result := seen.frame_result) is not None:
            if not self._stamped or self._stamped[0] is not frame_result or self._lost - self._stamped[1] > RESTAMP:
                frame = replace(frame_result.frame, time=frame_result.frame.time - self._lost)
                self._stamped = frame_result, self._lost, replace(frame_result, frame=frame)
            frame_result = self._stamped[2]
        return replace(seen, arm=replace(seen.arm, time=seen.arm.time - self._lost), frame_result=frame_result)
