"""Who may move the arm: whoever is at the station, or the line. Either may always stop it."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from core.errors import BadInput
from core.jobs import JobCause

_FOR_LINE = ContextVar("for_line", default=False)


def asked_by_line() -> bool:
    return _FOR_LINE.get()


class Control:
    def __init__(self) -> None:
        self.line = False  # whether the line is in control

    @contextmanager
    def as_line(self) -> Iterator[None]:
        """What this thread asks meanwhile, it asks for the line."""
        token = _FOR_LINE.set(True)
        try:
            yield
        finally:
            _FOR_LINE.reset(token)

    @property
    def refusal(self) -> BadInput | None:
        """If the other side is in control."""
        if self.line == _FOR_LINE.get():
            return None
        message = "The line is in control. Take control first." if self.line else "The window is in control."
        return BadInput(message, JobCause.NOT_IN_CONTROL)

    def require(self) -> None:
        if refusal := self.refusal:
            raise refusal
