"""History's page for a Pareto chart of a job's failures, and the trends that come before them."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import pyqtgraph
from PySide6.QtCore import Qt
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QComboBox, QProgressBar, QScrollArea, QWidget

from core.arrays import Array
from core.imaging import BLUE, GREEN, ORANGE
from widgets.common import GAP, Card, Lamp, Text, column, row, stretched, tipped
from widgets.common.plots import Plot

BAND_OPACITY = 0.15
FIGURES_WIDTH_PX = 150


class Bar(NamedTuple):
    cause: str
    times: int
    share_so_far: float  # of all failures, with the bars above it


class Pareto(Card):
    """Its bars lie on their sides, so that each has room for its whole cause."""

    def __init__(self, period: QWidget) -> None:
        self.total, self._scroller = Text(role="figure"), QScrollArea(widgetResizable=True)
        self.bars: Sequence[Bar] = []
        self._lay_out()
        super().__init__("Causes of failure", row(self.total, None, period), self._scroller)

    def show_bars(self, bars: Sequence[Bar], total: str) -> None:
        self.total.setText(total)
        if bars != self.bars:
            self.bars = bars
            self._lay_out()

    def _lay_out(self) -> None:
        most, lines = max((bar.times for bar in self.bars), default=0), []
        for bar in self.bars:
            length = QProgressBar(maximum=most, value=bar.times, textVisible=False)
            length.setObjectName("pareto")
            figures = Text(f"{bar.times:,}  ·  {100 * bar.share_so_far:.0f} % so far", "note")
            figures.setAlignment(Qt.AlignmentFlag.AlignRight)
            figures.setFixedWidth(FIGURES_WIDTH_PX)
            tipped(figures, "How often, and the share of all failures that this cause and those above it make up")
            lines.append(column(Text(bar.cause), row(length, figures), gap=2))
        (panel := QWidget()).setObjectName("panel")
        panel.setLayout(column(*lines, None, gap=GAP))
        self._scroller.setWidget(panel)


class WearPlot(Plot):
    def __init__(self) -> None:
        super().__init__("", {"each": BLUE, "median": ORANGE})
        tipped(self, "Of this revision's good cycles. The median should stay in the green band, where it began.")
        self.verdict = Lamp(wrap=True)
        self.body.addWidget(self.verdict)
        self.body.addSpacing(6)
        self.graph.getAxis("left").setWidth(40)
        self.curves["each"].setData(pen=None, symbol="o", symbolSize=3, symbolPen=None, symbolBrush=BLUE)
        (fill := QColor(GREEN)).setAlphaF(BAND_OPACITY)
        self._band = pyqtgraph.LinearRegionItem(orientation="horizontal", brush=fill, pen=GREEN, movable=False)
        self._band.setZValue(-1)
        self.graph.addItem(self._band)
        self.say_while_empty("Nothing to draw.")

    def show_trend(self, cycles: Array, values: Array, running: Array, band: tuple[float, float] | None) -> None:
        """`running` belongs to the last cycles."""
        self.show_curve("each", cycles, values)
        self.curves["median"].setData(cycles[len(cycles) - len(running) :], running)
        self._band.setVisible(band is not None)
        if band:
            self._band.setRegion(band)


class TrendsPage(QWidget):
    def __init__(self, periods: Sequence[str]) -> None:
        super().__init__()
        self.subject, self.period = Text(), tipped(QComboBox(), "How far back to count the causes")
        self.period.addItems(periods)
        self.pareto, self.plots = Pareto(self.period), (WearPlot(), WearPlot())
        charts = stretched(row(self.pareto, stretched(column(*self.plots, gap=GAP), 1, 1), gap=GAP), 2, 3)
        self.setLayout(stretched(column(self.subject, charts), 0, 1))
