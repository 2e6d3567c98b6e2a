"""The Annotate tab's one blue button, which always takes the next step."""

from __future__ import annotations

from app.services.connectors.advice import Act, advice_for
from app.ui.annotate.pages import Pages
from app.ui.annotate.sources import SourcesPresenter
from app.ui.workbench import Workbench
from widgets.annotate.tab import AnnotateTab


class NextStep:
    def __init__(self, bench: Workbench, tab: AnnotateTab, pages: Pages, sources: SourcesPresenter) -> None:
        self._bench, self._tab, self._pages, self._sources = bench, tab, pages, sources
        self._advice = advice_for(None, None, None)
        tab.next.clicked.connect(self._take)

    def refresh(self, busy: str) -> None:
        self._advice = advice_for(self._bench.connector, self._pages.labelling, self._pages.shown)
        self.tick(busy)

    def tick(self, busy: str) -> None:
        tab, advice, busy = self._tab, self._advice, busy or self._sources.adding
        tab.advice.setText(busy or advice.text)
        tab.next.setText(advice.act)
        tab.next.block(busy or (tab.sweep.why_not if advice.act is Act.SWEEP else advice.why_not))

    def _take(self) -> None:
        match self._advice.act:
            case Act.ADD:
                self._sources.add_connector("New connector")
            case Act.SWEEP:
                self._tab.sweep.click()
            case Act.NEXT_PHOTO:
                self._pages.turn_to_next()
            case Act.ACCEPT:
                self._tab.accept.click()
            case Act.LABEL_ALL:
                self._tab.label_all.click()
            case Act.TRAIN:
                self._bench.go_to("Train")
                self._bench.training_wanted.emit()
            case Act.SEE_MODEL:
                self._bench.go_to("Train")
