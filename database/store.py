"""The workspace's photos and models: files that are written once, whole, under names that no user chose."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO
from uuid import uuid4

from core.files import UNFINISHED, written_whole
from database.errors import disk_trouble_explained

Writer = Callable[[BinaryIO], object]
Keep = Callable[[str, Writer], str]  # takes a suffix and what to write; gives the file's name

_OURS = re.compile(r"\.?[0-9a-f]{32}(\.\w+)?")


class Store:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def path(self, name: str) -> Path:
        return self.folder / Path(name).name

    def names(self) -> set[str]:
        """Of the finished files."""
        return {name for name in self._all_names() if not name.endswith(UNFINISHED)}

    @contextmanager
    def adding(self) -> Iterator[Keep]:
        """Write files, then commit their rows, inside this block. If it fails, the files are removed again."""
        names: list[str] = []

        def keep(suffix: str, write: Writer) -> str:
            names.append(name := uuid4().hex + suffix)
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

    def _all_names(self) -> list[str]:
        return [path.name for path in self.folder.iterdir() if _OURS.fullmatch(path.name)]
