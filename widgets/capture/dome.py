"""The views round a part, seen from above: the middle is straight down, the rim is low over the table."""

from __future__ import annotations

import numpy as np
from PySide6.QtCore import QLineF, QPointF, Qt, Signal
from PySide6.QtGui import QMouseEvent, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QWidget

from core.arrays import Array
from core.reconstruction import Dome, even_targets
from widgets.common.theme import COLOURS

SPOT = 5.0  # pixels


class DomeView(QWidget):
    """Covered views are filled, open ones hollow; a ring marks the next, and a cross the camera."""

    picked = Signal(int)  # the target nearest to a click

    def __init__(self) -> None:
        super().__init__()
        self.dome = Dome(even_targets(), np.zeros((0, 3)))
        self.next: int | None = None
        self._present: Array | None = None
        self.setFixedHeight(170)
        self.setAccessibleName("Views round the part")
        self.setToolTip("Filled: covered. Hollow: open. Ring: the next view. Cross: the camera.")

    def show_dome(self, dome: Dome, present: Array | None) -> None:
        self.dome, self._present, self.next = dome, present, dome.next_target(present)
        self.update()

    def place_of(self, direction: Array) -> QPointF:
        tilt, rim = np.arccos(np.clip([-direction[2], -self.dome.targets[:, 2].max()], -1, 1))
        reach = min(tilt / (1.08 * rim), 1) * self._radius
        bearing = np.arctan2(direction[1], direction[0])
        return self.rect().toRectF().center() + QPointF(reach * np.cos(bearing), reach * np.sin(bearing))

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        gaps = [QLineF(self.place_of(target), event.position()).length() for target in self.dome.targets]
        if event.button() == Qt.MouseButton.LeftButton and min(gaps) < 3 * SPOT:
            self.picked.emit(int(np.argmin(gaps)))

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(COLOURS["line"])
            painter.setBrush(COLOURS["raised"])
            for share in (1, 2 / 3, 1 / 3):
                painter.drawEllipse(self.rect().toRectF().center(), share * self._radius, share * self._radius)
            for target, covered in zip(self.dome.targets, self.dome.covered, strict=True):
                painter.setPen(QPen(COLOURS["good" if covered else "faint"], 1.5))
                painter.setBrush(COLOURS["good" if covered else "surface"])
                painter.drawEllipse(self.place_of(target), SPOT, SPOT)
            painter.setBrush(Qt.BrushStyle.NoBrush)
            if self.next is not None:
                painter.setPen(QPen(COLOURS["accent"], 2.5))
                painter.drawEllipse(self.place_of(self.dome.targets[self.next]), SPOT + 3.5, SPOT + 3.5)
            if self._present is not None:
                painter.setPen(QPen(COLOURS["text"], 2))
                place = self.place_of(self._present)
                for arm in QPointF(7, 0), QPointF(0, 7):
                    painter.drawLine(place - arm, place + arm)

    @property
    def _radius(self) -> float:
        return min(self.width(), self.height()) / 2 - SPOT
