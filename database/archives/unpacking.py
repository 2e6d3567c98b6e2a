"""From an archive, which anyone may have made, to a catalog of the present format whose every row has been checked."""

from __future__ import annotations

import shutil
from base64 import b64decode
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from math import ceil
from pathlib import Path

from sqlalchemy import Connection
from sqlalchemy.exc import OperationalError

from core.errors import Cancelled
from core.files import MB, written_whole
from core.progress import Progress
from database import schema
from database.archives.file import ROWS_SHARE, Archive
from database.archives.soundness import require_sound
from database.causes import WorkspaceCause
from database.errors import WorkspaceError
from database.folder import STORE
from database.store import named_files

BATCH_ROWS = 20  # few, since each may be as long as the limit allows


@contextmanager
def unpacked_catalog(archive: Archive, folder: Path, progress: Progress) -> Iterator[Connection]:
    """Our own migrations make the tables of the archive's format in the empty `folder`. The archive only fills them."""
    if archive.size > (free := shutil.disk_usage(folder).free):
        raise WorkspaceError(
            f"{archive.path.name} unpacks to {ceil(archive.size / MB):,} MB, and the workspace's disk has only "
            f"{free // MB:,} MB free. Make room on it, and try again.",
            WorkspaceCause.DISK_FULL,
        )
    engine = schema.connect(folder / schema.CATALOG)
    try:
        with _blamed_on(archive), engine.begin() as connection:
            schema.upgrade(connection, archive.manifest.revision)
            connection.exec_driver_sql("PRAGMA defer_foreign_keys = ON")
            tables = connection.exec_driver_sql(schema.TABLE_NAMES).scalars().all()
            for done, table in enumerate(tables):
                for _ in _fill(connection, table, archive):
                    progress.report(0.7 * done / len(tables), "Reading the records")
            schema.upgrade(connection)
            require_sound(connection, progress.stretch(0.7, 1))
        with engine.begin() as connection:
            yield connection
    finally:
        engine.dispose()


def unpack(archive: Archive, folder: Path, progress: Progress) -> None:
    """Makes a whole workspace of the empty `folder`."""
    with unpacked_catalog(archive, folder, progress.stretch(0, ROWS_SHARE)) as catalog:
        names = catalog.scalars(named_files()).all()
    (folder / STORE).mkdir()
    for name in progress.stretch(ROWS_SHARE, 1).over(names, "Unpacking the photos and models"):
        if (content := archive.file(name)) is not None:
            with written_whole(folder / STORE / name) as stream:
                stream.write(content)


@contextmanager
def _blamed_on(archive: Archive) -> Iterator[None]:
    """A stranger's values can make a column's decoder raise anything at all."""
    try:
        yield
    except (Cancelled, OSError, OperationalError):
        raise  # the technician's doing, or the disk's
    except Exception as error:
        raise archive.damaged("its records") from error


def _fill(connection: Connection, table: str, archive: Archive) -> Iterator[None]:
    """A batch at a time."""
    kinds = {column.name: column.type for column in connection.exec_driver_sql(f'PRAGMA table_info("{table}")')}
    rows = (
        tuple(b64decode(row[name]) if kind == "BLOB" else row.get(name) for name, kind in kinds.items())
        for row in archive.rows(table)
    )
    connection.exec_driver_sql(f'DELETE FROM "{table}"')  # SQLite's counters have begun to count by themselves
    while batch := list(islice(rows, BATCH_ROWS)):
        connection.exec_driver_sql(f'INSERT INTO "{table}" VALUES ({", ".join("?" * len(kinds))})', batch)
        yield
