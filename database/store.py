"""The workspace's photos and models: files that are written once, whole, under names that no user chose.

A name carries its file's CRC-32, since a damaged JPEG or network still loads, and then gives wrong answers.
"""

from __future__ import annotations

import errno
import re
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from io import BytesIO
from pathlib import Path
from threading import Lock
from typing import BinaryIO
from uuid import uuid4

import cv2
from sqlalchemy import Select, select, union_all

from core.arrays import Image
from core.errors import BadInput
from core.files import written_whole
from core.imaging import Photo, read_image
from database.causes import WorkspaceCause
from database.errors import DamagedPhoto, disk_trouble_explained
from database.tables import Row
from database.transactions import Transactions

Writer = Callable[[BinaryIO], object]
Keep = Callable[[str, Writer], str]  # takes a suffix and what to write; gives the file's name

_SUFFIX = r"\.[a-z0-9]{1,10}"
NAME = re.compile(r"[0-9a-f]{32}(-(?P<crc>[0-9a-f]{8}))?" + f"({_SUFFIX})?")


def names_a_file(column: str) -> bool:
    """By its name alone, so that this holds for the tables of an older format too."""
    return column == "file" or column.endswith("_file")


def named_files() -> Select[str]:
    columns = [column for table in Row.metadata.sorted_tables for column in table.c if names_a_file(column.name)]
    return select(union_all(*(select(column).where(column.is_not(None)) for column in columns)).subquery())


def stored_in(folder: Path) -> set[str]:
    """The names of the finished files. Those that someone else put there do not count."""
    return {path.name for path in folder.glob("*") if NAME.fullmatch(path.name)}


class Store:
    def __init__(self, folder: Path, catalog: Transactions) -> None:
        self.folder, self._catalog = folder, catalog
        self._doomed, self._lock = list[str](), Lock()

    def path(self, name: str) -> Path:
        return self.folder / Path(name).name

    def has(self, name: str | None) -> bool:
        """An archive may have lacked it, or the catalog may be an older copy."""
        return name is not None and self.path(name).exists()

    def new_name(self, suffix: str) -> str:
        return uuid4().hex + suffix

    def photo(self, file: str, name: str) -> Photo:
        return Photo(name, partial(self._read_photo, file, name))

    @contextmanager
    def adding(self) -> Iterator[Keep]:
        """Write files, then commit their rows, inside this block. If it fails, the files are removed again."""
        names: list[str] = []

        def keep(suffix: str, write: Writer) -> str:
            write(content := BytesIO())
            suffix = suffix if re.fullmatch(_SUFFIX, suffix) else ""  # an imported photo brings its own
            names.append(name := self.new_name(f"-{zlib.crc32(content.getbuffer()):08x}{suffix}"))
            with disk_trouble_explained(self.folder.parent), written_whole(self.path(name)) as stream:
                stream.write(content.getbuffer())
            return name

        try:
            yield keep
        except Exception:  # not Ctrl+C, which can also strike just after the commit
            self._unlink(names)
            raise

    def remove(self, names: Iterable[str | None]) -> None:
        """Once their rows have gone. While a backup still reads those rows, the files wait for a later call."""
        with self._lock:
            self._doomed += filter(None, names)
            if not (self._doomed and self._catalog.checkpoint()):
                return
            doomed, self._doomed = self._doomed, []
        self._unlink(doomed)

    def _unlink(self, names: Iterable[str]) -> None:
        for name in names:
            with suppress(OSError):  # Windows refuses while it is being read; the next start sets it aside
                self.path(name).unlink()

    def _read_photo(self, file: str, name: str) -> Image:
        try:
            return read_image(self.path(file), read_intact(self.path(file)))
        except (BadInput, OSError) as error:
            message = f"The stored photo {name} is missing or damaged. Remove it, and take it again."
            raise DamagedPhoto(message, WorkspaceCause.PHOTO_DAMAGED) from error


def is_intact(name: str, content: bytes) -> bool:
    parsed = NAME.fullmatch(name)
    return not (parsed and parsed["crc"]) or int(parsed["crc"], 16) == zlib.crc32(content)


def read_intact(path: Path) -> bytes:
    """A stored file. Raises `OSError` if it is missing, or is no longer what was written."""
    if not is_intact(path.name, content := path.read_bytes()):
        raise OSError(errno.EIO, "It is damaged", str(path))
    return content


def as_png(image: Image) -> bytes:
    return cv2.imencode(".png", image)[1].tobytes()


def writer_of(content: bytes) -> Writer:
    return lambda stream: stream.write(content)


def keep_picture(keep: Keep, image: Image) -> str:
    return keep(".png", writer_of(as_png(image)))
