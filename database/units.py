"""What ties a cycle to the unit that it made."""

from __future__ import annotations

from dataclasses import asdict, dataclass, field, replace
from typing import Any, Literal, Self

from core.errors import BadInput
from database.causes import WorkspaceCause

MAX_MARKING_CHARACTERS = 128  # a scanned GS1 code may hold several fields


@dataclass(frozen=True)
class Unit:
    """Each may be empty. Raises `BadInput` unless it is short, printable text."""

    serial: str = ""
    lot: str = ""
    operator: str = ""

    def __post_init__(self) -> None:
        for name, text in asdict(self).items():
            if len(text) > MAX_MARKING_CHARACTERS or not text.isprintable():
                message = f"That {name} cannot be kept. Give at most {MAX_MARKING_CHARACTERS} printable characters."
                raise BadInput(message, WorkspaceCause.UNIT_UNUSABLE)

    def following(self) -> Self:
        """A serial number serves one cycle. The lot and the operator stay."""
        return replace(self, serial="")


@dataclass(frozen=True)
class StepResult:
    step: str  # its id in the job's revision
    kind: str
    outcome: Literal["done", "failed", "not run"]
    result: dict[str, Any] = field(default_factory=dict)  # as JSON, in metres, seconds and newtons
