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

from core.arrays import Image
from core.errors import BadInput
from core.files import written_whole
from core.imaging import Photo, read_image
from database.errors import DamagedPhoto, disk_trouble_explained

Writer = Callable[[BinaryIO], object]
Keep = Callable[[str, Writer], str]  # takes a suffix and what to write; gives the file's name

_SUFFIX = r"\.[a-z0-9]{1,10}"
NAME = re.compile(r"[0-9a-f]{32}(-(?P<crc>[0-9a-f]{8}))?" + f"({_SUFFIX})?")


class Store:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._holders, self._doomed, self._lock = 0, list[str](), Lock()

    def path(self, name: str) -> Path:
        return self.folder / Path(name).name

    def new_name(self, suffix: str) -> str:
        return uuid4().hex + suffix

    def photo(self, file: str, name: str, tab: str) -> Photo:
        """`tab` is where it can be removed, should it turn out to be damaged."""
        return Photo(name, partial(self._read_photo, file, name, tab))

    def names(self) -> set[str]:
        """Of the finished files."""
        return {path.name for path in self.folder.iterdir() if NAME.fullmatch(path.name)}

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
        except Exception:  # not Ctrl+C, which can also strike just after the commit; the next start clears up after it
            self.remove(names)
            raise

    @contextmanager
    def held(self) -> Iterator[None]:
        """No file goes until the block ends, so that a backup finds all that its rows name."""
        with self._lock:
            self._holders += 1
        try:
            yield
        finally:
            with self._lock:
                self._holders -= 1
            self.remove([])

    def remove(self, names: Iterable[str | None]) -> None:
        with self._lock:
            self._doomed += filter(None, names)
            if self._holders:
                return
            doomed, self._doomed = self._doomed, []
        for name in doomed:
            # Windows refuses while the file is being read. It is then a leftover, which the next start clears.
            with suppress(OSError):
                self.path(name).unlink()

    def _read_photo(self, file: str, name: str, tab: str) -> Image:
        try:
            return read_image(self.path(file), read_intact(self.path(file)))
        except (BadInput, OSError) as error:
            raise DamagedPhoto(f"The stored photo {name} is missing or damaged. Remove it in the {tab} tab.") from error


def read_intact(path: Path) -> bytes:
    """A stored file. Raises `OSError` if it is missing, or is no longer what was written."""
    content, name = path.read_bytes(), NAME.fullmatch(path.name)
    if name and name["crc"] and int(name["crc"], 16) != zlib.crc32(content):
        raise OSError(errno.EIO, "It is damaged", str(path))
    return content


def as_png(image: Image) -> bytes:
    return cv2.imencode(".png", image)[1].tobytes()


def writer_of(content: bytes) -> Writer:
    return lambda stream: stream.write(content)


def keep_picture(keep: Keep, image: Image) -> str:
    return keep(".png", writer_of(as_png(image)))
