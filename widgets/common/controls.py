"""The small pieces that every tab is made of."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from enum import Enum
from functools import cache
from html import escape
from typing import Literal, TypeVar

from PySide6.QtCore import QEvent, QObject, QSize, Qt
from PySide6.QtGui import QKeySequence, QMouseEvent, QPainter, QPaintEvent, QShortcut
from PySide6.QtWidgets import (
    QBoxLayout,
    QFormLayout,
    QFrame,
    QHBoxLayout,
    QLabel,
    QLayout,
    QListWidget,
    QPushButton,
    QScrollArea,
    QToolTip,
    QVBoxLayout,
    QWidget,
)

from widgets.common.theme import COLOURS, icon

PANEL_WIDTH = 300
GAP = 10
LONGEST_WORD = 150  # pixels

Role = Literal["body", "note", "heading", "figure", "badge", "brand"]
Kind = Literal["plain", "primary", "danger", "quiet"]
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
    control.setProperty("tip", tip)
    control.setToolTip(plain_tip(control.property("why_not") or tip))
    return control


def block(control: QWidget, why_not: str) -> None:
    """Disable it for this reason, which is then its tooltip and its answer to a click. No reason enables it."""
    if why_not != (control.property("why_not") or ""):
        control.setProperty("why_not", why_not)
        control.setEnabled(not why_not)
        control.setToolTip(plain_tip(why_not or control.property("tip")))
        (control.installEventFilter if why_not else control.removeEventFilter)(_explainer())


class _Explainer(QObject):
    """A newcomer clicks before resting the mouse, and a touch screen has no mouse to rest."""

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        released = event.type() == QEvent.Type.MouseButtonRelease
        if released and isinstance(event, QMouseEvent) and isinstance(watched, QWidget):
            QToolTip.showText(event.globalPosition().toPoint(), watched.toolTip(), watched)
        return False


@cache
def _explainer() -> _Explainer:
    return _Explainer()


def shortcut(keys: str, parent: QWidget, what: str, then: Callable[[], object]) -> QShortcut:
    """It works while `parent` is in sight. Those that do the same `what` share a line in the list of shortcuts."""
    made = QShortcut(QKeySequence(keys), parent, then)
    made.setWhatsThis(what)
    return made


def focus_shortcut(keys: str, parent: QWidget, what: str, then: Callable[[], object]) -> None:
    """Only while the focus is within `parent`, for a key that the catalog has too: Qt gives a shared one to neither."""
    shortcut(keys, parent, what, then).setContext(Qt.ShortcutContext.WidgetWithChildrenShortcut)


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
        kind: Kind = "plain",
        tip: str = "",
        *,
        checkable: bool = False,
        keys: str = "",
    ) -> None:
        super().__init__(text)
        if keys:  # Qt would drop the button's own shortcut whenever its text changes
            shortcut(keys, self, text or tip, self.click)
        tipped(self, f"{tip} ({keys})" if keys else tip)
        self._icon_name = icon_name
        self.set_kind(kind)
        self.setCheckable(checkable)
        self.setAutoDefault(False)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)  # so that a stray space bar does not press the last one again
        self.setAccessibleName(text or tip)
        self.setIconSize(QSize(22 if text else 18, 18))  # the spare width parts it from the text

    @property
    def why_not(self) -> str:
        return self.property("why_not") or ""

    def block(self, why_not: str) -> None:
        block(self, why_not)

    def set_kind(self, kind: Kind) -> None:
        """So that the primary button is always the next step."""
        if kind != self.property("kind"):
            self.setProperty("kind", kind)
            if self._icon_name:
                self.setIcon(icon(self._icon_name, "white" if kind in ("primary", "danger") else "text"))
            if self.testAttribute(Qt.WidgetAttribute.WA_WState_Polished):
                self.style().polish(self)
                self.updateGeometry()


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


Layout = TypeVar("Layout", bound=QBoxLayout)


def stretched(layout: Layout, *shares: int) -> Layout:
    """One share for each item; one with none keeps its own size."""
    for place, share in enumerate(shares):
        layout.setStretch(place, share)
    return layout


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
