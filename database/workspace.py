"""A folder that holds all of one station's work.

A file is whole and in place before the row that names it is committed, and goes only after that row has gone. So a
kill at any moment leaves, at worst, a file that no row names, and the next start clears it.
"""

from __future__ import annotations

from contextlib import ExitStack
from datetime import date
from pathlib import Path
from typing import Self

from sqlalchemy import text

from core.files import written_whole
from core.progress import Progress
from database import schema
from database.archives.file import SUFFIX
from database.archives.packing import pack
from database.archives.repository import Archives
from database.boards import BoardReader, Boards
from database.cells import CellReader, Cells
from database.connectors import ConnectorReader, Connectors
from database.errors import DamagedCatalog, WorkspaceError, disk_trouble_explained
from database.file_columns import named_files
from database.folder import BACKUPS, STORE, clear_scratch, finish_restore, locked
from database.history import History, HistoryReader
from database.jobs import JobReader, Jobs
from database.parts import PartReader, Parts
from database.schema import CATALOG
from database.store import Store
from database.transactions import Transactions


class Catalog:
    """A workspace as those see it who may only read."""

    folder: Path
    parts: PartReader
    connectors: ConnectorReader
    boards: BoardReader
    cells: CellReader
    jobs: JobReader
    history: HistoryReader
    just_restored: bool


class Workspace(Catalog):
    """Opens the folder, creating it if need be, and keeps other processes out until `close`."""

    parts: Parts
    connectors: Connectors
    boards: Boards
    cells: Cells
    jobs: Jobs
    history: History

    def __init__(self, folder: Path) -> None:
        self.folder = folder.absolute()
        self._store = Store(self.folder / STORE)
        self._engine = schema.connect(self.folder / CATALOG)  # opens nothing yet
        self._catalog = Transactions(self._engine, self.folder)
        self.parts = Parts(self._catalog, self._store)
        self.connectors = Connectors(self._catalog, self._store)
        self.boards = Boards(self._catalog)
        self.cells = Cells(self._catalog)
        self.jobs = Jobs(self._catalog, self._store)
        self.history = History(self._catalog, self._store)
        self.archives = Archives(self._catalog, self._store)
        with ExitStack() as opened, disk_trouble_explained(self.folder):
            opened.enter_context(locked(self.folder))
            self.just_restored = finish_restore(self.folder)
            self._store.folder.mkdir(exist_ok=True)
            opened.callback(self._engine.dispose)
            self._bring_up_to_date()
            self._clear_leftovers()
            self.history.record_cut_off()
            self._opened = opened.pop_all()

    def close(self) -> None:
        self._opened.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _bring_up_to_date(self) -> None:
        with self._engine.begin() as connection:
            revision = schema.revision_of(connection)
        if revision is None and self._store.names():
            raise DamagedCatalog(self.folder)  # a fresh one names no file, so every photo would go as a leftover
        if revision and revision > schema.REVISION:
            raise WorkspaceError(
                f"The workspace {self.folder} was saved by a newer Pegwright. Update this one, or choose another "
                "folder with --workspace."
            )
        clear_scratch(self.folder)  # first, since a backup that was cut off may be what fills the disk
        if revision == schema.REVISION:
            return
        if revision:
            (self.folder / BACKUPS).mkdir(exist_ok=True)
            with written_whole(self.folder / BACKUPS / f"format {revision} {date.today()}{SUFFIX}") as stream:
                pack(self._store, stream, Progress())
        with self._engine.begin() as connection:
            schema.upgrade(connection)

    def _clear_leftovers(self) -> None:
        """Files that someone else put in the store stay."""
        with self._catalog.reading() as session:
            leftovers = self._store.names() - set(session.scalars(named_files()))
            # Slow, so only now: a damaged catalog can lose rows without a word, and their files are no leftovers.
            if leftovers and session.scalar(text("PRAGMA quick_check(1)")) != "ok":
                raise DamagedCatalog(self.folder)
        self._store.remove(leftovers)
