"""A technician's hand on the mouse. It clicks only what can be seen, and keeps a list of its clicks."""

from __future__ import annotations

from collections.abc import Callable
from typing import TypeVar

from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import (
    QAbstractButton,
    QApplication,
    QComboBox,
    QDialog,
    QDialogButtonBox,
    QFileDialog,
    QTabBar,
    QWidget,
)

from app.ui.shell.main_window import MainWindow
from benchmarks.window.probe import Probe
from widgets.common import Level
from widgets.common.dialogs import Question

Dialog = TypeVar("Dialog", bound=QDialog)

TIMEOUT_S = 900  # for any one thing
SETTLE_S = 0.3  # before each click, in which the window catches up with the last


class Stuck(Exception):
    """The window complained, or what was waited for never came."""


class Hand:
    def __init__(self, window: MainWindow) -> None:
        self.window, self.bench = window, window.bench
        self.clicks: list[str] = []
        self._complaints: list[str] = []
        self._probe = Probe(window)
        self.bench.said.connect(lambda level, text: self._complaints.append(text) if level is Level.BAD else None)

    def wait(self, condition: Callable[[], object], what: str) -> None:
        probe = self._probe
        probe.begin()
        probe.wait(lambda: probe.seconds > SETTLE_S and (self._complaints or condition() or probe.seconds > TIMEOUT_S))
        said, self._complaints = " ".join(self._complaints), []
        if said or probe.seconds > TIMEOUT_S:
            raise Stuck(f"While waiting for {what}: {said or 'nothing happened.'}")

    def wait_for_rest(self) -> None:
        """Of the arm, and of all work that shows its progress."""
        self.wait(lambda: self.bench.station.status().doing is None and not self.bench.tasks.in_front, "the work's end")

    def click(self, widget: QWidget, name: str, spot: QPoint | None = None) -> None:
        self.wait(lambda: _in_reach(widget, spot or widget.rect().center()), f"'{name}'")
        self.clicks.append(name)
        QTest.mouseClick(widget, Qt.MouseButton.LeftButton, pos=spot or widget.rect().center())

    def press(self, button: QAbstractButton, saying: str = "") -> None:
        """A button whose text changes from step to step is pressed once it is `saying` that."""
        if saying:
            self.wait(lambda: button.text() == saying, f"'{saying}'")
        self.click(button, button.text().replace("&", "") or button.accessibleName().partition(":")[0])

    def open(self, bar: QTabBar, title: str) -> None:
        place = [bar.tabText(place) for place in range(bar.count())].index(title)
        if place != bar.currentIndex():
            self.click(bar, title, bar.tabRect(place).center())

    def pick(self, box: QComboBox, text: str) -> None:
        if box.currentText() != text:
            self.click(box, f"The list at {box.currentText()}")
            self.wait(box.view().isVisible, "a list to open")
            line = box.view().visualRect(box.model().index(box.findText(text), 0))
            QTest.qWait(2 * QApplication.doubleClickInterval())  # or Qt would take it for the click that opened it
            self.click(box.view().viewport(), text, line.center())
            self.wait(lambda: box.currentText() == text, f"'{text}' to be chosen")

    def agree(self) -> None:
        self.press(self._dialog(Question).yes)

    def save(self) -> None:
        """Under the name and in the folder that are proposed."""
        (buttons,) = self._dialog(QFileDialog).findChildren(QDialogButtonBox)
        self.press(buttons.button(QDialogButtonBox.StandardButton.Save))

    def _dialog(self, kind: type[Dialog]) -> Dialog:
        def shown() -> list[Dialog]:
            return [dialog for dialog in self.window.findChildren(kind) if dialog.isVisible()]

        self.wait(shown, "a dialog")
        return shown()[0]


def _in_reach(widget: QWidget, spot: QPoint) -> bool:
    """Not disabled, scrolled away or under a message."""
    window = widget.window()
    return widget.isVisible() and widget.isEnabled() and window.childAt(widget.mapTo(window, spot)) is widget
