"""The digital lines by which a run talks to the line's controller."""

from __future__ import annotations

from typing import Any, Self

from pydantic import BaseModel, ConfigDict, model_validator

from core.errors import BadInput
from core.jobs.causes import JobCause
from core.jobs.step import line_field


def _output(title: str, description: str) -> Any:  # noqa: ANN401
    return line_field("output", None, f"{title} output", description)


class Handshake(BaseModel):
    """None is not wired."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    start_input: int | None = line_field("input", None, "Start input", "Each cycle waits for it to go from off to on")
    ready_output: int | None = _output("Ready", "On while the run waits, and the start input is off")
    busy_output: int | None = _output("Busy", "On during a cycle")
    done_output: int | None = _output("Done", "On from the end of a good cycle until the next begins")
    fault_output: int | None = _output("Fault", "On from a failure or a stop until the next run begins")

    @property
    def outputs(self) -> dict[str, int]:
        """Those that are wired, by their roles."""
        lines = {
            "ready": self.ready_output,
            "busy": self.busy_output,
            "done": self.done_output,
            "fault": self.fault_output,
        }
        return {role: line for role, line in lines.items() if line is not None}

    @model_validator(mode="after")
    def _apart(self) -> Self:
        if len(set(self.outputs.values())) < len(self.outputs):
            raise BadInput("Two signals cannot share an output. Give each its own.", JobCause.INVALID_SETTING)
        return self
