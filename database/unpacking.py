"""From an archive, which anyone may have made, to a catalog of the present format whose every row has been checked."""

from __future__ import annotations

import shutil
from base64 import b64decode
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter
from sqlalchemy import Connection, Double, Integer, LargeBinary, String, Table, exists, select
from sqlalchemy.exc import OperationalError

from core.errors import BadInput, Cancelled
from core.files import written_whole
from core.progress import Progress
from database import schema
from database.archive import Archive
from database.errors import WorkspaceError
from database.file_columns import named_files
from database.folder import STORE
from database.job_tables import JobRow, RevisionRow
from database.names import tidy
from database.store import NAME
from database.tables import ConnectorRow, PartRow, Row

BATCH = 20  # rows; few, since each may be as long as the limit allows
ROWS_SHARE = 0.2  # of the time

_SHAPES: dict[str, Any] = {  # of the JSON columns that have no decoder
    "choice": dict,
    "clicks": list[tuple[float, float, bool]],
    "details": dict,
    "landmarks": list[str],
    "marks": list[tuple[float, str]],
    "report": dict,
    "symmetry": dict,
    "under_way": dict,
    "versions": dict[str, str],
}


@contextmanager
def unpacked_catalog(archive: Archive, folder: Path, progress: Progress) -> Iterator[Connection]:
    """Our own migrations make the tables of the archive's format in the empty `folder`. The archive only fills them."""
    if archive.size > (free := shutil.disk_usage(folder).free):
        raise WorkspaceError(
            f"{archive.path.name} unpacks to {archive.size / 10**6:,.0f} MB, and the workspace's disk has only "
            f"{free / 10**6:,.0f} MB free. Make room on it, and try again."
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
            _check(connection, progress.stretch(0.7, 1))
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
    while batch := list(islice(rows, BATCH)):
        connection.exec_driver_sql(f'INSERT INTO "{table}" VALUES ({", ".join("?" * len(kinds))})', batch)
        yield


def _check(connection: Connection, progress: Progress) -> None:
    for table in progress.over(Row.metadata.sorted_tables, "Checking the records"):
        _check_values(connection, table)
    files = connection.scalars(named_files()).all()
    if len(set(files)) < len(files) or not all(map(NAME.fullmatch, files)):
        raise BadInput("A file's name is not one of ours.")
    names = [name for table in (PartRow, ConnectorRow, JobRow) for name in connection.scalars(select(table.name))]
    if names != list(map(tidy, names)):
        raise BadInput("A name is not tidy.")
    if connection.scalar(select(JobRow.id).where(~exists().where(RevisionRow.job_id == JobRow.id))):
        raise BadInput("A job has no revision.")


def _check_values(connection: Connection, table: Table) -> None:
    """Reading a row runs its decoders. SQLite takes a value of any type into any column."""
    simple = Integer, Double, String, LargeBinary
    kinds = [column.type.python_type if isinstance(column.type, simple) else Any for column in table.c]
    shapes = [_SHAPES.get(column.name, kind) | None for column, kind in zip(table.c, kinds, strict=True)]
    expected: TypeAdapter[object] = TypeAdapter(tuple[*shapes])  # type: ignore[valid-type]
    for row in connection.execute(select(table)):
        expected.validate_python(tuple(row))
