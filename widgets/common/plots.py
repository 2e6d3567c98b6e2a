"""Small plots that look right in light and dark."""

from __future__ import annotations

from collections.abc import Mapping
from math import log10

import pyqtgraph
from PySide6.QtCore import Qt
from PySide6.QtGui import QFont
from PySide6.QtWidgets import QGraphicsGridLayout, QStackedWidget

from core.arrays import Array
from widgets.common import Card, Text, legend, row

_INK = "#848fa0"  # readable on both themes


class Axis(pyqtgraph.AxisItem):
    unit = ""  # after each number

    def tickStrings(self, values: list[float], scale: float, spacing: float) -> list[str]:
        return [number + self.unit for number in super().tickStrings(values, scale, spacing)]


class Graph(pyqtgraph.GraphicsView):
    """A view with two axes. pyqtgraph's own `PlotWidget` also builds a hundred widgets, for a menu that never shows."""

    def __init__(self) -> None:
        super().__init__(background=None)
        self.setMinimumSize(120, 70)
        self.setStyleSheet("background: transparent")
        view = pyqtgraph.ViewBox(enableMouse=False, enableMenu=False)
        self.addItem, self.setLimits = view.addItem, view.setLimits
        self.setXRange, self.setYRange = view.setXRange, view.setYRange
        self._axes = {side: Axis(side, _INK, _INK, linkView=view) for side in ("left", "bottom")}
        (small := QFont()).setPixelSize(10)
        for axis in self._axes.values():
            axis.setStyle(maxTickLevel=0, tickFont=small, hideOverlappingLabels=False)
        self.setCentralItem(whole := pyqtgraph.GraphicsWidget())
        grid = QGraphicsGridLayout(whole)
        grid.setContentsMargins(1, 8, 16, 1)  # room for the outermost numbers
        grid.setSpacing(0)
        grid.addItem(self._axes["left"], 0, 0)
        grid.addItem(view, 0, 1)
        grid.addItem(self._axes["bottom"], 1, 1)

    def getAxis(self, side: str) -> Axis:
        return self._axes[side]


class Plot(Card):
    """Curves by name and colour. The title carries the unit."""

    def __init__(self, title: str, curves: Mapping[str, str], *, logarithmic: bool = False) -> None:
        self.graph = Graph()
        self.graph.getAxis("left").setWidth(40 if logarithmic else 32)
        if logarithmic:
            ticks = [(log10(value := step * 10.0**power), f"{value:g}") for power in range(-4, 4) for step in (1, 2, 5)]
            self.graph.getAxis("left").setTicks([ticks])
            self.graph.setLimits(minYRange=1)
        width = round(self.graph.devicePixelRatio())  # a pen counts the screen's own pixels, so would be a hair at 4K
        pens = {name: pyqtgraph.mkPen(colour, width=width) for name, colour in curves.items()}
        self.curves = {name: pyqtgraph.PlotDataItem(pen=pen, connect="finite") for name, pen in pens.items()}
        for curve in self.curves.values():
            curve.setLogMode(False, logarithmic)
            self.graph.addItem(curve)
        self._cursor = pyqtgraph.InfiniteLine(pen=_INK)
        self._cursor.hide()
        self.graph.addItem(self._cursor, ignoreBounds=True)
        named = {name: colour for name, colour in curves.items() if name}
        self.heading, self._empty = Text(title, "heading"), Text(role="note")
        self._empty.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self._pages = QStackedWidget()
        self._pages.addWidget(self.graph)
        self._pages.addWidget(self._empty)
        super().__init__("", row(self.heading, None, legend(named)), self._pages)
        self.body.setContentsMargins(10, 8, 10, 4)
        self.body.setStretch(1, 1)
        self.body.setSpacing(2)

    def show_curve(self, name: str, x: Array, y: Array) -> None:
        """A NaN leaves a gap."""
        self.curves[name].setData(x, y)
        self._pages.setCurrentWidget(self._empty if self._empty.text() and not len(x) else self.graph)

    def say_while_empty(self, text: str) -> None:
        """In place of axes whose numbers would mean nothing."""
        self._empty.setText(text)
        self._pages.setCurrentWidget(self._empty)

    def show_cursor(self, x: float | None) -> None:
        self._cursor.setVisible(x is not None)
        self._cursor.setValue(x or 0)
