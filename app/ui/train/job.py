"""Putting a connector's model to work: in a new job, or in place of the chosen job's model."""

from __future__ import annotations

from functools import partial

from PySide6.QtCore import QObject

from app.services.connectors.models import report_of, title_of
from app.services.connectors.wording import scores
from app.services.jobs import landmark_models
from app.services.jobs.edits import free_name, job_taught_with
from app.services.jobs.loading import model_title
from app.services.wording import counted
from app.ui.tasks import Task
from app.ui.workbench import Workbench
from database import Job, LandmarkModel
from widgets.common import Level
from widgets.common.dialogs import ask
from widgets.train.tab import Comparison, LandmarkPage

UNTRAINED = "Train a model first."


class JobPresenter(QObject):
    def __init__(self, bench: Workbench, page: LandmarkPage) -> None:
        super().__init__()
        self._bench, self._page = bench, page
        self._model: LandmarkModel | None = None
        self._own: Job | None = None  # that was taught with the connector, or runs on this model
        self._comparing: Task | None = None
        page.next.clicked.connect(self._go_on)
        page.offer.clicked.connect(self._compare)
        page.bring_back.clicked.connect(self._bring_back)

    def show_model(self, model: LandmarkModel | None) -> None:
        page, bench, job, self._model = self._page, self._bench, self._bench.job, model
        insertion = job and landmark_models.insertion_for(job, self._connector_id)
        in_use = bool(insertion and model and model.id == insertion.model)
        self._own = job if in_use else job_taught_with(self._connector_id, bench.jobs)
        abilities = bench.station.abilities
        unable = "" if self._own or (abilities and abilities.force_control) else "An insertion needs force control."
        page.next.setText("Go to Assemble" if self._own else "Teach a job with it")
        unfit = UNTRAINED if not model else "" if report_of(model).passed else "This version has failed its test."
        page.next.block(unfit or unable)
        for button in (page.offer, page.bring_back):
            button.setVisible(bool(insertion))
        if job and insertion:
            page.job.setText(f"'{job.name}' uses {model_title(bench.catalog, insertion)}.")
            busy = "It is being compared." if self._comparing else "The job uses this version already." * in_use
            page.offer.block(unfit or busy)
            earlier = landmark_models.earlier_step(bench.catalog, job, self._connector_id)
            page.bring_back.block("" if earlier else "The job has had no other model.")
        elif self._own:
            page.job.setText(f"'{self._own.name}' takes the first model by itself.")
        else:
            page.job.setText("No job inserts into this connector yet.")

    @property
    def _connector_id(self) -> int | None:
        return self._bench.connector.id if self._bench.connector else None

    def _go_on(self) -> None:
        bench = self._bench
        if connector := bench.connector:
            name = free_name(f"Plug into {connector.name}", bench.jobs)
            job = self._own or bench.api.jobs.create(name)
            bench.choose(job_id=job.id)
            bench.go_to("Assemble")

    def _compare(self) -> None:
        def ended() -> None:
            self._comparing = None
            self.show_model(self._model)

        if (job := self._bench.job) and (model := self._model):
            work = partial(self._bench.api.jobs.compare_model, job, model)
            title = f"Comparing {title_of(model)}"
            self._comparing = self._bench.tasks.submit(title, work, self._ask_to_accept, ended)
            self.show_model(model)

    def _ask_to_accept(self, offer: landmark_models.ModelOffer) -> None:
        bench = self._bench

        def accept() -> None:
            bench.api.jobs.use_model_of(offer.job, offer.step)
            bench.say(f"From its next Start, '{offer.job.name}' uses {offer.offered_title}.", Level.GOOD)

        columns = {f"Now: {offer.present_title}": offer.present, f"New: {offer.offered_title}": offer.offered}
        note = (
            f"Both were measured against your labels, on {counted(len(offer.offered.photos), 'photo')} that the new "
            "model did not learn from. The present one can be brought back."
        )
        form = Comparison({title: scores(report) for title, report in columns.items()}, note)
        ask(self._page, f"Give '{offer.job.name}' the new model?", form, "Accept the new model", accept)

    def _bring_back(self) -> None:
        bench = self._bench
        if (job := bench.job) and (earlier := landmark_models.earlier_step(bench.catalog, job, self._connector_id)):
            bench.api.jobs.use_model_of(job, earlier)
            bench.say(
                f"From its next Start, '{job.name}' uses {model_title(bench.catalog, earlier)} again.", Level.GOOD
            )
