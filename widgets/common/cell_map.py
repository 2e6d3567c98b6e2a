"""The cell from above and from the side: its boxes, its taught positions, the TCP and a path."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QBrush, QColor, QPainter, QPen

from core.arrays import Array
from core.geometry import Box
from core.imaging import BLUE, GREEN, ORANGE, RED, WHITE, YELLOW
from core.motion import TaughtLayout
from widgets.common.canvas import PictureArea, paint_lines
from widgets.common.theme import COLOURS

# As one who faces the arm sees it: y to the right, and x towards the viewer or z up. Screen y points down.
VIEWS = {
    "From above: Y right, X down": np.array([[0, 1, 0], [1, 0, 0]]),
    "From the front: Y right, Z up": np.array([[0, 1, 0], [0, 0, -1]]),
}
MARGIN_PX, TITLE_PX = 14, 20
PADDING_M = 0.04
_LABELS = {"TCP": (-22, -4), "home": (4, -7)}  # elsewhere than the others, since they often meet


@dataclass(frozen=True, eq=False)
class Drawing:
    taught: TaughtLayout
    tip: Array
    corner: Array | None = None  # of a box that is being taught, whose opposite corner is the tip
    path: Array | None = None  # (n, 3)
    stops: Array | None = None  # (n, 3)


class CellMap(PictureArea):
    def __init__(self) -> None:
        super().__init__("No arm is connected")
        self.drawing: Drawing | None = None

    def show_drawing(self, drawing: Drawing | None) -> None:
        self.drawing = drawing
        self.update()

    def paint_content(self, painter: QPainter) -> bool:
        if not (drawing := self.drawing):
            return False
        boxes = filter(None, (drawing.taught.workspace, *(drawing.taught.keep_out or ())))
        points = [drawing.corner, drawing.path, *_positions(drawing).values(), *(box.corners for box in boxes)]
        whole = Box.around(np.vstack([some for some in points if some is not None]), PADDING_M)
        room = np.array([self.width() / len(VIEWS) - 2 * MARGIN_PX, self.height() - 2 * MARGIN_PX - TITLE_PX])
        scale = min((room / (np.abs(axes) @ whole.size)).min() for axes in VIEWS.values())
        for number, (title, axes) in enumerate(VIEWS.items()):
            left = number * self.width() / len(VIEWS) + MARGIN_PX
            painter.setPen(COLOURS["on_stage"])
            painter.drawText(QPointF(left, MARGIN_PX + 8), title)
            centre = (left, MARGIN_PX + TITLE_PX) + room / 2
            _View(painter, scale * axes, centre - scale * axes @ whole.centre).paint(drawing, whole)
        return True


@dataclass(frozen=True, eq=False)
class _View:
    painter: QPainter
    axes: Array  # (2, 3) pixels a metre
    origin: Array

    def paint(self, drawing: Drawing, whole: Box) -> None:
        taught, from_above = drawing.taught, not self.axes[:, 2].any()
        for name, height in (("table", taught.table), ("crossing", taught.crossing_height)):
            if height is not None and not from_above:
                ends = self._pixels(np.array([[0, whole.low[1], height], [0, whole.high[1], height]]))
                paint_lines(self.painter, ends, COLOURS["on_stage"], 1.5, dashed=name != "table")
                self.painter.drawText(QPointF(*ends[0] + (18, 13 if name == "table" else -4)), name)
        if taught.bounds:
            self._box(taught.bounds, BLUE, Qt.BrushStyle.NoBrush)
        for box in taught.keep_out or ():
            self._box(box, RED, Qt.BrushStyle.BDiagPattern)
        if drawing.corner is not None:
            self._box(Box.around(np.array([drawing.corner, drawing.tip])), YELLOW, Qt.BrushStyle.Dense7Pattern)
        if drawing.path is not None:
            corners = self._pixels(drawing.path)
            paint_lines(self.painter, np.stack([corners[:-1], corners[1:]], axis=1), QColor(ORANGE), 1)
        for stop in () if drawing.stops is None else drawing.stops:
            self._dot(stop, ORANGE, 2)
        for name, position in _positions(drawing).items():
            if position is not None:
                self._dot(position, {"TCP": YELLOW, "base": WHITE}.get(name, GREEN), 4)
                if from_above:
                    self.painter.drawText(QPointF(*self._pixels(position) + _LABELS.get(name, (-12, 17))), name)

    def _pixels(self, points: Array) -> Array:
        return points @ self.axes.T + self.origin

    def _box(self, box: Box, colour: str, fill: Qt.BrushStyle) -> None:
        self.painter.setPen(QPen(QColor(colour), 1.5))
        self.painter.setBrush(QBrush(QColor(colour), fill))
        self.painter.drawRect(QRectF(QPointF(*self._pixels(box.low)), QPointF(*self._pixels(box.high))).normalized())

    def _dot(self, point: Array, colour: str, radius: float) -> None:
        self.painter.setPen(QColor(colour))
        self.painter.setBrush(QColor(colour))
        self.painter.drawEllipse(QPointF(*self._pixels(point)), radius, radius)


def _positions(drawing: Drawing) -> dict[str, Array | None]:
    taught = drawing.taught
    return {
        "base": np.zeros(3),
        "board": taught.teaching_spot,
        "socket": taught.socket_spot,
        "home": taught.home.translation if taught.home else None,
        "TCP": drawing.tip,
    }
