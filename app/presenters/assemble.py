"""Running a job from the window."""

from __future__ import annotations

from concurrent.futures import Future
from dataclasses import dataclass

import numpy as np
from PySide6.QtCore import QTimer

from app.presenters.base import Presenter
from app.station import Status
from app.usecases.runs import Models, cycle_of, models_of, overlays_of, record_of, save_run, spotter_for
from app.workbench import Workbench
from core.assembly.activity import Sight, Stopped
from core.assembly.alignment import SocketSpotter
from core.assembly.cycle import JobCycle
from core.assembly.insertion import Insertion, Phase
from core.assembly.rig import pointing_down
from core.assembly.travel import Travel
from core.errors import BadInput
from core.geometry import Pose
from core.sim.starts import socket_in_view
from database.records import Job, StoredCycle
from widgets.assemble_tab import RECENT_CYCLES, AssembleTab
from widgets.controls import Level

STAGES = (Phase.APPROACH, Phase.SERVO, Phase.CONTACT, Phase.SPIRAL, Phase.INSERT, Phase.CONFIRM)
FOLLOW_MS = 80
STILL_SEATED = 0.002  # metres from where the cycle left the plug


@dataclass(frozen=True)
class _Run:
    job: Job
    models: Models
    cycle: JobCycle
    outcome: Future[None]


@dataclass(frozen=True)
class _Result:
    job_id: int
    lamp: tuple[Level, str, str]
    seated_at: Pose | None


class AssemblePresenter(Presenter):
    title = "Assemble"
    icon = "robot-industrial-outline"

    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench)
        self.tab: AssembleTab = AssembleTab(STAGES)
        self._run: _Run | None = None
        self._result: _Result | None = None  # of the last cycle, for as long as it holds
        self._withdrawal: Future[None] | None = None
        self._shown: Sight | None = None
        self._rng = np.random.default_rng()
        self._timer = QTimer(self, interval=FOLLOW_MS)  # its own, since a run goes on while another tab is in sight
        self._timer.timeout.connect(self._follow)

        tab, station = self.tab, bench.station
        tab.start.clicked.connect(self._start)
        tab.stop.pressed.connect(lambda: station.stop())
        tab.reset.clicked.connect(lambda: station.reset())
        tab.withdraw.clicked.connect(self._withdraw)
        tab.move_socket.clicked.connect(lambda: self._place_socket(present=True))
        tab.remove_socket.clicked.connect(lambda away: self._place_socket(present=not away))
        tab.block_socket.toggled.connect(lambda blocked: setattr(station.stage, "socket_blocked", blocked))
        tab.cover_camera.toggled.connect(lambda covered: setattr(station.stage, "lens_covered", covered))

    def refresh(self) -> None:
        job, jobs = self.bench.job, self.bench.workspace.jobs
        self.bench.station.vision.watch(self._spotter(job) if job and job.steps else None, overview=True)
        succeeded, count = jobs.tally(job.id) if job else (0, 0)
        recent = jobs.cycles(job.id, RECENT_CYCLES) if job else []
        self.tab.show_cycles(f"{succeeded} of {count} seated" if count else "None yet", list(map(_line, recent)))
        self._show_buttons()

    def tick(self) -> None:
        self._show_buttons()
        vision = self.bench.station.vision
        sight = vision.latest
        if sight and sight is not self._shown and isinstance(sight.analysis, SocketSpotter):
            self._shown = sight
            self.tab.wrist.show_image(sight.frame.image, overlays_of(sight.result))
            self.tab.wrist.set_caption(self._caption(sight))
        if vision.overview is not self.tab.overview.image:
            self.tab.overview.show_image(vision.overview)

    def leave(self) -> None:
        self.tab.cover_camera.setChecked(False)  # or the other tabs would be dark, with no button to mend it

    def close(self) -> None:
        self._follow()

    def _caption(self, sight: Sight) -> str:
        if sight.result:
            return "Wrist camera: dots mark the socket, rings the targets"
        plug_hides_it = sight.base_from_tool and self._low(sight.base_from_tool)
        return "Wrist camera" if plug_hides_it else "Wrist camera: no socket in sight"

    def _low(self, base_from_tool: Pose) -> bool:
        return bool(base_from_tool.translation[2] < self.bench.station.rig.free_height)

    def _fit_connector(self, job: Job) -> None:
        """In the simulated cell, as the technician would."""
        if self.bench.station.status().doing is None:
            self.bench.station.stage.connector = job.steps[0].connector

    def _spotter(self, job: Job) -> SocketSpotter | None:
        self._fit_connector(job)
        try:
            return spotter_for(job.steps[0], self.bench.station.rig, models_of(self.bench.workspace, job))
        except BadInput as error:
            self.bench.complain(error)
            return None

    def _show_buttons(self) -> None:
        tab, station = self.tab, self.bench.station
        status, job = station.status(), self._run.job if self._run else self.bench.job
        no_job = "" if job and job.steps else "There is no job to run. Add one in the catalog."
        why_not = no_job or status.why_not_start or ("The last cycle is ending." if self._run else "")
        tab.job.setText(job.name if job else "No job")
        tab.hint.setText(why_not or "Start finds the socket and inserts.")
        tab.start.block(why_not)
        tab.withdraw.block(why_not)
        tab.reset.block("" if status.stopped else "The arm is not stopped.")
        in_the_way = no_job or ("Withdraw the plug first." if self._low(status.base_from_tool) else "")
        for button in (tab.move_socket, tab.remove_socket, tab.block_socket):
            button.block("Wait until the arm is at rest." if status.doing is not None else in_the_way)
        if not (self._run or self._withdrawal):
            self._show_idle(status, job)

    def _show_idle(self, status: Status, job: Job | None) -> None:
        """Other tabs move the arm too, so a green "Seated" must be earned anew each time that it is shown."""
        if result := self._result:
            pulled_out = (
                result.seated_at and (result.seated_at.inverse() @ status.base_from_tool).distance > STILL_SEATED
            )
            if pulled_out or not job or job.id != result.job_id:
                self._result = None
                self.tab.show_trace(np.zeros((0, 7)))
        if status.stopped:
            self.tab.state.set(Level.BAD, "Stopped", status.stopped)
        elif self._result:
            self.tab.state.set(*self._result.lamp)
        else:
            self.tab.state.set(Level.OFF, "Ready" if status.doing is None else "The arm is busy")
            self.tab.show_stage(0, Level.OFF)

    def _start(self) -> None:
        if (job := self.bench.job) is None:
            return
        self._fit_connector(job)
        try:
            models = models_of(self.bench.workspace, job)
            cycle = cycle_of(job, self.bench.station.rig, models)
            self._run = _Run(job, models, cycle, self.bench.station.run(cycle))
        except BadInput as error:
            self.bench.complain(error)
            return
        self._timer.start()
        self._show_buttons()

    def _withdraw(self) -> None:
        if (job := self.bench.job) is None:
            return
        station = self.bench.station
        try:
            self._withdrawal = station.run(Travel(station.rig, pointing_down(job.steps[0].start), Phase.APPROACH))
        except BadInput as error:
            self.bench.complain(error)
            return
        self._result = None
        self.tab.state.set(Level.INFO, "Withdrawing")
        self.tab.show_stage(0, Level.OFF)
        self._timer.start()

    def _place_socket(self, present: bool) -> None:
        if job := self.bench.job:
            start = pointing_down(job.steps[0].start)
            self.bench.station.stage.base_from_socket = socket_in_view(self._rng, start) if present else None
            self.tab.remove_socket.setChecked(not present)

    def _follow(self) -> None:
        if self._withdrawal and self._withdrawal.done():
            if error := self._withdrawal.exception():
                self.bench.complain(error)
            self._withdrawal = None
        if run := self._run:
            done = run.outcome.done()  # read first, so that what is shown below is final if it is
            self._show_progress(run, done)
            if done:
                self._run = None
                self._finish(run)
        elif not self._withdrawal:
            self._timer.stop()

    def _show_progress(self, run: _Run, done: bool) -> None:
        insertion = run.cycle.current
        assert isinstance(insertion, Insertion)
        phase = insertion.failed_in or insertion.phase
        failed = insertion.failed_in or (done and run.outcome.exception())
        self.tab.show_stage(
            STAGES.index(phase) if phase in STAGES else len(STAGES), Level.BAD if failed else Level.INFO
        )
        attempt = f", try {insertion.attempt}" if insertion.attempt > 1 else ""
        self.tab.state.set(Level.INFO, Phase.RETREAT if insertion.failed_in else f"Running{attempt}", run.cycle.doing)
        self.tab.show_trace(run.cycle.trace)

    def _finish(self, run: _Run) -> None:
        bench, error = self.bench, run.outcome.exception()
        if error:
            lamp = Level.BAD, "Not seated", str(error)
            self._result = None if isinstance(error, Stopped) else _Result(run.job.id, lamp, None)
            bench.complain(error)
        else:
            lamp = Level.GOOD, f"Seated in {run.cycle.seconds:.1f} s", ""
            self._result = _Result(run.job.id, lamp, bench.station.status().base_from_tool)
        self._show_buttons()
        record = record_of(run.cycle, run.job.steps, error, run.models)
        bench.tasks.submit(
            "", lambda _: save_run(bench.workspace, run.job, bench.station.rig, record), lambda _: bench.reload()
        )


def _line(stored: StoredCycle) -> tuple[Level, str, str]:
    cycle = stored.cycle
    outcome = f"seated, {cycle.seconds:.1f} s, {cycle.peak_force:.0f} N" if cycle.succeeded else "not seated"
    used = ", ".join(f"{name} ({version})" for name, version in cycle.versions.items())
    tip = f"{cycle.cause} Model: {used}".strip()
    return Level.GOOD if cycle.succeeded else Level.BAD, f"{stored.ended.astimezone():%H:%M:%S}  {outcome}", tip
