"""The steps that need no camera: move, wait and signal."""

from __future__ import annotations

from typing import Literal

import numpy as np
from pydantic import BaseModel, ConfigDict, Field

from core.devices import Signals
from core.geometry import Pose
from core.jobs.handshake import LAST_LINE
from core.motion import Activity, Command, Failed, Observation

LONGEST_WAIT = 600.0

Triple = tuple[float, float, float]


class _Step(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class Move(_Step):
    """Take the tool to a pose that was shown."""

    kind: Literal["move"] = "move"
    position: Triple | None = None  # of the tool, in the base's frame; None until it is shown
    rotvec: Triple = (0, 0, 0)
    tip: Triple = (0, 0, 0)  # the tool point that it was shown with, in the flange's frame

    @staticmethod
    def to(base_from_tool: Pose, tip: Triple = (0, 0, 0)) -> Move:
        return Move(position=base_from_tool.translation.tolist(), rotvec=base_from_tool.rotvec.tolist(), tip=tip)

    def for_tip(self, tip: Triple) -> Move:
        """For another tool point, so that the flange goes where it was shown."""
        if not self.position or tip == self.tip:
            return self
        return Move.to(self.base_from_tool @ Pose.from_translation(np.subtract(tip, self.tip)), tip)

    @property
    def missing(self) -> str:
        return "" if self.position else "This move has no pose yet. Choose it, and press Show it."

    @property
    def base_from_tool(self) -> Pose:
        assert self.position
        return Pose.from_rotvec(self.rotvec, self.position)


class Wait(_Step):
    """Stand still for `seconds`. With an input, only until that is as wanted, and fail if it never is."""

    kind: Literal["wait"] = "wait"
    seconds: float = Field(default=1.0, gt=0, le=LONGEST_WAIT, title="Time", json_schema_extra={"unit": "s"})
    input: int | None = Field(default=None, ge=0, le=LAST_LINE, title="For input")
    on: bool = Field(default=True, title="To be on")


class Signal(_Step):
    """Switch a digital output, which stays so."""

    kind: Literal["signal"] = "signal"
    output: int = Field(default=0, ge=0, le=LAST_LINE, title="Output")
    on: bool = Field(default=True, title="Switch it on")


def on_or_off(on: bool) -> str:
    return "on" if on else "off"


class Waiting(Activity):
    def __init__(self, step: Wait, signals: Signals | None) -> None:
        self._step, self._signals = step, signals
        self._began: float | None = None
        self.doing = "Waiting" if step.input is None else f"Waiting for input {step.input}"

    def step(self, seen: Observation) -> Command | None:
        step = self._step
        self._began = seen.arm.time if self._began is None else self._began
        if step.input is not None and self._signals and self._signals.input(step.input) == step.on:
            return None
        if seen.arm.time - self._began < step.seconds:
            return Command(seen.arm.base_from_tool, rest=True)
        if step.input is None:
            return None
        raise Failed(
            f"Input {step.input} did not go {on_or_off(step.on)} within {step.seconds:g} s. Check its sensor and wire."
        )


class Signalling(Activity):
    def __init__(self, step: Signal, signals: Signals) -> None:
        self._step, self._signals = step, signals
        self.doing = f"Switching output {step.output} {on_or_off(step.on)}"

    def step(self, seen: Observation) -> Command | None:
        self._signals.set_output(self._step.output, self._step.on)
        return None
