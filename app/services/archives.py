"""Backing up, exporting and importing, and saying what an archive holds."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path
from time import time

from app.runtime.cell_setup import SIMULATED
from app.services.session import Service
from app.services.wording import counted
from core.errors import BadInput
from core.files import rename_durably
from core.progress import Progress
from database import Connector, Job, Part
from database.archives.file import SUFFIX, Archive, Gap, Manifest
from database.archives.merging import Imported
from database.causes import WorkspaceCause
from database.folder import SCRATCH

ABANDONED_AFTER_S = 3600  # nobody is then still writing an unfinished file
MAX_NAMED = 6

_IMPORTED = ", imported"
_COUNTED = {"parts": "part", "connectors": "connector", "jobs": "job", "cycles": "cycle"}


@dataclass(frozen=True)
class ArchiveInfo:
    path: Path
    manifest: Manifest
    gaps: Sequence[Gap]

    @classmethod
    def read(cls, path: Path) -> ArchiveInfo:
        with Archive(path) as archive:
            return cls(path, archive.manifest, archive.gaps())

    @property
    def contents(self) -> str:
        held = [counted(count, word) for table, word in _COUNTED.items() if (count := self.manifest.rows.get(table))]
        return ", ".join(held) or "no parts, connectors or jobs"

    @property
    def warning(self) -> str:
        """Names what it lacks, if anything."""
        counts = Counter((gap.what, gap.owner) for gap in self.gaps)
        lacking = _listed([f"{counted(count, what)} of {owner}" for (what, owner), count in counts.items()])
        return lacking and f"It lacks {lacking}, found missing or damaged."

    @property
    def saved(self) -> str:
        return f"Saved {self.contents} in {self.path}. {self.warning}".strip()

    def require_backup(self) -> None:
        if self.manifest.kind != "workspace":
            message = f"{self.path.name} holds one {self.manifest.kind}, and is no backup. Import it instead."
            raise BadInput(message, WorkspaceCause.NOT_A_BACKUP)


class ArchiveService(Service):
    """Saving needs no right to write to the workspace, and replaces a file only by one that lacks no more."""

    def back_up(self, path: Path, progress: Progress) -> ArchiveInfo:
        return _saved(path, lambda target: self._catalog.archives.back_up(target, progress))

    def export(self, what: Part | Connector | Job, path: Path, progress: Progress) -> ArchiveInfo:
        return _saved(path, lambda target: self._catalog.archives.export(what, target, progress))

    def import_from(self, path: Path, progress: Progress) -> list[Imported]:
        """All of its parts, connectors and jobs, or none. A name that is taken gets a number."""
        with Archive(path) as archive, self._change("Imported an archive", new=path.absolute()) as workspace:
            return workspace.archives.add(archive, _as_foreign, progress)


def file_name_for(what: Part | Connector | Job | None = None) -> str:
    """One that every file system takes. None is the whole workspace."""
    if what is None:
        return f"Pegwright backup {datetime.now():%Y-%m-%d %H.%M.%S}{SUFFIX}"
    name = re.sub(r"[^\w() -]+", "_", what.name)[:50]
    return f"{type(what).__name__} {name}{SUFFIX}"


def is_archive(path: Path) -> bool:
    return path.suffix.lower() == SUFFIX


def describe_import(imported: Sequence[Imported]) -> str:
    def named(one: Imported) -> str:
        return f"the {one.kind} '{one.former_name}'" + f" as '{one.name}'" * (one.name != one.former_name)

    if not imported:
        return "There was no part, connector or job to import."
    return f"Imported {_listed([named(one) for one in imported])}."


def _listed(things: Sequence[str]) -> str:
    return ", ".join(things[:MAX_NAMED]) + f" and {len(things) - MAX_NAMED} more" * (len(things) > MAX_NAMED)


def _saved(path: Path, write: Callable[[Path], None]) -> ArchiveInfo:
    for unfinished in path.parent.glob(SCRATCH):  # a kill's, which can fill a memory stick unseen
        with suppress(OSError):
            if time() - unfinished.stat().st_mtime > ABANDONED_AFTER_S:
                unfinished.unlink()
    try:
        earlier = ArchiveInfo.read(path)
    except BadInput:  # nothing is there that could be restored
        write(path)
        return ArchiveInfo.read(path)
    write(beside := path.with_stem(f"{path.stem} (incomplete)"))  # until it is known to be whole
    new = ArchiveInfo.read(beside)
    if {gap.file for gap in new.gaps} - {gap.file for gap in earlier.gaps}:
        raise BadInput(
            f"{path.name} was not replaced, since it may hold the only good copy of something. The new archive is "
            f"{beside}. {new.warning} Import the earlier one to get that back, or save under another name.",
            WorkspaceCause.ARCHIVE_KEPT,
        )
    try:
        rename_durably(beside, path)
    except OSError as error:
        message = f"{path.name} cannot be replaced: {error.strerror}. The new archive is whole, and is {beside}."
        raise BadInput(message, WorkspaceCause.ARCHIVE_KEPT) from error
    return replace(new, path=path)


def _as_foreign(cell: str) -> str:
    """Even if it bears this cell's name: a Panda is known only by its address, and a cheap camera by little more."""
    return cell if cell in ("", *map(str, SIMULATED)) else cell.removesuffix(_IMPORTED) + _IMPORTED
