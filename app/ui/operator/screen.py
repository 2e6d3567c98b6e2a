"""The operator's screen. Like Assemble, it shows the supervisor's run, whoever has started it."""

from __future__ import annotations

from collections.abc import Callable
from concurrent.futures import Future
from functools import partial
from typing import NamedTuple

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QLineEdit, QWidget

from app.runtime.cycle_records import overlays_of
from app.runtime.simulated_operator import fit_connector, reload_cell
from app.runtime.station import Status
from app.runtime.supervisor import RUN_UNDER_WAY, CycleSaved, Run, RunEvent
from app.services.wording import cause_and_remedy
from app.ui.assemble.unit import UnitPresenter
from app.ui.line.tab import LinePresenter
from app.ui.operator.counts import Counts
from app.ui.operator.remedies import CALL, remedy_for, remedy_in_a_real_cell
from app.ui.presenter import Presenter
from app.ui.setup.devices import POWER_UP_WARNING
from app.ui.workbench import Workbench
from core.errors import BadInput, PegwrightError
from core.jobs import JobRun, RunOptions, RunState
from core.motion import FrameResult, MotionCause
from database import Cycle, Job
from widgets.common import Level, Text, block, column, tipped
from widgets.common.dialogs import ask
from widgets.operator.screen import OperatorScreen

KEEP_OUT = "Keep your hands out."
NO_JOB = "There is no job to run."


class Fault(NamedTuple):
    number: int
    text: str


class OperatorPresenter(Presenter):
    title = "Operator"
    icon = "monitor-dashboard"

    _heard = Signal(object)  # a `RunEvent`, from the run's thread

    def __init__(self, bench: Workbench, line: LinePresenter) -> None:
        super().__init__(bench)
        self.tab: OperatorScreen = OperatorScreen()
        self.counts, self._unit = Counts(bench, self.tab), UnitPresenter(bench, self.tab.unit)
        self._station, self._line = bench.station, line
        self._last: tuple[int, Cycle] | None = None  # after its job's id
        self._fault: Fault | None = None
        self._wanted: Job | None = None  # from Start until its run begins
        self._loaded = self._connecting = self._has_line = False
        self._recovery: Future[None] | None = None
        self._shown: FrameResult | None = None
        self._heard.connect(self._hear, Qt.ConnectionType.QueuedConnection)
        self._listener = self._heard.emit
        self._station.supervisor.listeners.append(self._listener)

        tab = self.tab
        tab.job.activated.connect(self._choose)
        tab.start.clicked.connect(self._start)
        tab.go_on.clicked.connect(self._go_on)
        tab.finish.clicked.connect(lambda: self._steer(JobRun.finish))
        tab.recover.clicked.connect(self._recover)
        tab.reset.clicked.connect(self.reset)
        tab.connect_.clicked.connect(self._ask_to_connect)
        tab.grip.clicked.connect(lambda: bench.api.cell.grip(True))
        tab.release.clicked.connect(lambda: bench.api.cell.grip(False))
        tab.line.clicked.connect(self._pass_control)

    def tell(self, text: str, number: int) -> None:
        """An error, in place of the window's message."""
        self._fault = Fault(number, text)

    def follow_login(self) -> None:
        """The cycles that are still to come are those of whoever is here now."""
        if self.tab.isVisible():
            self._unit.hand_over()

    def reset(self) -> None:
        self._fault = self._wanted = None
        self._station.reset()

    def enter(self) -> None:
        self._has_line = self._line.has_addresses
        self._station.vision.watch()
        self._unit.take_up()
        self.tab.unit.serial.setFocus()  # for a scanner
        if run := self._station.supervisor.run:
            self.bench.choose(job_id=run.loaded.job.id)

    def refresh(self) -> None:
        box, jobs = self.tab.job, [(job.name, job.id) for job in self.bench.jobs]
        if jobs != [(box.itemText(place), box.itemData(place)) for place in range(box.count())]:
            box.clear()
            for name, number in jobs:
                box.addItem(name, number)
        box.setCurrentIndex(box.findData(self.bench.job.id) if self.bench.job else -1)
        self.counts.refresh()
        self.tick()

    def tick(self) -> None:
        station = self._station
        self._unit.tick()
        self._begin_when_ready()
        if self._recovery and self._recovery.done():
            error, self._recovery = self._recovery.exception(), None
            if error:
                self.bench.complain(error)
        status, run = station.status(), station.supervisor.run
        refusal = None if run else station.supervisor.refusal(self.bench.jobs)
        stuck = bool(self._recovery or (refusal and refusal.cause is MotionCause.IN_CONTACT))
        self._show_buttons(status, run, refusal, stuck)
        self._show_plate(status, run)
        self.tab.notice.set(*self._notice(status, run, stuck))
        if (frame_result := station.vision.latest) is not self._shown:
            self._shown = frame_result
            self.tab.picture.show_image(
                frame_result.frame.image if frame_result else None, overlays_of(frame_result) if frame_result else ()
            )

    def leave(self) -> None:
        self._wanted = None

    def close(self) -> None:
        self._station.supervisor.listeners.remove(self._listener)

    def _hear(self, event: RunEvent) -> None:
        job = event.run.loaded.job
        if self._listener not in self._station.supervisor.listeners:  # the window has closed since
            return
        if isinstance(event, CycleSaved):
            cycle = event.cycle
            self._last = None if cycle.dry else (job.id, cycle)
            self._fault = None if cycle.succeeded else Fault(cycle.error, cycle.cause)
        elif event.state is RunState.RUNNING:
            self._fault = None
            if self.tab.isVisible() and (not self.bench.job or self.bench.job.id != job.id):
                self.bench.choose(job_id=job.id)

    def _show_buttons(self, status: Status, run: Run | None, refusal: BadInput | None, stuck: bool) -> None:
        tab, station = self.tab, self._station
        state, line = run.activity.state if run else None, str(status.locked_out or "")
        starting = "The job is being started." if self._wanted else ""
        busy = RUN_UNDER_WAY if run else starting or ("The devices are being connected." if self._connecting else "")
        block(tab.job, line or busy)
        tab.start.setVisible(not run and not stuck)
        tab.start.block(busy or str(refusal or "") or status.unready or ("" if self.bench.job else NO_JOB))
        tab.recover.setVisible(stuck)
        tab.recover.block(status.why_not_now)
        tab.go_on.setVisible(bool(run))
        reloading = "The cell is being reloaded." if station.scenario and station.scenario.reloading else ""
        tab.go_on.block((line or reloading) if state in (RunState.WAITING, RunState.PAUSED) else "The arm is at work.")
        tab.finish.block("No run is under way." if not run else "This is the last cycle." * run.activity.finishing)
        tab.reset.block("" if status.stopped or self._fault else "Nothing needs to be reset.")
        tab.reset.set_kind("primary" if status.stopped else "plain")
        real = not station.choice.simulated
        for button in (tab.grip, tab.release):
            button.setVisible(real and bool(run))
            button.block(line or ("" if state is RunState.WAITING else "Wait until the cycle has ended."))
        tab.connect_.setVisible(real and not run)
        tab.connect_.set_kind("plain" if station.devices.robot and station.devices.camera else "primary")
        tab.connect_.block(line or busy)
        tab.line.setVisible(self._has_line)
        tab.line.setText("Take control" if line else "Give to the line")
        tab.line.block(busy or ("" if status.doing is None else "The arm is at work."))

    def _show_plate(self, status: Status, run: Run | None) -> None:
        job, plate = self.bench.job, self.tab.plate
        last = self._last[1] if self._last and job and self._last[0] == job.id else None
        word = "" if not last else "OK" if last.succeeded else "NG"
        if run and run.activity.state is RunState.PAUSED:
            plate.set(Level.OFF, "PAUSED")
        elif run and run.activity.state is not RunState.WAITING:  # the last verdict is not this unit's
            plate.set(Level.INFO, "DRY RUN" if run.activity.options.dry else "RUNNING", word and f"Last cycle: {word}")
        elif last:
            plate.set(Level.GOOD if last.succeeded else Level.BAD, word, last.unit.serial)
        else:
            plate.set(Level.OFF, "STOPPED" if status.stopped else "WAITING" if run else "IDLE")

    def _notice(self, status: Status, run: Run | None, stuck: bool) -> tuple[str, str, int | None]:
        """What is the matter, the one thing to do, and the number of any error."""
        station, fault = self._station, self._fault
        error = station.latch or station.devices.arm_error or station.devices.camera_error
        if error:
            fault = Fault(error.cause, str(error))
        if fault:
            cause = cause_and_remedy(fault.text)[0]
            if status.locked_out:
                return fault.text, "Reset it at the line's controller.", fault.number
            if not station.choice.simulated and (remedy := remedy_in_a_real_cell(fault.number)):
                return cause, remedy, fault.number
            if status.stopped:
                return fault.text, "Press Reset.", fault.number
            if stuck and not self._recovery:
                return cause, "Take your hands out, and press Recover.", fault.number
            remedy = remedy_for(fault.number, "Continue" if run else "Start")
            return fault.text if remedy == CALL else cause, remedy, fault.number
        return *self._state_in_words(status, run, stuck), None

    def _state_in_words(self, status: Status, run: Run | None, stuck: bool) -> tuple[str, str]:
        state = run.activity.state if run else None
        if status.locked_out:
            return status.doing or "The line is in control. The arm may move at any moment.", KEEP_OUT
        if state is RunState.WAITING:
            return "The arm waits.", "Load the cell, take your hands out, and press Continue."
        if state is RunState.PAUSED:
            return "The arm is paused. Move nothing.", "Press Continue."
        if run or self._wanted or self._connecting or status.doing is not None:
            return status.doing or ("Connecting" if self._connecting else "Getting ready"), KEEP_OUT
        if not (self._station.devices.robot and self._station.devices.camera):
            return "The devices are not connected.", "Stand clear, and press Connect."
        if stuck:
            return "The tool may be touching something.", "Take your hands out, and press Recover."
        if trouble := status.camera_fault or status.unready or ("" if self.bench.job else NO_JOB):
            return trouble, CALL
        return "Ready.", "Take your hands out, and press Start."

    def _choose(self) -> None:
        self._fault = None
        self.bench.choose(job_id=self.tab.job.currentData())

    def _start(self) -> None:
        def load() -> PegwrightError | None:
            try:
                self.bench.api.runs.load(job)
            except PegwrightError as error:
                return error
            return None

        def loaded(error: PegwrightError | None) -> None:
            if self._wanted is job:
                self._loaded, self._wanted = True, None if error else job
                self._fault = Fault(error.cause, str(error)) if error else None

        if not self.bench.job:
            return
        job = self._wanted = self.bench.job
        self._loaded, self._fault = False, None
        fit_connector(scenario := self._station.scenario, job)
        if scenario and self._last and not (self._last[0] == job.id and self._last[1].succeeded):
            reload_cell(scenario, job)  # as an operator would clear a real one
        self.bench.tasks.submit("", lambda _: load(), loaded)
        self.tick()

    def _begin_when_ready(self) -> None:
        """A Stop meanwhile calls it off. In a real cell the first cycle waits too, so that it can be loaded."""
        station = self._station
        if station.latch:
            self._wanted = None
        if (job := self._wanted) and self._loaded and not (station.scenario and station.scenario.reloading):
            self._wanted, unit = None, self._unit.entered
            options = RunOptions(None, wait_first=not station.setup.simulated)
            self._unit.follow(self.bench.api.runs.start(job, options, unit), unit)

    def _go_on(self) -> None:
        self._unit.hand_over()
        self._steer(JobRun.resume)

    def _steer(self, action: Callable[[JobRun], None]) -> None:
        if run := self._station.supervisor.run:
            action(run.activity)

    def _recover(self) -> None:
        self._fault, self._recovery = None, self.bench.api.runs.recover()

    def _pass_control(self) -> None:
        self._fault = None
        if self._station.control.line:
            self.bench.api.line.take_back()
        else:
            self._line.hand_over()

    def _ask_to_connect(self) -> None:
        def connect() -> None:
            self._connecting, self._fault = True, None
            self.bench.tasks.submit("Connecting", partial(cell.connect, choice, password.text()), ended=ended)

        def ended() -> None:
            self._connecting = False
            self.bench.cell_changed.emit()

        cell, choice = self.bench.api.cell, self.bench.api.cell.choice
        form, password = QWidget(), QLineEdit(placeholderText="Password", echoMode=QLineEdit.EchoMode.Password)
        form.setLayout(column(Text(POWER_UP_WARNING), tipped(password, "That of the arm's user. It is never stored.")))
        password.setVisible(bool(choice.user))
        ask(self.tab, "Connect the devices", form, "Connect", connect)
