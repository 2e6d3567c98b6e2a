"""Registers against time, each as a band of its values, as a logic analyser draws a bus."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from itertools import pairwise

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from widgets.common.theme import COLOURS

SPAN_S, TICK_S = 15, 5
NAME_WIDTH_PX, LANE_HEIGHT_PX, AXIS_HEIGHT_PX = 96, 24, 16

Lane = Sequence[tuple[float, str]]  # how long ago each value began, the oldest first


class TimingDiagram(QWidget):
    def __init__(self, names: Sequence[str]) -> None:
        super().__init__()
        self.lanes: Mapping[str, Lane] = dict.fromkeys(names, ())
        self.setFixedHeight(len(names) * LANE_HEIGHT_PX + AXIS_HEIGHT_PX)

    def show_lanes(self, lanes: Mapping[str, Lane]) -> None:
        self.lanes = lanes
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            for place, (name, lane) in enumerate(self.lanes.items()):
                top = place * LANE_HEIGHT_PX
                painter.setPen(COLOURS["muted"])
                painter.drawText(QRectF(0, top, NAME_WIDTH_PX, LANE_HEIGHT_PX), Qt.AlignmentFlag.AlignVCenter, name)
                self._paint_lane(painter, top, lane)
            painter.setPen(COLOURS["muted"])
            for age in range(0, SPAN_S, TICK_S):
                label = QRectF(0, self.height() - AXIS_HEIGHT_PX, self._x(age), AXIS_HEIGHT_PX)
                painter.drawText(label, Qt.AlignmentFlag.AlignRight, f"{age} s ago" if age else "now")

    def _paint_lane(self, painter: QPainter, top: int, lane: Lane) -> None:
        for (began, text), (ended, _) in pairwise([*lane, (0.0, "")]):
            if ended < SPAN_S:
                left = self._x(min(began, SPAN_S))
                band = QRectF(left, top + 2, max(self._x(ended) - left - 2, 1), LANE_HEIGHT_PX - 4)
                painter.fillRect(band, COLOURS["chosen"])
                painter.fillRect(QRectF(left, band.top(), 1, band.height()), COLOURS["accent"])
                if painter.fontMetrics().horizontalAdvance(text) + 4 < band.width():
                    painter.setPen(COLOURS["text"])
                    painter.drawText(band, Qt.AlignmentFlag.AlignCenter, text)

    def _x(self, age_s: float) -> float:
        return self.width() - (self.width() - NAME_WIDTH_PX) * age_s / SPAN_S
