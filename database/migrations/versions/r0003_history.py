"""The cell and the digital lines of a job; dry runs; the traces and key pictures of cycles."""

import sqlalchemy as sa
from alembic import op

from database.migrations.versions.r0001_first_catalog import link, table

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    op.add_column("jobs", sa.Column("handshake", sa.JSON, nullable=False, server_default="{}"))
    op.add_column("revisions", sa.Column("cell", sa.String, nullable=False, server_default=""))
    op.add_column("cycles", sa.Column("dry", sa.Boolean, nullable=False, server_default=sa.false()))
    op.add_column("cycles", sa.Column("job_id", sa.Integer, nullable=False, server_default="0"))
    op.execute(
        "UPDATE cycles SET job_id = (SELECT job_id FROM revisions JOIN runs ON runs.revision_id = revisions.id "
        "WHERE runs.id = cycles.run_id)"
    )
    op.create_index("ix_cycles_job_id", "cycles", ["job_id", "id", "dry", "succeeded"])
    table(
        "traces",
        link("traces", "cycle_id", "cycles", ondelete="CASCADE"),
        sa.Column("rows", sa.LargeBinary, nullable=False),
        sa.Column("marks", sa.JSON, nullable=False),
    )
    table(
        "key_pictures",
        link("key_pictures", "cycle_id", "cycles", ondelete="CASCADE"),
        sa.Column("seconds", sa.Double, nullable=False),
        sa.Column("caption", sa.String, nullable=False),
        sa.Column("file", sa.String, nullable=False),
        sa.Column("size", sa.Integer, nullable=False),
        sa.Column("of_failure", sa.Boolean, nullable=False),
    )
    table("picture_caps", sa.Column("size", sa.BigInteger, nullable=False))
    op.create_index("ix_traces_cycle_id", "traces", ["cycle_id"])
    op.create_index("ix_key_pictures_cycle_id", "key_pictures", ["cycle_id"])
    op.create_index("ix_key_pictures_of_failure", "key_pictures", ["of_failure", "cycle_id", "size"])
