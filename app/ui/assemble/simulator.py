"""Standing in for the operator at a simulated cell: reloading it, and making things go wrong."""

from __future__ import annotations

from functools import partial

from PySide6.QtCore import QObject

from app.runtime.simulated_operator import fit_connector, reload_cell
from app.ui.workbench import Workbench
from core.jobs import JobRun, RunState
from core.sim import SimSignals
from database import Job
from widgets.assemble.tab import SimulatorCard

RELOAD_DELAY_S = 0.8  # for which finished work is left in sight
PULSE_S = 0.4


class SimulatorPresenter(QObject):
    def __init__(self, bench: Workbench, card: SimulatorCard) -> None:
        super().__init__()
        self._bench, self._card, self._station = bench, card, bench.station
        self._job: Job | None = None
        operator = bench.station.operator
        operator.delay_s = RELOAD_DELAY_S
        operator.set_automatic(card.by_itself.isChecked())
        card.by_itself.toggled.connect(lambda on: operator.set_automatic(on))
        card.reload.clicked.connect(self._reload)
        card.pulse.clicked.connect(self._pulse)

    def refresh(self) -> None:
        if (job := self._bench.job) and self._arm_is_clear:
            fit_connector(self._station.scenario, job)

    def tick(self, job: Job | None, run: JobRun | None) -> None:
        card, scenario, self._job = self._card, self._station.scenario, job
        if not scenario:
            return
        if self._station.status().doing is None:
            scenario.carries_board = False  # left on, if Setup was left while the arm went round
        free = run.state is RunState.WAITING if run else self._arm_is_clear
        card.reload.block("There is no job." if not job else "" if free else "Wait until the arm is at rest and clear.")
        card.pulse.setVisible(bool(job and job.handshake.start_input is not None))
        if [action.data() for action in card.mishaps.actions()] != list(scenario.mishaps):
            card.mishaps.clear()
            for name, title in scenario.mishaps.items():
                action = card.mishaps.addAction(title)
                action.setCheckable(True)
                action.setData(name)
                action.triggered.connect(partial(self._cause, name))
        for action in card.mishaps.actions():
            action.setChecked(getattr(scenario, action.data()))

    def leave(self) -> None:
        """A covered lens would leave the other tabs dark, with no button to mend it."""
        if any(action.data() == "lens_covered" and action.isChecked() for action in self._card.mishaps.actions()):
            self._cause("lens_covered")

    @property
    def _arm_is_clear(self) -> bool:
        status, layout = self._station.status(), self._station.setup.layout
        return status.doing is None and bool(layout and status.base_from_tool.translation[2] >= layout.free_height)

    def _cause(self, mishap: str, *_: object) -> None:
        """Or end it."""
        if scenario := self._station.scenario:
            setattr(scenario, mishap, not getattr(scenario, mishap))

    def _reload(self) -> None:
        if self._job and (scenario := self._station.scenario):
            reload_cell(scenario, self._job)

    def _pulse(self) -> None:
        signals, line = self._station.signals, self._job.handshake.start_input if self._job else None
        if isinstance(signals, SimSignals) and line is not None and line < len(signals.inputs):
            signals.pulse(line, PULSE_S)
