"""The Train tab shows the part or the connector, whichever was last chosen or worked on."""

from __future__ import annotations

from app.ui.presenter import Presenter
from app.ui.train.detector import DetectorPresenter
from app.ui.train.landmarks import LandmarkPresenter
from app.ui.workbench import Workbench
from widgets.train.tab import TrainTab


class TrainPresenter(Presenter):
    title, icon = "Train", "school-outline"

    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench)
        self.tab: TrainTab = TrainTab()
        self.detector = DetectorPresenter(bench, self.tab.part)
        self.landmarks = LandmarkPresenter(bench, self.tab.connector)
        self._chosen = bench.part, bench.connector
        self.tab.pages.setCurrentWidget(self.tab.connector if bench.connector else self.tab.part)
        bench.changed.connect(self._follow)
        bench.training_wanted.connect(self._train_connector)
        for subject in self.tab.subjects:
            subject.activated.connect(self.refresh)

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

    def _train_connector(self) -> None:
        self.tab.pages.setCurrentWidget(self.tab.connector)
        self.refresh()
        self.landmarks.train()

    def _follow(self) -> None:
        (part, connector), self._chosen = self._chosen, (self.bench.part, self.bench.connector)
        if self.bench.connector not in (connector, None):
            self.tab.pages.setCurrentWidget(self.tab.connector)
        elif self.bench.part not in (part, None):
            self.tab.pages.setCurrentWidget(self.tab.part)
