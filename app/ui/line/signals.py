"""The monitor of the digital lines. It switches none."""

from __future__ import annotations

from functools import partial

from PySide6.QtCore import QObject

from app.ui.workbench import Workbench
from core.jobs import Handshake
from widgets.line.signal_monitor import SignalList


class SignalsPresenter(QObject):
    def __init__(self, bench: Workbench, inputs: SignalList, outputs: SignalList) -> None:
        super().__init__()
        self._bench, self._inputs, self._outputs = bench, inputs, outputs
        inputs.named.connect(partial(bench.api.line.name_signal, "input"))
        outputs.named.connect(partial(bench.api.line.name_signal, "output"))

    def refresh(self) -> None:
        """The uses are the gripper's, and those of the chosen job's wiring."""
        bench, abilities, names = self._bench, self._bench.station.abilities, self._bench.api.line.signal_names
        wiring = bench.job.handshake if bench.job else Handshake()
        uses = dict.fromkeys(abilities.reserved_outputs if abilities else (), "Gripper")
        uses |= {line: role.title() for role, line in wiring.outputs.items()}
        start = {} if wiring.start_input is None else {wiring.start_input: "Start"}
        self._inputs.show_lines(self._count, names("input"), start)
        self._outputs.show_lines(self._count, names("output"), uses)

    def tick(self) -> None:
        if self._inputs.isVisible() and (signals := self._bench.station.signals):
            self._inputs.show_levels(self._count, signals.input)
            self._outputs.show_levels(self._count, signals.output)

    @property
    def _count(self) -> int:
        abilities = self._bench.station.abilities
        return abilities.signals if abilities else 0
