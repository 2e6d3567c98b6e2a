"""From a catalog and its store to an archive. It knows no table, so it also backs up an older format."""

from __future__ import annotations

import sqlite3
from base64 import b64encode
from collections.abc import Iterator, Mapping
from contextlib import closing
from pathlib import Path
from typing import BinaryIO

from core.progress import Progress
from database.archives.file import ArchiveWriter, Kind, Manifest, RawRow
from database.errors import disk_trouble_explained
from database.file_columns import names_a_file
from database.schema import CATALOG, TABLE_NAMES
from database.store import Store, read_intact

ROWS_SHARE = 0.2  # of the time


def pack(
    store: Store,
    stream: BinaryIO,
    progress: Progress,
    kind: Kind = "workspace",
    queries: Mapping[str, str] | None = None,
) -> Manifest:
    """The rows that `queries` give for each table, or else all, as of one moment. Work can go on meanwhile."""
    folder, files = store.folder.parent, list[str]()

    def rows(query: str, share: float) -> Iterator[RawRow]:
        for row in _read(catalog, query, folder):
            progress.report(share, "Saving the records")
            files.extend(value for column, value in row.items() if value and names_a_file(column))
            yield row

    with store.held(), ArchiveWriter(stream) as archive:
        with closing(sqlite3.connect(folder / CATALOG)) as catalog:
            catalog.execute("BEGIN")  # not IMMEDIATE, as the workspace's own are: this one keeps no writer waiting
            [version] = _read(catalog, "SELECT version_num FROM alembic_version", folder)
            everything = {row["name"]: f'SELECT * FROM "{row["name"]}"' for row in _read(catalog, TABLE_NAMES, folder)}
            for done, (table, query) in enumerate((queries or everything).items()):
                archive.add_table(table, rows(query, ROWS_SHARE * done / len(everything)))
        left_out = 0
        for name in progress.stretch(ROWS_SHARE, 1).over(files, "Saving the photos and models"):
            try:
                content = read_intact(store.path(name))
            except OSError:
                left_out += 1  # one bad file must not cost the backup of all the rest
            else:
                archive.add_file(name, content)
        return archive.finish(kind, version["version_num"], left_out)


def _read(catalog: sqlite3.Connection, query: str, folder: Path) -> Iterator[RawRow]:
    with disk_trouble_explained(folder):
        cursor = catalog.execute(query)
        columns = [column for column, *_ in cursor.description]
        for values in cursor:
            plain = (b64encode(value).decode() if isinstance(value, bytes) else value for value in values)
            yield dict(zip(columns, plain, strict=True))
