"""Training a connector's model, and choosing among its versions."""

from __future__ import annotations

from functools import partial

from PySide6.QtCore import QObject

from app.services.connectors.models import report_of, title_of
from app.services.connectors.wording import scores
from app.services.wording import NO_CONNECTOR, TRAINING_TAKES, counted
from app.ui.train.job import JobPresenter
from app.ui.train.results import ResultsPresenter
from app.ui.train.training import UNDER_WAY, Training
from app.ui.workbench import Workbench
from core.landmarks import LandmarkReport
from database import Connector, LandmarkModel, Method
from widgets.common import Level, block
from widgets.train.tab import LandmarkPage


class LandmarkPresenter(QObject):
    def __init__(self, bench: Workbench, page: LandmarkPage) -> None:
        super().__init__()
        self._bench, self._page = bench, page
        self._training = Training(bench, page)
        self._results, self._job = ResultsPresenter(bench, page), JobPresenter(bench, page)
        self._models: list[LandmarkModel] = []
        self._report: LandmarkReport | None = None  # of the version that is chosen
        page.train.clicked.connect(self.train)
        page.version.activated.connect(self.refresh)

    def leave(self) -> None:
        self._results.show_model(None)

    def refresh(self) -> None:
        page, connector = self._page, self._bench.connector
        models = self._bench.catalog.connectors.models(connector.id) if connector else []
        if [model.id for model in models] != [model.id for model in self._models]:
            page.version.clear()
            page.version.addItems(list(map(_line, models)))
        self._models, model = models, models[page.version.currentIndex()] if models else None
        page.version.setVisible(bool(models))
        self._report = report_of(model) if model else None
        page.figures.show_values(scores(self._report) if self._report else {"None yet": ""})
        page.train.set_kind("plain" if connector and connector.trained_at == connector.edits else "primary")
        self._results.show_model(model)
        self._job.show_model(model)
        self.tick()

    def tick(self) -> None:
        connector, under_way = self._bench.connector, self._training.under_way
        if connector and connector.labelled:
            self._training.show(connector, "", _state(connector, self._report))
        else:
            why_not = "Label some photos in the Annotate tab first." if connector else NO_CONNECTOR
            self._training.show(connector, why_not, (Level.INFO, why_not))
        self._results.tick(under_way)
        block(self._page.method, UNDER_WAY if under_way else "")

    def train(self) -> None:
        if not (connector := self._bench.connector):
            return
        bench, service = self._bench, self._bench.api.connectors

        def trained(model: LandmarkModel) -> None:
            if not report_of(model).passed:
                bench.say(f"{title_of(model)} has failed its test, so no job can take it.", Level.BAD)
                return
            kept = " A job keeps its model until you accept this one, with Compare." * (model.version > 1)
            bench.say(f"{title_of(model)} is ready.{kept}", Level.GOOD)

        if self._page.method.currentData() == Method.ORB:
            self._training.begin(connector, lambda progress, _: service.train_baseline(connector.id, progress), trained)
        else:
            self._training.begin(connector, partial(service.train, connector.id), trained)
        self.tick()


def _state(connector: Connector, report: LandmarkReport | None) -> tuple[Level, str]:
    if report and not report.passed:
        return Level.BAD, " ".join(["This version has failed its test.", *report.faults])
    if connector.trained_at == connector.edits:
        return Level.GOOD, f"Trained, with {counted(connector.labelled, 'labelled photo')}."
    news = (
        f"Training takes {TRAINING_TAKES}." if connector.trained_at is None else "They have changed since the training."
    )
    return Level.INFO, f"{connector.labelled} of {counted(connector.photos, 'photo')} are labelled. {news}"


def _line(model: LandmarkModel) -> str:
    notes = ", ORB" * (model.method is Method.ORB) + ", failed" * (not report_of(model).passed)
    return f"Version {model.version}{notes}, {model.created.astimezone():%d %b %H:%M}"
