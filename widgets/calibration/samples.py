"""What the calibration pages share: a list of samples that can be dropped, a verdict, and histograms."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence

import pyqtgraph
from PySide6.QtCore import QSignalBlocker, Qt, Signal
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QGridLayout, QListWidgetItem, QWidget

from core.arrays import Array
from core.calibration import CalibrationVerdict
from core.calibration.hand_eye import AXES, histograms
from core.imaging import BLUE
from widgets.common import Button, Card, Figures, Lamp, Level, Listing, Text, column, row, stretched
from widgets.common.plots import Plot
from widgets.common.theme import icon

LIST_WIDTH, FIGURES_WIDTH = 250, 330
NAME = Qt.ItemDataRole.UserRole
MEANINGS = {
    "Validation": "How far each sample is from where all the others say that it should be",
    "Uncertainty at": "How far out a point at that distance may be measured, because of the lens",
    "Scale uncertainty": "How far out a measured distance may be",
    "Position uncertainty": "How far the true position may be from the one that was worked out",
    "Rotation uncertainty": "How far the camera's true rotation may be from the one that was worked out",
    "Board size": "How much the board's stated size differs from what the arm's moves measure",
    "Picture not": "The share of the picture in which the board has not been seen",
    "From the": "The result, along X, Y and Z",
    "Δ": "The mean deviation along or about this axis",
}


class SampleList(Card):
    """Each sample has a tick, and counts only while it is ticked."""

    ticked = Signal()

    def __init__(self, title: str) -> None:
        self.list = Listing(f"{title} are listed here as you take them.")
        self.list.setTextElideMode(Qt.TextElideMode.ElideLeft)
        self.list.setAccessibleName(title)
        self.live = Button("Camera", "video-outline", "quiet", "Go back from a photo to the live picture")
        self.clear = Button("Clear", "delete-outline", "quiet", "Forget them all, and start again")
        super().__init__(
            title, self.list, Text("Untick one to leave it out.", "note"), row(self.live, None, self.clear)
        )
        self.setFixedWidth(LIST_WIDTH)
        self._items: dict[str, QListWidgetItem] = {}
        self.list.itemChanged.connect(lambda: self.ticked.emit())
        self.live.clicked.connect(self.list.clearSelection)

    @property
    def unticked(self) -> list[str]:
        return [name for name, item in self._items.items() if item.checkState() is Qt.CheckState.Unchecked]

    @property
    def chosen(self) -> str | None:
        return next((item.data(NAME) for item in self.list.selectedItems()), None)

    def show_names(self, names: Sequence[str], unticked: Collection[str]) -> None:
        self._items = {name: QListWidgetItem(name) for name in names}
        self.list.clear()
        for name, item in self._items.items():
            item.setData(NAME, name)
            item.setCheckState(Qt.CheckState.Unchecked if name in unticked else Qt.CheckState.Checked)
            self.list.addItem(item)
        self.list.scrollToBottom()

    def show_errors(self, errors: Mapping[str, str], outliers: Collection[str]) -> None:
        with QSignalBlocker(self):
            for name, item in self._items.items():
                item.setText(f"{name}:  {errors[name]}" if name in errors else name)
                item.setIcon(icon(*Level.WARNING.value) if name in outliers else QIcon())


class VerdictCard(Card):
    """The verdict and its remedy beside its figures, or with `narrow` above them."""

    def __init__(self, *buttons: Button, narrow: bool = False) -> None:
        self.lamp, self.advice, self.figures = Lamp(large=True), Text(), Figures(MEANINGS)
        if narrow:
            super().__init__("", stretched(row(self.lamp, *buttons), 1), self.figures, self.advice)
            self.figures.setMaximumWidth(FIGURES_WIDTH)
            self.body.addStretch()
            return
        self.figures.setFixedWidth(FIGURES_WIDTH)
        words = column(self.lamp, self.advice, None, row(*buttons, None), gap=6)
        super().__init__("", stretched(row(words, self.figures, gap=24), 1))
        self.setMinimumHeight(160)

    def show_verdict(self, verdict: CalibrationVerdict, if_passed: str, more: Mapping[str, str] | None = None) -> None:
        self.lamp.set(*(Level.GOOD, "Pass") if verdict.passed else (Level.BAD, "Fail"))
        self.advice.setText(" ".join(verdict.advice) or if_passed)
        self.figures.show_values({**verdict.values, **(more or {})})

    def show_none(self, why: str) -> None:
        self.lamp.set(Level.OFF, "No verdict yet")
        self.advice.setText(why)
        self.figures.show_values({})


class Histograms(QWidget):
    """For each axis, the share of the views by the size of their deviation."""

    def __init__(self) -> None:
        super().__init__()
        self.plots = [Plot(f"Δ{axis} ({unit}), % of views", {}) for axis, unit in AXES.items()]
        self.bars = [pyqtgraph.BarGraphItem(x=[], width=1, height=[], brush=BLUE, pen=None) for _ in AXES]
        self.setFixedHeight(250)
        grid = QGridLayout(self)
        grid.setSpacing(6)
        grid.setContentsMargins(0, 0, 0, 0)
        for place, (plot, bars) in enumerate(zip(self.plots, self.bars, strict=True)):
            plot.graph.addItem(bars)
            plot.graph.setYRange(0, 100, padding=0)
            plot.graph.getAxis("left").setTicks([[(share, str(share)) for share in (0, 50, 100)]])
            grid.addWidget(plot, *divmod(place, 3))

    def show_deviations(self, deviations: Array) -> None:
        edges, shares = histograms(deviations)
        for plot, bars, heights in zip(self.plots, self.bars, 100 * shares, strict=True):
            bars.setOpts(x=(edges[:-1] + edges[1:]) / 2, width=0.9 * edges[1], height=heights)
            plot.graph.setXRange(0, edges[-1], padding=0.02)
            plot.graph.getAxis("bottom").setTicks([[(edge, f"{edge:.3g}") for edge in edges[:: len(edges) // 3]]])
