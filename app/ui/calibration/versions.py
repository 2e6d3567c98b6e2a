"""Every version of every cell's calibration, and going back to one or borrowing one."""

from __future__ import annotations

from PySide6.QtWidgets import QListWidgetItem

from app.runtime.station import BUSY
from app.services.calibration.pendant import listed
from app.ui.presenter import Presenter
from app.ui.workbench import Workbench
from core.calibration import HAND_EYE, LENS, TCP, Calibration
from database.cells import StoredCalibration
from widgets.common import Level
from widgets.common.theme import icon
from widgets.setup.tab import VersionsPage


class VersionsPresenter(Presenter):
    title, icon = "Versions", "history"

    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench)
        self.tab: VersionsPage = VersionsPage()
        self._listed: list[StoredCalibration] = []
        self.tab.list.currentRowChanged.connect(lambda: self.tick())
        self.tab.use.clicked.connect(self._use)

    def refresh(self) -> None:
        cell = self.bench.station.setup.cell
        self.tab.list.clear()
        self._listed = sorted(self.bench.catalog.cells.calibrations(), key=lambda stored: stored.cell != cell)
        for stored in self._listed:
            level, _ = self._standing(stored)
            when, in_use = f"{stored.created.astimezone():%Y-%m-%d %H:%M}", "" if level is Level.OFF else "  ·  in use"
            text = f"Version {stored.id}{in_use}  ·  {stored.note}\n{stored.cell}  ·  {when}"
            self.tab.list.addItem(QListWidgetItem(icon(*level.value), text))
        self.tab.list.setCurrentRow(0)
        self.tick()

    def tick(self) -> None:
        tab, station, stored = self.tab, self.bench.station, self._chosen
        tab.state.set(*self._standing(stored) if stored else (Level.OFF, "Nothing has been calibrated yet."))
        tab.figures.show_values(_figures(stored.calibration) if stored else {})
        if not stored or not station.setup.name:
            tab.use.block("Connect the devices, and choose a version.")
        elif stored.id == station.setup.version:
            tab.use.block("It is in use.")
        else:
            tab.use.block("" if station.status().doing is None else BUSY)

    @property
    def _chosen(self) -> StoredCalibration | None:
        place = self.tab.list.currentRow()
        return self._listed[place] if place >= 0 else None

    def _standing(self, stored: StoredCalibration) -> tuple[Level, str]:
        setup = self.bench.station.setup
        if stored.id == setup.version:
            if setup.unchecked:
                return Level.WARNING, setup.why_not_calibrated
            return Level.GOOD, "It is in use."
        if stored.cell != setup.cell:
            return Level.OFF, "It belongs to another cell. Here, it must pass the bump check before it moves the arm."
        return Level.OFF, "An earlier version of this cell."

    def _use(self) -> None:
        if stored := self._chosen:
            self.bench.api.calibration.use(stored)
            self.bench.reload()


def _figures(calibration: Calibration) -> dict[str, str]:
    lens, camera, unknown = calibration.camera, calibration.hand_eye, "Not calibrated"
    figures = {
        "Pictures": "{} x {}".format(*lens.size) if lens else unknown,
        "Focal length": f"{lens.focal:.1f} px" if lens else unknown,
        "Camera": f"{listed(1000 * camera.translation, 1)} mm" if camera else unknown,
        "Mounted": calibration.mount.title(),
        "TCP": f"{listed(1000 * calibration.flange_from_tool.translation, 1)} mm",
    }
    for name, title in ((LENS, LENS), (HAND_EYE, HAND_EYE), (TCP, "TCP")):
        if verdict := calibration.verdicts.get(name):
            figures[f"{title} verdict"] = "Passed" if verdict.passed else "Failed"
    return figures
