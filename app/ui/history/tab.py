"""The History tab, with a presenter behind each of its pages."""

from __future__ import annotations

from functools import partial

from app.ui.history.audit import AuditPresenter
from app.ui.history.cycles import CyclesPresenter
from app.ui.history.revisions import RevisionsPresenter
from app.ui.history.trends import TrendsPresenter
from app.ui.presenter import Presenter
from app.ui.workbench import Workbench
from widgets.history.tab import HistoryTab


class HistoryPresenter(Presenter):
    title = "History"
    icon = "history"

    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench)
        self.cycles, self.trends = CyclesPresenter(bench), TrendsPresenter(bench)
        self.revisions, self.audit = RevisionsPresenter(bench), AuditPresenter(bench)
        self._pages: list[Presenter] = [self.cycles, self.trends, self.revisions, self.audit]
        self.tab: HistoryTab = HistoryTab({page.title: page.tab for page in self._pages})
        self._in_sight = self._pages[0]
        self.tab.bar.currentChanged.connect(self._turn)
        self.trends.judged.connect(partial(self.tab.flag, self._pages.index(self.trends)))

    def turn_to(self, page: Presenter) -> None:
        self.tab.bar.setCurrentIndex(self._pages.index(page))

    def enter(self) -> None:
        """Always at the newest cycle, since that is what other tabs send a technician here for."""
        self.turn_to(self.cycles)
        self.cycles.go_to_newest()

    def refresh(self) -> None:
        self._in_sight.refresh()
        if self._in_sight is self.cycles:  # so that a warning shows without being looked for
            self.trends.judge()

    def tick(self) -> None:
        self._in_sight.tick()

    def leave(self) -> None:
        self._in_sight.leave()

    def _turn(self, place: int) -> None:
        self.leave()
        self._in_sight = self._pages[place]
        self._in_sight.enter()
        self.refresh()
