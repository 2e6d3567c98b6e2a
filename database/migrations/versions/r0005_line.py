"""What a line needs of the catalog."""

import sqlalchemy as sa
from alembic import op

from database.migrations import steps_0005
from database.migrations.versions.r0001_first_catalog import table

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    steps_0005.upgrade()
    op.add_column("cycles", sa.Column("error", sa.Integer, nullable=False, server_default="0"))
    table("measured_boards", sa.Column("board", sa.JSON, nullable=False))
    op.add_column("parts", sa.Column("mesh_file", sa.String))
    op.add_column("views", sa.Column("depth_file", sa.String))
