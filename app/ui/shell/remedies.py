"""Where in the window each cause of failure is mended. The errors themselves know of no tab."""

from __future__ import annotations

from core.errors import Cause, GeneralCause
from database.causes import WorkspaceCause

_MENDED_IN: dict[str, tuple[Cause, ...]] = {}


def tab_that_mends(cause: Cause) -> str:
    return next((tab for tab, causes in _MENDED_IN.items() if cause in causes), "")


def outlasts_a_good_cycle(cause: Cause | None) -> bool:
    """A good cycle shows that the cell is well again, but not that a file was saved or a fault reported."""
    return isinstance(cause, WorkspaceCause) or cause in (GeneralCause.FILE_UNWRITABLE, GeneralCause.UNEXPECTED)
