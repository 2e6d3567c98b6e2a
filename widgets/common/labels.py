"""Texts, and states shown as an icon with words."""

from __future__ import annotations

from collections.abc import Mapping
from enum import Enum
from typing import Literal

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import (
    QFrame,
    QHBoxLayout,
    QLabel,
    QWidget,
)

from widgets.common.layouts import row
from widgets.common.theme import icon
from widgets.common.tips import plain_tip

MAX_WORD_WIDTH_PX = 150
Role = Literal["body", "note", "heading", "figure", "badge", "brand"]


class Level(Enum):
    """Each has its own shape as well as its own colour."""

    OFF = "circle-outline", "muted"
    INFO = "information", "accent"
    GOOD = "check-circle", "good"
    WARNING = "alert", "warning"
    BAD = "close-octagon", "bad"


class Text(QLabel):
    """A label that shows users' text as it is, never as markup."""

    def __init__(self, text: str = "", role: Role = "body") -> None:
        super().__init__()
        self.setTextFormat(Qt.TextFormat.PlainText)
        self.setText(text)
        self.setProperty("role", role)
        self.setWordWrap(role in ("body", "note"))

    def minimumSizeHint(self) -> QSize:
        """A long name or path with no space in it is cut off, where Qt would widen the window for it."""
        hint = super().minimumSizeHint()
        return QSize(min(hint.width(), MAX_WORD_WIDTH_PX), hint.height())


class Sign(QWidget):
    """The icon of a level."""

    def __init__(self, size: int = 18) -> None:
        super().__init__()
        self.level = Level.OFF
        self.setFixedSize(size, size)

    def set_level(self, level: Level) -> None:
        if level != self.level:
            self.level = level
            self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            icon(*self.level.value).paint(painter, self.rect())


class Lamp(QWidget):
    """A state, as an icon and in words."""

    def __init__(self, text: str = "", *, large: bool = False, wrap: bool = False) -> None:
        super().__init__()
        self.sign, self.label = Sign(22 if large else 18), Text(text, "figure" if large else "body")
        self.label.setWordWrap(wrap)
        layout = QHBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(6)
        layout.addWidget(self.sign, alignment=Qt.AlignmentFlag.AlignTop if wrap else Qt.AlignmentFlag.AlignVCenter)
        layout.addWidget(self.label, 1)

    def set(self, level: Level, text: str, tip: str = "") -> None:
        self.sign.set_level(level)
        self.label.setText(text)
        self.setToolTip(plain_tip(tip))


def legend(colours: Mapping[str, str], gap: int = 8) -> QHBoxLayout:
    """Names, each after a swatch of its colour."""
    keys = []
    for name, colour in colours.items():
        swatch, label = QFrame(), Text(name, "note")
        swatch.setFixedSize(9, 9)
        swatch.setStyleSheet(f"background: {colour}; border-radius: 2px")
        label.setWordWrap(False)
        keys.append(row(swatch, label, gap=4))
    return row(*keys, gap=gap)
