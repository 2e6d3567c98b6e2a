"""What the window remembers between starts: its size, colours, dividers, tab, and the choices in the catalog."""

from __future__ import annotations

from contextlib import suppress
from datetime import datetime
from pathlib import Path

from PySide6.QtCore import QByteArray, QSettings, Qt
from PySide6.QtWidgets import QApplication, QSplitter

from app.ui.shell.main_window import MainWindow
from widgets.common.theme import Restyler, apply_theme, recoloured

FIRST_SIZE_PX = 1366, 768


class WindowMemory:
    """Make it before the window, which is then styled only once."""

    def __init__(self, application: QApplication, folder: Path) -> None:
        self._application = application
        self._settings = QSettings(str(folder / "window.ini"), QSettings.Format.IniFormat)
        system_is_dark = application.styleHints().colorScheme() == Qt.ColorScheme.Dark
        self._dark = bool(self._settings.value("dark", system_is_dark, type=bool))
        apply_theme(application, dark=self._dark)

    def restore(self, window: MainWindow) -> None:
        restyler = Restyler(window.pages)
        window.theme_wanted.connect(lambda: restyler.restyle(self._switch_theme()))
        if not window.restoreGeometry(self._bytes("geometry")):
            window.resize(*FIRST_SIZE_PX)
            window.resize(window.size().boundedTo(window.screen().availableSize()))
        titles = map(window.tabs.tabText, range(window.tabs.count()))
        window.last_tab = next((title for title in titles if title == self._settings.value("tab")), "")
        for divider in _dividers(window):
            divider.restoreState(self._bytes(divider.objectName()))
        window.bench.choose(part_id=self._id("part"), connector_id=self._id("connector"), job_id=self._id("job"))
        with suppress(ValueError):
            window.operator.counts.since = datetime.fromisoformat(str(self._settings.value("counted_since")))
        if self._settings.value("operating", False, type=bool):
            window.operate(True)
        window.operator.counts.begun.connect(lambda: self.save(window))  # so that it outlasts a power cut

    def save(self, window: MainWindow) -> None:
        bench, settings = window.bench, self._settings
        settings.setValue("geometry", window.saveGeometry())
        settings.setValue("tab", window.tab_title)
        settings.setValue("operating", window.operating)
        settings.setValue("counted_since", str(window.operator.counts.since or ""))
        for divider in () if window.operating else _dividers(window):  # a hidden one has no size
            settings.setValue(divider.objectName(), divider.saveState())
        for kind, chosen in (("part", bench.part), ("connector", bench.connector), ("job", bench.job)):
            settings.setValue(kind, chosen.id if chosen else 0)
        settings.sync()

    def _switch_theme(self) -> str:
        self._dark = not self._dark
        self._settings.setValue("dark", self._dark)
        return recoloured(self._application, dark=self._dark)

    def _bytes(self, key: str) -> QByteArray:
        return value if isinstance(value := self._settings.value(key), QByteArray) else QByteArray()

    def _id(self, key: str) -> int | None:
        return int(text) if (text := str(self._settings.value(key))).isdecimal() else None


def _dividers(window: MainWindow) -> tuple[QSplitter, ...]:
    return window.beside, window.shelves
