"""Training a connector's model, and offering it to a job."""

from __future__ import annotations

from functools import partial

from PySide6.QtCore import QObject

from app.presenters.train_results import ResultsPresenter
from app.tasks import Task
from app.usecases import job_models
from app.usecases.landmark_models import freeze_baseline, report_of, title_of, train
from app.usecases.runs import model_title, models_of
from app.usecases.wording import NO_CONNECTOR, counted, scores
from app.workbench import Workbench
from core.assembly.steps import inserts_of
from core.errors import BadInput
from core.landmarks.lesson import USUAL
from core.learning.process import Point
from core.progress import Progress
from database import Connector, LandmarkModel, Method
from widgets.controls import Level
from widgets.dialogs import ask
from widgets.messages import time_left
from widgets.train_tab import Comparison, LandmarkPage


class LandmarkPresenter(QObject):
    def __init__(self, bench: Workbench, page: LandmarkPage) -> None:
        super().__init__()
        self.bench, self.tab = bench, page
        self.budget = USUAL
        self._results = ResultsPresenter(bench, self.tab)
        self._models: list[LandmarkModel] = []
        self._training: Task | None = None
        self._comparing: Task | None = None
        self._curves: dict[int, list[Point]] = {}  # by connector; one grows on the task's thread
        self._refusal: tuple[Connector, str] | None = None

        tab = self.tab
        tab.train.clicked.connect(self._train)
        tab.cancel.clicked.connect(lambda: self._training and self._training.cancel())
        tab.version.activated.connect(self.refresh)
        tab.offer.clicked.connect(self._compare)
        tab.bring_back.clicked.connect(self._bring_back)

    def leave(self) -> None:
        self._results.show_model(None)

    def refresh(self) -> None:
        tab, connector = self.tab, self.bench.connector
        models = self.bench.workspace.connectors.models(connector.id) if connector else []
        if [model.id for model in models] != [model.id for model in self._models]:
            tab.version.clear()
            tab.version.addItems(list(map(_line, models)))
        self._models, model = models, models[tab.version.currentIndex()] if models else None
        tab.version.setVisible(bool(models))
        tab.figures.show_values(scores(report_of(model)) if model else {"None yet": ""})
        self._results.show_model(model)
        self._show_job(model)
        self.tick()

    def tick(self) -> None:
        tab, connector, task = self.tab, self.bench.connector, self._training
        self._results.tick(training=task is not None)
        unlabelled = "" if connector and connector.labelled else "Label some photos in the Annotate tab first."
        why_not = "It is training already." if task else unlabelled if connector else NO_CONNECTOR
        tab.train.block(why_not)
        tab.cancel.block("" if task else "Nothing is being trained.")
        tab.method.setEnabled(not task)
        if task:
            tab.state.set(Level.INFO, ", ".join(filter(None, [task.doing or "Starting", time_left(task.seconds_left)])))
        elif why_not or not connector:
            tab.state.set(Level.INFO, why_not)
        elif self._refusal and self._refusal[0] == connector:
            tab.state.set(Level.BAD, self._refusal[1])
        else:
            labelled = f"{connector.labelled} of {counted(connector.photos, 'photo')} are labelled."
            changed = connector.trained_at not in (None, connector.edits)
            tab.state.set(Level.INFO, labelled + " They have changed since the last training." * changed)
        tab.show_curves(self._curves.get(connector.id, []) if connector else [])

    def _train(self) -> None:
        if not (connector := self.bench.connector):
            return
        workspace, budget, points = self.bench.workspace, self.budget, list[Point]()
        baseline = self.tab.method.currentData() == Method.ORB

        def work(progress: Progress) -> LandmarkModel:
            try:
                if baseline:
                    return freeze_baseline(workspace, connector.id, progress)
                return train(workspace, connector.id, progress, points.append, budget)
            except BadInput as error:
                self._refusal = connector, str(error)  # it names photos, and must outlast a look at them
                raise

        def trained(model: LandmarkModel) -> None:
            self.bench.say(f"{title_of(model)} is ready. A job keeps its model until you accept this one.", Level.GOOD)

        def ended() -> None:
            if self._training and self._training.cancelled.is_set():
                self.bench.say("The training was cancelled. The labels and the earlier models are as they were.")
            self._training = None
            self.bench.reload()

        self._curves[connector.id], self._refusal = points, None
        self._training = self.bench.tasks.submit(f"Training '{connector.name}'", work, trained, ended, uses=connector)
        self.tick()

    def _show_job(self, model: LandmarkModel | None) -> None:
        tab, job, workspace = self.tab, self.bench.job, self.bench.workspace
        if not job or not (insertion := job_models.insertion_for(job, self._connector_id)):
            shown = job and any(step.entry for step in inserts_of(job.steps))
            waiting = f"'{job.name}' takes its connector's first model by itself." if job and shown else ""
            tab.job.setText(waiting or "The chosen job has no insertion yet.")
            for button in (tab.offer, tab.bring_back):
                button.block(waiting or "Show a job its insertion first, in the Assemble tab.")
            return
        step = insertion[1]
        tab.job.setText(f"'{job.name}' uses {model_title(step, models_of(workspace, job))}.")
        in_use = "The job uses this version already." if model and model.id == step.model else ""
        tab.offer.block("Train a model first." if not model else "It is being compared." if self._comparing else in_use)
        earlier = job_models.earlier_step(workspace, job, self._connector_id)
        tab.bring_back.block("" if earlier else "The job has had no other model.")

    @property
    def _connector_id(self) -> int | None:
        return self.bench.connector.id if self.bench.connector else None

    def _compare(self) -> None:
        def ended() -> None:
            self._comparing = None
            self.bench.reload()

        if (job := self.bench.job) and self._models:
            work = partial(job_models.offer, self.bench.workspace, job, self._models[self.tab.version.currentIndex()])
            self._comparing = self.bench.tasks.submit("Comparing the models", work, self._ask_to_accept, ended)
            self.refresh()

    def _ask_to_accept(self, offer: job_models.Offer) -> None:
        def accept() -> None:
            self.bench.station.require_no_run()
            job_models.accept(self.bench.workspace, offer)
            self.bench.reload()
            self.bench.say(f"From its next Start, '{offer.job.name}' uses {offer.offered_title}.", Level.GOOD)

        columns = {f"Now: {offer.present_title}": offer.present, f"New: {offer.offered_title}": offer.offered}
        note = (
            f"Both were measured against your labels, on {counted(len(offer.offered.photos), 'photo')} that the new "
            "model did not learn from. The present one can be brought back."
        )
        form = Comparison({title: scores(report) for title, report in columns.items()}, note)
        ask(self.tab, f"Give '{offer.job.name}' the new model?", form, "Accept the new model", accept)

    def _bring_back(self) -> None:
        workspace = self.bench.workspace
        try:
            self.bench.station.require_no_run()
            job = self.bench.job and job_models.bring_back(workspace, self.bench.job, self._connector_id)
        except BadInput as error:
            self.bench.complain(error)
            return
        if job and (insertion := job_models.insertion_for(job, self._connector_id)):
            self.bench.reload()
            title = model_title(insertion[1], models_of(workspace, job))
            self.bench.say(f"From its next Start, '{job.name}' uses {title} again.", Level.GOOD)


def _line(model: LandmarkModel) -> str:
    method = "ORB" if model.method is Method.ORB else "P2HNet"
    return f"Version {model.version}, {method}, {model.created.astimezone():%d %b %H:%M}"
