"""The interpreter: one pass through a job's steps."""

from __future__ import annotations

from collections.abc import Iterable
from math import inf

from core.devices import Signals
from core.jobs.program import Program
from core.jobs.recording import CycleRecording
from core.jobs.step import Step
from core.motion import Command, Failed, Observation, Ticks
from core.motion.handling import HandlingScript, WorldModel

RETRY_PAUSE_S = 1.0  # for a part that is late, or still rocks


class JobCycle(HandlingScript):
    """Home, each step, and home again. A step's `run` acts through it.

    A bad cycle raises `Failed`, unless its step lets the run go on. It then goes home, and ends with `failure` set.
    """

    def __init__(
        self, program: Program, signals: Signals | None = None, *, dry: bool = False, homing: bool = True
    ) -> None:
        super().__init__(WorldModel(program.calibrated, program.workpieces), program.find_part)
        self.program, self._signals, self._dry, self._homing = program, signals, dry, homing
        self.recording = CycleRecording()
        self.results: dict[str, object] = {}  # by the steps' ids
        self.completed: set[str] = set()
        self.failed: set[str] = set()  # skipped or not
        self.failure: Failed | None = None  # the first that made the cycle bad
        self.bad_before = inf  # cycles in a row. While it is infinite, no failure lets a run go on.
        self._ends_run = False
        self.current: Step | None = None
        self.stepwise = False  # it then rests for one tick before each step, with `between_steps` set
        self.between_steps = False

    def step(self, seen: Observation) -> Command | None:
        self.recording.observe(seen, self.doing, self.wants_frames)
        self.between_steps = False
        if command := super().step(seen):
            self.recording.note(command, self.doing)
        return command

    def run(self) -> Ticks[None]:
        if self._homing:
            yield from self._go_home()
            self.recording = CycleRecording()  # getting to the start is no part of the cycle
            self.recording.observe(self.seen, self.doing, False)
        try:
            yield from self.run_steps(self.program.steps)
        except Failed as failure:
            if not (self.current and failure.cause in self.current.recoverable):
                raise
            self._spoil(self.current, failure)
            if self._ends_run:
                raise
        self.current = None
        if self._homing:
            yield from self._pause_before("Go home")
            yield from self._go_home()
        if self.failure and self._ends_run:
            raise self.failure

    def run_steps(self, steps: Iterable[Step]) -> Ticks[None]:
        for step in steps:
            self.current = step
            yield from self._pause_before(step.describe(self.program.name_of))
            try:
                self.results[step.id] = yield from self._attempts(step)
                self.completed.add(step.id)
            except Failed as failure:
                self.failed.add(step.id)
                if not (step.policy.skip and failure.cause in step.recoverable):
                    raise
                if step.assembles:
                    self._spoil(step, failure)

    def input(self, number: int) -> bool:
        assert self._signals, "the steps were checked"
        return self._signals.input(number)

    def set_output(self, number: int, on: bool) -> bool:
        """Whether it was switched: a dry run switches none."""
        assert self._signals, "the steps were checked"
        if not self._dry:
            self._signals.set_output(number, on)
        return not self._dry

    def _attempts(self, step: Step) -> Ticks[object]:
        attempt = step.run
        for _ in range(step.policy.retries):
            try:
                return (yield from attempt(self))
            except Failed as failure:
                if failure.cause not in step.recoverable:
                    raise
            self.doing, attempt = "Waiting to try again", step.run_again
            yield from self.wait(RETRY_PAUSE_S)
        return (yield from attempt(self))

    def _spoil(self, step: Step, failure: Failed) -> None:
        if not self.failure:
            self.failure = failure
            self.recording.note_failure()
        self._ends_run |= self.bad_before + 1 >= step.policy.bad_cycles

    def _pause_before(self, doing: str) -> Ticks[None]:
        self.doing = doing
        if self.stepwise:
            self.between_steps = True
            yield self.rest()

    def _go_home(self) -> Ticks[None]:
        self.doing = "Going home"
        yield from self.travel(self.program.calibrated.home)
