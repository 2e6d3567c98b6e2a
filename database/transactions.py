"""The one way into an open catalog."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

from sqlalchemy import Engine
from sqlalchemy.orm import Session

from database.errors import disk_trouble_explained


class Transactions:
    def __init__(self, engine: Engine, folder: Path) -> None:
        self._writer, self._reader, self._folder = engine, engine.execution_options(only_reads=True), folder

    def writing(self) -> AbstractContextManager[Session]:
        """Writers take turns."""
        return self._on(self._writer)

    def reading(self) -> AbstractContextManager[Session]:
        """It sees the catalog as of one moment, waits for nobody, and keeps nobody waiting."""
        return self._on(self._reader)

    @contextmanager
    def _on(self, engine: Engine) -> Iterator[Session]:
        session = Session(engine, expire_on_commit=False)
        with disk_trouble_explained(self._folder), session, session.begin():
            yield session
