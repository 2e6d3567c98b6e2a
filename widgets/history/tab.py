"""The History tab: its pages, and the bar that turns to them."""

from __future__ import annotations

from collections.abc import Mapping

from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QStackedWidget, QTabBar, QWidget

from widgets.common import Level, column
from widgets.common.theme import icon


class HistoryTab(QWidget):
    def __init__(self, pages: Mapping[str, QWidget]) -> None:
        super().__init__()
        self.bar, stack = QTabBar(drawBase=False, expanding=False), QStackedWidget()
        self.bar.setObjectName("pages")
        for title, page in pages.items():
            self.bar.addTab(title)
            stack.addWidget(page)
        self.bar.currentChanged.connect(stack.setCurrentIndex)
        self.setLayout(column(self.bar, stack, gap=8))

    def flag(self, place: int, warning: bool) -> None:
        self.bar.setTabIcon(place, icon(*Level.WARNING.value) if warning else QIcon())
