"""Small plots that look right in light and dark."""

from __future__ import annotations

from collections.abc import Mapping
from math import log10

import pyqtgraph
from PySide6.QtGui import QFont

from core.arrays import Array
from widgets.controls import Card, Text, legend, row

_INK = "#848fa0"  # readable on both themes


class Plot(Card):
    """Curves by name and colour. The title carries the unit."""

    def __init__(self, title: str, curves: Mapping[str, str], *, logarithmic: bool = False) -> None:
        self.graph = pyqtgraph.PlotWidget(background=None, enableMenu=False)
        self.graph.setMouseEnabled(False, False)
        self.graph.hideButtons()
        self.graph.setMinimumSize(120, 70)
        self.graph.setStyleSheet("background: transparent")
        self.graph.getPlotItem().setContentsMargins(0, 7, 6, 0)  # room for the outermost numbers
        (small := QFont()).setPixelSize(10)
        for side in ("left", "bottom"):
            axis = self.graph.getAxis(side)
            axis.setPen(_INK)
            axis.setTextPen(_INK)
            axis.setStyle(maxTickLevel=0, tickFont=small, hideOverlappingLabels=False)
        self.graph.getAxis("left").setWidth(32)
        if logarithmic:
            self.graph.setLogMode(y=True)
            ticks = [(log10(value := step * 10.0**power), f"{value:g}") for power in range(-4, 4) for step in (1, 3)]
            self.graph.getAxis("left").setTicks([ticks])
            self.graph.getAxis("left").setWidth(40)
            self.graph.setLimits(minYRange=1)
        self.curves = {name: self.graph.plot(pen=colour, connect="finite") for name, colour in curves.items()}
        self._cursor = pyqtgraph.InfiniteLine(pen=_INK)
        self._cursor.hide()
        self.graph.addItem(self._cursor, ignoreBounds=True)
        super().__init__("", row(Text(title, "heading"), None, legend(curves)), self.graph)
        self.body.setContentsMargins(10, 8, 10, 4)
        self.body.setSpacing(2)

    def show_curve(self, name: str, x: Array, y: Array) -> None:
        """A NaN leaves a gap."""
        self.curves[name].setData(x, y)

    def show_cursor(self, x: float | None) -> None:
        self._cursor.setVisible(x is not None)
        self._cursor.setValue(x or 0)
