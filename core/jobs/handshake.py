"""The digital lines by which a run talks to the rest of the line, between its cycles."""

from __future__ import annotations

from typing import Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from core.errors import BadInput

LAST_LINE = 63


class Handshake(BaseModel):
    """Each is the number of an input or an output, or None if it is not wired."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    # Going from off to on, it does what Continue does.
    start_input: int | None = Field(default=None, ge=0, le=LAST_LINE, title="Start input")
    # On from the end of a good cycle until the next begins.
    done_output: int | None = Field(default=None, ge=0, le=LAST_LINE, title="Done output")
    # On from a failure or a stop until the next Start.
    fault_output: int | None = Field(default=None, ge=0, le=LAST_LINE, title="Fault output")

    @model_validator(mode="after")
    def _apart(self) -> Self:
        if self.done_output is not None and self.done_output == self.fault_output:
            raise BadInput("Done and fault cannot share an output. Give each its own.")
        return self

    @property
    def lines(self) -> list[int]:
        return [line for line in (self.start_input, self.done_output, self.fault_output) if line is not None]
