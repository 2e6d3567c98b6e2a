"""The digital inputs and outputs of a simulated cell."""

from __future__ import annotations

from core.sim.scenario import Scenario
from core.sim.spec import SIGNALS
from core.sim.world import TICK_S, Component


class SimSignals(Component):
    """`Signals` that are wired to nothing: a button or a test sets `inputs`, and reads `outputs`."""

    def __init__(self) -> None:
        self.inputs, self.outputs = [False] * SIGNALS, [False] * SIGNALS
        self._pulse_ticks = [0] * SIGNALS

    def input(self, number: int) -> bool:
        return self.inputs[number] or self._pulse_ticks[number] > 0

    def output(self, number: int) -> bool:
        return self.outputs[number]

    def set_output(self, number: int, on: bool) -> None:
        self.outputs[number] = on

    def pulse(self, number: int, seconds: float) -> None:
        """Switch an input on for that long, by the cell's clock."""
        self._pulse_ticks[number] = round(seconds / TICK_S)

    def tick(self, scenario: Scenario) -> None:
        for number, ticks in enumerate(self._pulse_ticks):
            if ticks:
                self._pulse_ticks[number] -= 1
