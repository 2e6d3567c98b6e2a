"""An archive's file: a ZIP of a manifest, each table's rows as lines of JSON, and the stored files that they name.

It holds no SQLite file, so no trigger, view or crafted page of a stranger's ever reaches SQLite. Its members are looked
up by names that we make, and none is ever used as a path.
"""

from __future__ import annotations

import json
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime
from itertools import takewhile
from pathlib import Path
from typing import Any, BinaryIO, Literal, Self
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile

from pydantic import AwareDatetime, BaseModel, Field

from core.errors import BadInput, GeneralCause
from database.causes import WorkspaceCause
from database.schema import REVISION
from database.store import is_intact, names_a_file

SUFFIX = ".pegwright"
MAX_BYTES = 200 * 10**9  # unpacked, in all
MAX_TABLES_BYTES = 4 * 10**9
MAX_FILE_BYTES = 10**9
MAX_ROW_BYTES = 4 * 10**6  # also of the manifest
ROWS_SHARE = 0.2  # of the time that packing or unpacking takes

Kind = Literal["workspace", "part", "connector", "job"]
RawRow = dict[str, Any]  # as SQLite holds it, with a blob in Base64

_MANIFEST = "manifest.json"
_FILES_OF = {"views": "photo", "photos": "photo", "landmark_models": "model", "key_pictures": "picture"}


class _Format(BaseModel):
    """All that a later manifest is sure to share with this one."""

    revision: str = Field(pattern=r"^[0-9]{4}$")  # of the catalog


class Manifest(_Format):
    kind: Kind
    created: AwareDatetime
    rows: dict[str, int]  # how many each table has
    left_out: int  # stored files that were missing or damaged when it was made


@dataclass(frozen=True)
class Gap:
    """A stored file that a row names, and the archive lacks."""

    file: str
    what: str  # such as "model" or "photo"
    owner: str  # such as "the part 'Carton'"


class ArchiveWriter:
    def __init__(self, stream: BinaryIO) -> None:
        self._zip, self._rows = ZipFile(stream, "w", ZIP_DEFLATED, compresslevel=1), dict[str, int]()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._zip.close()

    def add_table(self, table: str, rows: Iterable[RawRow]) -> None:
        self._rows[table] = 0
        with self._zip.open(f"catalog/{table}.jsonl", "w", force_zip64=True) as member:
            for row in rows:
                member.write(json.dumps(row).encode() + b"\n")
                self._rows[table] += 1

    def add_file(self, name: str, content: bytes) -> None:
        self._zip.writestr(f"store/{name}", content, ZIP_STORED)  # pictures and networks hardly shrink

    def finish(self, kind: Kind, revision: str, left_out: int) -> None:
        if excess := _excess(self._zip):  # better said now than on the day that it is needed
            raise _too_large(f"The archive would unpack to {excess}. Close Pegwright and copy the workspace's folder.")
        now = datetime.now().astimezone()
        manifest = Manifest(revision=revision, kind=kind, created=now, rows=self._rows, left_out=left_out)
        self._zip.writestr(_MANIFEST, manifest.model_dump_json(indent=2))


class Archive:
    """Refuses at once one that is too new or too large."""

    def __init__(self, path: Path) -> None:
        self.path = path
        try:
            self._zip = ZipFile(path)
        except (FileNotFoundError, PermissionError, IsADirectoryError) as error:
            message = f"{path} cannot be opened: {error.strerror}. Choose a {SUFFIX} file."
            raise BadInput(message, GeneralCause.FILE_UNREADABLE) from None
        except (OSError, BadZipFile, ValueError, NotImplementedError):
            raise self._foreign() from None
        try:
            self.manifest = self._checked_manifest()
        except BaseException:
            self._zip.close()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._zip.close()

    @property
    def size(self) -> int:
        """Unpacked. `zipfile` gives no byte past a member's declared size, so an archive gains nothing by lying."""
        return sum(member.file_size for member in self._zip.infolist())

    def rows(self, table: str) -> Iterator[RawRow]:
        if table not in self.manifest.rows:
            return
        with self._reading(name := f"catalog/{table}.jsonl"), self._zip.open(name) as member:
            while line := member.readline(MAX_ROW_BYTES):
                if not isinstance(row := json.loads(line), dict):
                    raise ValueError(line[:40])
                yield row

    def file(self, name: str) -> bytes | None:
        """None for one that was left out."""
        if (member := f"store/{name}") not in self._zip.NameToInfo:
            return None
        if not is_intact(name, content := self._whole(member, MAX_FILE_BYTES)):
            raise self.damaged(member)
        return content

    def gaps(self) -> list[Gap]:
        """Found from the rows, since the manifest knows nothing of what was taken out later."""
        owners = {
            (f"{kind}_id", str(row.get("id"))): f"the {kind} '{row.get('name')}'"
            for kind in ("part", "connector")
            for row in self.rows(f"{kind}s")
        }
        gaps = []
        for table in self.manifest.rows:
            for row in takewhile(lambda row: any(map(names_a_file, row)), self.rows(table)):
                for column, name in row.items():
                    if name and names_a_file(column) and f"store/{name}" not in self._zip.NameToInfo:
                        keys = [(key, str(value)) for key, value in row.items()]
                        keys.append((f"{table.removesuffix('s')}_id", str(row.get("id"))))
                        owner = next((owners[key] for key in keys if key in owners), "the history")
                        gaps.append(Gap(str(name), _FILES_OF.get(table, column.removesuffix("_file")), owner))
        return gaps

    def damaged(self, where: str) -> BadInput:
        remedy = "Copy it again, or use another."
        if where.startswith("store/"):
            remedy += " If there is no other, delete that file from it with a ZIP tool, and all the rest can be read."
        message = f"{self.path.name} is damaged, in {where}. Nothing was changed. {remedy}"
        return BadInput(message, WorkspaceCause.ARCHIVE_DAMAGED)

    def _checked_manifest(self) -> Manifest:
        members = self._zip.infolist()
        # Python unpacks the other methods with no bound on memory.
        plain = all(member.compress_type in (ZIP_STORED, ZIP_DEFLATED) for member in members)
        if not plain or _MANIFEST not in self._zip.NameToInfo:
            raise self._foreign()
        if excess := _excess(self._zip):
            raise _too_large(f"{self.path.name} unpacks to {excess}. Export its parts and jobs one at a time instead.")
        text = self._whole(_MANIFEST, MAX_ROW_BYTES)
        with self._reading(_MANIFEST):
            if _Format.model_validate_json(text).revision > REVISION:
                message = f"{self.path.name} was saved by a newer Pegwright. Update this one."
                raise BadInput(message, WorkspaceCause.NEWER_FORMAT)
            return Manifest.model_validate_json(text)

    def _whole(self, name: str, max_bytes: int) -> bytes:
        with self._reading(name), self._zip.open(name) as member:
            return member.read(min(self._zip.getinfo(name).file_size + 1, max_bytes))  # unbounded, it inflates all

    @contextmanager
    def _reading(self, name: str) -> Iterator[None]:
        try:
            yield
        except (OSError, EOFError, KeyError, ValueError, RuntimeError, BadZipFile, zlib.error) as error:
            raise self.damaged(name) from error

    def _foreign(self) -> BadInput:
        message = f"{self.path.name} is cut short, or is not a Pegwright archive. Choose a whole {SUFFIX} file."
        return BadInput(message, WorkspaceCause.NOT_AN_ARCHIVE)


def _too_large(message: str) -> BadInput:
    return BadInput(message, GeneralCause.FILE_TOO_LARGE)


def _excess(archive: ZipFile) -> str:
    """The limit that it passes, if any."""
    sizes = [member.file_size for member in archive.infolist()]
    rows = sum(member.file_size for member in archive.infolist() if member.filename.startswith("catalog/"))
    largest = max(
        (member.file_size for member in archive.infolist() if member.filename.startswith("store/")), default=0
    )
    for size, limit, of_what in (
        (sum(sizes), MAX_BYTES, ""),
        (rows, MAX_TABLES_BYTES, " of records"),
        (largest, MAX_FILE_BYTES, " in one file"),
    ):
        if size > limit:
            return f"more than the limit of {limit / 10**9:g} GB{of_what}"
    return ""
