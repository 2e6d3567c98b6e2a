"""The tables of jobs and their runs. A change here needs a migration: see `database/schema.py`."""

from __future__ import annotations

from typing import Any

from sqlalchemy import JSON, BigInteger, ForeignKey, Index, UniqueConstraint
from sqlalchemy.orm import Mapped, mapped_column

from core.assembly.handshake import Handshake
from core.assembly.steps import Step
from database.columns import HANDSHAKE, STEPS
from database.tables import NUMBERED_ONCE, Row


class JobRow(Row):
    __tablename__ = "jobs"

    name: Mapped[str] = mapped_column(unique=True)
    handshake: Mapped[Handshake] = mapped_column(HANDSHAKE, default=Handshake())


class RevisionRow(Row):
    """Never changed: editing a job adds a row."""

    __tablename__ = "revisions"
    __table_args__ = (UniqueConstraint("job_id", "number"), NUMBERED_ONCE)

    job_id: Mapped[int] = mapped_column(ForeignKey("jobs.id", ondelete="CASCADE"))
    number: Mapped[int]
    steps: Mapped[tuple[Step, ...]] = mapped_column(STEPS)
    cell: Mapped[str]


class RunRow(Row):
    __tablename__ = "runs"

    revision_id: Mapped[int] = mapped_column(ForeignKey("revisions.id", ondelete="CASCADE"), index=True)
    calibration_id: Mapped[int] = mapped_column(ForeignKey("calibrations.id"))
    simulated: Mapped[bool]
    under_way: Mapped[dict[str, Any] | None] = mapped_column(JSON(none_as_null=True))  # of a cycle not yet recorded


class CycleRow(Row):
    __tablename__ = "cycles"
    __table_args__ = (Index("ix_cycles_job_id", "job_id", "id", "dry", "succeeded"), NUMBERED_ONCE)

    run_id: Mapped[int] = mapped_column(ForeignKey("runs.id", ondelete="CASCADE"), index=True)
    job_id: Mapped[int]  # its run's, repeated so that one index lists and counts a job's cycles
    dry: Mapped[bool]
    succeeded: Mapped[bool]
    cause: Mapped[str]
    seconds: Mapped[float]
    peak_force: Mapped[float]
    versions: Mapped[dict[str, str]] = mapped_column(JSON)


class TraceRow(Row):
    """Apart from the cycle, so that lists and counts do not page through traces."""

    __tablename__ = "traces"

    cycle_id: Mapped[int] = mapped_column(ForeignKey("cycles.id", ondelete="CASCADE"), index=True)
    rows: Mapped[bytes]
    marks: Mapped[list[tuple[float, str]]] = mapped_column(JSON)


class KeyPictureRow(Row):
    __tablename__ = "key_pictures"
    __table_args__ = (Index("ix_key_pictures_of_failure", "of_failure", "cycle_id", "size"), NUMBERED_ONCE)

    cycle_id: Mapped[int] = mapped_column(ForeignKey("cycles.id", ondelete="CASCADE"), index=True)
    seconds: Mapped[float]
    caption: Mapped[str]
    file: Mapped[str]
    size: Mapped[int]
    of_failure: Mapped[bool]


class PictureCapRow(Row):
    """The newest holds."""

    __tablename__ = "picture_caps"

    size: Mapped[int] = mapped_column(BigInteger)
