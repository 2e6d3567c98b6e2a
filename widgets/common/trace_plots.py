"""The force, the path and the mating curve of one cycle, as it runs or as it is replayed."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import pyqtgraph
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QWidget

from core.arrays import Array
from core.imaging import BLUE, GREEN, ORANGE, RED
from widgets.common import GAP, row, stretched, tipped
from widgets.common.plots import Plot

NO_TRACE = np.zeros((0, 7))
BAND_OPACITY = 0.2


class MatingPlot(Plot):
    """Force against depth within its envelope, as a press monitor shows it."""

    def __init__(self) -> None:
        super().__init__("Mating (N)", {"": BLUE})
        tipped(self, "The plug's force against its depth. It must stay in the green band, which was learnt.")
        self.graph.getAxis("bottom").unit = " mm"
        self.low, self.high = (pyqtgraph.PlotDataItem(pen=GREEN) for _ in range(2))
        (fill := QColor(GREEN)).setAlphaF(BAND_OPACITY)
        for item in (self.low, self.high, pyqtgraph.FillBetweenItem(self.low, self.high, fill)):
            self.graph.addItem(item)

    def show_mating(self, curve: Sequence[Sequence[float]], envelope: Sequence[Sequence[float]]) -> None:
        """As an `InsertResult` has them. With no curve, the plot is hidden."""
        (depths, forces), (at, low, high) = np.reshape(curve, (-1, 2)).T, np.reshape(envelope, (-1, 3)).T
        self.show_curve("", 1000 * depths, forces)
        self.low.setData(1000 * at, low)
        self.high.setData(1000 * at, high)
        self.setVisible(bool(curve))


class TracePlots(QWidget):
    def __init__(self, while_empty: str) -> None:
        super().__init__()
        self.force = Plot("Force (N)", {"lateral": ORANGE, "axial": BLUE})
        self.force.graph.setLimits(yMin=-3, minYRange=12)  # or the sensor's noise would fill the plot
        self.path = Plot("Path (mm)", {"x": RED, "y": GREEN, "height": BLUE})
        for plot, tip in (
            (self.force, "The force on the tool, since the cycle began"),
            (self.path, "How far the tool has moved sideways since the cycle began, and its height"),
        ):
            tipped(plot, tip).say_while_empty(while_empty)
            plot.graph.getAxis("bottom").unit = " s"
        self.mating = MatingPlot()
        self.setLayout(stretched(row(self.force, self.path, self.mating, gap=GAP), 1, 1, 1))
        self.show_trace(NO_TRACE)
        self.show_mating()

    def show_trace(self, trace: Array) -> None:
        """As `CycleRecording.trace` gives it. An arm with no force reading shows its path alone."""
        seconds, positions, forces = trace[:, 0], 1000 * trace[:, 1:4], trace[:, 4:]
        if len(trace):
            self.force.setVisible(bool(np.isfinite(forces).any()))
        self.force.show_curve("lateral", seconds, np.hypot(forces[:, 0], forces[:, 1]))
        self.force.show_curve("axial", seconds, forces[:, 2])
        positions[:, :2] -= positions[:1, :2]
        for name, values in zip(self.path.curves, positions.T, strict=True):
            self.path.show_curve(name, seconds, values)

    def show_mating(self, curve: Sequence[Sequence[float]] = (), envelope: Sequence[Sequence[float]] = ()) -> None:
        """It takes the path's place, since there is no room for three."""
        self.mating.show_mating(curve, envelope)
        self.path.setVisible(not curve)

    def show_cursor(self, seconds: float | None) -> None:
        self.force.show_cursor(seconds)
        self.path.show_cursor(seconds)
