"""Reading a catalog that cannot or must not be written: one in use elsewhere, or on a full or read-only disk."""

from __future__ import annotations

import sqlite3
import sys
from collections.abc import Callable
from contextlib import ExitStack, closing
from functools import cached_property, partial
from pathlib import Path
from uuid import uuid4

from sqlalchemy import Engine, NullPool, create_engine, event

from database import schema
from database.causes import WorkspaceCause
from database.errors import DamagedCatalog, WorkspaceError, newer_workspace

_NO_LOCKS = "win32-none" if sys.platform == "win32" else "unix-none"

_connect = partial(sqlite3.connect, uri=True, isolation_level=None, check_same_thread=False)


class ReadOnlyDatabase:
    """Nothing is opened before the first transaction, so that a damaged catalog fails only those who need it."""

    def __init__(self, folder: Path) -> None:
        self._folder, self._file, self._copies = folder, folder / schema.CATALOG, ExitStack()
        self.engine = _engine_of(self._connection)

    def close(self) -> None:
        self._copies.close()

    def _connection(self) -> sqlite3.Connection:
        sqlite = _connect(self._uri)
        sqlite.execute("PRAGMA query_only = ON")
        return sqlite

    @cached_property
    def _uri(self) -> str:
        """Of the file where it can be read in place. Otherwise of a copy in memory, in the present format."""
        if not self._file.exists():
            raise DamagedCatalog(self._folder)
        in_place = f"{self._file.as_uri()}?mode=ro"
        try:
            with closing(_connect(in_place)) as source:
                return in_place if self._revision_of(source) == schema.REVISION else self._copy_of(source)
        except sqlite3.OperationalError:
            return self._unlocked_copy()

    def _unlocked_copy(self) -> str:
        """SQLite could not make the index that readers and writers share, so no writer has the catalog open."""
        log, written = self._file.with_name(f"{schema.CATALOG}-wal"), self._file.stat().st_mtime_ns
        has_log = log.exists() and log.stat().st_size > 0
        options = f"mode=ro&vfs={_NO_LOCKS}" if has_log else "immutable=1"  # which would ignore a log
        with closing(_connect(f"{self._file.as_uri()}?{options}")) as source:
            source.execute("PRAGMA locking_mode = EXCLUSIVE")  # the index is then in this process's memory
            self._revision_of(source)
            uri = self._copy_of(source)
        if self._file.stat().st_mtime_ns != written:
            raise WorkspaceError(
                f"The workspace {self._folder} changed as it was read. Try again.", WorkspaceCause.IN_USE
            )
        return uri

    def _copy_of(self, source: sqlite3.Connection) -> str:
        uri = f"file:{uuid4().hex}?mode=memory&cache=shared"  # it lasts as long as one connection to it
        source.backup(copy := self._copies.enter_context(closing(_connect(uri))))
        if self._revision_of(copy) < schema.REVISION:
            with _engine_of(partial(_connect, uri)).begin() as connection:
                connection.connection.cursor().execute("PRAGMA foreign_keys = ON")
                schema.upgrade(connection)
        return uri

    def _revision_of(self, sqlite: sqlite3.Connection) -> str:
        if not sqlite.execute("SELECT 1 FROM sqlite_master WHERE name = 'alembic_version'").fetchall():
            raise DamagedCatalog(self._folder)
        [(revision,)] = sqlite.execute("SELECT version_num FROM alembic_version")
        if revision > schema.REVISION:
            raise newer_workspace(self._folder)
        return revision


def _engine_of(connect: Callable[[], sqlite3.Connection]) -> Engine:
    engine = create_engine("sqlite://", creator=connect, poolclass=NullPool)  # no file stays open between transactions
    event.listen(engine, "begin", lambda connection: connection.exec_driver_sql("BEGIN"))
    return engine
