"""Files and folders that are dragged into the window."""

from __future__ import annotations

import re
from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import QEvent, QObject, Qt, QTimer
from PySide6.QtGui import QDropEvent
from PySide6.QtWidgets import QWidget

from widgets.common import Text


def accept_drops(
    widget: QWidget, hint: str, then: Callable[[list[Path]], object], wanted: Callable[[Path], bool]
) -> None:
    """`hint` covers the widget while `wanted` paths are held over it. Others are left to the widgets round it."""
    widget.setAcceptDrops(True)
    widget.installEventFilter(_Catcher(widget, hint, then, wanted))


def of_kind(kinds: str) -> Callable[[Path], bool]:
    """For the files that a file dialog with this filter, such as `Boards (*.json)`, would list."""
    return lambda path: path.suffix.lower() in re.findall(r"\*(\.\w+)", kinds)


class _Catcher(QObject):
    def __init__(
        self, widget: QWidget, hint: str, then: Callable[[list[Path]], object], wanted: Callable[[Path], bool]
    ) -> None:
        super().__init__(widget)
        self._then, self._wanted = then, wanted
        self._cover = Text(hint, "figure")
        self._cover.setObjectName("drop")
        self._cover.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self._cover.setParent(widget)
        self._cover.hide()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.DragLeave:
            self._cover.hide()
        if not isinstance(event, QDropEvent) or not isinstance(watched, QWidget):
            return False
        offered = (Path(url.toLocalFile()) for url in event.mimeData().urls() if url.isLocalFile())
        if event.type() == QEvent.Type.DragEnter and any(map(self._wanted, offered)):
            self._cover.setGeometry(watched.rect())
            self._cover.show()
            self._cover.raise_()
        elif event.type() == QEvent.Type.Drop and (paths := list(filter(self._wanted, offered))):
            self._cover.hide()
            QTimer.singleShot(0, self, lambda: self._then(paths))  # the file manager waits until this event returns
        else:
            return False
        event.setDropAction(Qt.DropAction.CopyAction)  # after a move, the file manager would delete the original
        event.accept()
        return True
