"""Failures of the disk, in a technician's words."""

import errno
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from json import JSONDecodeError
from pathlib import Path

from sqlalchemy.exc import DatabaseError, IntegrityError

from core.errors import BadInput, PegwrightError
from database.causes import WorkspaceCause

_FULL = errno.ENOSPC, "SQLITE_FULL", "SQLITE_IOERR_SHMSIZE"
_READ_ONLY = errno.EROFS, errno.EACCES, "SQLITE_READONLY", "SQLITE_READONLY_DIRECTORY"
_DAMAGED = "SQLITE_NOTADB", "SQLITE_CORRUPT", "SQLITE_CORRUPT_INDEX"


class WorkspaceError(PegwrightError):
    """The workspace cannot be opened or written. What it held is unharmed."""


class DamagedCatalog(WorkspaceError):
    """Only a backup helps."""

    def __init__(self, folder: Path) -> None:
        super().__init__(
            f"The catalog of the workspace {folder} is missing or damaged. Its photos and models are untouched. "
            "Restore a backup (pegwright restore FILE), or choose another folder with --workspace.",
            WorkspaceCause.CATALOG_DAMAGED,
        )


class DamagedPhoto(BadInput):
    """One of the store's."""


def newer_workspace(folder: Path) -> WorkspaceError:
    return WorkspaceError(
        f"The workspace {folder} was saved by a newer Pegwright. Update this one, or choose another folder with "
        "--workspace.",
        WorkspaceCause.NEWER_FORMAT,
    )


@contextmanager
def disk_trouble_explained(folder: Path) -> Iterator[None]:
    try:
        yield
    except IntegrityError:
        raise  # a mistake of the program's, which deserves its traceback
    except JSONDecodeError as error:
        raise DamagedCatalog(folder) from error  # SQLite does not look into a value
    except OSError as error:
        raise _explained(folder, error.errno, error.strerror) from error
    except (DatabaseError, sqlite3.DatabaseError) as error:
        cause = error.orig if isinstance(error, DatabaseError) else error
        raise _explained(folder, getattr(cause, "sqlite_errorname", None), cause) from error


def _explained(folder: Path, code: int | str | None, cause: object) -> WorkspaceError:
    if code in _DAMAGED:
        return DamagedCatalog(folder)
    if code in _FULL:
        return WorkspaceError(
            f"The disk of the workspace {folder} is full, so nothing more can be saved. Earlier work is safe. Make "
            "room on the disk, and try again. Meanwhile, `pegwright backup` can save the work on another disk.",
            WorkspaceCause.DISK_FULL,
        )
    if code in _READ_ONLY:
        return WorkspaceError(
            f"The workspace {folder} is read-only. Get the right to write to it, or copy it to a folder of your own "
            "and open that with --workspace.",
            WorkspaceCause.READ_ONLY,
        )
    return WorkspaceError(
        f"The workspace {folder} cannot be used: {cause}. Check that it is a folder you may write to and that its disk "
        "has room.",
        WorkspaceCause.DISK_FAULT,
    )
