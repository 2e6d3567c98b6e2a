"""The workspace's folder as a whole: its lock, its scratch folders, and swapping its contents for a backup's.

A restore is unpacked beside the present work, and one rename then commits it. The swap that follows is a series of
renames that can be taken up again at any point, so a kill leaves the old workspace or the new, and nothing between.
"""

from __future__ import annotations

import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from uuid import uuid4

from filelock import FileLock, Timeout

from core.files import UNFINISHED, rename_durably
from database.causes import WorkspaceCause
from database.errors import WorkspaceError, disk_trouble_explained
from database.schema import CATALOG

STORE, UNLISTED, BACKUPS = "store", "unlisted", "backups"
SCRATCH = f".{'[0-9a-f]' * 32}{UNFINISHED}"  # matches scratch folders, and files that are being written

_WORK = STORE, UNLISTED, f"{CATALOG}-wal", f"{CATALOG}-shm", CATALOG
_WRITTEN_IN = ".", STORE, BACKUPS, "support", "snapshots/**", "recordings/*", "poses"
_COMMITTED, _SET_ASIDE = ".restored-workspace", "before restore "


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Creates the folder if need be, and keeps other writers out."""
    with disk_trouble_explained(folder):
        folder.mkdir(parents=True, exist_ok=True)
        lock = FileLock(folder / "lock", thread_local=False)
        try:
            lock.acquire(blocking=False)
        except Timeout:
            raise WorkspaceError(
                f"The workspace {folder} is open in another Pegwright. Close that one, or choose another folder with "
                "--workspace.",
                WorkspaceCause.IN_USE,
            ) from None
    try:
        yield
    finally:
        lock.release()


def holds_work(folder: Path) -> bool:
    with disk_trouble_explained(folder):
        return any((folder / name).exists() for name in (STORE, CATALOG, _COMMITTED))


@contextmanager
def scratch_folder(folder: Path) -> Iterator[Path]:
    """It goes if the block fails, and at the next start in any case."""
    with disk_trouble_explained(folder):
        (scratch := folder / f".{uuid4().hex}{UNFINISHED}").mkdir()
        try:
            yield scratch
        except BaseException:
            shutil.rmtree(scratch, ignore_errors=True)
            raise


def clear_scratch(folder: Path) -> None:
    for path in [path for place in _WRITTEN_IN for path in folder.glob(f"{place}/{SCRATCH}")]:
        with suppress(OSError):  # it is in nobody's way, and the next start tries again
            shutil.rmtree(path) if path.is_dir() else path.unlink()


def commit_restore(folder: Path, other: Path) -> None:
    """From now on, the workspace in `other` takes this one's place when it is next opened."""
    with disk_trouble_explained(folder):
        rename_durably(other, folder / _COMMITTED)


def restore_waits(folder: Path) -> bool:
    return (folder / _COMMITTED).exists()


def finish_restore(folder: Path) -> bool:
    """Whether there was one to finish. Needs the lock, and a closed catalog."""
    if not restore_waits(folder):
        return False
    incoming, outgoing = folder / _COMMITTED, folder / _COMMITTED / "outgoing"
    with disk_trouble_explained(folder):
        (folder / BACKUPS).mkdir(exist_ok=True)
        if (incoming / STORE).exists():  # it is the first to move in, so nothing has yet
            _move_work(folder, outgoing)
        _move_work(incoming, folder)
        if outgoing.exists():
            rename_durably(outgoing, folder / BACKUPS / f"{_SET_ASIDE}{max(_set_aside(folder), default=0) + 1}")
        shutil.rmtree(incoming)
    return True


def earlier_work(folder: Path) -> Path | None:
    """The workspace that the last restore set aside."""
    by_number = _set_aside(folder)
    return by_number[max(by_number)] if by_number else None


def _set_aside(folder: Path) -> dict[int, Path]:
    numbered = {path.name.removeprefix(_SET_ASIDE): path for path in (folder / BACKUPS).glob(f"{_SET_ASIDE}*")}
    return {int(number): path for number, path in numbered.items() if number.isdecimal()}


def _move_work(source: Path, target: Path) -> None:
    for name in _WORK:
        if (source / name).exists():
            target.mkdir(exist_ok=True)
            rename_durably(source / name, target / name)
