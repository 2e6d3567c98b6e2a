"""The Annotate tab's pictures: a photo with a magnifier, and the live picture that drags the arm."""

from __future__ import annotations

import numpy as np
from PySide6.QtCore import QEvent, QPointF, Qt, Signal
from PySide6.QtGui import QHideEvent, QMouseEvent, QPainter

from core.arrays import Array
from core.imaging import Label
from widgets.common.canvas import ImageCanvas, paint_lines
from widgets.common.theme import COLOURS

MAGNIFIER = 168  # screen pixels a side
MAGNIFIED = 6  # times the canvas's own scale, and at least that many screen pixels for one of the picture's
INSET = 8


class Magnifier(ImageCanvas):
    def __init__(self, canvas: ImageCanvas) -> None:
        super().__init__()
        self._canvas = canvas
        self.setParent(canvas)
        self.setFixedSize(MAGNIFIER, MAGNIFIER)
        self.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        self.hide()

    @property
    def scale(self) -> float:
        return min(MAGNIFIED * max(self._canvas.scale, 1), MAGNIFIER / 6)

    def look_at(self, pixel: Array) -> None:
        """From the top corner that leaves the pixel clear."""
        canvas = self._canvas
        self.show_image(canvas.image, [one for one in canvas.overlays if not isinstance(one, Label)])
        self._middle = (pixel + 0.5) / self._picture_size
        x, y = canvas.to_widget(pixel)
        in_the_way = x > canvas.width() - 1.3 * MAGNIFIER and y < 1.3 * MAGNIFIER
        self.move(INSET if in_the_way else canvas.width() - MAGNIFIER - INSET, INSET)
        self.setVisible(canvas.image is not None)

    def paint_content(self, painter: QPainter) -> bool:
        super().paint_content(painter)
        arms = np.array([[[4, 0], [16, 0]], [[0, 4], [0, 16]]])
        paint_lines(painter, np.vstack([arms, -arms]) + MAGNIFIER / 2, COLOURS["white"], 1)
        painter.setBrush(Qt.BrushStyle.NoBrush)
        painter.drawRect(self.rect())
        return True


class LabelCanvas(ImageCanvas):
    def __init__(self, placeholder: str) -> None:
        super().__init__(placeholder)
        self.magnifier = Magnifier(self)
        self.setMouseTracking(True)
        self.setCursor(Qt.CursorShape.CrossCursor)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        super().mouseMoveEvent(event)
        self.magnifier.look_at(self.to_picture(event.position()))

    def leaveEvent(self, event: QEvent) -> None:
        self.magnifier.hide()


class GuideCanvas(ImageCanvas):
    """While it is `guiding`, a drag is reported and does not pan."""

    grabbed = Signal()
    dragged = Signal(float, float, bool)  # x and y in the picture's pixels, and whether with the right button
    let_go = Signal()

    def __init__(self, placeholder: str) -> None:
        super().__init__(placeholder)
        self.guiding = False
        self._held: QPointF | None = None

    def set_guiding(self, guiding: bool) -> None:
        self.guiding = guiding
        self._release()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if not self.guiding:
            super().mousePressEvent(event)
        elif self._held is None:
            self._held = event.position()
            self.setCursor(Qt.CursorShape.ClosedHandCursor)
            self.grabbed.emit()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._held is None:
            super().mouseMoveEvent(event)
            return
        way, self._held = (event.position() - self._held) / self.scale, event.position()
        self.dragged.emit(way.x(), way.y(), bool(event.buttons() & Qt.MouseButton.RightButton))

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        super().mouseReleaseEvent(event)
        self._release()

    def hideEvent(self, event: QHideEvent) -> None:
        self._release()

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.ActivationChange and not self.isActiveWindow():
            self._release()  # another window would get the release

    def _release(self) -> None:
        self.setCursor(Qt.CursorShape.OpenHandCursor if self.guiding else Qt.CursorShape.ArrowCursor)
        if self._held is not None:
            self._held = None
            self.let_go.emit()
