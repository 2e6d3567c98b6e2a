"""The way back for a workspace whose catalog is damaged, with no terminal."""

from __future__ import annotations

from functools import partial
from pathlib import Path

from app.usecases.archives import swap_closed, unpack_backup
from core.errors import PegwrightError
from database.errors import DamagedCatalog
from widgets.archive_dialogs import ask_for_backup, progress_dialog


def rescue(folder: Path, damage: DamagedCatalog) -> bool:
    """Whether a backup has taken its place."""
    reason = str(damage)
    while path := ask_for_backup(reason):
        try:
            with progress_dialog("Restoring") as progress:
                swap_closed(folder, partial(unpack_backup, folder, path, progress))
        except PegwrightError as error:
            reason = f"{error}\n\n{damage}"
        else:
            return True
    return False
