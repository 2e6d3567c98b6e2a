"""From a catalog and its store to an archive. It knows no table, so it also backs up an older format."""

from __future__ import annotations

from base64 import b64encode
from collections.abc import Iterator, Mapping
from typing import BinaryIO

from sqlalchemy import Connection

from core.progress import Progress
from database import schema
from database.archives.file import ROWS_SHARE, ArchiveWriter, Kind, RawRow
from database.store import Store, names_a_file, read_intact


def pack(
    catalog: Connection,
    store: Store,
    stream: BinaryIO,
    progress: Progress,
    kind: Kind = "workspace",
    queries: Mapping[str, str] | None = None,
) -> None:
    """The rows that `queries` give for each table, or else all. No file goes while the caller's transaction lasts."""
    files = list[str]()

    def rows(query: str, share: float) -> Iterator[RawRow]:
        for row in catalog.exec_driver_sql(query).mappings():
            progress.report(share, "Saving the records")
            files.extend(value for column, value in row.items() if value and names_a_file(column))
            yield {key: b64encode(value).decode() if isinstance(value, bytes) else value for key, value in row.items()}

    tables = catalog.exec_driver_sql(schema.TABLE_NAMES).scalars().all()
    queries = queries or {table: f'SELECT * FROM "{table}"' for table in tables}
    with ArchiveWriter(stream) as archive:
        for done, (table, query) in enumerate(queries.items()):
            archive.add_table(table, rows(query, ROWS_SHARE * done / len(tables)))
        left_out = 0
        for name in progress.stretch(ROWS_SHARE, 1).over(files, "Saving the photos and models"):
            try:
                content = read_intact(store.path(name))
            except OSError:
                left_out += 1  # one bad file must not cost the backup of all the rest
            else:
                archive.add_file(name, content)
        archive.finish(kind, schema.revision_of(catalog) or "", left_out)
