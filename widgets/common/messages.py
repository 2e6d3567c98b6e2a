"""Where the window says what happened, and what is going on."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

from PySide6.QtCore import QPoint, QRect, Qt, QTimer
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractSpinBox,
    QComboBox,
    QFrame,
    QLineEdit,
    QProgressBar,
    QSizePolicy,
    QSlider,
    QStackedWidget,
    QTabBar,
    QWidget,
)

from core.errors import Cause
from widgets.common import GAP, PANEL_WIDTH, Button, Lamp, Level, Text, row, tipped
from widgets.common.film_strip import FilmStrip

NEWS_STAYS_MS = 8000
PLACE_EVERY_MS = 200
KEEP_CLEAR = "keep_clear"  # a property of what is no control, and must not be covered either
_CONTROLS = QAbstractButton, QAbstractSpinBox, QComboBox, QLineEdit, QSlider, QTabBar, FilmStrip


@dataclass(frozen=True)
class Offer:
    """A button beside a message, for what is likely to be wanted next."""

    text: str
    tip: str
    then: Callable[[], object]


class Banner(QFrame):
    """It floats over the tab: if it pushed the tab aside, a click could land on another button or pixel.

    Trouble and offers stay until they are closed or replaced; other news goes by itself.
    """

    def __init__(self, pages: QStackedWidget) -> None:
        super().__init__(pages)
        self._pages = pages
        self.level = Level.OFF
        self.cause: Cause | None = None
        self.lamp = Lamp(wrap=True)
        self.lamp.label.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        close = Button("", "close", "quiet", "Close this message")
        close.clicked.connect(self.hide)
        self.offered = Button("")
        self.offered.clicked.connect(self._take_offer)
        self._offer: Offer | None = None
        self.number = tipped(Text(role="badge"), "The number of this kind of error, as the manual lists it")
        layout = row(self.lamp, self.number, self.offered, close)
        layout.setStretch(0, 1)
        layout.setAlignment(self.lamp, Qt.AlignmentFlag.AlignVCenter)
        layout.setAlignment(self.number, Qt.AlignmentFlag.AlignVCenter)
        layout.setContentsMargins(10, 5, 6, 5)
        self.setLayout(layout)
        self._timer = QTimer(self, singleShot=True, interval=NEWS_STAYS_MS)
        self._timer.timeout.connect(self.hide)
        (placing := QTimer(self)).timeout.connect(self._place)
        placing.start(PLACE_EVERY_MS)
        self.hide()

    def say(self, level: Level, text: str, offer: Offer | None = None, cause: Cause | None = None) -> None:
        self.level, self.cause = level, cause
        self.lamp.set(level, text)
        self.number.setText(f"Error {cause}")
        self.number.setVisible(cause is not None)
        self._offer = offer
        self.offered.setVisible(offer is not None)
        if offer:
            tipped(self.offered, offer.tip).setText(offer.text)
        self.setProperty("level", level.name.lower())
        self.style().polish(self)
        self.show()
        self._place()
        if offer or level in (Level.WARNING, Level.BAD):
            self._timer.stop()
        else:
            self._timer.start()

    def _place(self) -> None:
        """Beside the tab's panel, and as low as it can be without covering a control. Those come and go."""
        if self.isHidden() or not (page := self._pages.currentWidget()):
            return
        width = page.width() - PANEL_WIDTH - GAP
        area = QRect(0, 0, width, self.heightForWidth(width))
        area.moveBottom(page.height() - 1)
        controls = (one for one in page.findChildren(QWidget) if _must_show(one) and one.isVisible())
        taken = [QRect(one.mapTo(page, QPoint()), one.size()) for one in controls if one.window() is page.window()]
        free = QRect(area)
        for control in sorted(taken, key=QRect.bottom, reverse=True):
            if free.intersects(control):
                free.moveBottom(control.top() - GAP // 2)
        self.setGeometry(free if free.top() >= 0 else area)
        self.raise_()

    def _take_offer(self) -> None:
        self.hide()
        if self._offer:
            self._offer.then()


def _must_show(widget: QWidget) -> bool:
    return isinstance(widget, _CONTROLS) or bool(widget.property(KEEP_CLEAR))


class TaskLine(QWidget):
    """One task's progress, in a line."""

    def __init__(self) -> None:
        super().__init__()
        self.doing, self.left = Text(role="note"), Text(role="note")
        self.doing.setWordWrap(False)
        self.doing.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.doing.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        self.left.setWordWrap(False)
        self.left.setMinimumWidth(110)
        self.bar = QProgressBar(maximum=1000, textVisible=False)
        self.bar.setFixedWidth(180)
        self.cancel = Button("Cancel", "close", "quiet", "Give up this work. What was finished before it is kept.")
        layout = row(self.doing, self.bar, self.left, self.cancel, gap=10)
        layout.setStretch(0, 1)
        self.setLayout(layout)

    def show_progress(self, doing: str, share: float, seconds_left: float | None) -> None:
        self.doing.setText(doing)
        self.bar.setValue(round(1000 * share))
        self.left.setText(time_left(seconds_left))


def time_left(seconds: float | None) -> str:
    if seconds is None:
        return ""
    return f"about {max(1, round(seconds))} s left" if seconds < 90 else f"about {round(seconds / 60)} min left"
