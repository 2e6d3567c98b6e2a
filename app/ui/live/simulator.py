"""What a technician's hands would do in front of the camera, done by buttons in the simulated cell."""

from __future__ import annotations

from PySide6.QtCore import QObject

from app.ui.workbench import Workbench
from core.geometry import Pose
from core.motion.viewing import look_at_board, looking_at_board
from core.sim import Scenario
from widgets.common import block
from widgets.live.tab import LiveTab

AT_THE_BOARD_M = 0.01  # from where the arm watches it


class CellControls(QObject):
    def __init__(self, bench: Workbench, tab: LiveTab) -> None:
        super().__init__()
        self._bench, self._tab, self._station = bench, tab, bench.station
        self._watching_pose: Pose | None = None
        tab.on_board.activated.connect(self._arrange)
        tab.slide.clicked.connect(self._arrange)
        tab.cover.clicked.connect(self._arrange)
        tab.put_back.clicked.connect(self._put_back)
        tab.look.clicked.connect(self._look)

    def enter(self) -> None:
        tab, scenario, setup = self._tab, self._scenario, self._station.setup
        self._watching_pose = (
            looking_at_board(setup.calibrated) if setup.calibrated and not setup.why_not_go_to_board else None
        )
        if scenario:
            tab.on_board.setCurrentIndex(tab.on_board.findData(scenario.parts))
            tab.slide.setChecked(scenario.moving)
            tab.cover.setChecked(scenario.covered)

    def show(self, *, wanted: bool) -> None:
        tab, status = self._tab, self._station.status()
        tab.cell.setVisible(wanted and self._scenario is not None)
        away = self._watching_pose and (self._watching_pose.inverse() @ status.base_from_tool).distance > AT_THE_BOARD_M
        tab.look.setVisible(wanted and bool(away))
        tab.look.block(status.why_not_start or "")
        in_use = "The arm is at work. Leave the parts alone until it is done." if status.doing is not None else ""
        block(tab.on_board, in_use)
        for button in (tab.slide, tab.cover, tab.put_back):
            button.block(in_use)

    @property
    def _scenario(self) -> Scenario | None:
        """Of a simulated cell whose board has parts to move."""
        scenario = self._station.scenario
        return scenario if scenario and scenario.spec.board.arrangements else None

    def _arrange(self) -> None:
        tab, scenario = self._tab, self._scenario
        if scenario:
            scenario.parts, scenario.moving = tab.on_board.currentData(), tab.slide.isChecked()
            scenario.covered = tab.cover.isChecked()

    def _put_back(self) -> None:
        if scenario := self._scenario:
            scenario.centre_parts()
        self.enter()

    def _look(self) -> None:
        self._bench.move(look_at_board(self._station.require_calibrated()))
