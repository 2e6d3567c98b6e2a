"""The serial number, lot and operator of the next cycle."""

from __future__ import annotations

from PySide6.QtCore import QObject

from app.runtime.supervisor import Run
from app.ui.workbench import Workbench
from database import Unit
from widgets.assemble.tab import UnitCard


class UnitPresenter(QObject):
    def __init__(self, bench: Workbench, card: UnitCard) -> None:
        super().__init__()
        self._bench, self._card = bench, card
        self._given: tuple[Run, str] | None = None  # the run that is steered from here, and the serial that it holds
        for field in card.fields:
            field.editingFinished.connect(self.hand_over)  # not at each key, or a cycle could take half a scan

    @property
    def entered(self) -> Unit:
        self.tick()
        return Unit(*(field.text().strip() for field in self._card.fields))

    def follow(self, run: Run, first: Unit) -> None:
        self._given = run, first.serial

    def take_up(self) -> None:
        """A run may have been started, or given its lot, on the other screen that has these fields."""
        station = self._bench.station
        if (run := station.supervisor.run) and not station.control.line:
            self._card.serial.setText(run.next_unit.serial)
            self._card.lot.setText(run.next_unit.lot)
            self.follow(run, run.next_unit)

    def hand_over(self) -> None:
        if self._given and (run := self._given[0]) is self._bench.station.supervisor.run:
            self._bench.api.runs.identify(run, unit := self.entered)
            self._given = run, unit.serial

    def tick(self) -> None:
        """A serial number leaves its field once a cycle has taken it."""
        if not self._given:
            return
        run, serial = self._given
        ended = run.ended.is_set()
        if serial and not run.next_unit.serial:
            self._given = run, ""
            if self._card.serial.text().strip() == serial:
                self._card.serial.clear()
        if ended:
            self._given = None
