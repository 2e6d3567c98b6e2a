"""Each cell's calibrations, reports and places, the choice of devices, and what a plain part adds."""

import sqlalchemy as sa
from alembic import op

from database.migrations.versions.r0001_first_catalog import link, table

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    # The lens may now be missing. In place, since a copy of the table would cut the links of views and runs.
    op.execute("ALTER TABLE calibrations RENAME COLUMN camera TO required_camera")
    op.add_column("calibrations", sa.Column("camera", sa.JSON))
    op.execute("UPDATE calibrations SET camera = required_camera")
    op.execute("ALTER TABLE calibrations DROP COLUMN required_camera")
    for column in (
        sa.Column("arm_name", sa.String),
        sa.Column("camera_name", sa.String),
        sa.Column("mounting", sa.JSON),
        sa.Column("note", sa.String),
        sa.Column("borrowed", sa.Boolean),
    ):
        op.add_column("calibrations", column)
    table(
        "reports",
        link("reports", "calibration_id", "calibrations"),
        sa.Column("kind", sa.String, nullable=False),
        sa.Column("judgement", sa.JSON, nullable=False),
        sa.Column("details", sa.JSON, nullable=False),
    )
    table("places", sa.Column("arm_name", sa.String, nullable=False), sa.Column("taught", sa.JSON, nullable=False))
    table("choices", sa.Column("choice", sa.JSON, nullable=False))
    op.add_column("parts", sa.Column("detector_file", sa.String))
    op.add_column("parts", sa.Column("symmetry", sa.JSON))
    op.add_column("views", sa.Column("clicks", sa.JSON))
    op.add_column("parts", sa.Column("plain", sa.Boolean, nullable=False, server_default=sa.false()))
