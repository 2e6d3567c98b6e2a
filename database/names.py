"""What parts, connectors and jobs may be called. A name is only ever text: no file is named after it."""

from __future__ import annotations

import unicodedata
from collections.abc import Container
from itertools import count

from core.errors import BadInput
from database.causes import WorkspaceCause

LONGEST = 80


def tidy(name: str) -> str:
    """One spelling for names that look the same."""
    name = " ".join(unicodedata.normalize("NFC", name).split())
    if not name or len(name) > LONGEST or any(unicodedata.category(letter) in ("Cc", "Cs") for letter in name):
        message = f"That name cannot be used. Choose one of 1 to {LONGEST} printable characters."
        raise BadInput(message, WorkspaceCause.NAME_UNUSABLE)
    return name


def unused(name: str, taken: Container[str], suffix: str = "") -> str:
    """`name`, or else the first of `name (2)`, `name (3)`, ... that is free."""
    return next(free for n in count(1) if (free := (name if n == 1 else f"{name} ({n})") + suffix) not in taken)


def printable(file_name: str) -> str:
    """Linux lets a file's name hold bytes that are no text, and SQLite does not."""
    return file_name.encode(errors="replace").decode()
