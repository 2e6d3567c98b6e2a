"""Backing up, restoring, exporting and importing. What comes from a file moves no real arm unchecked."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from time import time
from typing import BinaryIO

from pydantic import ValidationError

from app.runtime.cell_devices import remembered_choice
from app.runtime.cell_setup import SIMULATED_AUBO, SIMULATED_PANDA
from app.services.wording import counted
from core.errors import BadInput
from core.files import saved_whole
from core.progress import Progress
from database import Connector, Job, Part, Workspace
from database.archives.file import SUFFIX, Archive, Manifest
from database.archives.merging import Imported
from database.archives.unpacking import unpack
from database.folder import SCRATCH, clear_scratch, commit_restore, earlier_work, finish_restore, locked, scratch_folder

SIMULATED = SIMULATED_PANDA, SIMULATED_AUBO
ABANDONED = 3600  # seconds after which nobody is still writing an unfinished file
MAX_NAMED = 6
CHECK_THE_CELL = (
    "A real arm makes no automatic move until it has been shown home and the table, and has passed the bump check, "
    "in the Setup tab."
)

_IMPORTED = ", imported"
_COUNTED = {"parts": "part", "connectors": "connector", "jobs": "job", "cycles": "cycle"}


def back_up(workspace: Workspace, path: Path, progress: Progress) -> Manifest:
    return _saved(path, lambda stream: workspace.archives.back_up(stream, progress))


def export(workspace: Workspace, what: Part | Connector | Job, path: Path, progress: Progress) -> Manifest:
    return _saved(path, lambda stream: workspace.archives.export(what, stream, progress))


def import_from(workspace: Workspace, path: Path, progress: Progress) -> list[Imported]:
    with Archive(path) as archive:
        return workspace.archives.add(archive, _as_foreign, progress)


def manifest_of(path: Path) -> Manifest:
    with Archive(path) as archive:
        return archive.manifest


def require_backup(path: Path, manifest: Manifest) -> None:
    if manifest.kind != "workspace":
        raise BadInput(f"{path.name} holds one {manifest.kind}, and is no backup. Import it instead.")


def unpack_backup(folder: Path, path: Path, progress: Progress) -> Path:
    """Gives a checked workspace for `commit_restore`. The caller holds the lock of `folder`."""
    with Archive(path) as archive, scratch_folder(folder) as unpacked:
        require_backup(path, archive.manifest)
        unpack(archive, unpacked, progress)
        with Workspace(unpacked) as workspace:
            try:
                remembered_choice(workspace)
            except ValidationError as error:
                raise archive.damaged("its choice of devices") from error
            _doubt_places(workspace)
            _doubt_calibrations(workspace)
    return unpacked


def checked_earlier_work(folder: Path) -> Path:
    """What the last restore set aside, for `commit_restore`."""
    if not (earlier := earlier_work(folder)):
        raise BadInput("No restore has set any work aside in this workspace, so there is nothing to go back to.")
    with Workspace(earlier) as workspace:  # refuses one that is damaged or newer
        _doubt_calibrations(workspace)
    return earlier


def swap_closed(folder: Path, prepare: Callable[[], Path]) -> Path | None:
    """A whole restore, of a workspace that is not open and need not be able to. Gives where its work was set aside."""
    with locked(folder):
        finish_restore(folder)
        clear_scratch(folder)
        commit_restore(folder, prepare())
        before = earlier_work(folder)
        finish_restore(folder)
        return None if (kept := earlier_work(folder)) == before else kept


def file_name_for(what: Part | Connector | Job | None = None) -> str:
    """One that every file system takes. None is the whole workspace."""
    if what is None:
        return f"Pegwright backup {datetime.now():%Y-%m-%d %H.%M.%S}{SUFFIX}"
    name = re.sub(r"[^\w() -]+", "_", what.name)[:50]
    return f"{type(what).__name__} {name}{SUFFIX}"


def is_archive(path: Path) -> bool:
    return path.suffix.lower() == SUFFIX


def contents_of(manifest: Manifest) -> str:
    held = [counted(count, word) for table, word in _COUNTED.items() if (count := manifest.rows.get(table))]
    return ", ".join(held) or "no parts, connectors or jobs"


def gaps_in(manifest: Manifest) -> str:
    if not manifest.left_out:
        return ""
    return f"It lacks {counted(manifest.left_out, 'stored file')}, found missing or damaged when it was made."


def arrivals(imported: Sequence[Imported]) -> str:
    def named(one: Imported) -> str:
        return f"the {one.kind} '{one.former_name}'" + f" as '{one.name}'" * (one.name != one.former_name)

    if not imported:
        return "There was no part, connector or job to import."
    more = f" and {len(imported) - MAX_NAMED} more" * (len(imported) > MAX_NAMED)
    return f"Imported {', '.join(map(named, imported[:MAX_NAMED]))}{more}."


def _saved(path: Path, write: Callable[[BinaryIO], Manifest]) -> Manifest:
    for unfinished in path.parent.glob(SCRATCH):  # a kill's, which can fill a memory stick unseen
        with suppress(OSError):
            if time() - unfinished.stat().st_mtime > ABANDONED:
                unfinished.unlink()
    with saved_whole(path) as stream:
        return write(stream)


def _as_foreign(cell: str) -> str:
    """Even if it bears this cell's name: a Panda is known only by its address, and a cheap camera by little more."""
    return cell if cell in ("", *map(str, SIMULATED)) else cell.removesuffix(_IMPORTED) + _IMPORTED


def _doubt_places(workspace: Workspace) -> None:
    """They may be another cell's. The boxes stay, since they only ever hold the arm back."""
    for arm in workspace.cells.arms() - {cell.arm for cell in SIMULATED}:
        if taught := workspace.cells.taught(arm):
            workspace.cells.teach(arm, replace(taught, home=None, table=None))


def _doubt_calibrations(workspace: Workspace) -> None:
    """The camera may have been moved since."""
    in_use = {stored.cell: stored for stored in reversed(workspace.cells.calibrations())}
    for cell, stored in in_use.items():
        if cell not in SIMULATED:
            workspace.cells.mark_restored(stored.id)
