"""The record of each unit, and what else joining a line needs.

- A cycle gains its error number, serial number, lot, operator and the result of each step.
- New are the users and the audit trail.
- A deleted job keeps its row, so that its cycles keep theirs.
- Wiring moves from a job to its revisions. Every earlier revision takes the job's last wiring, as no other was kept.
- Steps, layouts and the choice of devices take their new JSON form (`steps_0005`).
- New are the line's settings, the measured boards and a part's mesh.
"""

import sqlalchemy as sa
from alembic import op

from database.migrations import steps_0005
from database.migrations.versions.r0001_first_catalog import table

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    steps_0005.upgrade()

    op.add_column("cycles", sa.Column("error", sa.Integer, nullable=False, server_default="0"))
    for name in ("serial", "lot", "operator"):
        op.add_column("cycles", sa.Column(name, sa.String, nullable=False, server_default=""))
    op.add_column("cycles", sa.Column("step_results", sa.JSON, nullable=False, server_default="[]"))
    op.create_index("ix_cycles_serial", "cycles", ["serial"])
    op.create_index("ix_cycles_lot", "cycles", ["lot"])
    op.add_column("traces", sa.Column("of_unit", sa.Boolean, nullable=False, server_default=sa.false()))
    op.create_index("ix_traces_of_unit", "traces", ["of_unit", "cycle_id"])

    op.add_column("jobs", sa.Column("deleted_name", sa.String))
    op.add_column("revisions", sa.Column("handshake", sa.JSON, nullable=False, server_default="{}"))
    op.execute("UPDATE revisions SET handshake = (SELECT handshake FROM jobs WHERE jobs.id = revisions.job_id)")
    op.execute("ALTER TABLE jobs DROP COLUMN handshake")  # in place: a copy of the table would cut its links

    table("line_settings", sa.Column("settings", sa.JSON, nullable=False))
    table("measured_boards", sa.Column("board", sa.JSON, nullable=False))
    op.add_column("parts", sa.Column("mesh_file", sa.String))

    texts = (sa.Column(name, sa.String, nullable=False) for name in ("name", "role", "password_hash"))
    table("users", *texts, sa.Column("idle_minutes", sa.Integer, nullable=False))
    op.create_table(
        "audit",
        sa.Column("id", sa.Integer, nullable=False),
        *(sa.Column(name, sa.String, nullable=False) for name in ("who", "when", "what", "old", "new", "digest")),
        sa.PrimaryKeyConstraint("id", name="pk_audit"),
        sqlite_autoincrement=True,
    )
