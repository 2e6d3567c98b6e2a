"""Jobs and their revisions."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from secrets import token_hex

from sqlalchemy import func, select
from sqlalchemy.orm import Session, defer

from core.errors import BadInput
from core.jobs import Handshake, JobCause, Referent, Step, references_of, with_unique_ids
from database.lookup import free_name, listed, named, numbered
from database.records import Job
from database.tables import JobRow, RevisionRow, RunRow
from database.transactions import Transactions

_NEWEST = (
    select(JobRow, RevisionRow)
    .join(RevisionRow)
    .where(RevisionRow.id.in_(select(func.max(RevisionRow.id)).group_by(RevisionRow.job_id)), listed(JobRow))
    .order_by(JobRow.id)
)


class JobReader:
    """Each call is one transaction, and may come from any thread. A `Job` that comes out is its newest revision."""

    def __init__(self, catalog: Transactions) -> None:
        self._catalog = catalog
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
        """Every revision, the newest first. Those of a deleted job stay, if it has run."""
        with self._catalog.reading() as session:
            job = session.get(JobRow, job_id) or numbered(session, JobRow, job_id)
            rows = session.scalars(select(RevisionRow).filter_by(job_id=job_id).order_by(RevisionRow.number.desc()))
            return [_job(job, row) for row in rows]


class Jobs(JobReader):
    def create(self, name: str, steps: Sequence[Step], cell: str = "", handshake: Handshake | None = None) -> Job:
        """With no cell, it runs only in a simulated one until it is checked."""
        with self._catalog.writing() as session:
            session.add(row := JobRow(name=free_name(session, JobRow, name)))
            session.flush()
            steps, handshake = with_unique_ids(steps), handshake or Handshake()
            session.add(RevisionRow(job_id=row.id, number=1, steps=steps, cell=cell, handshake=handshake))
            return _newest(session, row)

    def revise(
        self,
        job_id: int,
        steps: Sequence[Step],
        cell: str | None = None,
        after: int | None = None,
        handshake: Handshake | None = None,
    ) -> Job:
        """Earlier revisions stay as they were, for the runs that used them. A cell or wiring not given is kept.

        `after` is the revision that the steps were edited from, which must still be the newest.
        """
        with self._catalog.writing() as session:
            row = numbered(session, JobRow, job_id)
            last = _newest(session, row)
            if after not in (None, last.revision):
                raise BadInput(f"'{last.name}' has changed meanwhile. Look at it, and try again.", JobCause.JOB_CHANGED)
            kept = {"cell": last.cell if cell is None else cell, "handshake": handshake or last.handshake}
            session.add(RevisionRow(job_id=job_id, number=last.revision + 1, steps=with_unique_ids(steps), **kept))
            return _newest(session, row)

    def rename(self, job_id: int, name: str) -> None:
        with self._catalog.writing() as session:
            numbered(session, JobRow, job_id).name = free_name(session, JobRow, name, job_id)

    def wire(self, job_id: int, handshake: Handshake) -> Job:
        """Other wiring is a new revision."""
        last = self.newest(job_id)
        return last if handshake == last.handshake else self.revise(job_id, last.steps, None, last.revision, handshake)

    def delete(self, job_id: int) -> None:
        """Its name is free again. Its number never is, and the history keeps its cycles."""
        with self._catalog.writing() as session:
            row = numbered(session, JobRow, job_id)
            if session.scalar(select(RunRow.id).join(RevisionRow).filter_by(job_id=job_id).limit(1)):
                row.deleted_name, row.name = row.name, token_hex(16)
            else:
                session.delete(row)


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
    name = job.deleted_name or job.name
    return Job(job.id, name, revision.number, steps or revision.steps, revision.cell, revision.handshake)
