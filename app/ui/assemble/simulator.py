"""Standing in for the technician at a simulated cell: reloading it, and making things go wrong."""

from __future__ import annotations

from functools import partial
from time import monotonic

from PySide6.QtCore import QObject, QTimer

from app.demo.reloading import fit_connector, reload_cell, reloading
from app.ui.workbench import Workbench
from core.jobs import JobRun, RunState
from core.sim import BASE_FROM_SOCKET, Scenario, SimSignals
from core.sim.aubo import AuboScenario
from database import Job
from widgets.assemble.tab import SimulatorCard

ADMIRING = 0.8  # seconds for which finished work is left in sight
PULSE = 0.4  # of the cell's seconds, which stand still while a frame is slow
POLL_MS = 50
# By the field of a stage that each sets. A cell offers those that its stage has.
MISHAPS = {
    "lens_covered": "Cover the camera",
    "base_from_socket": "Take the socket away",
    "socket_blocked": "Block the socket with a chip",
    "socket_occupied": "Leave another plug in the socket",
    "drop_plug": "Drop the plug",
    "protective_stop": "Trip a protective stop",
    "nut_missing": "Take the nut away",
    "leaking": "Let the suction leak",
}


class SimulatorPresenter(QObject):
    def __init__(self, bench: Workbench, card: SimulatorCard) -> None:
        super().__init__()
        self._bench, self._card = bench, card
        self._job: Job | None = None
        self._reloaded = 0  # after which of the run's cycles
        self._due: tuple[float, Job] | None = None
        self._actions = {name: card.mishaps.addAction(text) for name, text in MISHAPS.items()}
        for name, action in self._actions.items():
            action.setCheckable(True)
            action.triggered.connect(lambda on, name=name: self._cause(name, on))
        card.reload.clicked.connect(lambda: self._job and reload_cell(self._stage, self._job))
        card.pulse.clicked.connect(self._pulse)

    @property
    def why_not(self) -> str:
        """Why no cycle may begin just now."""
        return "The simulated cell is being reloaded." if self._due or reloading(self._stage) else ""

    def refresh(self) -> None:
        if (job := self._bench.job) and self._arm_is_clear:
            fit_connector(self._stage, job)

    def tick(self, job: Job | None, run: JobRun | None) -> None:
        card, scenario, self._job = self._card, self._stage, job
        self._reload_if_due()
        if isinstance(scenario, AuboScenario) and self._bench.station.status().doing is None:
            scenario.carries_board = False  # left on, if Setup was left while the arm went round
        free = run.state is RunState.WAITING if run else self._arm_is_clear
        card.reload.block("There is no job." if not job else "" if free else "Wait until the arm is at rest and clear.")
        card.pulse.setVisible(bool(job and job.handshake.start_input is not None))
        for name, action in self._actions.items():
            action.setVisible(hasattr(scenario, name))
            action.setChecked(getattr(scenario, name, False) in (True, None))

    def begin_run(self) -> None:
        self._reloaded = 0

    def follow(self, run: JobRun, job: Job) -> None:
        """Call it all through a run, whichever tab is in sight."""
        if not (self._bench.station.setup.simulated and self._card.by_itself.isChecked()):
            return
        if run.good != self._reloaded and run.state in (RunState.WAITING, RunState.ENDED):
            self._reloaded = run.good
            self._due = None if run.error else (monotonic() + ADMIRING, job)
        self._reload_if_due()
        if run.state is RunState.WAITING and run.good == self._reloaded and not self.why_not:
            run.go_on()

    def leave(self) -> None:
        if self._actions["lens_covered"].isChecked():  # or the other tabs would be dark, with no button to mend it
            self._cause("lens_covered", False)

    @property
    def _stage(self) -> object:
        return self._bench.station.scenario

    @property
    def _arm_is_clear(self) -> bool:
        status, places = self._bench.station.status(), self._bench.station.setup.places
        return status.doing is None and bool(places and status.base_from_tool.translation[2] >= places.free_height)

    def _reload_if_due(self) -> None:
        if self._due and monotonic() >= self._due[0]:
            reload_cell(self._stage, self._due[1])
            self._due = None

    def _cause(self, name: str, on: bool) -> None:
        if isinstance(scenario := self._stage, Scenario) and name == "base_from_socket":
            scenario.base_from_socket = None if on else BASE_FROM_SOCKET
        elif hasattr(scenario, name):
            setattr(scenario, name, on)

    def _pulse(self) -> None:
        signals, line = self._bench.station.signals, self._job.handshake.start_input if self._job else None
        if isinstance(signals, SimSignals) and line is not None and line < len(signals.inputs):
            signals.inputs[line] = True
            self._end_pulse(signals, line, self._bench.station.devices.clock.now() + PULSE)

    def _end_pulse(self, signals: SimSignals, line: int, due: float) -> None:
        devices = self._bench.station.devices
        if devices.signals is signals and devices.clock.now() < due:
            QTimer.singleShot(POLL_MS, self, partial(self._end_pulse, signals, line, due))
        else:
            signals.inputs[line] = False
