"""What the job service and its clients work out from a job's steps. Nothing here changes the workspace."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from app.runtime.cell_setup import CellSetup
from core.jobs import Step, inserts_of, mapped, walk
from core.jobs.steps import Insert
from database import Connector, Job
from database.names import LONGEST, printable, unused


def replaced(steps: Sequence[Step], new: Step) -> tuple[Step, ...]:
    """With the step of that id."""
    return mapped(steps, lambda step: new if step.id == new.id else step)


def belongs(job: Job, setup: CellSetup) -> bool:
    return job.cell == setup.name or (setup.simulated and not job.cell)


def free_name(wanted: str, others: Iterable[Connector | Job]) -> str:
    """For what is made without asking for a name."""
    return unused(printable(wanted)[: LONGEST - len(" (999)")].strip() or "New", {other.name for other in others})


def next_step_of(job: Job) -> str:
    """What has yet to be taught, if anything."""
    for number, step in enumerate(walk(job.steps), 1):
        if step.missing:
            return "Next: label and train" if step.taught else f"Next: teach step {number}"
    return "" if job.steps else "Next: add steps"


def likely_connector(step: Insert, chosen: Connector | None, jobs: Iterable[Job]) -> int | None:
    """That a demonstration's photos should go to: the step's own, or the chosen one unless that serves an insertion."""
    if step.album:
        return step.album.connector
    return chosen.id if chosen and not job_taught_with(chosen.id, jobs) else None


def job_taught_with(connector_id: int | None, jobs: Iterable[Job]) -> Job | None:
    albums = ((job, step.album) for job in jobs for step in inserts_of(job.steps))
    return next((job for job, album in albums if album and album.connector == connector_id), None)


def awaiting_model(job: Job) -> list[tuple[Insert, int]]:
    """The insertions that have been demonstrated and have no landmark model yet, each with its connector's id."""
    return [
        (step, step.album.connector)
        for step in inserts_of(job.steps)
        if step.album and step.entry and not step.landmarks
    ]
