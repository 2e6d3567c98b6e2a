"""The digital inputs and outputs of a simulated cell."""

from dataclasses import dataclass, field

COUNT = 16


@dataclass
class SimSignals:
    """`Signals` that are wired to nothing: a button or a test sets `inputs`, and reads `outputs`."""

    inputs: list[bool] = field(default_factory=lambda: [False] * COUNT)
    outputs: list[bool] = field(default_factory=lambda: [False] * COUNT)

    def input(self, number: int) -> bool:
        return self.inputs[number]

    def set_output(self, number: int, on: bool) -> None:
        self.outputs[number] = on
