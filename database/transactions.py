"""The one way into an open catalog."""

from __future__ import annotations

import sqlite3
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from threading import Lock, get_ident

from sqlalchemy import Engine
from sqlalchemy.orm import Session

from database.errors import disk_trouble_explained


@dataclass(eq=False)
class Rider:
    """A write that joins another's transaction."""

    write: Callable[[Session], object]
    committed: bool = False


class Transactions:
    """No commit ever overlaps a checkpoint: in SQLite before 3.51.3, that can lose pages as the log is reset.

    The lock sees to it within this process, and other processes only have read-only connections, which do neither.
    """

    def __init__(self, engine: Engine, folder: Path) -> None:
        self._writer, self._reader, self._folder = engine, engine.execution_options(only_reads=True), folder
        self._turn = Lock()
        self._riders: dict[int, list[Rider]] = {}  # by the thread that each waits on

    @contextmanager
    def writing(self) -> Iterator[Session]:
        """Writers take turns."""
        with self._turn, self._on(self._writer) as session:
            yield session
            for rider in (waiting := [one for one in self._riders.get(get_ident(), ()) if not one.committed]):
                rider.write(session)
        for rider in waiting:
            rider.committed = True
        self.checkpoint()  # a log that is kept empty can lose nothing by being damaged, or left out of a copy

    @contextmanager
    def carrying(self, write: Callable[[Session], object]) -> Iterator[Rider]:
        """`write` joins the first transaction that this thread commits within the block, if there is one."""
        (riders := self._riders.setdefault(get_ident(), [])).append(rider := Rider(write))
        try:
            yield rider
        finally:
            riders.remove(rider)

    def reading(self) -> AbstractContextManager[Session]:
        """It sees the catalog as of one moment, waits for nobody, and keeps nobody waiting."""
        return self._on(self._reader)

    def checkpoint(self) -> bool:
        """Whether the whole log has gone into the catalog's file. Then no reader, in any process, sees older rows."""
        try:
            with self._turn, closing(self._writer.raw_connection()) as connection:
                sqlite = connection.cursor()
                [(usual_ms,)] = sqlite.execute("PRAGMA busy_timeout").fetchall()
                sqlite.execute("PRAGMA busy_timeout = 0")  # or it would wait for the readers
                try:
                    [(_, pages, moved)] = sqlite.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchall()
                finally:
                    sqlite.execute(f"PRAGMA busy_timeout = {usual_ms}")
                return pages == moved >= 0
        except sqlite3.Error:  # such as a full disk; what was committed is safe in the log
            return False

    @contextmanager
    def _on(self, engine: Engine) -> Iterator[Session]:
        session = Session(engine, expire_on_commit=False)
        with disk_trouble_explained(self._folder), session, session.begin():
            yield session
