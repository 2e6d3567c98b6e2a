"""The workspace's photos and models: files that are written once, whole, under names that no user chose."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import BinaryIO
from uuid import uuid4

import cv2

from core.arrays import Image
from core.calibration.views import Photo
from core.errors import BadInput
from core.files import UNFINISHED, written_whole
from core.images import read_image
from database.errors import disk_trouble_explained

Writer = Callable[[BinaryIO], object]
Keep = Callable[[str, Writer], str]  # takes a suffix and what to write; gives the file's name

_OURS = re.compile(r"\.?[0-9a-f]{32}(\.\w+)?")


class Store:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def path(self, name: str) -> Path:
        return self.folder / Path(name).name

    def new_name(self, suffix: str) -> str:
        return uuid4().hex + suffix

    def photo(self, file: str, name: str, tab: str) -> Photo:
        """`tab` is where it can be removed, should it turn out to be damaged."""
        return Photo(name, partial(self._read_photo, file, name, tab))

    def names(self) -> set[str]:
        """Of the finished files."""
        return {name for name in self._all_names() if not name.endswith(UNFINISHED)}

    @contextmanager
    def adding(self) -> Iterator[Keep]:
        """Write files, then commit their rows, inside this block. If it fails, the files are removed again."""
        names: list[str] = []

        def keep(suffix: str, write: Writer) -> str:
            names.append(name := self.new_name(suffix))
            with disk_trouble_explained(self.folder.parent), written_whole(self.path(name)) as stream:
                write(stream)
            return name

        try:
            yield keep
        except Exception:  # not Ctrl+C, which can also strike just after the commit; `keep_only` clears up after it
            self.remove(names)
            raise

    def remove(self, names: Iterable[str | None]) -> None:
        for name in filter(None, names):
            # Windows refuses while the file is being read. It is then a leftover, which the next start clears.
            with suppress(OSError):
                self.path(name).unlink()

    def keep_only(self, names: Collection[str]) -> None:
        """Clear what a kill left behind. Files that someone else put here stay."""
        self.remove(name for name in self._all_names() if name not in names)

    def _read_photo(self, file: str, name: str, tab: str) -> Image:
        try:
            return read_image(self.path(file))
        except BadInput as error:
            raise BadInput(f"The stored photo {name} is missing or damaged. Remove it in the {tab} tab.") from error

    def _all_names(self) -> list[str]:
        return [path.name for path in self.folder.iterdir() if _OURS.fullmatch(path.name)]


def as_png(image: Image) -> bytes:
    return cv2.imencode(".png", image)[1].tobytes()


def keep_picture(keep: Keep, image: Image) -> str:
    return keep(".png", lambda stream: stream.write(as_png(image)))
