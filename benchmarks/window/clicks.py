"""How long each click holds up the window, worst first: python -m benchmarks.window.clicks [--worst N]

In a usual workspace and in one ten times it, it opens each tab and page, chooses from each list of the catalog, and
works every button, box and menu entry that it meets. A dialog is opened and dismissed. Then it renames, deletes,
builds and runs. Each freeze is the longest from the click until its work is done, or has run for a second. CPU is the
window's own thread; the clock also counts waiting for the GIL, the disk and a core. With no display, use `xvfb-run`.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from math import inf
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import typer
from PySide6.QtWidgets import QAbstractButton, QApplication, QComboBox, QDialog, QLineEdit, QMenu, QTabBar, QWidget

from app.runtime.memory import collect_seldom
from app.ui.assemble.tab import AssemblePresenter
from app.ui.build.tab import BuildPresenter
from app.ui.desktop import begin, opened_window
from app.ui.shell.main_window import TABS, MainWindow
from benchmarks.window.probe import Probe
from benchmarks.workspace.samples import made_workspaces
from widgets.common.dialogs import Question

MIN_SECONDS, MAX_SECONDS = 0.1, 1.0  # for which a click is watched
LIMIT_MS = 100


class Freeze(NamedTuple):
    clock_ms: float
    cpu_ms: float
    click: str


def main(worst: int = 15) -> None:
    freezes = []
    with TemporaryDirectory() as scratch:
        for size, folder in made_workspaces(Path(scratch)).items():
            with ProcessPoolExecutor(1, get_context("spawn")) as fresh:  # so that each first use is a first use
                freezes += [(*freeze, size) for freeze in fresh.submit(clicked_through, folder).result()]
    print("clock ms  CPU ms  size       click")
    for clock, cpu, click, size in sorted(freezes, reverse=True)[:worst]:
        print(f"{clock:8.0f} {cpu:7.0f}  {size:10} {click}")
    over = [sum(freeze[column] > LIMIT_MS for freeze in freezes) for column in (0, 1)]
    print(f"Of {len(freezes)} clicks, {over[0]} took over {LIMIT_MS} ms by the clock, and {over[1]} of CPU.")


def clicked_through(folder: Path) -> list[Freeze]:
    collect_seldom()
    with opened_window(QApplication(["Pegwright", "-style", "Fusion"]), folder) as window:
        begin(window)
        clicker = Clicker(window)
        clicker.choose_in_each_tab()
        clicker.build_and_run()
        for kind in reversed(TABS):  # Setup last, since it changes the cell
            clicker.work_tab(kind.title)
        clicker.work_menus()
        clicker.edit_catalog()
    return clicker.freezes


class Clicker:
    def __init__(self, window: MainWindow) -> None:
        self.freezes: list[Freeze] = []
        self._window, self._bench, self._probe = window, window.bench, Probe(window)
        self._shelves = window.parts, window.connectors, window.jobs
        self._probe.wait(lambda: window.windowHandle().isExposed() and self._at_rest())

    def choose_in_each_tab(self) -> None:
        for kind in TABS:
            self._time(f"{kind.title}: its first opening", partial(self._window.go_to, kind.title))
            for shelf in self._shelves:
                for row, which in ((1, "another"), (0, "the largest")):
                    self._time(f"{kind.title}: choosing {which} {shelf.kind}", partial(shelf.list.setCurrentRow, row))

    def build_and_run(self) -> None:
        window = self._window
        window.go_to("Build")
        self._time("Build: a whole build", window.presenter(BuildPresenter).tab.build.click, inf)
        window.go_to("Assemble")
        start = window.presenter(AssemblePresenter).tab.run.start
        self._probe.wait(start.isEnabled)
        self._time("Assemble: a whole cycle", start.click, inf)

    def work_tab(self, title: str) -> None:
        self._time(f"{title}: opening it again", partial(self._window.go_to, title))
        tab = self._window.pages.currentWidget()
        if not (bars := tab.findChildren(QTabBar)):
            self._work_controls(title, tab)
        for bar in bars:
            for place in reversed(range(bar.count())):
                self._time(f"{title}: the page {bar.tabText(place)}", partial(bar.setCurrentIndex, place))
                self._work_controls(f"{title}, {bar.tabText(place)}", tab)

    def work_menus(self) -> None:
        for menu in self._window.findChildren(QMenu):
            for action in filter(lambda action: action.text() and action.isEnabled(), menu.actions()):
                self._time(f"Menu: {action.text()}", action.trigger)
                self._tidy()

    def edit_catalog(self) -> None:
        self._window.go_to("History")
        for shelf in self._shelves:
            for verb, ask in (("Deleting the largest", shelf.delete), ("Renaming a", shelf.rename)):
                ask.trigger()
                self._answer(f"{verb} {shelf.kind}", "Another name")
            shelf.new.click()
            self._answer(f"Creating a {shelf.kind}", "A new one")

    def _work_controls(self, where: str, tab: QWidget) -> None:
        """Also those that a click brings into sight. The newest come first, before another click hides them."""
        worked, title, waiting = set[QWidget](), self._window.tab_title, list[QWidget]()
        while True:
            ready = [control for control in _controls(tab) if control not in worked]
            waiting = [control for control in ready if control not in waiting] + [c for c in waiting if c in ready]
            if not waiting:
                return
            worked.add(control := waiting[0])
            for name, act in _acts(control):
                self._time(f"{where}: {name}", act)
                if isinstance(control, QComboBox):  # not between a switch's two clicks: Record ends at its second
                    self._tidy()
            self._tidy()
            self._window.go_to(title)

    def _answer(self, click: str, name: str) -> None:
        (question,) = filter(QWidget.isVisible, self._window.findChildren(Question))
        for field in question.findChildren(QLineEdit):
            field.setText(name)
        self._time(click, question.yes.click, inf)
        self._tidy()

    def _time(self, click: str, act: Callable[[], object], max_seconds: float = MAX_SECONDS) -> None:
        probe = self._probe
        probe.begin()
        act()
        probe.wait(lambda: probe.seconds > (MIN_SECONDS if self._at_rest() else max_seconds))
        self.freezes.append(Freeze(1000 * probe.freeze, 1000 * probe.busy, click))

    def _at_rest(self) -> bool:
        return not self._bench.tasks.running and self._bench.station.status().doing is None

    def _tidy(self) -> None:
        """Dismiss, cancel and stop whatever a click has begun."""
        for dialog in filter(QWidget.isVisible, self._window.findChildren(QDialog)):
            dialog.reject()
        self._cancel_tasks()
        if self._bench.station.status().doing is not None:
            self._time("STOP", self._window.stop.click)
            self._time("Reset", self._window.reset.click)
        self._probe.wait(lambda: self._cancel_tasks() or self._at_rest())  # one task may begin another

    def _cancel_tasks(self) -> None:
        for task in self._bench.tasks.running:
            task.cancel()


def _controls(tab: QWidget) -> list[QWidget]:
    controls = *tab.findChildren(QAbstractButton), *tab.findChildren(QComboBox)
    return [control for control in controls if control.isVisible() and control.isEnabled() and not _opens_menu(control)]


def _opens_menu(control: QWidget) -> bool:
    return bool(getattr(control, "menu", lambda: None)())


def _acts(control: QWidget) -> Iterator[tuple[str, Callable[[], object]]]:
    """What can be switched is switched back."""
    if isinstance(control, QComboBox) and control.count() > 1:
        for place in ((control.currentIndex() + 1) % control.count(), control.currentIndex()):
            yield control.itemText(place), partial(_pick, control, place)
    elif isinstance(control, QAbstractButton):
        yield from [(control.text() or control.accessibleName(), control.click)] * (1 + control.isCheckable())


def _pick(box: QComboBox, place: int) -> None:
    box.setCurrentIndex(place)
    box.activated.emit(place)


if __name__ == "__main__":
    typer.run(main)
