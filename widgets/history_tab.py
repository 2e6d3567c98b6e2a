"""The History tab: the figures and trends of the chosen cycles, their list, and the replay of one."""

from __future__ import annotations

from collections.abc import Sequence

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QCheckBox, QComboBox, QSlider, QSpinBox, QWidget

from core.arrays import Array
from core.overlays import BLUE, GREEN, ORANGE, RED
from widgets.canvas import ImageCanvas
from widgets.controls import GAP, PANEL_WIDTH, Button, Card, Lamp, Text, column, row
from widgets.cycle_table import CycleTable
from widgets.plots import Plot
from widgets.stretch import stretched
from widgets.trace_plots import TracePlots

LARGEST_CAP = 100_000  # MB
SUMMARY_HEIGHT, PLOTS_HEIGHT, LIST_WIDTH = 140, 150, 430


class HistoryTab(QWidget):
    def __init__(self, scopes: Sequence[str], periods: Sequence[str]) -> None:
        super().__init__()
        self.scope, self.period, self.cell = QComboBox(), QComboBox(), QComboBox()
        self.scope.addItems(scopes)
        self.period.addItems(periods)
        self.cell.addItems(["Real cells", "Simulated cells"])
        self.failures_only = QCheckBox("List failures only")
        self.cap = Button("Pictures", "harddisk", tip="Set how much of the disk the pictures of cycles may take")
        self.export = Button("Export CSV", "file-delimited-outline", tip="Save the listed cycles for a spreadsheet")

        self.rate, self.bound, self.cause = Lamp(large=True), Text(), Text(role="note")
        self.times = Plot("Time (s) by cycle", {"slowest": ORANGE, "fastest": GREEN, "mean": BLUE})
        self.times.graph.setLimits(minYRange=1)
        self.failures = Plot("Share (%) by cycle", {"failed": RED})
        self.failures.graph.setLimits(yMin=-0.2, minYRange=5)
        for plot, name, colour in ((self.times, "mean", BLUE), (self.failures, "failed", RED)):
            plot.curves[name].setData(symbol="o", symbolSize=3, symbolPen=None, symbolBrush=colour)  # one draws no line
            plot.graph.setLimits(xMin=0, minXRange=10)
        self.table = CycleTable()

        self.picture, self.plots = ImageCanvas(), TracePlots()
        self.picture.caption_below = True
        self.play = Button("Replay", "play", tip="Play the cycle at its own speed", checkable=True)
        self.slider, self.moment = QSlider(Qt.Orientation.Horizontal), Text()
        self.slider.setPageStep(50)
        self.moment.setWordWrap(False)
        self.moment.setFixedWidth(370)
        self.outcome, self.details = Lamp(wrap=True), Text()
        self.bundle = Button("Support bundle", "package-variant-closed", tip="Save this cycle in one file, to send")

        summary = Card("", column(self.rate, self.bound, self.cause, None, gap=5))
        for card in (summary, self.times, self.failures):
            card.setFixedHeight(SUMMARY_HEIGHT)
        listed = Card("", self.table)
        listed.body.setContentsMargins(4, 4, 4, 4)
        about = Card("", column(self.outcome, self.details, None, self.bundle))
        self.plots.setMinimumHeight(PLOTS_HEIGHT)
        for left, right in ((summary, self.failures), (listed, about)):
            right.setFixedWidth(PANEL_WIDTH)
            left.setFixedWidth(LIST_WIDTH)
        replay = column(row(self.picture, about, gap=GAP), row(self.play, self.slider, self.moment), self.plots, gap=6)
        self.setLayout(
            column(
                row(self.scope, self.period, self.cell, self.failures_only, None, self.cap, self.export, gap=8),
                row(summary, self.times, self.failures, gap=GAP),
                row(listed, stretched(replay, 2, 0, 1), gap=GAP),
            )
        )

    def show_trend(self, trend: Array) -> None:
        """As `Summary.trend` gives it."""
        cycles, _, fastest, mean, slowest = trend[trend[:, 1] > 0].T
        for name, seconds in zip(self.times.curves, (slowest, fastest, mean), strict=True):
            self.times.show_curve(name, cycles, seconds)
        self.failures.show_curve("failed", trend[:, 0], 100 * (1 - trend[:, 1]))


class CapForm(QWidget):
    def __init__(self, megabytes: int) -> None:
        super().__init__()
        self.megabytes = QSpinBox(maximum=LARGEST_CAP, singleStep=100, suffix=" MB", value=megabytes)
        note = (
            "Past this, the oldest pictures are deleted, at once and for good. Those of failures may keep half of the "
            "room. The cycles stay, with their force and path."
        )
        self.setLayout(column(self.megabytes, Text(note, "note")))
