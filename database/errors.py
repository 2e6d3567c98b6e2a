"""Failures of the disk, in a technician's words."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from sqlalchemy.exc import DatabaseError, IntegrityError

from core.errors import PegwrightError


class WorkspaceError(PegwrightError):
    """The workspace cannot be opened or written. What it held is unharmed."""


@contextmanager
def disk_trouble_explained(folder: Path) -> Iterator[None]:
    try:
        yield
    except IntegrityError:
        raise  # a mistake of the program's, which deserves its traceback
    except (OSError, DatabaseError) as error:
        cause = error.orig if isinstance(error, DatabaseError) else error.strerror
        raise WorkspaceError(
            f"The workspace {folder} cannot be used: {cause}. Check that it is a folder you may write to and that its "
            "disk has room. If its catalog is damaged, restore the folder from a backup."
        ) from error
