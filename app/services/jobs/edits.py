"""Changing a job's steps. Each change is a new revision."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from pydantic import ValidationError

from app.runtime.cell_setup import CellSetup
from app.services.jobs.demonstration import keep_showing, with_model
from app.services.jobs.wording import editable
from core.errors import BadInput
from core.jobs.steps import Move, Step, inserts_of
from core.motion import TaughtLayout
from core.motion.insertion import Demonstration, Insert, around
from core.progress import Progress
from database import Connector, Job, Workspace
from database.names import LONGEST, printable, unused

MAX_STEPS = 100


def revised(workspace: Workspace, job: Job, steps: Sequence[Step], cell: str | None = None) -> Job:
    if workspace.jobs.history(job.id)[0].revision != job.revision:
        raise BadInput(f"'{job.name}' has changed meanwhile. Look at its steps, and try again.")
    if len(steps) > MAX_STEPS:
        raise BadInput(f"A job has at most {MAX_STEPS} steps. Split this one in two.")
    if tuple(steps) == job.steps and cell in (None, job.cell):
        return job
    return workspace.jobs.revise(job.id, steps, cell)


def replaced(job: Job, place: int, step: Step) -> list[Step]:
    return [*job.steps[:place], step, *job.steps[place + 1 :]]


def edited(step: Step, values: Mapping[str, object]) -> Step:
    try:
        return type(step).model_validate(step.model_dump() | dict(values))
    except ValidationError as error:
        problem = error.errors()[0]
        titles = [type(step).model_fields[str(name)].title or str(name) for name in problem["loc"][:1]]
        raise BadInput(": ".join([*titles, f"{problem['msg']}."])) from None


def belongs(job: Job, setup: CellSetup) -> bool:
    return job.cell == setup.name or (setup.simulated and not job.cell)


def adopted(workspace: Workspace, job: Job, setup: CellSetup) -> Job:
    """The job for this cell. A pose from another means nothing here, so each must be shown again."""
    return revised(workspace, job, [_unshown(step) for step in job.steps], setup.name)


def free_name(wanted: str, others: Iterable[Connector | Job]) -> str:
    """For what is made without asking for a name."""
    return unused(printable(wanted)[: LONGEST - len(" (999)")].strip() or "New", {other.name for other in others})


def likely_connector(step: Insert, chosen: Connector | None, jobs: Iterable[Job]) -> int | None:
    """That a showing's photos should go to: the step's own, or the chosen one unless that serves an insertion."""
    if step.album:
        return step.album.connector
    return chosen.id if chosen and not job_shown_with(chosen.id, jobs) else None


def job_shown_with(connector_id: int | None, jobs: Iterable[Job]) -> Job | None:
    albums = ((job, step.album) for job in jobs for step in inserts_of(job.steps))
    return next((job for job, album in albums if album and album.connector == connector_id), None)


def keep_learnt(
    workspace: Workspace,
    job: Job,
    place: int,
    step: Insert,
    learning: Demonstration,
    connector_id: int | None,
    cell: str,
    progress: Progress,
) -> Connector:
    """Gives the connector that has the photos: that one, or else a new one."""
    connectors = workspace.connectors.all()
    connector = next((one for one in connectors if one.id == connector_id), None)
    name = free_name(f"{job.name.removeprefix('Insert ')} socket", connectors)
    connector = connector or workspace.connectors.create(name)
    shown = keep_showing(workspace, learning, connector.id, step, progress)
    revised(workspace, job, replaced(job, place, shown), cell)
    return connector


def above_socket(setup: CellSetup, step: Insert) -> TaughtLayout:
    """Raised if the socket stands high, so that Go home and sweeps, which know no job, draw a plug out gently too."""
    assert setup.places
    places = around(setup.places, [step])
    if places.free_height == setup.places.free_height:
        return setup.taught
    return replace(setup.taught, free_height=places.free_height, crossing_height=places.crossing_height)


def unlabelled_connector(job: Job) -> int | None:
    """Of the first insertion that has been shown and has no model yet."""
    return next(
        (step.album.connector for step in inserts_of(job.steps) if step.album and step.entry and step.missing), None
    )


def awaiting_model(job: Job, connectors: Sequence[Connector]) -> tuple[int, Connector] | None:
    """The place of a shown insertion that has no model yet, and its connector, which now has one."""
    trained = {connector.id: connector for connector in connectors if connector.versions}
    for place, step in enumerate(job.steps):
        if isinstance(step, Insert) and step.entry and step.missing and step.album and step.album.connector in trained:
            return place, trained[step.album.connector]
    return None


def completed(workspace: Workspace, job: Job, place: int, connector_id: int) -> Job:
    """With the connector's newest model."""
    step, model = job.steps[place], max(workspace.connectors.models(connector_id), key=lambda model: model.version)
    assert isinstance(step, Insert)
    return revised(workspace, job, replaced(job, place, with_model(workspace, step, model)))


def _unshown(step: Step) -> Step:
    """An insertion keeps its limits, and its connector, whose model may serve again."""
    if isinstance(step, Insert):
        return Insert(**{name: getattr(step, name) for name in (*editable(type(step)), "album")})
    return Move() if isinstance(step, Move) else step
