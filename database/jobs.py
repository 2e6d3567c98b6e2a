"""Jobs and their revisions."""

from __future__ import annotations

from collections.abc import Collection, Sequence

from sqlalchemy import func, select
from sqlalchemy.orm import Session, defer

from core.errors import BadInput
from core.jobs import Handshake, JobCause, Referent, Step, references_of, with_unique_ids
from database.lookup import free_name, named, numbered
from database.records import Job
from database.store import Store
from database.tables import CycleRow, JobRow, KeyPictureRow, RevisionRow
from database.transactions import Transactions

_NEWEST = (
    select(JobRow, RevisionRow)
    .join(RevisionRow)
    .where(RevisionRow.id.in_(select(func.max(RevisionRow.id)).group_by(RevisionRow.job_id)))
    .order_by(JobRow.id)
)


class JobReader:
    """Each call is one transaction, and may come from any thread. A `Job` that comes out is its newest revision."""

    def __init__(self, catalog: Transactions, store: Store) -> None:
        self._catalog, self._store = catalog, store
        self._steps: dict[int, tuple[Step, ...]] = {}  # by the id of each revision that `all` last gave

    def all(self) -> list[Job]:
        """The window asks after every change, so the steps, which are slow to read and never change, are kept."""
        with self._catalog.reading() as session:
            rows, known = session.execute(_NEWEST.options(defer(RevisionRow.steps))).all(), self._steps
            steps = self._steps = {row.id: known.get(row.id) or row.steps for _, row in rows}
            return [_job(job, row, steps[row.id]) for job, row in rows]

    def named(self, name: str) -> Job:
        with self._catalog.reading() as session:
            return _newest(session, named(session, JobRow, name))

    def newest(self, job_id: int) -> Job:
        with self._catalog.reading() as session:
            return _newest(session, numbered(session, JobRow, job_id))

    def history(self, job_id: int) -> list[Job]:
        """Every revision, the newest first."""
        with self._catalog.reading() as session:
            job = numbered(session, JobRow, job_id)
            rows = session.scalars(select(RevisionRow).filter_by(job_id=job_id).order_by(RevisionRow.number.desc()))
            return [_job(job, row) for row in rows]


class Jobs(JobReader):
    def create(self, name: str, steps: Sequence[Step], cell: str = "") -> Job:
        """With no cell, it runs only in a simulated one until it is checked."""
        with self._catalog.writing() as session:
            session.add(row := JobRow(name=free_name(session, JobRow, name)))
            session.flush()
            session.add(RevisionRow(job_id=row.id, number=1, steps=with_unique_ids(steps), cell=cell))
            return _newest(session, row)

    def revise(self, job_id: int, steps: Sequence[Step], cell: str | None = None, after: int | None = None) -> Job:
        """Earlier revisions stay as they were, for the runs that used them. With no cell, it keeps the one it has.

        `after` is the revision that the steps were edited from, which must still be the newest.
        """
        with self._catalog.writing() as session:
            row = numbered(session, JobRow, job_id)
            last = _newest(session, row)
            if after not in (None, last.revision):
                raise BadInput(f"'{last.name}' has changed meanwhile. Look at it, and try again.", JobCause.JOB_CHANGED)
            cell = last.cell if cell is None else cell
            session.add(RevisionRow(job_id=job_id, number=last.revision + 1, steps=with_unique_ids(steps), cell=cell))
            return _newest(session, row)

    def rename(self, job_id: int, name: str) -> None:
        with self._catalog.writing() as session:
            numbered(session, JobRow, job_id).name = free_name(session, JobRow, name, job_id)

    def wire(self, job_id: int, handshake: Handshake) -> None:
        """It changes no step, so it makes no revision."""
        with self._catalog.writing() as session:
            numbered(session, JobRow, job_id).handshake = handshake

    def delete(self, job_id: int) -> None:
        """With its revisions, runs and cycles."""
        with self._catalog.writing() as session:
            files = session.scalars(select(KeyPictureRow.file).join(CycleRow).filter_by(job_id=job_id)).all()
            session.delete(numbered(session, JobRow, job_id))
        self._store.remove(files)


def require_unused(session: Session, model_ids: Collection[int]) -> None:
    """Raises `BadInput` if a job runs on one of these landmark models."""
    for job in _all(session):
        if references_of(job.steps, Referent.MODEL) & set(model_ids):
            message = f"The job '{job.name}' uses one of its models. Give that job another first."
            raise BadInput(message, JobCause.MODEL_IN_USE)


def _all(session: Session) -> list[Job]:
    return [_job(job, revision) for job, revision in session.execute(_NEWEST)]


def _newest(session: Session, job: JobRow) -> Job:
    newest = select(RevisionRow).filter_by(job_id=job.id).order_by(RevisionRow.number.desc()).limit(1)
    return _job(job, session.scalars(newest).one())


def _job(job: JobRow, revision: RevisionRow, steps: tuple[Step, ...] = ()) -> Job:
    return Job(job.id, job.name, revision.number, steps or revision.steps, revision.cell, job.handshake)
