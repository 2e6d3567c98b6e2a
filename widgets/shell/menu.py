"""A menu whose entries explain themselves, and the button that opens it."""

from __future__ import annotations

from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QMainWindow, QMenu, QWidget

from widgets.common import Button, plain_tip
from widgets.common.theme import icon


class Menu(QMenu):
    """Its shortcuts work all over a `parent` that is a window, and otherwise while that has the focus."""

    def __init__(self, parent: QWidget, icon_name: str, tip: str) -> None:
        super().__init__(parent, toolTipsVisible=True)
        self._parent = parent
        self.button = Button("", icon_name, "quiet", tip)
        self.button.setMenu(self)
        self._line = self.addSeparator()

    def add(
        self, text: str, icon_name: str, tip: str, then: Callable[[], object], keys: str = "", *, below: bool = False
    ) -> QAction:
        """An entry above the menu's one line, or `below` it."""
        action = QAction(icon(icon_name), text, self, toolTip=plain_tip(tip), shortcutVisibleInContextMenu=True)
        action.setShortcut(keys)
        if not isinstance(self._parent, QMainWindow):
            action.setShortcutContext(Qt.ShortcutContext.WidgetShortcut)
        action.triggered.connect(lambda: then())
        if below:
            self.addAction(action)
        else:
            self.insertAction(self._line, action)
        self._parent.addAction(action)
        return action
