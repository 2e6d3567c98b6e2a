"""Tooltips, and controls that say why they are disabled."""

from __future__ import annotations

from functools import cache
from html import escape
from typing import TypeVar

from PySide6.QtCore import QEvent, QObject
from PySide6.QtGui import QMouseEvent
from PySide6.QtWidgets import (
    QToolTip,
    QWidget,
)

Control = TypeVar("Control", bound=QWidget)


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
