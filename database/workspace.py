"""A folder that holds all of one station's work.

A file is whole and in place before the row that names it is committed, and goes only after that row has gone. So a
kill at any moment leaves, at worst, a file that no row names, and the next start clears it.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Self

from filelock import FileLock, Timeout
from sqlalchemy import select, union_all
from sqlalchemy.orm import Session

from database import schema
from database.cells import Cells
from database.connectors import Connectors
from database.errors import WorkspaceError, disk_trouble_explained
from database.history import History
from database.job_tables import KeyPictureRow
from database.jobs import Jobs
from database.parts import Parts
from database.store import Store
from database.tables import ConnectorRow, LandmarkModelRow, PartRow, PhotoRow, ViewRow

CATALOG = "catalog.sqlite"

# A file in the store that none of these names is a leftover, and is removed when the workspace opens.
FILE_COLUMNS = (
    PartRow.model_file,
    PartRow.detector_file,
    PartRow.thumbnail_file,
    ViewRow.file,
    ConnectorRow.thumbnail_file,
    PhotoRow.file,
    LandmarkModelRow.file,
    KeyPictureRow.file,
)


class Workspace:
    """Opens the folder, creating it if need be, and keeps other processes out until `close`."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder.absolute()
        self._store = Store(self.folder / "store")
        with ExitStack() as opened, disk_trouble_explained(self.folder):
            self._store.folder.mkdir(parents=True, exist_ok=True)
            opened.callback(self._lock().release)
            self._engine = schema.connect(self.folder / CATALOG)
            opened.callback(self._engine.dispose)
            self._bring_up_to_date()
            self._clear_leftovers()
            self.history = History(self._transaction, self._store)
            self.history.record_cut_off()
            self._opened = opened.pop_all()
        self.parts = Parts(self._transaction, self._store)
        self.connectors = Connectors(self._transaction, self._store)
        self.cells = Cells(self._transaction)
        self.jobs = Jobs(self._transaction, self._store)

    def close(self) -> None:
        self._opened.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @contextmanager
    def _transaction(self) -> Iterator[Session]:
        session = Session(self._engine, expire_on_commit=False)
        with disk_trouble_explained(self.folder), session, session.begin():
            yield session

    def _lock(self) -> FileLock:
        lock = FileLock(self.folder / "lock", thread_local=False)
        try:
            lock.acquire(blocking=False)
        except Timeout:
            raise WorkspaceError(
                f"The workspace {self.folder} is open in another Pegwright. Close that one, or choose another folder "
                "with --workspace."
            ) from None
        return lock

    def _bring_up_to_date(self) -> None:
        with self._engine.begin() as connection:
            revision = schema.revision_of(connection)
            if revision is None and self._store.names():
                # A fresh catalog names no file, so every photo would be cleared as a leftover.
                raise WorkspaceError(
                    f"The workspace {self.folder} has photos, but its {CATALOG} is missing or empty. Restore that file "
                    "from a backup, or choose another folder with --workspace."
                )
            if revision and revision > schema.REVISION:
                raise WorkspaceError(
                    f"The workspace {self.folder} was saved by a newer Pegwright. Update this one, or choose another "
                    "folder with --workspace."
                )
            if revision != schema.REVISION:
                schema.upgrade(connection)

    def _clear_leftovers(self) -> None:
        with self._transaction() as session:
            named = union_all(*map(select, FILE_COLUMNS))
            self._store.keep_only(set(session.scalars(named)))
