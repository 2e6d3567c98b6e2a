"""Failures that a technician can act on. Each message gives the cause, then the remedy."""

from __future__ import annotations

from enum import IntEnum
from typing import Self


class Cause(IntEnum):
    """The kind of a failure, for a PLC, a report or a manual. A released number never changes its meaning.

    Each package lists its own in a subclass, within its hundred of docs/errors.md.
    """

    summary: str

    def __new__(cls, number: int, summary: str = "") -> Self:
        cause = int.__new__(cls, number)
        cause._value_, cause.summary = number, summary
        return cause


class GeneralCause(Cause):
    UNEXPECTED = 101, "A fault of the program itself"
    CANCELLED = 102, "The work was cancelled"
    WRONG_USAGE = 103, "The request contradicts itself, or lacks something"
    FILE_UNREADABLE = 110, "A file or folder is missing or cannot be read"
    FILE_TOO_LARGE = 111, "A file or folder is past a limit of size"
    FILE_MALFORMED = 112, "A file does not hold what it should"
    FILE_UNWRITABLE = 113, "A file cannot be written"


class PegwrightError(Exception):
    """Shown as it is, with its number and no traceback."""

    def __init__(self, message: str, cause: Cause) -> None:
        super().__init__(message)
        self.cause = cause

    @property
    def numbered(self) -> str:
        return f"{self} (Error {self.cause})"

    def __reduce__(self) -> tuple[type[Self], tuple[str, Cause]]:
        """Arms and training have processes of their own."""
        return type(self), (str(self), self.cause)


class BadInput(PegwrightError):
    """A file, photo or name that cannot be used."""


class DeviceError(PegwrightError):
    """A camera or an arm that does not do what was asked."""


class Cancelled(PegwrightError):
    """The technician stopped a task."""


class Unexpected(PegwrightError):
    """A fault of the program itself, whose traceback is in the log."""
