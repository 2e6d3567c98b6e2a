"""The picture that every tab shows: overlays, zoom at the cursor, and clicks in the picture's own pixels."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF, QSize, Qt, Signal
from PySide6.QtGui import QColor, QImage, QMouseEvent, QPainter, QPaintEvent, QPen, QWheelEvent
from PySide6.QtWidgets import QApplication, QSizePolicy, QWidget

from core.arrays import Array, Image
from core.imaging import Dots, Label, Lines, Overlay
from widgets.common.theme import COLOURS

MAX_SCALE = 40  # screen pixels for one of the picture's
_PADDING_PX = 12  # of a label's plate
_SHADE = QColor(10, 12, 16, 200)


def to_qimage(image: Image) -> QImage:
    """Shares the array's memory where it can, and keeps it alive."""
    image = np.ascontiguousarray(image)
    layout = QImage.Format.Format_BGR888 if image.ndim == 3 else QImage.Format.Format_Grayscale8
    return QImage(image.data, image.shape[1], image.shape[0], image.strides[0], layout)


class PictureArea(QWidget):
    """A dark, rounded area with a caption in its corner, which says what to do while it is empty."""

    def __init__(self, placeholder: str = "") -> None:
        super().__init__()
        self.placeholder, self.caption = placeholder, ""
        self.caption_below = False
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        self.setMinimumSize(160, 120)

    def sizeHint(self) -> QSize:
        return QSize(480, 360)

    def set_caption(self, caption: str) -> None:
        if caption != self.caption:
            self.caption = caption
            self.update()

    def paint_content(self, painter: QPainter) -> bool:
        """Draw what there is, and say whether there was anything."""
        raise NotImplementedError

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(COLOURS["stage"])
            painter.drawRoundedRect(self.rect(), 8, 8)
            if not self.paint_content(painter):
                painter.setPen(COLOURS["on_stage"])
                flags = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap
                painter.drawText(self.rect().adjusted(40, 0, -40, 0), flags, self.placeholder)
            elif self.caption:
                paint_label(
                    painter, self.caption, QPointF(8, self.height() - 8 if self.caption_below else 32), COLOURS["white"]
                )


class ImageCanvas(PictureArea):
    """The wheel zooms, a drag pans, and the right button shows the whole picture again."""

    clicked = Signal(float, float)  # x and y in the picture, with pixel centres at whole numbers

    def __init__(self, placeholder: str = "") -> None:
        super().__init__(placeholder)
        self.image: Image | None = None
        self.overlays: Sequence[Overlay] = ()
        self._zoom = 1.0  # times the scale that fits
        self._middle = np.full(2, 0.5)  # the spot at the widget's centre, as shares of the picture's width and height
        self._pressed: QPointF | None = None
        self._panning = False

    def show_image(self, image: Image | None, overlays: Sequence[Overlay] = ()) -> None:
        """Replaces what was there: a frame that was not drawn in time is dropped. The zoom stays."""
        self.image, self.overlays = image, overlays
        self.update()

    def show_overlays(self, overlays: Sequence[Overlay]) -> None:
        self.show_image(self.image, overlays)

    def clear(self, placeholder: str) -> None:
        self.placeholder = placeholder
        self.show_image(None)

    def fit(self) -> None:
        self._zoom, self._middle = 1.0, np.full(2, 0.5)
        self.update()

    def zoom_to(self, pixels: Array, least: float = 1) -> None:
        """So that these (n, 2), or `least` pixels round them, fill about two thirds of the widget."""
        low, high = pixels.min(axis=0), pixels.max(axis=0)
        self.fit()
        self._zoom = max(1.0, min(2 / 3 * (self._room / (high - low + least)).min(), MAX_SCALE) / self.scale)
        self._pan((low + high) / 2 + 0.5 - self._picture_size / 2)

    @property
    def zoomed(self) -> bool:
        return self._zoom > 1

    @property
    def scale(self) -> float:
        """Screen pixels for one of the picture's."""
        return float(self._zoom * (self._room / self._picture_size).min())

    def to_widget(self, pixels: Array) -> Array:
        return (np.asarray(pixels) + 0.5 - self._middle * self._picture_size) * self.scale + self._room / 2

    def to_picture(self, position: QPointF) -> Array:
        from_middle = np.array([position.x(), position.y()]) - self._room / 2
        return from_middle / self.scale + self._middle * self._picture_size - 0.5

    def paint_content(self, painter: QPainter) -> bool:
        if self.image is None:
            return False
        corners = self.to_widget(np.array([np.zeros(2), self._picture_size]) - 0.5)
        area = QRectF(QPointF(*corners[0]), QPointF(*corners[1]))
        painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform, self.scale < 4)  # close up, show true pixels
        painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
        painter.drawImage(area, to_qimage(self.image))
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.save()
        painter.setClipRect(area)
        for overlay in self.overlays:
            self._paint_overlay(painter, overlay)
        painter.restore()
        return True

    def wheelEvent(self, event: QWheelEvent) -> None:
        under_cursor = self.to_picture(event.position())
        max_zoom = max(1.0, MAX_SCALE * self._zoom / self.scale)
        self._zoom = float(np.clip(self._zoom * 1.25 ** (event.angleDelta().y() / 120), 1, max_zoom))
        self._pan(under_cursor - self.to_picture(event.position()))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.RightButton:
            self.fit()
        else:
            self._pressed, self._panning = event.position(), False

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._pressed is None:
            return
        self._panning |= (event.position() - self._pressed).manhattanLength() >= QApplication.startDragDistance()
        if self._panning:
            self._pan(self.to_picture(self._pressed) - self.to_picture(event.position()))
            self._pressed = event.position()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        was_click = self._pressed is not None and not self._panning and event.button() == Qt.MouseButton.LeftButton
        self._pressed, pixel = None, self.to_picture(event.position())
        if was_click and self.image is not None and np.all((pixel >= -0.5) & (pixel <= self._picture_size - 0.5)):
            self.clicked.emit(*pixel.tolist())

    @property
    def _room(self) -> Array:
        return np.array([self.width(), self.height()], float)

    @property
    def _picture_size(self) -> Array:
        return self._room if self.image is None else np.array(self.image.shape[1::-1], float)

    def _pan(self, pixels: Array) -> None:
        half_shown = np.minimum(self._room / self.scale / self._picture_size / 2, 0.5)
        self._middle = np.clip(self._middle + pixels / self._picture_size, half_shown, 1 - half_shown)
        self.update()

    def _paint_overlay(self, painter: QPainter, overlay: Overlay) -> None:
        colour = QColor(overlay.colour)
        match overlay:
            case Lines():
                segments = self.to_widget(overlay.segments)
                paint_lines(painter, segments, _SHADE, overlay.width + 2)  # so that it shows on any print
                paint_lines(painter, segments, colour, overlay.width, dashed=overlay.dashed)
            case Dots():
                painter.setPen(QPen(_SHADE, 1) if overlay.filled else QPen(colour, 1.5))
                painter.setBrush(colour if overlay.filled else Qt.BrushStyle.NoBrush)
                for x, y in self.to_widget(overlay.pixels).tolist():
                    painter.drawEllipse(QPointF(x, y), overlay.radius, overlay.radius)
            case Label():
                width = painter.fontMetrics().horizontalAdvance(overlay.text) + _PADDING_PX
                aside = -overlay.gap - width if overlay.leftwards else overlay.gap
                corner = QPointF(*self.to_widget(overlay.pixel)) + QPointF(aside, -overlay.gap)
                paint_label(painter, overlay.text, corner, colour)


def paint_lines(painter: QPainter, segments: Array, colour: QColor, width: float, *, dashed: bool = False) -> None:
    style = Qt.PenStyle.DashLine if dashed else Qt.PenStyle.SolidLine
    painter.setPen(QPen(colour, width, style, Qt.PenCapStyle.FlatCap))
    painter.drawLines([QLineF(*ends) for ends in segments.reshape(-1, 4).tolist()])


def paint_label(painter: QPainter, text: str, bottom_left: QPointF, colour: QColor) -> None:
    """On a dark plate, so that it can be read on any picture."""
    metrics = painter.fontMetrics()
    plate = QRectF(0, 0, metrics.horizontalAdvance(text) + _PADDING_PX, metrics.height() + 6)
    plate.moveBottomLeft(bottom_left)
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(_SHADE)
    painter.drawRoundedRect(plate, 4, 4)
    painter.setPen(colour)
    painter.drawText(plate, Qt.AlignmentFlag.AlignCenter, text)
