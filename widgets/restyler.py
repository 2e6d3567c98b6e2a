"""Changing the colours of an open window without holding it up."""

from __future__ import annotations

from PySide6.QtCore import QChildEvent, QEvent, QObject, QTimer
from PySide6.QtWidgets import QStackedWidget, QWidget


class Restyler(QObject):
    """A new style sheet for the whole application would take half a second, mostly for pages that are out of sight.

    So it goes to each branch off the way from the window to its pages: at once to those in sight, then to one a turn.
    """

    def __init__(self, pages: QStackedWidget) -> None:
        super().__init__(pages)
        self._sheet, self._trunk = "", list[QWidget]([pages])
        while parent := self._trunk[-1].parentWidget():
            self._trunk.append(parent)
        pages.window().installEventFilter(self)

    def restyle(self, sheet: str) -> None:
        self._sheet = sheet
        for branch in filter(QWidget.isVisible, self._stale()):
            branch.setStyleSheet(sheet)
        QTimer.singleShot(0, self, self._go_on)

    def eventFilter(self, window: QObject, event: QEvent) -> bool:
        """For the dialogs that open later."""
        if isinstance(event, QChildEvent) and event.polished() and self._sheet:
            QTimer.singleShot(0, self, self._go_on)
        return False

    def _go_on(self) -> None:
        if stale := self._stale():
            stale[0].setStyleSheet(self._sheet)
            QTimer.singleShot(0, self, self._go_on)

    def _stale(self) -> list[QWidget]:
        branches = (child for widget in self._trunk for child in widget.children() if isinstance(child, QWidget))
        return [branch for branch in branches if branch not in self._trunk and branch.styleSheet() != self._sheet]
