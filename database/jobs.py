"""Jobs, and what came of running them."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import asdict

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from core.assembly.steps import Step
from core.errors import BadInput
from core.geometry import Intrinsics
from database.job_tables import CycleRow, JobRow, RevisionRow, RunRow
from database.lookup import Transaction, calibration_of, free_name, named, numbered
from database.records import Cycle, Job, StoredCycle


class Jobs:
    """Each call is one transaction, and may come from any thread. A `Job` that comes out is its newest revision."""

    def __init__(self, transaction: Transaction) -> None:
        self._transaction = transaction

    def all(self) -> list[Job]:
        with self._transaction() as session:
            return [_newest(session, row) for row in session.scalars(select(JobRow).order_by(JobRow.id))]

    def named(self, name: str) -> Job:
        with self._transaction() as session:
            return _newest(session, named(session, JobRow, name))

    def create(self, name: str, steps: Sequence[Step]) -> Job:
        with self._transaction() as session:
            session.add(row := JobRow(name=free_name(session, JobRow, name)))
            session.flush()
            session.add(RevisionRow(job_id=row.id, number=1, steps=tuple(steps)))
            return _newest(session, row)

    def revise(self, job_id: int, steps: Sequence[Step]) -> Job:
        """Earlier revisions stay as they were, for the runs that used them."""
        with self._transaction() as session:
            row = numbered(session, JobRow, job_id)
            session.add(RevisionRow(job_id=job_id, number=_newest(session, row).revision + 1, steps=tuple(steps)))
            return _newest(session, row)

    def history(self, job_id: int) -> list[Job]:
        """Every revision, the newest first."""
        with self._transaction() as session:
            job = numbered(session, JobRow, job_id)
            rows = session.scalars(select(RevisionRow).filter_by(job_id=job_id).order_by(RevisionRow.number.desc()))
            return [Job(job.id, job.name, row.number, row.steps) for row in rows]

    def rename(self, job_id: int, name: str) -> None:
        with self._transaction() as session:
            numbered(session, JobRow, job_id).name = free_name(session, JobRow, name, job_id)

    def delete(self, job_id: int) -> None:
        """With its revisions, runs and cycles."""
        with self._transaction() as session:
            session.delete(numbered(session, JobRow, job_id))

    def start_run(self, job: Job, camera: Intrinsics, *, simulated: bool) -> int:
        """The number of a new run of this revision, under this calibration."""
        with self._transaction() as session:
            numbered(session, JobRow, job.id)
            revision = session.scalar(select(RevisionRow.id).filter_by(job_id=job.id, number=job.revision))
            run = RunRow(revision_id=revision, calibration_id=calibration_of(session, camera), simulated=simulated)
            session.add(run)
            session.flush()
            return run.id

    def record(self, run: int, cycle: Cycle) -> None:
        with self._transaction() as session:
            session.add(CycleRow(run_id=run, **asdict(cycle)))

    def tally(self, job_id: int) -> tuple[int, int]:
        """How many of the job's cycles succeeded, and how many there were."""
        with self._transaction() as session:
            counts = select(func.count().filter(CycleRow.succeeded), func.count()).select_from(CycleRow)
            succeeded, count = session.execute(counts.join(RunRow).join(RevisionRow).filter_by(job_id=job_id)).one()
            return succeeded, count

    def cycles(self, job_id: int, most: int = 1000) -> list[StoredCycle]:
        """The newest first."""
        joined = select(CycleRow, RunRow, RevisionRow.number).select_from(CycleRow).join(RunRow).join(RevisionRow)
        with self._transaction() as session:
            rows = session.execute(joined.filter_by(job_id=job_id).order_by(CycleRow.id.desc()).limit(most))
            return [
                StoredCycle(
                    Cycle(row.succeeded, row.cause, row.seconds, row.peak_force, row.versions),
                    row.created,
                    run.id,
                    revision,
                    run.calibration_id,
                    run.simulated,
                )
                for row, run, revision in rows
            ]


def require_unused(session: Session, model_ids: Collection[int]) -> None:
    """Raises `BadInput` if a job runs on one of these landmark models."""
    for job in session.scalars(select(JobRow)):
        if any(step.model in model_ids for step in _newest(session, job).steps):
            raise BadInput(
                f"The job '{job.name}' uses one of its models. Give that job another in the Train tab first."
            )


def _newest(session: Session, job: JobRow) -> Job:
    newest = select(RevisionRow).filter_by(job_id=job.id).order_by(RevisionRow.number.desc()).limit(1)
    revision = session.scalars(newest).one()
    return Job(job.id, job.name, revision.number, revision.steps)
