"""The panel beside a tab's picture: its cards, figures and lists."""

from __future__ import annotations

from collections.abc import Mapping

from PySide6.QtCore import Qt
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import (
    QFormLayout,
    QFrame,
    QLayout,
    QListWidget,
    QScrollArea,
    QWidget,
)

from widgets.common.labels import Text
from widgets.common.layouts import GAP, column, row
from widgets.common.theme import COLOURS
from widgets.common.tips import tipped

PANEL_WIDTH = 300


def lay_out_tab(tab: QWidget, main: QWidget | QLayout, *cards: QWidget) -> None:
    """The picture with most of the room, and beside it a panel of cards that scrolls on a small screen."""
    panel = QWidget()
    panel.setObjectName("panel")
    panel.setLayout(column(*cards, None))
    scroller = QScrollArea()
    scroller.setWidget(panel)
    scroller.setWidgetResizable(True)
    scroller.setFixedWidth(PANEL_WIDTH)
    scroller.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
    layout = row(main, scroller, gap=GAP)
    layout.setStretch(0, 1)
    tab.setLayout(layout)


class Card(QFrame):
    """A titled group of controls, one below the other."""

    def __init__(self, title: str, *items: QWidget | QLayout) -> None:
        super().__init__()
        self.body = column(*([Text(title.upper(), "heading")] if title else []), *items, gap=7)
        self.body.setContentsMargins(12, 10, 12, 12)
        self.setLayout(self.body)


class Figures(QWidget):
    """Named values, one a line. A name that begins as one of `meanings` is explained by its tooltip."""

    def __init__(self, meanings: Mapping[str, str] | None = None) -> None:
        super().__init__()
        self._meanings = meanings or {}
        self.values: dict[str, Text] = {}
        self._form = QFormLayout(self)
        self._form.setContentsMargins(0, 0, 0, 0)
        self._form.setVerticalSpacing(4)

    def show_values(self, values: Mapping[str, str]) -> None:
        if list(values) != list(self.values):
            while self._form.rowCount():
                self._form.removeRow(0)
            self.values = {name: Text() for name in values}
            for name, label in self.values.items():
                (title := Text(name, "note")).setWordWrap(False)
                label.setAlignment(Qt.AlignmentFlag.AlignRight)
                meaning = next((words for start, words in self._meanings.items() if name.startswith(start)), "")
                self._form.addRow(tipped(title, meaning), tipped(label, meaning))
        for name, value in values.items():
            self.values[name].setText(value)


class Listing(QListWidget):
    def __init__(self, placeholder: str) -> None:
        super().__init__()
        self.placeholder = placeholder
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        if not self.count():
            with QPainter(self.viewport()) as painter:
                painter.setPen(COLOURS["muted"])
                flags = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap
                painter.drawText(self.viewport().rect().adjusted(8, 0, -8, 0), flags, self.placeholder)
