from PySide6.QtCore import QMimeData, QPointF, Qt, QUrl
from PySide6.QtGui import QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QApplication

SHIFT = Qt.KeyboardModifier.ShiftModifier


def drop(widget, *paths):
    """As a file manager does, which would rather move them. Gives what it is told to do with its own copies."""
    carried = QMimeData()
    carried.setUrls([QUrl.fromLocalFile(path) for path in paths])
    how = Qt.DropAction.MoveAction | Qt.DropAction.CopyAction, carried, Qt.MouseButton.LeftButton, SHIFT
    QApplication.sendEvent(widget, entering := QDragEnterEvent(QPointF(5, 5), *how))
    if not entering.isAccepted():
        return None
    QApplication.sendEvent(widget, dropping := QDropEvent(QPointF(5, 5), *how))
    return dropping.dropAction()
