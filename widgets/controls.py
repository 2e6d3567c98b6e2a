"""The small pieces that every tab is made of."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from enum import Enum
from html import escape
from typing import Literal, TypeVar

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QKeySequence, QPainter, QPaintEvent, QShortcut
from PySide6.QtWidgets import (
    QFormLayout,
    QFrame,
    QHBoxLayout,
    QLabel,
    QLayout,
    QPushButton,
    QScrollArea,
    QVBoxLayout,
    QWidget,
)

from widgets.theme import icon

PANEL_WIDTH = 300
GAP = 10
LONGEST_WORD = 150  # pixels

Role = Literal["body", "note", "heading", "figure", "badge", "brand"]
Control = TypeVar("Control", bound=QWidget)


class Level(Enum):
    """Each has its own shape as well as its own colour."""

    OFF = "circle-outline", "muted"
    INFO = "information", "accent"
    GOOD = "check-circle", "good"
    WARNING = "alert", "warning"
    BAD = "close-octagon", "bad"


def plain_tip(text: str) -> str:
    """Qt would read a tooltip such as `<b>x</b>` as markup."""
    return f"<qt>{escape(text)}</qt>" if text else ""


def tipped(control: Control, tip: str) -> Control:
    """Gives one of Qt's own controls its tooltip, where it is made."""
    control.setToolTip(plain_tip(tip))
    return control


def shortcut(keys: str, parent: QWidget, what: str, then: Callable[[], object]) -> QShortcut:
    """It works while `parent` is in sight. Those that do the same `what` share a line in the list of shortcuts."""
    made = QShortcut(QKeySequence(keys), parent, then)
    made.setWhatsThis(what)
    return made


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
        return QSize(min(hint.width(), LONGEST_WORD), hint.height())


class Button(QPushButton):
    """It can only be disabled with a reason, which is then its tooltip."""

    def __init__(
        self,
        text: str,
        icon_name: str = "",
        kind: Literal["plain", "primary", "danger", "quiet"] = "plain",
        tip: str = "",
        *,
        checkable: bool = False,
        keys: str = "",
    ) -> None:
        super().__init__(text)
        self.why_not = ""
        self._tip = f"{tip} ({keys})" if keys else tip
        self.setShortcut(keys)
        self.setProperty("kind", kind)
        self.setCheckable(checkable)
        self.setAutoDefault(False)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)  # so that a stray space bar does not press the last one again
        self.setAccessibleName(text or tip)
        self.setToolTip(plain_tip(self._tip))
        if icon_name:
            self.setIcon(icon(icon_name, "white" if kind in ("primary", "danger") else "text"))
            self.setIconSize(QSize(18, 18))

    def block(self, why_not: str) -> None:
        """Disable it for this reason; no reason enables it."""
        if why_not != self.why_not:
            self.why_not = why_not
            self.setEnabled(not why_not)
            self.setToolTip(plain_tip(why_not or self._tip))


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


class Card(QFrame):
    """A titled group of controls, one below the other."""

    def __init__(self, title: str, *items: QWidget | QLayout) -> None:
        super().__init__()
        self.body = column(*([Text(title.upper(), "heading")] if title else []), *items, gap=7)
        self.body.setContentsMargins(12, 10, 12, 12)
        self.setLayout(self.body)


class Figures(QWidget):
    """Named values, one a line."""

    def __init__(self) -> None:
        super().__init__()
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
                self._form.addRow(title, label)
        for name, value in values.items():
            self.values[name].setText(value)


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


def row(*items: QWidget | QLayout | None, gap: int = 6) -> QHBoxLayout:
    """Side by side. None takes up the slack."""
    _fill(layout := QHBoxLayout(), items, gap)
    return layout


def column(*items: QWidget | QLayout | None, gap: int = GAP) -> QVBoxLayout:
    """One below the other. None takes up the slack."""
    _fill(layout := QVBoxLayout(), items, gap)
    return layout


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


def _fill(layout: QHBoxLayout | QVBoxLayout, items: tuple[QWidget | QLayout | None, ...], gap: int) -> None:
    layout.setContentsMargins(0, 0, 0, 0)
    layout.setSpacing(gap)
    for item in items:
        if item is None:
            layout.addStretch()
        elif isinstance(item, QLayout):
            layout.addLayout(item)
        else:
            layout.addWidget(item)
