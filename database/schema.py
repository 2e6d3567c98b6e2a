"""Opening the catalog's file, and bringing it to the present format.

To change the format, edit the tables, add a file to `migrations/versions/`, and raise `REVISION`.
"""

from __future__ import annotations

from pathlib import Path
from sqlite3 import Connection as Sqlite
from threading import Lock

from sqlalchemy import URL, Connection, Engine, create_engine, event, inspect, text

CATALOG = "catalog.sqlite"
REVISION = "0005"
BUSY_TIMEOUT_S = 60  # seconds that a writer waits for its turn
MIGRATIONS = Path(__file__).with_name("migrations")

# All that hold work, and last SQLite's counters, without which a deleted part's number could be given out again.
TABLE_NAMES = """
    SELECT name FROM sqlite_master WHERE type = 'table' AND name != 'alembic_version'
    ORDER BY name = 'sqlite_sequence', rowid
"""

_ALEMBIC = Lock()  # it keeps the connection in a global, and several archives may be coming in at once


def connect(path: Path) -> Engine:
    engine = create_engine(URL.create("sqlite", database=str(path)), connect_args={"timeout": BUSY_TIMEOUT_S})

    @event.listens_for(engine, "connect")
    def configure(sqlite: Sqlite, _: object) -> None:
        sqlite.isolation_level = None  # left to itself, Python commits in the middle of a migration
        sqlite.executescript("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA foreign_keys = ON;")

    @event.listens_for(engine, "begin")
    def begin(connection: Connection) -> None:
        # Two threads that both read and then write would deadlock under a plain BEGIN.
        connection.exec_driver_sql(
            "BEGIN" if connection.get_execution_options().get("only_reads") else "BEGIN IMMEDIATE"
        )

    return engine


def revision_of(connection: Connection) -> str | None:
    """None for an empty catalog."""
    if not inspect(connection).has_table("alembic_version"):
        return None
    return connection.scalar(text("SELECT version_num FROM alembic_version"))


def upgrade(connection: Connection, revision: str = REVISION) -> None:
    """In the caller's transaction, so that a kill leaves the old format or the new, and nothing between."""
    # Imported here: Alembic takes longer to load than an up-to-date workspace takes to open.
    from alembic import command
    from alembic.config import Config

    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
    with _ALEMBIC:
        command.upgrade(config, revision)
