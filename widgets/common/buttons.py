"""Buttons and keyboard shortcuts."""

from __future__ import annotations

from collections.abc import Callable
from typing import Literal

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import (
    QPushButton,
    QWidget,
)

from widgets.common.theme import icon
from widgets.common.tips import block, tipped

Kind = Literal["plain", "primary", "danger", "quiet"]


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


def shortcut(keys: str, parent: QWidget, what: str, then: Callable[[], object]) -> QShortcut:
    """It works while `parent` is in sight. Those that do the same `what` share a line in the list of shortcuts."""
    made = QShortcut(QKeySequence(keys), parent, then)
    made.setWhatsThis(what)
    return made


def focus_shortcut(keys: str, parent: QWidget, what: str, then: Callable[[], object]) -> None:
    """Only while the focus is within `parent`, for a key that the catalog has too: Qt gives a shared one to neither."""
    shortcut(keys, parent, what, then).setContext(Qt.ShortcutContext.WidgetWithChildrenShortcut)
