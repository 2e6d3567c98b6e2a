"""The window: the shell, with a presenter behind each tab."""

from __future__ import annotations

from functools import partial
from typing import TypeVar

from PySide6.QtCore import QEvent, QObject, Qt, QTimer
from PySide6.QtGui import QCloseEvent, QKeyEvent, QMouseEvent
from PySide6.QtWidgets import QApplication, QDialog

from app.ui.annotate.tab import AnnotatePresenter
from app.ui.assemble.tab import AssemblePresenter
from app.ui.build.tab import BuildPresenter
from app.ui.capture.tab import CapturePresenter
from app.ui.history.tab import HistoryPresenter
from app.ui.line.tab import LinePresenter
from app.ui.live.tab import LivePresenter
from app.ui.operator.screen import OperatorPresenter
from app.ui.presenter import Presenter
from app.ui.setup.tab import SetupPresenter
from app.ui.shell.access import AccessPresenter
from app.ui.shell.archives import ArchivesPresenter
from app.ui.shell.catalog import CatalogPresenter
from app.ui.shell.remedies import outlasts_a_good_cycle, tab_that_mends
from app.ui.train.tab import TrainPresenter
from app.ui.workbench import Workbench
from core.errors import Cause
from database import Connector, Job, Part
from widgets.common import Level, shortcut
from widgets.common.dialogs import confirm
from widgets.common.messages import Offer
from widgets.shell.frame import Shell

TABS: list[type[Presenter]] = [
    SetupPresenter,
    CapturePresenter,
    BuildPresenter,
    AnnotatePresenter,
    TrainPresenter,
    LivePresenter,
    AssemblePresenter,
    HistoryPresenter,
    LinePresenter,
]
WORKS_ON = {"Capture": Part, "Build": Part, "Live": Part, "Annotate": Connector, "Assemble": Job, "History": Job}
TICK_MS = 15
OPERATE_TIP = "Only what running a job needs, large enough for the shop floor"
CONNECT = "Connect one under Devices in the Setup tab."

Wanted = TypeVar("Wanted", bound=Presenter)


class MainWindow(Shell):
    def __init__(self, bench: Workbench) -> None:
        super().__init__()
        self.bench = bench
        self.menu.add("Operator's screen", OperatorPresenter.icon, OPERATE_TIP, partial(self.operate, True), "Ctrl+0")
        CatalogPresenter(bench, self)
        ArchivesPresenter(bench, self, self._loss_on_closing)
        self._presenters = [kind(bench) for kind in TABS]
        self._in_sight: Presenter | None = None
        self._stopped, self._good_cycles = False, 0
        for key, then in (("Esc", self._escape), ("F12", self._stop)):
            shortcut(key, self, "Stop the arm", then).setContext(Qt.ShortcutContext.ApplicationShortcut)
        for number, presenter in enumerate(self._presenters, 1):
            self.add_tab(presenter.title, presenter.icon, presenter.tab)
            shortcut(f"Ctrl+{number}", self, "Go to a tab", partial(self.go_to, presenter.title))
        self.operator = OperatorPresenter(bench, self.presenter(LinePresenter))
        self._presenters.append(self.operator)
        self.add_operator_screen(screen := self.operator.tab)
        self.access = AccessPresenter(bench, self, screen)
        self.setWindowTitle(f"Pegwright - {bench.catalog.folder}")
        self.setWindowFilePath(str(bench.catalog.folder))

        # On the way down, not on release: the click need not be finished, nor even end on the button.
        self._stop_buttons = self.stop, screen.stop
        for stop in self._stop_buttons:
            stop.pressed.connect(self._stop)
        screen.to_tabs.clicked.connect(lambda: self.operate(False))
        screen.fill.clicked.connect(self.full_screen.trigger)
        self.access.role_changed.connect(self._follow_role)
        self.reset.clicked.connect(lambda: bench.station.reset())
        self.task_line.cancel.clicked.connect(self._cancel_task)
        self.tabs.setCurrentIndex(TABS.index(CapturePresenter))
        self.tabs.currentChanged.connect(lambda: self._turn_to())
        bench.said.connect(self._say)
        bench.tab_wanted.connect(self.go_to)
        bench.cell_changed.connect(self._enter)
        bench.changed.connect(self._refresh)
        bench.tasks.changed.connect(self._show_task)
        self._timer = QTimer(self, interval=TICK_MS, timerType=Qt.TimerType.PreciseTimer)
        self._timer.timeout.connect(self._tick)
        self._timer.start()
        self._show_task()
        self._show_status()
        self._enter()
        self.access.tick()

    def presenter(self, kind: type[Wanted]) -> Wanted:
        return next(presenter for presenter in self._presenters if isinstance(presenter, kind))

    def go_to(self, title: str) -> None:
        """Nothing but `operate` leaves the operator's screen."""
        if not self.operating:
            self.tabs.setCurrentIndex([presenter.title for presenter in self._presenters].index(title))

    def operate(self, wanted: bool) -> None:
        """Turn to the operator's screen, or back to the tabs. Those are for a technician."""
        if wanted != self.operating and (wanted or self.bench.api.session.may()):
            self.show_operator_screen(wanted)
            self._turn_to()

    def closeEvent(self, event: QCloseEvent) -> None:
        if event.spontaneous() and self.bench.station.status().doing is None and (loss := self._loss_on_closing()):
            event.ignore()
            confirm(self, "Close Pegwright?", f"{loss} If you close, that is lost.", "Close", self.close)
            return
        if self._timer.isActive():
            self._timer.stop()
            self.bench.station.stop("The program was closed.")
            self.hide()  # a task may take a moment to notice that it is cancelled
            self._leave()
            for presenter in self._presenters:
                with self.bench.station.net.catching():
                    presenter.close()
            self.bench.close()
        super().closeEvent(event)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """An open list, or a warning of Qt's own, takes every key and click, and would keep Stop's for itself."""
        if isinstance(event, QKeyEvent) and event.key() == Qt.Key.Key_F12:
            self._stop()
        elif isinstance(event, QKeyEvent) and event.key() == Qt.Key.Key_Escape:
            event.accept()  # or the window's own Esc would follow, once the list has closed
            self._stop_unless_only_closing()
        elif isinstance(event, QMouseEvent) and event.type() == QEvent.Type.MouseButtonPress:
            spot = event.globalPosition().toPoint()
            if any(stop.isVisible() and stop.rect().contains(stop.mapFromGlobal(spot)) for stop in self._stop_buttons):
                self._stop()
        return False

    def _loss_on_closing(self) -> str:
        task = self.bench.tasks.in_front
        unfinished = f"{task.title} is not finished." if task else ""
        return " ".join(filter(None, (unfinished, *(presenter.unsaved() for presenter in self._presenters))))

    def _follow_role(self) -> None:
        """Nothing that a technician has left open stays for the operator."""
        self.operator.follow_login()
        if not self.bench.api.session.may():
            while popup := QApplication.activePopupWidget():
                popup.close()
            for dialog in filter(QDialog.isVisible, self.findChildren(QDialog)):
                dialog.reject()
            self.operate(True)

    def _stop(self) -> None:
        self.bench.station.stop()
        self._show_status()

    def _escape(self) -> None:
        if isinstance(dialog := QApplication.activeWindow(), QDialog):
            self._stop_unless_only_closing()
            dialog.reject()
        else:
            self._stop()

    def _stop_unless_only_closing(self) -> None:
        """Hands are out of the cell in a run. In any other move, someone may be at the arm and mean Stop."""
        status = self.bench.station.status()
        if status.doing is not None and not status.in_run:
            self._stop()

    def _say(self, level: Level, text: str, offer: Offer | None, cause: Cause | None) -> None:
        def go() -> None:
            self.go_to(tab)
            self.banner.say(level, text, cause=cause)  # its remedy is still needed there

        if self.operating:
            if cause and level is Level.BAD:
                self.operator.tell(text, cause)
            elif level in (Level.WARNING, Level.BAD):  # other news, and every offer, is a technician's
                self.banner.say(level, text, cause=cause)
            return
        if cause and not offer and (tab := tab_that_mends(cause)) and tab != self.tab_title:
            offer = Offer(f"Go to {tab}", "Open the tab in which this is mended", go)
        self.banner.say(level, text, offer, cause)

    def _turn_to(self) -> None:
        self.banner.hide()
        self._enter()
        if kind := WORKS_ON.get(self.tab_title):
            self.bench.picked.emit(kind)

    def _enter(self) -> None:
        self._leave()
        self._in_sight = self._presenters[self.pages.currentIndex()]
        self._in_sight.enter()
        self._refresh()

    def _leave(self) -> None:
        if self._in_sight:
            with self.bench.station.net.catching():  # one tab's failure must not jam the others
                self._in_sight.leave()
        self._in_sight = None
        self.bench.station.vision.rest()
        self.bench.station.vision.use(None)

    def _refresh(self) -> None:
        before, self._good_cycles = self._good_cycles, sum(good for good, _ in self.bench.tallies.values())
        if (
            self._good_cycles > before
            and self.banner.level is Level.BAD
            and not outlasts_a_good_cycle(self.banner.cause)
        ):
            self.banner.hide()
        if self._in_sight:
            self._in_sight.refresh()

    def _tick(self) -> None:
        self.access.tick()
        self._show_status()
        if popup := QApplication.activePopupWidget() or QApplication.activeModalWidget():
            for widget in (popup, popup.focusWidget() or popup):
                widget.installEventFilter(self)
        if self._in_sight:
            self._in_sight.tick()

    def _show_status(self) -> None:
        status, devices = self.bench.station.status(), self.bench.station.devices
        self.simulated.setVisible(status.simulated)
        if self._stopped and not status.stopped:
            self.banner.hide()  # what it says of the stop is no longer so
        self._stopped = bool(status.stopped)
        self.reset.setVisible(self._stopped)
        self.line_lamp.setVisible(bool(lamp := self.presenter(LinePresenter).lamp))
        if lamp:
            self.line_lamp.set(*lamp, "The link's state, and who may move the arm")
        if status.camera_fault:
            self.camera_lamp.set(Level.BAD, "Camera fault", status.camera_fault)
        elif devices.camera:
            self.camera_lamp.set(Level.GOOD, "Camera ready", devices.setup.cell.camera)
        else:
            self.camera_lamp.set(Level.OFF, "No camera", str(devices.camera_error or "") or CONNECT)
        if not devices.robot:
            self.robot_lamp.set(Level.OFF, "No robot", str(devices.arm_error or "") or CONNECT)
        elif status.stopped:
            self.robot_lamp.set(Level.BAD, "Robot stopped", status.stopped)
        elif status.doing is not None:
            self.robot_lamp.set(Level.WARNING, "Robot moving" if status.moving else "Robot waiting", status.doing)
        elif status.unready:
            self.robot_lamp.set(Level.INFO, "Robot not set up", status.unready)
        else:
            self.robot_lamp.set(Level.GOOD, "Robot ready", devices.setup.cell.arm)

    def _show_task(self) -> None:
        task = self.bench.tasks.in_front
        self.task_line.setVisible(task is not None)
        if task:
            self.task_line.show_progress(f"{task.title}: {task.doing or 'Starting'}", task.share, task.seconds_left)

    def _cancel_task(self) -> None:
        if task := self.bench.tasks.in_front:
            task.cancel()
