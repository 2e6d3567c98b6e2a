"""A suction pad whose valve is on one of the cell's digital outputs."""

from __future__ import annotations

from dataclasses import dataclass

from pydantic import Field

from core.devices.abilities import Tool
from core.devices.protocols import Gripper, Signals
from core.devices.settings import GripperSettings
from resources import RESOURCES


class SuctionSettings(GripperSettings):
    title = "Suction pad"
    tool = Tool.load(RESOURCES / "tools" / "suction-pad.toml")

    kind: str = "suction"
    valve_output: int = Field(
        default=0, ge=0, le=63, title="Valve output", description="The output that switches suction on"
    )
    vacuum_input: int | None = Field(
        default=None,
        ge=0,
        le=63,
        title="Vacuum input",
        description="The input of a vacuum switch. Without one, suction that is on counts as holding.",
    )

    @property
    def lines(self) -> tuple[tuple[int, ...], tuple[int, ...]]:
        return () if self.vacuum_input is None else (self.vacuum_input,), (self.valve_output,)

    def wired_to(self, signals: Signals) -> Gripper:
        return Suction(self, signals)


@dataclass(frozen=True)
class Suction:
    settings: SuctionSettings
    signals: Signals

    def grip(self) -> None:
        self.signals.set_output(self.settings.valve_output, True)

    def release(self) -> None:
        self.signals.set_output(self.settings.valve_output, False)

    def holding(self) -> bool:
        switch = self.settings.vacuum_input
        return self.signals.output(self.settings.valve_output) if switch is None else self.signals.input(switch)
