"""Telling of an unexpected error or an earlier crash, and saving a support bundle."""

from __future__ import annotations

from pathlib import Path

from PySide6.QtCore import QObject, Qt, QTimer, QUrl, Signal
from PySide6.QtGui import QDesktopServices

from app.ui.workbench import Workbench
from core.errors import GeneralCause
from widgets.common import Level
from widgets.common.messages import Offer
from widgets.shell.frame import Shell

SAVE = "Save a support bundle"
HOLDS = "One file with the log, the versions and the cell's settings. It holds no photo and no password."


class SupportPresenter(QObject):
    _caught = Signal(str)  # from any thread

    def __init__(self, bench: Workbench, shell: Shell, *, after_a_crash: bool) -> None:
        super().__init__(shell)
        self._bench, self._offer = bench, Offer(SAVE, HOLDS, self._save)
        self._summary = ""  # of the last error
        shell.menu.add(SAVE, "lifebuoy", HOLDS, self._save)
        # Queued, so that a failure in the midst of drawing or of turning to a tab is told afterwards.
        self._caught.connect(self._tell_of_error, Qt.ConnectionType.QueuedConnection)
        bench.station.net.tell = self._caught.emit
        bench.said.connect(self._keep_the_offer)
        if after_a_crash:
            QTimer.singleShot(0, self, self._tell_of_crash)  # once the first tab is in sight, which clears messages

    def _tell_of_crash(self) -> None:
        text = "Pegwright crashed the last time that it ran. Saved work is safe, and the details are in the log."
        self._bench.say(text, Level.WARNING, self._offer)

    def _tell_of_error(self, summary: str) -> None:
        self._summary, stopped = summary, self._bench.station.status().stopped
        remedy = "The arm is stopped. Press Reset and try again." if stopped else "Try again."
        text = f"The program met an error ({summary}). Saved work is safe. {remedy}"
        self._bench.say(text, Level.BAD, self._offer, GeneralCause.UNEXPECTED)

    def _keep_the_offer(self, level: Level, text: str, offer: Offer | None) -> None:
        """A run or a move that the error has stopped says so a moment later, in place of our message."""
        if self._summary and self._summary in text and not offer:
            self._tell_of_error(self._summary)

    def _save(self) -> None:
        self._bench.tasks.submit("", lambda _: self._bench.api.support.save_bundle(), self._saved)

    def _saved(self, path: Path) -> None:
        folder = QUrl.fromLocalFile(path.parent)
        show = Offer("Show the folder", "To send the file on", lambda: QDesktopServices.openUrl(folder))
        self._bench.say(f"The support bundle is {path}. Nothing has been sent.", Level.GOOD, show)
