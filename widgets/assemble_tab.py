"""The Assemble tab: the wrist picture and the cell, force and path, and the buttons that run a job."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from PySide6.QtWidgets import QWidget

from core.arrays import Array
from core.overlays import BLUE, GREEN, ORANGE, RED
from widgets.canvas import ImageCanvas
from widgets.controls import GAP, Button, Card, Lamp, Level, Text, column, lay_out_tab, row
from widgets.plots import Plot

RECENT_CYCLES = 3


class AssembleTab(QWidget):
    def __init__(self, stages: Sequence[str]) -> None:
        super().__init__()
        self.wrist, self.overview = ImageCanvas("Waiting for the wrist camera"), ImageCanvas("Waiting for the cell")
        self.wrist.caption_below = True  # the plug is at the top
        self.overview.set_caption("Simulated cell")
        self.force = Plot("Force (N) over time (s)", {"sideways": ORANGE, "pressing": BLUE})
        self.force.graph.setLimits(yMin=-3, minYRange=12)  # or the sensor's noise would fill the plot
        self.path = Plot("Path (mm) over time (s)", {"x": RED, "y": GREEN, "height": BLUE})

        self.job, self.hint = Text(), Text(role="note")
        self.start = Button("Start", "play", "primary", "Run the job once")
        self.stop = Button("Stop", "hand-back-right", "danger", "Stop the arm (Esc). This is not a safety-rated stop.")
        self.reset = Button("Reset", "restore", tip="Clear the stop. Nothing moves until you ask for it.")
        self.withdraw = Button("Withdraw", "arrow-up", tip="Take the plug out and go to where the job starts")
        self.state = Lamp("Ready", large=True)
        self.stages = {name: Lamp(name) for name in stages}
        self.tally = Text()
        self.cycles = [Lamp() for _ in range(RECENT_CYCLES)]
        self.move_socket = Button("Move socket", "shuffle-variant", tip="Put it somewhere else in view")
        self.remove_socket = Button("Take it away", "close", tip="See a missing socket reported", checkable=True)
        self.block_socket = Button("Block it", "cancel", tip="Drop a chip that keeps the plug out", checkable=True)
        self.cover_camera = Button("Cover lens", "camera-off-outline", tip="Blind the wrist camera", checkable=True)

        beside = column(self.overview, Card("", self.state, *self.stages.values()))
        beside.setStretch(0, 1)
        pictures, plots = row(self.wrist, beside, gap=GAP), row(self.force, self.path, gap=GAP)
        main = column(pictures, plots)
        for layout, stretches in ((pictures, (2, 1)), (plots, (1, 1)), (main, (2, 1))):
            for place, stretch in enumerate(stretches):
                layout.setStretch(place, stretch)
        lay_out_tab(
            self,
            main,
            Card("Job", self.job, row(self.start, self.stop), row(self.withdraw, self.reset), self.hint),
            Card("Cycles", self.tally, *self.cycles),
            Card(
                "Simulated cell", row(self.move_socket, self.remove_socket), row(self.block_socket, self.cover_camera)
            ),
        )

    def show_stage(self, reached: int, level: Level) -> None:
        """Those before it are done, and it has the level."""
        for number, lamp in enumerate(self.stages.values()):
            lamp.sign.set_level(Level.GOOD if number < reached else level if number == reached else Level.OFF)

    def show_trace(self, trace: Array) -> None:
        """Rows of seconds, place and force, as `JobCycle.trace` gives them."""
        seconds, places, forces = trace[:, 0], 1000 * trace[:, 1:4], trace[:, 4:]
        self.force.show_curve("sideways", seconds, np.hypot(forces[:, 0], forces[:, 1]))
        self.force.show_curve("pressing", seconds, forces[:, 2])
        places[:, :2] -= places[:1, :2]
        for name, values in zip(self.path.curves, places.T, strict=True):
            self.path.show_curve(name, seconds, values)

    def show_cycles(self, tally: str, recent: Sequence[tuple[Level, str, str]]) -> None:
        """Each cycle as its level, a line and a tooltip."""
        self.tally.setText(tally)
        for place, lamp in enumerate(self.cycles):
            lamp.setVisible(place < len(recent))
            if place < len(recent):
                lamp.set(*recent[place])
