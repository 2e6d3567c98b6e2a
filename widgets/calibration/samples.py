"""What the calibration pages share: a list of samples that can be dropped, a verdict, and histograms."""

from __future__ import annotations

from collections.abc import Collection, Mapping

import pyqtgraph
from PySide6.QtCore import QSignalBlocker, Qt, Signal
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QGridLayout, QListWidgetItem, QWidget

from core.arrays import Array
from core.calibration import CalibrationVerdict
from core.calibration.hand_eye import AXES, histograms
from core.imaging import BLUE
from widgets.common.controls import Button, Card, Figures, Lamp, Level, Listing, Text, column, row, stretched
from widgets.common.plots import Plot
from widgets.common.theme import icon

LIST_WIDTH, FIGURES_WIDTH = 250, 330
NAME = Qt.ItemDataRole.UserRole
MEANINGS = {
    "Held-out": "How far each sample is from where all the others say that it should be",
    "Doubt at": "How far out a point at that distance may be measured, because of the lens",
    "Doubt of scale": "How far out a measured distance may be",
    "Doubt of place": "How far the camera may be from the place that was worked out",
    "Doubt of aim": "How far the camera may be turned from the aim that was worked out",
    "Doubt of the tip": "How far the tip may be from the place that was worked out",
    "Picture covered": "The share of the picture in which the board has been seen",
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
    def kept(self) -> list[str]:
        return [name for name, item in self._items.items() if item.checkState() is Qt.CheckState.Checked]

    @property
    def chosen(self) -> str | None:
        return next((item.data(NAME) for item in self.list.selectedItems()), None)

    def add(self, name: str) -> None:
        self._items[name] = item = QListWidgetItem(name)
        item.setData(NAME, name)
        item.setCheckState(Qt.CheckState.Checked)
        self.list.addItem(item)
        self.list.scrollToItem(item)

    def forget(self) -> None:
        self._items.clear()
        self.list.clear()

    def show_misses(self, misses: Mapping[str, str], strays: Collection[str]) -> None:
        with QSignalBlocker(self):
            for name, item in self._items.items():
                item.setText(f"{name}:  {misses[name]}" if name in misses else name)
                item.setIcon(icon(*Level.WARNING.value) if name in strays else QIcon())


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
