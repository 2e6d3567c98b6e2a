"""Opening the window."""

from __future__ import annotations

import gc
import signal
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QApplication

import widgets  # noqa: F401 (first, since it makes every later import quicker)
from app.api import open_workspace
from app.runtime.log_file import logging_to
from app.runtime.memory import collect_if_due, give_back_memory, share_one_heap
from app.services.connectors.wording import next_step_for
from app.services.parts.wording import next_step
from app.ui.shell.archives import rescue
from app.ui.shell.first_start import offer_demo, offer_job
from app.ui.shell.main_window import MainWindow
from app.ui.shell.support import SupportPresenter
from app.ui.shell.window_memory import WindowMemory
from app.ui.workbench import Workbench
from core.errors import PegwrightError
from database.errors import DamagedCatalog
from database.folder import restore_waits
from widgets.common.dialogs import refuse_start

COLLECT_EVERY_MS = 100


def run_window(folder: Path, operator_screen: bool = False) -> None:
    application = QApplication(["Pegwright", "-style", "Fusion"])
    try:
        while _work_in(application, folder, operator_screen):
            pass
    except PegwrightError as error:
        if not isinstance(error, DamagedCatalog):  # that has had its dialog
            refuse_start(str(error))
        raise


def _work_in(application: QApplication, folder: Path, operator_screen: bool) -> bool:
    """Until the window closes. Gives whether a backup has been restored, so that it must open again."""
    try:
        with opened_window(application, folder) as window:
            signal.signal(signal.SIGINT, lambda *_: window.close())
            if operator_screen:
                window.operate(True)
                window.showFullScreen()
            begin(window)
            application.exec()
    except DamagedCatalog as damage:
        if rescue(folder, damage):
            return True
        raise
    window.deleteLater()
    return restore_waits(folder)


def begin(window: MainWindow) -> None:
    """Go to where the work goes on."""
    offer_job(window.bench)
    window.bench.cell_changed.connect(lambda: offer_job(window.bench))
    if window.operating:
        pass  # it was left there, or nobody has logged in
    elif not window.bench.station.setup.simulated:
        window.go_to("Setup")  # real devices wait to be connected
    elif window.last_tab and window.bench.catalog.parts.ever_had_one():
        window.go_to(window.last_tab)
    elif part := window.bench.part:
        window.go_to(next_step(part)[0])
    elif connector := window.bench.connector:
        window.go_to(next_step_for(connector)[0])
    elif not window.bench.catalog.parts.ever_had_one():
        offer_demo(window.bench)
    gc.freeze()  # the libraries' objects are never garbage, and walking them all would stall a frame


def _tidy_memory(bench: Workbench) -> None:
    if bench.station.status().doing is None:  # it holds up every thread for a moment
        bench.tasks.submit("", lambda _: give_back_memory())


@contextmanager
def _collecting_between_events() -> Iterator[None]:
    """Python collects garbage at any allocation. Freeing a QObject inside a call that holds Qt's signal lock hangs."""
    timer = QTimer(interval=COLLECT_EVERY_MS)
    timer.timeout.connect(collect_if_due)
    timer.start()
    gc.disable()
    try:
        yield
    finally:
        timer.stop()
        gc.enable()


@contextmanager
def opened_window(application: QApplication, folder: Path) -> Iterator[MainWindow]:
    share_one_heap()
    with (
        _collecting_between_events(),
        open_workspace(folder) as api,
        logging_to(api.catalog.folder) as crashed,
        closing(api.station) as station,
    ):
        memory = WindowMemory(application, api.catalog.folder)
        window = MainWindow(Workbench(api))
        SupportPresenter(window.bench, window, after_a_crash=crashed)
        window.bench.tasks.long_one_ended.connect(lambda: _tidy_memory(window.bench))
        memory.restore(window)
        window.show()
        with station.net.spread(window.bench.complain):
            try:
                yield window
            finally:
                window.close()
                memory.save(window)
