"""The tables of jobs and their runs. A change here needs a migration: see `database/schema.py`."""

from __future__ import annotations

from sqlalchemy import JSON, ForeignKey, UniqueConstraint
from sqlalchemy.orm import Mapped, mapped_column

from core.assembly.steps import Step
from database.columns import STEPS
from database.tables import NUMBERED_ONCE, Row


class JobRow(Row):
    __tablename__ = "jobs"

    name: Mapped[str] = mapped_column(unique=True)


class RevisionRow(Row):
    """Never changed: editing a job adds a row."""

    __tablename__ = "revisions"
    __table_args__ = (UniqueConstraint("job_id", "number"), NUMBERED_ONCE)

    job_id: Mapped[int] = mapped_column(ForeignKey("jobs.id", ondelete="CASCADE"))
    number: Mapped[int]
    steps: Mapped[tuple[Step, ...]] = mapped_column(STEPS)


class RunRow(Row):
    __tablename__ = "runs"

    revision_id: Mapped[int] = mapped_column(ForeignKey("revisions.id", ondelete="CASCADE"), index=True)
    calibration_id: Mapped[int] = mapped_column(ForeignKey("calibrations.id"))
    simulated: Mapped[bool]


class CycleRow(Row):
    __tablename__ = "cycles"

    run_id: Mapped[int] = mapped_column(ForeignKey("runs.id", ondelete="CASCADE"), index=True)
    succeeded: Mapped[bool]
    cause: Mapped[str]
    seconds: Mapped[float]
    peak_force: Mapped[float]
    versions: Mapped[dict[str, str]] = mapped_column(JSON)
