"""Where in the window each cause of failure is mended. The errors themselves know of no tab."""

from __future__ import annotations

from core.errors import Cause

_MENDED_IN: dict[str, tuple[Cause, ...]] = {}


def tab_that_mends(cause: Cause) -> str:
    return next((tab for tab, causes in _MENDED_IN.items() if cause in causes), "")
