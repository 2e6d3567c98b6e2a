"""A folder that holds all of one station's work.

A file is whole and in place before the row that names it is committed, and goes only after that row has gone. So a
kill at any moment leaves, at worst, a file that no row names, and the next start sets it aside.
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
from database.archives.repository import ArchiveReader, Archives
from database.audit import Audit, AuditReader
from database.boards import BoardReader, Boards
from database.causes import WorkspaceCause
from database.cells import CellReader, Cells
from database.connectors import ConnectorReader, Connectors
from database.errors import DamagedCatalog, WorkspaceError, disk_trouble_explained, newer_workspace
from database.folder import BACKUPS, STORE, UNLISTED, clear_scratch, finish_restore, holds_work, locked, restore_waits
from database.history import History, HistoryReader
from database.jobs import JobReader, Jobs
from database.line import Line, LineReader
from database.names import unused
from database.parts import PartReader, Parts
from database.read_only import ReadOnlyDatabase
from database.store import Store, named_files, stored_in
from database.transactions import Transactions
from database.users import UserReader, Users


class Catalog:
    """A workspace, opened only to be read. It takes no lock and needs no room, and another process may be at work."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder.absolute()
        if not holds_work(self.folder) or restore_waits(self.folder):  # there is nothing to read yet
            Workspace(self.folder).close()
        database = ReadOnlyDatabase(self.folder)
        catalog = Transactions(database.engine, self.folder)
        store = Store(self.folder / STORE, catalog)
        self.parts, self.connectors = PartReader(catalog, store), ConnectorReader(catalog, store)
        self.boards, self.cells, self.jobs = BoardReader(catalog), CellReader(catalog), JobReader(catalog)
        self.history, self.archives = HistoryReader(catalog, store), ArchiveReader(catalog, store)
        self.line, self.audit, self.users = LineReader(catalog), AuditReader(catalog), UserReader(catalog)
        self.just_restored = False
        self.notice = ""  # of what opening it has set aside
        self._opened = ExitStack()
        self._opened.callback(database.close)

    def writable(self) -> Workspace:
        if not isinstance(self, Workspace):
            message = f"The workspace {self.folder} was opened only to be read. Open it without read_only to change it."
            raise WorkspaceError(message, WorkspaceCause.READ_ONLY)
        return self

    def close(self) -> None:
        self._opened.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class Workspace(Catalog):
    """Opens the folder, creating it if need be, and keeps other writers out until `close`."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder.absolute()
        self._engine = schema.connect(self.folder / schema.CATALOG)  # opens nothing yet
        self._catalog = catalog = Transactions(self._engine, self.folder)
        self._store = store = Store(self.folder / STORE, catalog)
        self.parts: Parts = Parts(catalog, store)
        self.connectors: Connectors = Connectors(catalog, store)
        self.boards: Boards = Boards(catalog)
        self.cells: Cells = Cells(catalog)
        self.jobs: Jobs = Jobs(catalog)
        self.line: Line = Line(catalog)
        self.audit: Audit = Audit(catalog)
        self.users: Users = Users(catalog)
        self.history: History = History(catalog, store)
        self.archives: Archives = Archives(catalog, store)
        with ExitStack() as opened, disk_trouble_explained(self.folder):
            opened.enter_context(locked(self.folder))
            self.just_restored = finish_restore(self.folder)
            store.folder.mkdir(exist_ok=True)
            opened.callback(self._engine.dispose)
            self._migrate()
            self.notice = self._reconcile_store()
            self.history.record_cut_off()
            opened.callback(store.remove, [])  # those that a reader had held up
            self._opened = opened.pop_all()

    def _migrate(self) -> None:
        with self._catalog.reading() as session:
            revision = schema.revision_of(session.connection())
        if revision is None and stored_in(self._store.folder):
            raise DamagedCatalog(self.folder)
        if revision and revision > schema.REVISION:
            raise newer_workspace(self.folder)
        clear_scratch(self.folder)  # first, since a backup that was cut off may be what fills the disk
        if revision == schema.REVISION:
            return
        with self._catalog.writing() as session:
            if revision:
                (backups := self.folder / BACKUPS).mkdir(exist_ok=True)
                name = unused(f"format {revision} {date.today()}", {path.name for path in backups.iterdir()}, SUFFIX)
                with written_whole(backups / name) as stream:
                    pack(session.connection(), self._store, stream, Progress())
            schema.upgrade(session.connection())

    def _reconcile_store(self) -> str:
        """Sets aside the files that no row names, and says so. Those that a row names again come back.

        None is deleted: the catalog may be an older copy, and the files finished work.
        """
        store, aside = self._store.folder, self.folder / UNLISTED
        with self._catalog.reading() as session:
            named = set(session.scalars(named_files()))
            unlisted = stored_in(store) - named
            # Slow, so only now: a damaged catalog can lose rows without a word.
            if unlisted and session.scalar(text("PRAGMA quick_check(1)")) != "ok":
                raise DamagedCatalog(self.folder)
        for name in unlisted:
            aside.mkdir(exist_ok=True)
            (store / name).replace(aside / name)
        for name in (stored_in(aside) & named) - stored_in(store):
            (aside / name).replace(store / name)
        if not unlisted:
            return ""
        return (
            f"The catalog does not list {len(unlisted)} of the stored photos and models, so they are set aside in "
            f"{aside}. Either their saving was cut off, or the catalog is an older copy. If you put the newer one "
            "back, they return by themselves."
        )
