"""What a technician's hands would do in front of the camera, done by buttons in the simulated cell."""

from __future__ import annotations

from PySide6.QtCore import QObject

from app.workbench import Workbench
from core.assembly.dome import looking_at_board
from core.assembly.sweep import look_at_board
from core.geometry import Pose
from core.sim.stage import Stage
from widgets.controls import block
from widgets.live_tab import LiveTab

AT_THE_BOARD = 0.01  # metres from the place where the arm watches it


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
        tab, stage, setup = self._tab, self._station.stage, self._station.setup
        self._watching_pose = looking_at_board(setup.rig) if setup.rig and not setup.why_not_go_to_board else None
        if isinstance(stage, Stage):
            tab.on_board.setCurrentIndex(tab.on_board.findData(stage.parts))
            tab.slide.setChecked(stage.moving)
            tab.cover.setChecked(stage.covered)

    def show(self, *, wanted: bool) -> None:
        tab, status = self._tab, self._station.status()
        tab.cell.setVisible(wanted and isinstance(self._station.stage, Stage))
        away = self._watching_pose and (self._watching_pose.inverse() @ status.base_from_tool).distance > AT_THE_BOARD
        tab.look.setVisible(wanted and bool(away))
        tab.look.block(status.why_not_start or "")
        in_use = "The arm is at work. Leave the parts alone until it is done." if status.doing is not None else ""
        block(tab.on_board, in_use)
        for button in (tab.slide, tab.cover, tab.put_back):
            button.block(in_use)

    def _arrange(self) -> None:
        tab, stage = self._tab, self._station.stage
        if isinstance(stage, Stage):
            stage.parts, stage.moving = tab.on_board.currentData(), tab.slide.isChecked()
            stage.covered = tab.cover.isChecked()

    def _put_back(self) -> None:
        if isinstance(stage := self._station.stage, Stage):
            stage.centre_parts()
        self.enter()

    def _look(self) -> None:
        self._bench.move(look_at_board(self._station.require_rig()))
