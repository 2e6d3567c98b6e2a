"""The Train tab shows the part or the connector, whichever is marked in the catalog."""

from __future__ import annotations

from app.ui.presenter import Presenter
from app.ui.train.detector import DetectorPresenter
from app.ui.train.landmarks import LandmarkPresenter
from app.ui.workbench import Workbench
from database import Connector, Part
from widgets.train.tab import TrainTab


class TrainPresenter(Presenter):
    title, icon = "Train", "school-outline"

    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench)
        self.tab: TrainTab = TrainTab()
        self.detector = DetectorPresenter(bench, self.tab.part)
        self.landmarks = LandmarkPresenter(bench, self.tab.connector)
        self._chosen = bench.part, bench.connector
        self._show(Connector if bench.connector else Part)
        bench.changed.connect(self._follow)
        bench.picked.connect(self._show)
        bench.training_wanted.connect(self._train_connector)
        for subject in self.tab.subjects:
            subject.activated.connect(self._mark)

    def enter(self) -> None:
        self._mark()

    def refresh(self) -> None:
        part, connector = self.bench.part, self.bench.connector
        self._follow()
        self.tab.show_subjects(part.name if part else "none yet", connector.name if connector else "none yet")
        self._in_sight.refresh()

    def tick(self) -> None:
        self._in_sight.tick()

    def leave(self) -> None:
        self.landmarks.leave()

    @property
    def _in_sight(self) -> DetectorPresenter | LandmarkPresenter:
        return self.detector if self.tab.pages.currentWidget() is self.tab.part else self.landmarks

    def _show(self, kind: type) -> None:
        page = {Part: self.tab.part, Connector: self.tab.connector}.get(kind)
        if page and page is not self.tab.pages.currentWidget():
            self.tab.pages.setCurrentWidget(page)
            if self.tab.isVisible():
                self.refresh()

    def _mark(self) -> None:
        self.bench.picked.emit(Part if self._in_sight is self.detector else Connector)
        self.refresh()

    def _train_connector(self) -> None:
        self.bench.picked.emit(Connector)
        self.landmarks.train()

    def _follow(self) -> None:
        """One that has just been made, chosen or worked on."""
        (part, connector), self._chosen = self._chosen, (self.bench.part, self.bench.connector)
        if self.bench.connector not in (connector, None):
            self._show(Connector)
        elif self.bench.part not in (part, None):
            self._show(Part)
