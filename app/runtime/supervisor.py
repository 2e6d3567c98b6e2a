"""The one supervisor of runs: it checks that one may begin, saves its cycles, and tells whoever listens."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import Future
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from queue import SimpleQueue
from threading import Event, Lock, Thread
from typing import TYPE_CHECKING

import numpy as np

from app.runtime.cell_setup import CellSetup
from app.runtime.cycle_records import record_of, start_run, step_results
from core.errors import BadInput, PegwrightError
from core.geometry import Pose
from core.jobs import CycleBegan, CycleEnded, JobCause, JobCycle, JobRun, Program, RunOptions, RunState, inserts_of
from core.motion import MotionCause, Needs
from core.motion.insertion import IN_CONTACT, InsertionParameters, in_contact, recovery
from database import Cycle, Job, Unit, Workspace

if TYPE_CHECKING:
    from app.runtime.station import Station

HOME_TOLERANCE_M = 0.003
RUN_UNDER_WAY = "A run is under way."


@dataclass(frozen=True, eq=False)
class LoadedJob:
    """Checked for one setup of one cell, with its models loaded, so that a cycle can begin at once."""

    job: Job
    setup: CellSetup
    program: Program
    versions: Mapping[str, str]  # of its models, by their names


@dataclass(eq=False)
class Run:
    """Follow and steer it through `activity`."""

    loaded: LoadedJob
    activity: JobRun
    next_unit: Unit  # set it at any time; the next cycle to begin takes it
    save_error: PegwrightError | None = None  # why a cycle could not be kept; no further one then begins
    ended: Event = field(default_factory=Event)  # set once its last event has been published

    @property
    def error(self) -> PegwrightError | None:
        return self.activity.error or self.save_error


@dataclass(frozen=True)
class StateChanged:
    run: Run
    state: RunState


@dataclass(frozen=True)
class CycleSaved:
    run: Run
    number: int  # in the history
    cycle: Cycle
    results: Mapping[str, object]  # by the steps' ids


RunEvent = StateChanged | CycleSaved
Inbox = SimpleQueue[Unit | CycleEnded | RunState]  # a unit stands for the beginning of its cycle


class Supervisor:
    """Call it from any thread. Each run has a thread that saves its cycles, so the arm never waits for the disk.

    `listeners` are called on that thread, with every event in order. A cycle is saved before the state that follows it.
    """

    def __init__(self, station: Station, workspace: Workspace) -> None:
        self._station, self._workspace, self._lock = station, workspace, Lock()
        self._newest: Run | None = None
        self.run: Run | None = None  # until its last cycle is saved
        self.listeners: list[Callable[[RunEvent], object]] = []

    def refusal(self, jobs: Iterable[Job]) -> BadInput | None:
        """Why no run of any job may begin just now. `jobs` are all of the catalog's."""
        station, status = self._station, self._station.status()
        if self.run:
            return BadInput(RUN_UNDER_WAY, JobCause.RUN_UNDER_WAY)
        if status.refusal:
            return status.refusal
        if must_recover(jobs, station.setup, status.base_from_tool):
            return BadInput(IN_CONTACT, MotionCause.IN_CONTACT)
        if station.scenario and station.scenario.reloading:
            return BadInput("The simulated cell is being reloaded.", JobCause.RELOADING)
        return None

    def start(self, loaded: LoadedJob, options: RunOptions, unit: Unit) -> Run:
        """Raises `BadInput`, and then nothing has moved. A cycle that begins at once is first noted on the disk."""
        station, job, history, inbox = self._station, loaded.job, self._workspace.history, Inbox()

        def report(event: CycleBegan | CycleEnded | RunState) -> None:
            if isinstance(event, CycleBegan):
                taken, run.next_unit = run.next_unit, run.next_unit.following()
                inbox.put(taken)
            else:
                inbox.put(event)

        with self._lock:
            if refusal := self.refusal(self._workspace.jobs.all()):
                raise refusal
            new_cycle = partial(JobCycle, loaded.program, station.signals, dry=options.dry)
            run = Run(loaded, JobRun(new_cycle, options, station.signals, job.handshake, needs_of(job), report), unit)
            number = start_run(self._workspace, job, loaded.setup)
            if run.activity.state is RunState.RUNNING:
                history.begin_cycle(number, loaded.versions, unit, dry=options.dry)
            try:
                station.run(run.activity, planned_for=loaded.setup)
            except BadInput:
                history.withdraw_cycle(number)
                raise
            if scenario := station.scenario:
                scenario.begin_run()
            self.run = self._newest = run
            Thread(target=self._follow, args=(run, number, inbox), name="run").start()
        return run

    def recover(self) -> Future[None]:
        """Withdraw the tool from any socket that it may be in."""
        setup = self._station.setup
        return self._station.run(recovery(setup.require_layout(), _insertions(self._workspace.jobs.all(), setup)))

    def require_no_run(self) -> None:
        if self.run:
            raise BadInput(f"{RUN_UNDER_WAY} The job cannot be changed meanwhile.", JobCause.RUN_UNDER_WAY)

    def wait(self) -> None:
        """Until a run that has been stopped or finished is saved."""
        if run := self._newest:
            run.ended.wait()

    def _follow(self, run: Run, number: int, inbox: Inbox) -> None:
        history, scenario, unit = self._workspace.history, self._station.scenario, None
        while (event := inbox.get()) is not RunState.ENDED:
            if isinstance(event, RunState):
                self._publish(StateChanged(run, event))
                continue
            with self._saving(run):
                if isinstance(event, Unit):
                    history.begin_cycle(number, run.loaded.versions, unit := event, dry=run.activity.options.dry)
                elif unit:
                    self._save(run, number, unit, event)
        if not unit:  # it was ended before its first cycle
            with self._saving(run):
                history.withdraw_cycle(number)
        with self._lock:
            if scenario:
                scenario.in_run = False
            self.run = None
        self._publish(StateChanged(run, RunState.ENDED))
        run.ended.set()

    @contextmanager
    def _saving(self, run: Run) -> Iterator[None]:
        with self._station.net.catching():
            try:
                yield
            except PegwrightError as error:
                run.save_error = error
                run.activity.finish()

    def _save(self, run: Run, number: int, unit: Unit, ended: CycleEnded) -> None:
        cycle = record_of(ended.cycle.recording, ended.error, run.loaded.versions, dry=run.activity.options.dry)
        cycle = replace(cycle, unit=unit, steps=step_results(ended.cycle))
        self._publish(CycleSaved(run, self._workspace.history.record(number, cycle), cycle, ended.cycle.results))

    def _publish(self, event: RunEvent) -> None:
        for listener in list(self.listeners):
            with self._station.net.catching():
                listener(event)


def needs_of(job: Job) -> Needs:
    return Needs(force_control=bool(inserts_of(job.steps)), cell=job.cell)


def must_recover(jobs: Iterable[Job], setup: CellSetup, base_from_tool: Pose) -> bool:
    """It goes by where the arm is, so no restart can make it forget."""
    layout = setup.layout
    if not layout or np.linalg.norm(base_from_tool.translation - layout.home.translation) < HOME_TOLERANCE_M:
        return False
    return in_contact(layout, _insertions(jobs, setup), base_from_tool)


def _insertions(jobs: Iterable[Job], setup: CellSetup) -> list[InsertionParameters]:
    """Of every job that may have run here. After a restart, nothing says which of them was stopped."""
    here = (job for job in jobs if setup.simulated or job.cell == setup.name)
    return [step.for_tcp(setup.calibration.tip) for job in here for step in inserts_of(job.steps)]
