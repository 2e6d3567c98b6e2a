"""Opening the window, and what it remembers between starts."""

from __future__ import annotations

import ctypes
import gc
import signal
import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from PySide6.QtCore import QByteArray, QSettings, Qt
from PySide6.QtWidgets import QApplication

from app.log_file import logging_to
from app.main_window import MainWindow
from app.presenters.first_start import offer_demo, offer_job
from app.station import Station
from app.usecases.wording import next_step, next_step_for
from app.workbench import Workbench
from core.errors import PegwrightError
from database import Workspace
from widgets.dialogs import refuse_start
from widgets.theme import apply_theme

FIRST_SIZE = 1366, 768
M_ARENA_MAX = -8  # glibc's number for that setting


def run_window(folder: Path) -> None:
    application = QApplication(["Pegwright", "-style", "Fusion"])
    try:
        with opened_window(application, folder) as window:
            signal.signal(signal.SIGINT, lambda *_: window.close())
            begin(window)
            application.exec()
    except PegwrightError as error:
        refuse_start(str(error))
        raise


def begin(window: MainWindow) -> None:
    """Go to where the work goes on."""
    offer_job(window.bench)
    window.bench.cell_changed.connect(lambda: offer_job(window.bench))
    if not window.bench.station.setup.simulated:
        window.go_to("Setup")  # real devices wait to be connected
    elif part := window.bench.part:
        window.go_to(next_step(part)[0])
    elif connector := window.bench.connector:
        window.go_to(next_step_for(connector)[0])
    elif not window.bench.workspace.parts.ever_had_one():
        offer_demo(window.bench)
    gc.freeze()  # the libraries' objects are never garbage, and walking them all would stall a frame


@contextmanager
def opened_window(application: QApplication, folder: Path) -> Iterator[MainWindow]:
    if sys.platform == "linux":
        # With a heap for each thread, what one stage of a build frees is of no use to the next.
        ctypes.CDLL(None).mallopt(M_ARENA_MAX, 1)
    with Workspace(folder) as workspace, logging_to(workspace.folder), closing(Station(workspace)) as station:
        settings = QSettings(str(workspace.folder / "window.ini"), QSettings.Format.IniFormat)
        system_is_dark = application.styleHints().colorScheme() == Qt.ColorScheme.Dark
        dark = bool(settings.value("dark", system_is_dark, type=bool))

        def switch_theme() -> None:
            nonlocal dark
            settings.setValue("dark", dark := not dark)
            apply_theme(application, dark=dark)

        apply_theme(application, dark=dark)
        window = MainWindow(Workbench(workspace, station))
        window.theme.clicked.connect(switch_theme)
        if not window.restoreGeometry(QByteArray(settings.value("geometry", b""))):  # type: ignore[call-overload]
            window.resize(*FIRST_SIZE)
            window.resize(window.size().boundedTo(window.screen().availableSize()))
        window.show()
        # Qt hands an exception in a slot to this hook, and carries on.
        usual_hook, sys.excepthook = sys.excepthook, lambda kind, error, trace: window.bench.complain(error)
        try:
            yield window
        finally:
            sys.excepthook = usual_hook
            window.close()
            settings.setValue("geometry", window.saveGeometry())
            settings.sync()
