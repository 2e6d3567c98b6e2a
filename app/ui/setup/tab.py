"""The Setup tab: a page for each step from boxes to a first run, each with a presenter of its own."""

from __future__ import annotations

from app.ui.calibration.checks import ChecksPresenter
from app.ui.calibration.hand_eye import HandEyePresenter
from app.ui.calibration.lens import LensPresenter
from app.ui.calibration.tcp import ToolPointPresenter
from app.ui.calibration.versions import VersionsPresenter
from app.ui.presenter import Presenter
from app.ui.setup.devices import DevicesPresenter
from app.ui.setup.layout import LayoutPresenter
from app.ui.setup.picture import PicturePresenter
from app.ui.workbench import Workbench
from widgets.setup.tab import SetupTab

PAGES: list[type[Presenter]] = [
    DevicesPresenter,
    PicturePresenter,
    LensPresenter,
    ToolPointPresenter,
    LayoutPresenter,
    HandEyePresenter,
    ChecksPresenter,
    VersionsPresenter,
]


class SetupPresenter(Presenter):
    title, icon = "Setup", "cog-outline"

    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench)
        self.tab: SetupTab = SetupTab()
        self.pages = [kind(bench) for kind in PAGES]
        self._in_sight = self.pages[0]
        for page in self.pages:
            self.tab.add_page(page.title, page.icon, page.tab)
            if isinstance(page, DevicesPresenter):
                page.page_wanted.connect(self.go_to)
        self.tab.bar.currentChanged.connect(self._turn_to)

    def go_to(self, title: str) -> None:
        self.tab.bar.setCurrentIndex([kind.title for kind in PAGES].index(title))

    def enter(self) -> None:
        self._in_sight.enter()

    def refresh(self) -> None:
        self._in_sight.refresh()

    def tick(self) -> None:
        self._in_sight.tick()
        self._carry_board(isinstance(self._in_sight, HandEyePresenter | ChecksPresenter))

    def leave(self) -> None:
        self._in_sight.leave()
        self._carry_board(False)

    def unsaved(self) -> str:
        return " ".join(filter(None, (page.unsaved() for page in self.pages)))

    def close(self) -> None:
        for page in self.pages:
            page.close()

    def _carry_board(self, wanted: bool) -> None:
        """What a technician would do for the simulated fixed camera, unless the tool has a part to show instead."""
        station = self.bench.station
        if (scenario := station.scenario) and station.gripper and station.status().doing is None:
            scenario.carries_board = wanted and not station.gripper.holding()

    def _turn_to(self, index: int) -> None:
        self.leave()
        self.bench.station.vision.rest()
        self._in_sight = self.pages[index]
        self.enter()
        self.refresh()
