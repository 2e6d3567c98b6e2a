"""Restoring a workspace that will not open. These dialogs may be modal: there is no window yet, and no arm to stop."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFileDialog, QMessageBox, QProgressDialog

from core.progress import Progress

KINDS = "Pegwright files (*.pegwright)"


def ask_for_backup(reason: str) -> Path | None:
    box = QMessageBox(QMessageBox.Icon.Critical, "Pegwright cannot start", reason, QMessageBox.StandardButton.Close)
    box.setTextFormat(Qt.TextFormat.PlainText)
    restore = box.addButton("Restore a backup...", QMessageBox.ButtonRole.AcceptRole)
    box.exec()
    if box.clickedButton() is not restore:
        return None
    name, _ = QFileDialog.getOpenFileName(None, "Restore a backup", filter=KINDS)
    return Path(name) if name else None


@contextmanager
def progress_dialog(title: str) -> Iterator[Progress]:
    dialog = QProgressDialog(title, "Cancel", 0, 1000, autoReset=False, minimumDuration=0)
    dialog.setWindowTitle(title)
    dialog.setModal(True)  # `setValue` then also redraws it
    progress = Progress(lambda share, doing: dialog.setValue(round(1000 * share)))
    dialog.canceled.connect(progress.cancel.set)
    with closing(dialog):
        yield progress
