"""History's first page: the figures and trends of the chosen cycles, their list, and the replay of one."""

from __future__ import annotations

from collections.abc import Sequence

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QCheckBox, QComboBox, QLineEdit, QScrollArea, QSizePolicy, QSlider, QWidget

from core.arrays import Array
from core.imaging import BLUE, GREEN, ORANGE, RED
from widgets.common import GAP, PANEL_WIDTH, Button, Card, Lamp, NumberField, Text, column, row, stretched, tipped
from widgets.common.canvas import ImageCanvas
from widgets.common.plots import Plot
from widgets.common.theme import icon
from widgets.common.trace_plots import TracePlots
from widgets.history.table import Table, framed

MAX_CAP_MB = 100_000
SUMMARY_HEIGHT_PX, PLOTS_HEIGHT_PX, LIST_WIDTH_PX = 140, 150, 430


class CyclesPage(QWidget):
    def __init__(self, scopes: Sequence[str], periods: Sequence[str]) -> None:
        super().__init__()
        self.scope = tipped(QComboBox(), "Whose cycles to count. A revision is the job between two changes.")
        self.period = tipped(QComboBox(), "How far back to go")
        self.cell = tipped(QComboBox(), "Real and simulated cycles are never counted together")
        self.scope.addItems(scopes)
        self.period.addItems(periods)
        self.cell.addItems(["Real cells", "Simulated cells"])
        self.failures_only = tipped(QCheckBox("List NG only"), "The figures still count every cycle")
        self.search = tipped(
            QLineEdit(placeholderText="Serial or lot", clearButtonEnabled=True),
            "Type or scan a whole serial number or lot. It is sought in every job, period and cell.",
        )
        self.search.addAction(icon("barcode-scan", "muted"), QLineEdit.ActionPosition.LeadingPosition)
        self.cap = Button("Pictures", "harddisk", tip="Set how much of the disk the pictures of cycles may take")
        self.export = Button(
            "Export CSV", "file-delimited-outline", tip="Save the listed cycles for a spreadsheet", keys="Ctrl+E"
        )

        self.rate, self.bound, self.cause = Lamp(large=True), Text(), Text(role="note")
        self.times = Plot("Time (s) by cycle", {"slowest": ORANGE, "fastest": GREEN, "mean": BLUE})
        self.times.graph.setLimits(minYRange=1)
        self.failures = Plot("NG (%) by cycle", {"": RED})
        self.failures.graph.setLimits(yMin=-0.2, yMax=104, minYRange=5)
        for plot, name, colour in ((self.times, "mean", BLUE), (self.failures, "", RED)):
            plot.curves[name].setData(symbol="o", symbolSize=3, symbolPen=None, symbolBrush=colour)  # one draws no line
            plot.graph.setLimits(xMin=0, minXRange=10)
        tipped(self.times, "Of the good cycles, from home to home").say_while_empty("No good cycle yet.")
        tipped(self.failures, "The share that failed, stretch by stretch").say_while_empty("No cycle yet.")
        tipped(self.bound, "A short run can be lucky. It takes 299 good cycles in a row to show 99 %.")
        self.table = Table({"Cycle": 76, "Ended": 112, "Time": 54, "Outcome": 0})

        self.picture, self.plots = ImageCanvas(), TracePlots("Nothing to draw.")
        self.picture.caption_below = True
        self.play = Button(
            "Replay", "play", tip="Play the cycle on the screen. The arm does not move.", checkable=True, keys="Space"
        )
        self.slider, self.moment = tipped(QSlider(Qt.Orientation.Horizontal), "Go to a moment"), Text()
        self.slider.setPageStep(50)
        self.moment.setWordWrap(False)
        self.moment.setFixedWidth(370)
        self.outcome, self.details = Lamp(wrap=True), Text()
        self.bundle = Button("Support bundle", "package-variant-closed", tip="Save this cycle in one file, to send")

        summary = Card("", column(self.rate, self.bound, self.cause, None, gap=5))
        for plot in (self.times, self.failures):  # they follow the summary, which grows for a long cause
            plot.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Ignored)
        listed = framed(self.table)
        self.details.setAlignment(Qt.AlignmentFlag.AlignTop)
        details = QScrollArea(widgetResizable=True)  # a job may have a hundred steps
        details.setWidget(self.details)
        self.details.setAutoFillBackground(False)
        about = Card("", self.outcome, details, self.bundle)
        self.plots.setMinimumHeight(PLOTS_HEIGHT_PX)
        for left, right in ((summary, self.failures), (listed, about)):
            right.setFixedWidth(PANEL_WIDTH)
            left.setFixedWidth(LIST_WIDTH_PX)
        (figures := row(summary, self.times, self.failures, gap=GAP)).addStrut(SUMMARY_HEIGHT_PX)
        replay = column(row(self.picture, about, gap=GAP), row(self.play, self.slider, self.moment), self.plots, gap=6)
        self.setLayout(
            stretched(
                column(
                    row(
                        self.scope,
                        self.period,
                        self.cell,
                        self.failures_only,
                        self.search,
                        self.cap,
                        self.export,
                        gap=8,
                    ),
                    figures,
                    row(listed, stretched(replay, 2, 0, 1), gap=GAP),
                ),
                0,
                0,
                1,
            )
        )

    def show_trend(self, trend: Array) -> None:
        """As `Summary.trend` gives it."""
        cycles, _, fastest, mean, slowest = trend[trend[:, 1] > 0].T
        for name, seconds in zip(self.times.curves, (slowest, fastest, mean), strict=True):
            self.times.show_curve(name, cycles, seconds)
        self.failures.show_curve("", trend[:, 0], 100 * (1 - trend[:, 1]))


class CapForm(QWidget):
    def __init__(self, megabytes: int) -> None:
        super().__init__()
        self.megabytes = NumberField("The cap", 0, MAX_CAP_MB, value=megabytes, unit="MB", step=100)
        tipped(self.megabytes, "The most that the pictures of all cycles may take")
        note = (
            "Past this, the oldest pictures are deleted, at once and for good. Those of failures may keep half of the "
            "room. The cycles stay, with their force and path."
        )
        self.setLayout(column(self.megabytes, Text(note, "note")))
