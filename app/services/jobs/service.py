"""What the API offers for jobs. Each change of a job's steps is a new revision."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from concurrent.futures import Future
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from app.services.cell import CellService
from app.services.jobs.edits import awaiting_model, free_name, replaced
from app.services.revisions import old_and_new
from app.services.session import Service, Session
from core.errors import BadInput
from core.jobs import Handshake, JobCause, Step, mapped, walk
from core.jobs.steps import Insert
from core.motion import NO_NEEDS
from core.motion.insertion import Demonstration
from core.progress import Progress
from database import Connector, Job, LandmarkModel

if TYPE_CHECKING:
    from app.services.jobs.landmark_models import ModelOffer

MAX_STEPS = 100


@dataclass(frozen=True, eq=False)
class Learning:
    """An insertion that the arm is learning. Once `outcome` has succeeded, give it to `keep_demonstration`."""

    job: Job
    step: Insert
    activity: Demonstration
    outcome: Future[None]


class JobService(Service):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._tried: set[tuple[int, int, int]] = set()  # a job, its revision, and its connector's count of models

    def create(self, name: str) -> Job:
        """For the present cell. Where the arm can insert, it starts with an insertion to demonstrate."""
        setup = self._session.station.setup
        steps = [Insert()] if setup.abilities and setup.abilities.force_control else []
        with self._change(f"Created the job '{name}'") as workspace:
            return workspace.jobs.create(name, steps, setup.name)

    def copy(self, job: Job, name: str) -> Job:
        """Its steps, wiring and cell, with no history. The two share their parts, connectors and models."""
        with self._change(f"Copied the job '{job.name}', revision {job.revision}, to '{name}'") as workspace:
            return workspace.jobs.create(name, job.steps, job.cell, job.handshake)

    def rename(self, job: Job, name: str) -> None:
        with self._change("Renamed a job", job.name, name) as workspace:
            workspace.jobs.rename(job.id, name)

    def delete(self, job: Job) -> None:
        with self._change(f"Deleted the job '{job.name}'", *old_and_new(job, None)) as workspace:
            workspace.jobs.delete(job.id)

    def revise(
        self, job: Job, steps: Sequence[Step], what: str = "Changed the steps of", cell: str | None = None
    ) -> Job:
        """Gives `job` itself if nothing changes. With no cell, it keeps the one it has."""
        if len(list(walk(steps))) > MAX_STEPS:
            raise BadInput(f"A job has at most {MAX_STEPS} steps. Split this one in two.", JobCause.INVALID_SETTING)
        self._session.station.supervisor.require_no_run()
        if tuple(steps) == job.steps and cell in (None, job.cell):
            return job
        return self._revise(job, steps, what, cell)

    def wire(self, job: Job, handshake: Handshake) -> None:
        self._session.station.supervisor.require_no_run()
        if handshake != (job := self._catalog.jobs.newest(job.id)).handshake:
            with self._change(f"Wired '{job.name}'", *old_and_new(job, replace(job, handshake=handshake))) as workspace:
                workspace.jobs.wire(job.id, handshake)

    def adopt(self, job: Job) -> Job:
        """For the present cell. A pose from another means nothing here, so each must be taught again."""
        untaught = mapped(job.steps, lambda step: step.untaught())
        return self.revise(job, untaught, "Took over", self._session.station.setup.name)

    def teach_waypoint(self, job: Job, step: Step) -> Job:
        """It is where the arm is now."""
        station = self._session.station
        if refusal := station.refusal(NO_NEEDS):
            raise refusal
        taught = step.taught_at(station.status().base_from_tool, station.setup.calibration.tip)
        return self.revise(job, replaced(job.steps, taught), "Taught a waypoint of", station.setup.name)

    def demonstrate(self, job: Job, step: Insert) -> Learning:
        """The plug must be seated. The arm then moves by itself, for about a minute."""

        def replace_latched_plug(outcome: Future[None]) -> None:
            """It is left in its socket, and in a simulated cell nobody else would fetch the next."""
            if scenario and not outcome.exception() and activity.latched:
                scenario.reload = True

        station = self._session.station
        calibrated, scenario = station.require_calibrated(), station.scenario
        activity = Demonstration(calibrated, scenario.ask_to_free_plug) if scenario else Demonstration(calibrated)
        pair = scenario.connector if scenario else ""
        with self._change(f"Began to learn an insertion of '{job.name}'"):
            outcome = station.run(activity)
        outcome.add_done_callback(replace_latched_plug)
        return Learning(job, step.model_copy(update={"connector": pair}), activity, outcome)

    def keep_demonstration(self, learning: Learning, connector_id: int | None, progress: Progress) -> Connector:
        """Its photos go to that connector, or else to a new one, which is given."""
        from app.services.jobs.demonstration import keep_photos, layout_above

        learning.outcome.result()
        job, learnt, setup = learning.job, learning.activity.learnt, self._session.station.setup
        if (layout := layout_above(setup, learnt)) is not setup.taught:
            CellService(self._session).teach_layout(layout)
        with self._change(f"Kept the photos of a demonstration of '{job.name}'") as workspace:
            connectors = workspace.connectors.all()
            connector = next((one for one in connectors if one.id == connector_id), None)
            name = free_name(f"{job.name.removeprefix('Insert ')} socket", connectors)
            connector = connector or workspace.connectors.create(name)
            album = keep_photos(workspace, learning.activity, connector.id, progress)
        taught = learning.step.learnt_from(learnt, album, setup.calibration.tip)
        self._revise(job, replaced(job.steps, taught), "Taught an insertion of", setup.name)
        return connector

    def newly_completable(self, jobs: Iterable[Job], connectors: Iterable[Connector]) -> list[tuple[Job, Connector]]:
        """The jobs that await a model which has been trained. Each is given once for each new model."""
        trained, found = {connector.id: connector for connector in connectors if connector.versions}, []
        for job in jobs if self._session.may() else ():  # the rest wait for a technician
            for connector in [trained[key] for _, key in awaiting_model(job) if key in trained][:1]:
                if (attempt := (job.id, job.revision, connector.versions)) not in self._tried:
                    self._tried.add(attempt)
                    found.append((job, connector))
        return found

    def complete(self, job: Job) -> Job:
        """Give each demonstrated insertion that has no model its connector's newest that has passed its test."""
        from app.services.connectors.models import report_of
        from app.services.jobs.demonstration import with_model

        steps = job.steps
        for step, connector_id in awaiting_model(job):
            if models := self._catalog.connectors.models(connector_id):
                model = max(models, key=lambda model: (report_of(model).passed, model.version))
                steps = replaced(steps, with_model(self._catalog, step, model))
        return job if steps is job.steps else self._revise(job, steps, "Gave a landmark model to")

    def compare_model(self, job: Job, model: LandmarkModel, progress: Progress) -> ModelOffer:
        """Changes nothing. Raises `BadInput` unless the model finds the job's landmarks on the job's connector."""
        from app.services.jobs.landmark_models import offer

        return offer(self._catalog, job, model, progress)

    def use_model_of(self, job: Job, other: Insert) -> Job:
        """`other` is the step of a `ModelOffer`, or an `earlier_step`."""
        from app.services.jobs.landmark_models import with_model_of

        return self.revise(job, with_model_of(self._catalog, job, other), "Changed the landmark model of")

    def _revise(self, job: Job, steps: Sequence[Step], what: str, cell: str | None = None) -> Job:
        revised = replace(job, steps=tuple(steps), cell=job.cell if cell is None else cell)
        with self._change(f"{what} '{job.name}'", *old_and_new(job, revised)) as workspace:
            return workspace.jobs.revise(job.id, steps, cell, after=job.revision)
