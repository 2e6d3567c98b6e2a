"""Parts with their views, connectors with their photos and models, calibrations, and jobs with their runs."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None


def table(name: str, *columns: sa.schema.SchemaItem) -> None:
    op.create_table(
        name,
        sa.Column("id", sa.Integer, nullable=False),
        sa.Column("created", sa.DateTime, nullable=False),
        *columns,
        sa.PrimaryKeyConstraint("id", name=f"pk_{name}"),
        sqlite_autoincrement=True,
    )


def link(owner: str, column: str, target: str, *, ondelete: str | None = None, nullable: bool = False) -> sa.Column:
    key = sa.ForeignKey(f"{target}.id", name=f"fk_{owner}_{column}", ondelete=ondelete)
    return sa.Column(column, sa.Integer, key, nullable=nullable)


def upgrade() -> None:
    table("calibrations", sa.Column("camera", sa.JSON, nullable=False))
    table(
        "parts",
        sa.Column("name", sa.String, nullable=False),
        sa.Column("frame", sa.JSON),
        sa.Column("frame_edits", sa.Integer, nullable=False),
        sa.Column("build", sa.Integer, nullable=False),
        sa.Column("board", sa.JSON),
        sa.Column("model_file", sa.String),
        sa.Column("thumbnail_file", sa.String),
        sa.Column("good", sa.Boolean, nullable=False),
        sa.Column("outdated", sa.Boolean, nullable=False),
        sa.UniqueConstraint("name", name="uq_parts_name"),
    )
    table(
        "views",
        link("views", "part_id", "parts", ondelete="CASCADE"),
        sa.Column("name", sa.String, nullable=False),
        sa.Column("file", sa.String, nullable=False),
        sa.Column("side", sa.Integer, nullable=False),
        sa.Column("board", sa.JSON),
        link("views", "calibration_id", "calibrations", nullable=True),
        sa.Column("camera_from_board", sa.JSON),
        sa.Column("set_aside", sa.String, nullable=False),
        sa.UniqueConstraint("part_id", "name", name="uq_views_part_id_name"),
    )
    table(
        "connectors",
        sa.Column("name", sa.String, nullable=False),
        sa.Column("landmarks", sa.JSON, nullable=False),
        sa.Column("edits", sa.Integer, nullable=False),
        sa.Column("thumbnail_file", sa.String),
        sa.UniqueConstraint("name", name="uq_connectors_name"),
    )
    table(
        "photos",
        link("photos", "connector_id", "connectors", ondelete="CASCADE"),
        sa.Column("name", sa.String, nullable=False),
        sa.Column("file", sa.String, nullable=False),
        sa.Column("digest", sa.String, nullable=False),
        sa.Column("scene", sa.Integer, nullable=False),
        link("photos", "calibration_id", "calibrations", nullable=True),
        sa.Column("camera_from_board", sa.JSON),
        sa.Column("marking", sa.JSON),
        sa.Column("usable", sa.Boolean, nullable=False),
        sa.UniqueConstraint("connector_id", "name", name="uq_photos_connector_id_name"),
    )
    table(
        "landmark_models",
        link("landmark_models", "connector_id", "connectors", ondelete="CASCADE"),
        sa.Column("version", sa.Integer, nullable=False),
        sa.Column("method", sa.String, nullable=False),
        sa.Column("file", sa.String, nullable=False),
        sa.Column("landmarks", sa.JSON, nullable=False),
        sa.Column("edits", sa.Integer, nullable=False),
        sa.Column("report", sa.JSON, nullable=False),
        sa.UniqueConstraint("connector_id", "version", name="uq_landmark_models_connector_id_version"),
    )
    table("jobs", sa.Column("name", sa.String, nullable=False), sa.UniqueConstraint("name", name="uq_jobs_name"))
    table(
        "revisions",
        link("revisions", "job_id", "jobs", ondelete="CASCADE"),
        sa.Column("number", sa.Integer, nullable=False),
        sa.Column("steps", sa.JSON, nullable=False),
        sa.UniqueConstraint("job_id", "number", name="uq_revisions_job_id_number"),
    )
    table(
        "runs",
        link("runs", "revision_id", "revisions", ondelete="CASCADE"),
        link("runs", "calibration_id", "calibrations"),
        sa.Column("simulated", sa.Boolean, nullable=False),
    )
    table(
        "cycles",
        link("cycles", "run_id", "runs", ondelete="CASCADE"),
        sa.Column("succeeded", sa.Boolean, nullable=False),
        sa.Column("cause", sa.String, nullable=False),
        sa.Column("seconds", sa.Double, nullable=False),
        sa.Column("peak_force", sa.Double, nullable=False),
        sa.Column("versions", sa.JSON, nullable=False),
    )
    op.create_index("ix_runs_revision_id", "runs", ["revision_id"])
    op.create_index("ix_cycles_run_id", "cycles", ["run_id"])
