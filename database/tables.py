"""The catalog's tables. A change here needs a migration: see `database/schema.py`."""

from __future__ import annotations

from datetime import UTC, datetime
from typing import Any

from sqlalchemy import (
    JSON,
    BigInteger,
    Column,
    ForeignKey,
    Index,
    Integer,
    MetaData,
    String,
    Table,
    UniqueConstraint,
    false,
)
from sqlalchemy.orm import DeclarativeBase, Mapped, mapped_column, relationship

from core.calibration import Calibration, CalibrationVerdict
from core.calibration.boards import Board
from core.geometry import Intrinsics, Pose
from core.jobs import Handshake, Step
from core.landmarks import Marking
from core.motion import TaughtLayout
from core.parts import PartFrame
from database.columns import (
    BOARD,
    CAMERA,
    FRAME,
    HANDSHAKE,
    JUDGEMENT,
    MARKING,
    MOUNTING,
    POSE,
    STEPS,
    TAUGHT,
    UtcDateTime,
)

# Numbers are never used twice, so one that a cycle or an open window remembers cannot come to mean something else.
NUMBERED_ONCE = {"sqlite_autoincrement": True}


class Row(DeclarativeBase):
    # SQLite alters a table by copying it, and Alembic can only carry over the constraints that have names.
    metadata = MetaData(
        naming_convention={
            "ix": "ix_%(table_name)s_%(column_0_name)s",
            "uq": "uq_%(table_name)s_%(column_0_N_name)s",
            "fk": "fk_%(table_name)s_%(column_0_name)s",
            "pk": "pk_%(table_name)s",
        }
    )
    __table_args__: Any = NUMBERED_ONCE

    id: Mapped[int] = mapped_column(primary_key=True, sort_order=-1)
    created: Mapped[datetime] = mapped_column(UtcDateTime, default=lambda: datetime.now(UTC), sort_order=-1)


class CalibrationRow(Row):
    """Never changed: calibrating again adds a row. One that came with imported photos has a lens and no cell."""

    __tablename__ = "calibrations"

    camera: Mapped[Intrinsics | None] = mapped_column(CAMERA)
    arm_name: Mapped[str | None]
    camera_name: Mapped[str | None]
    mounting: Mapped[Calibration | None] = mapped_column(MOUNTING)  # all of it but the lens
    note: Mapped[str | None]
    borrowed: Mapped[bool | None]  # its hand-eye was measured in another cell


class ReportRow(Row):
    """Of a check on a calibration."""

    __tablename__ = "reports"

    calibration_id: Mapped[int] = mapped_column(ForeignKey("calibrations.id"))
    kind: Mapped[str]
    verdict: Mapped[CalibrationVerdict] = mapped_column("judgement", JUDGEMENT)
    details: Mapped[dict[str, Any]] = mapped_column(JSON)


class MeasuredBoardRow(Row):
    """A board of which a technician has measured one length."""

    __tablename__ = "measured_boards"

    board: Mapped[Board] = mapped_column(BOARD)


class PlacesRow(Row):
    """Never changed: the newest of an arm is in use."""

    __tablename__ = "places"

    arm_name: Mapped[str]
    taught: Mapped[TaughtLayout] = mapped_column(TAUGHT)


class ChoiceRow(Row):
    """The devices that the station connects to. There is one row at most."""

    __tablename__ = "choices"

    choice: Mapped[dict[str, Any]] = mapped_column(JSON)


class LineRow(Row):
    """The link's addresses and the signals' names. There is one row at most."""

    __tablename__ = "line_settings"

    settings: Mapped[dict[str, Any]] = mapped_column(JSON)


class PartRow(Row):
    __tablename__ = "parts"

    name: Mapped[str] = mapped_column(unique=True)
    frame: Mapped[PartFrame | None] = mapped_column(FRAME)  # None until the technician changes the proposed one
    frame_edits: Mapped[int] = mapped_column(default=0)
    build: Mapped[int] = mapped_column(default=0)  # counts the builds
    board: Mapped[Board | None] = mapped_column(BOARD)  # of the last build, with any loose markers laid out
    model_file: Mapped[str | None]
    mesh_file: Mapped[str | None]  # its CAD model, if it was given one
    detector_file: Mapped[str | None]
    symmetry: Mapped[dict[str, Any] | None] = mapped_column(JSON(none_as_null=True))  # None until confirmed
    thumbnail_file: Mapped[str | None]
    plain: Mapped[bool] = mapped_column(server_default=false())  # the last build found too little texture
    good: Mapped[bool] = mapped_column(default=False)
    outdated: Mapped[bool] = mapped_column(default=False)


class ViewRow(Row):
    __tablename__ = "views"
    __table_args__ = (UniqueConstraint("part_id", "name"), NUMBERED_ONCE)

    part_id: Mapped[int] = mapped_column(ForeignKey("parts.id", ondelete="CASCADE"))
    name: Mapped[str]
    file: Mapped[str]
    side: Mapped[int]
    board: Mapped[Board | None] = mapped_column(BOARD)
    calibration_id: Mapped[int | None] = mapped_column(ForeignKey("calibrations.id"))
    camera_from_board: Mapped[Pose | None] = mapped_column(POSE)
    set_aside: Mapped[str] = mapped_column(default="")
    clicks: Mapped[list[Any] | None] = mapped_column(JSON(none_as_null=True))  # x, y and whether it is on the part

    calibration: Mapped[CalibrationRow | None] = relationship(lazy="selectin")


class ConnectorRow(Row):
    __tablename__ = "connectors"

    name: Mapped[str] = mapped_column(unique=True)
    landmarks: Mapped[list[str]] = mapped_column(JSON)
    edits: Mapped[int] = mapped_column(default=0)  # counts the changes to its photos and labels
    thumbnail_file: Mapped[str | None]


class PhotoRow(Row):
    __tablename__ = "photos"
    __table_args__ = (UniqueConstraint("connector_id", "name"), NUMBERED_ONCE)

    connector_id: Mapped[int] = mapped_column(ForeignKey("connectors.id", ondelete="CASCADE"))
    name: Mapped[str]
    file: Mapped[str]
    digest: Mapped[str]  # of the file, to know it when it is imported again
    scene: Mapped[int]
    calibration_id: Mapped[int | None] = mapped_column(ForeignKey("calibrations.id"))
    camera_from_board: Mapped[Pose | None] = mapped_column(POSE)
    marking: Mapped[Marking | None] = mapped_column(MARKING)
    usable: Mapped[bool] = mapped_column(default=False)  # the marking's, so that the catalog can count it

    calibration: Mapped[CalibrationRow | None] = relationship(lazy="selectin")


class LandmarkModelRow(Row):
    """Never changed: training again adds a row."""

    __tablename__ = "landmark_models"
    __table_args__ = (UniqueConstraint("connector_id", "version"), NUMBERED_ONCE)

    connector_id: Mapped[int] = mapped_column(ForeignKey("connectors.id", ondelete="CASCADE"))
    version: Mapped[int]
    method: Mapped[str]
    file: Mapped[str]
    landmarks: Mapped[list[str]] = mapped_column(JSON)
    edits: Mapped[int]  # the connector's, when its labels were read
    report: Mapped[dict[str, Any]] = mapped_column(JSON)

    connector: Mapped[ConnectorRow] = relationship()


class JobRow(Row):
    __tablename__ = "jobs"

    name: Mapped[str] = mapped_column(unique=True)
    deleted_name: Mapped[str | None]  # set once it is deleted; the row stays for its cycles, and `name` is freed


class RevisionRow(Row):
    """Never changed: editing a job adds a row."""

    __tablename__ = "revisions"
    __table_args__ = (UniqueConstraint("job_id", "number"), NUMBERED_ONCE)

    job_id: Mapped[int] = mapped_column(ForeignKey("jobs.id", ondelete="CASCADE"))
    number: Mapped[int]
    steps: Mapped[tuple[Step, ...]] = mapped_column(STEPS)
    cell: Mapped[str]
    handshake: Mapped[Handshake] = mapped_column(HANDSHAKE, default=Handshake())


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
    error: Mapped[int] = mapped_column(default=0)
    seconds: Mapped[float]
    peak_force: Mapped[float]
    versions: Mapped[dict[str, str]] = mapped_column(JSON)
    serial: Mapped[str] = mapped_column(default="", index=True)
    lot: Mapped[str] = mapped_column(default="", index=True)
    operator: Mapped[str] = mapped_column(default="")
    step_results: Mapped[list[dict[str, Any]]] = mapped_column(JSON, default=list)


class TraceRow(Row):
    """Apart from the cycle, so that lists and counts do not page through traces."""

    __tablename__ = "traces"
    __table_args__ = (Index("ix_traces_of_unit", "of_unit", "cycle_id"), NUMBERED_ONCE)

    cycle_id: Mapped[int] = mapped_column(ForeignKey("cycles.id", ondelete="CASCADE"), index=True)
    rows: Mapped[bytes]
    marks: Mapped[list[tuple[float, str]]] = mapped_column(JSON)
    of_unit: Mapped[bool] = mapped_column(default=False)  # its cycle has a serial number, so it is kept for good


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


class UserRow(Row):
    __tablename__ = "users"

    name: Mapped[str]
    role: Mapped[str]
    idle_minutes: Mapped[int]
    password_hash: Mapped[str]


# Never changed. It is all text, since a row must be read exactly as it was hashed: see `database/audit.py`.
AUDIT = Table(
    "audit",
    Row.metadata,
    Column("id", Integer, primary_key=True),
    *(Column(name, String, nullable=False) for name in ("who", "when", "what", "old", "new", "digest")),
    sqlite_autoincrement=True,
)
