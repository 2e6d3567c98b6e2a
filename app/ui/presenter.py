"""What the main window asks of a tab's presenter."""

from __future__ import annotations

from typing import ClassVar

from PySide6.QtCore import QObject
from PySide6.QtWidgets import QWidget

from app.ui.workbench import Workbench


class Presenter(QObject):
    """Only the tab in sight is asked to `refresh` and `tick`. A `PegwrightError` from any slot becomes a message."""

    title: ClassVar[str]
    icon: ClassVar[str]
    tab: QWidget

    def __init__(self, bench: Workbench) -> None:
        super().__init__()
        self.bench = bench

    def enter(self) -> None:
        """The tab has come into sight, with the vision worker at rest on the cell's camera. `refresh` follows.

        The cell may be another than before.
        """

    def refresh(self) -> None:
        """The catalog, or the choice in it, may have changed."""

    def tick(self) -> None:
        """Draw whatever is new. Called about sixty times a second."""

    def leave(self) -> None:
        """The tab has gone out of sight."""

    def unsaved(self) -> str:
        """What closing the window now would lose, in a sentence."""
        return ""

    def close(self) -> None:
        """The window is closing. The arm has stopped, and the workspace is still open."""
