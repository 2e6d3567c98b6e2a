"""A taught part in 3D. It is drawn with QPainter, so it needs no OpenGL and looks the same on every PC."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np
from PySide6.QtCore import QPointF, Qt, Signal
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPen, QWheelEvent

from core.arrays import Array
from core.geometry import BOX_EDGES, Box, Pose
from core.imaging import AXIS_COLOURS, BLUE, GREEN, YELLOW
from widgets.common.canvas import PictureArea, paint_label, paint_lines
from widgets.common.theme import COLOURS

FIRST_ANGLES = -1.0, 0.55  # round the vertical, and above the table
THINNEST = 0.001  # of the box, in metres
GRIP = 12  # screen pixels round a handle
_GREYS = np.linspace(0, 256, 9)
_EYE_DISTANCE = 5  # in radii of the scene
_FRUSTUM = np.array([[0, 0, 0], [-4, -3, 6], [4, -3, 6], [4, 3, 6], [-4, 3, 6]]) / 6
_FRUSTUM_EDGES = np.array([[0, 1], [0, 2], [0, 3], [0, 4], [1, 2], [2, 3], [3, 4], [4, 1]])


@dataclass(frozen=True, eq=False)
class Scene:
    """All in the part's frame."""

    points: Array  # (n, 3)
    normals: Array  # (n, 3)
    shades: Array  # (n,) uint8
    box: Box
    cameras: Sequence[Pose] = ()  # part_from_camera
    named_points: dict[str, Array] = field(default_factory=dict)
    lines: Sequence[tuple[Array, str, float]] = ()  # segments (n, 2, 3), with their colour and width


class OrbitView(PictureArea):
    """A drag turns the scene, the wheel zooms, and the right button goes back to the first view.

    Without cameras in the scene, each face of the box has a handle to drag.
    """

    box_dragged = Signal(Box)

    def __init__(self, placeholder: str) -> None:
        super().__init__(placeholder)
        self.scene: Scene | None = None
        self.box = Box(np.zeros(3), np.ones(3))
        self._middle, self._radius = np.zeros(3), 1.0
        self._angles, self._zoom = np.array(FIRST_ANGLES), 1.0
        self._last: Array | None = None  # where the mouse was, while its button is down
        self._handle: int | None = None  # under the mouse
        self.setMouseTracking(True)

    def show_scene(self, scene: Scene | None) -> None:
        self.scene = scene
        if scene:
            self.box = scene.box
            everything = np.vstack([scene.points, scene.box.corners, *(pose.translation for pose in scene.cameras)])
            self._middle = Box.around(everything).centre
            self._radius = float(np.linalg.norm(everything - self._middle, axis=1).max())
        self.update()

    def to_widget(self, points: Array) -> Array:
        seen = self._eye.inverse().apply(points)
        focal = 0.52 * min(self.width(), self.height()) * _EYE_DISTANCE * self._zoom
        return focal * seen[..., :2] / seen[..., 2:].clip(1e-6) + [self.width() / 2, self.height() / 2]

    @property
    def handles(self) -> Array:
        """(6, 3) middles of the faces: low x, y and z, then high."""
        return self.box.centre + np.vstack([-np.diag(self.box.size), np.diag(self.box.size)]) / 2

    def paint_content(self, painter: QPainter) -> bool:
        if not (scene := self.scene):
            return False
        self._paint_floor(painter)
        dot = np.sqrt(self._zoom) * min(self.width(), self.height()) / 105  # so that it looks as solid on any screen
        self._paint_points(painter, scene, 1.5 if scene.cameras else dot)
        edges = self.to_widget(self.box.corners)[np.array(BOX_EDGES)]
        paint_lines(painter, edges, QColor(BLUE), 1 if scene.cameras else 2)
        if scene.cameras:
            frusta = self.to_widget(np.array([pose.apply(0.06 * self._radius * _FRUSTUM) for pose in scene.cameras]))
            paint_lines(painter, frusta[:, _FRUSTUM_EDGES], QColor(GREEN), 1)
        else:
            for segments, colour, width in scene.lines:
                paint_lines(painter, self.to_widget(segments), QColor(colour), width)
            self._paint_frame(painter, scene)
        return True

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.RightButton:
            self._angles, self._zoom = np.array(FIRST_ANGLES), 1.0
        else:
            self._last = _position(event)
            self._handle = self._handle_at(self._last)
        self.update()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        position = _position(event)
        if self._last is None:
            self._handle = self._handle_at(position)
            self.setCursor(Qt.CursorShape.OpenHandCursor if self._handle is None else Qt.CursorShape.SizeAllCursor)
        elif self._handle is None:
            self._angles += (position - self._last) * [-0.008, 0.008]
            self._angles[1] = np.clip(self._angles[1], -1.55, 1.55)
        else:
            self._drag_face(self._handle, position - self._last)
        self._last = None if self._last is None else position
        self.update()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self._last = None
        if self.scene and self.box is not self.scene.box:
            self.box_dragged.emit(self.box)

    def wheelEvent(self, event: QWheelEvent) -> None:
        self._zoom = float(np.clip(self._zoom * 1.2 ** (event.angleDelta().y() / 120), 0.5, 8))
        self.update()

    @property
    def _eye(self) -> Pose:
        azimuth, elevation = self._angles
        outwards = np.array(
            [np.cos(azimuth) * np.cos(elevation), np.sin(azimuth) * np.cos(elevation), np.sin(elevation)]
        )
        return Pose.looking_at(self._middle + _EYE_DISTANCE * self._radius * outwards, self._middle, (0, 0, -1))

    def _handle_at(self, position: Array) -> int | None:
        if not self.scene or self.scene.cameras:
            return None
        gaps = np.linalg.norm(self.to_widget(self.handles) - position, axis=1)
        return int(gaps.argmin()) if gaps.min() < GRIP else None

    def _drag_face(self, handle: int, pixels: Array) -> None:
        side, axis = divmod(handle, 3)
        step = 0.01 * self._radius
        start, end = self.to_widget(self.handles[handle] + np.outer([0, step], np.eye(3)[axis]))
        # A face seen square on hardly moves on the screen, so the floor under the divisor keeps it from leaping.
        offset = step * (pixels @ (end - start)) / max((end - start) @ (end - start), 0.2)
        bounds = np.array([self.box.low, self.box.high])
        reach = (bounds[0, axis] + THINNEST, np.inf) if side else (-np.inf, bounds[1, axis] - THINNEST)
        bounds[side, axis] = np.clip(bounds[side, axis] + offset, *reach)
        self.box = Box(*bounds)

    def _paint_floor(self, painter: QPainter) -> None:
        steps = np.linspace(-0.8, 0.8, 9) * self._radius
        across = np.array([[[step, steps[0], 0], [step, steps[-1], 0]] for step in steps])
        under_part = np.array([*self._middle[:2], self.box.low[2]])
        lines = self.to_widget(np.vstack([across, across[..., [1, 0, 2]]]) + under_part)
        paint_lines(painter, lines, QColor(255, 255, 255, 26), 1)

    def _paint_points(self, painter: QPainter, scene: Scene, size: float) -> None:
        """Those that face away are faint, so that the part looks solid."""
        pixels = self.to_widget(scene.points)
        facing = np.einsum("ij,ij->i", scene.normals, self._eye.translation - scene.points) > 0
        groups = [(~facing, QColor(120, 135, 160, 45))]
        for darkest, lightest in pairwise(_GREYS):
            grey = round(70 + 185 * lightest / 256)
            groups.append((facing & (scene.shades >= darkest) & (scene.shades < lightest), QColor(grey, grey, grey)))
        for members, colour in groups:
            painter.setPen(QPen(colour, size))
            painter.drawPoints([QPointF(x, y) for x, y in pixels[members].tolist()])

    def _paint_frame(self, painter: QPainter, scene: Scene) -> None:
        for letter, tip, colour in zip("xyz", 0.6 * self._radius * np.eye(3), AXIS_COLOURS, strict=True):
            ends = self.to_widget(np.array([np.zeros(3), tip]))
            paint_lines(painter, ends, QColor(colour), 2.5)
            paint_label(painter, letter, QPointF(*ends[1]), QColor(colour))
        for name, point in scene.named_points.items():
            spot = QPointF(*self.to_widget(point))
            paint_label(painter, name, spot + QPointF(4, -4), QColor(YELLOW))
            painter.drawEllipse(spot, 4, 4)
        painter.setPen(QPen(COLOURS["white"], 1.5))
        for number, (x, y) in enumerate(self.to_widget(self.handles).tolist()):
            painter.setBrush(QColor(YELLOW if number == self._handle else BLUE))
            painter.drawEllipse(QPointF(x, y), 6, 6)


def _position(event: QMouseEvent) -> Array:
    return np.array([event.position().x(), event.position().y()])
