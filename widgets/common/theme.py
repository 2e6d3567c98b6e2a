"""The window's colours, in light and dark."""

from __future__ import annotations

from string import Template

import qtawesome
from PySide6.QtCore import QChildEvent, QEvent, QObject, QTimer
from PySide6.QtGui import QColor, QIcon, QPalette
from PySide6.QtWidgets import QApplication, QStackedWidget, QWidget

from resources import RESOURCES

_LIGHT_AND_DARK = {
    "window": ("#eef1f5", "#14171c"),
    "surface": ("#ffffff", "#1d2128"),
    "raised": ("#f5f7fa", "#282d36"),
    "chosen": ("#dfeafd", "#233a5e"),
    "line": ("#d5dbe4", "#343b46"),
    "text": ("#1a212c", "#e7ebf1"),
    "muted": ("#576274", "#9ba6b6"),
    "faint": ("#98a2b1", "#646e7d"),
    "accent": ("#1f63d6", "#5ba2ff"),
    "action": ("#1f63d6", "#2b6fe0"),
    "good": ("#12804a", "#3ecf86"),
    "warning": ("#a35c00", "#f5b041"),
    "bad": ("#c92a2a", "#ff6b6b"),
    "alarm": ("#d01f1f", "#d92626"),
    "passed": ("#12804a", "#12804a"),  # behind white letters
    "stage": ("#1b2028", "#0b0d10"),  # behind pictures: dark in both, so that overlays keep their colours
    "on_stage": ("#aab4c2", "#9ba6b6"),
    "white": ("#ffffff", "#ffffff"),
}
_ROLES = {
    QPalette.ColorRole.Window: "window",
    QPalette.ColorRole.Base: "raised",
    QPalette.ColorRole.AlternateBase: "surface",
    QPalette.ColorRole.Button: "raised",
    QPalette.ColorRole.WindowText: "text",
    QPalette.ColorRole.Text: "text",
    QPalette.ColorRole.ButtonText: "text",
    QPalette.ColorRole.PlaceholderText: "muted",
    QPalette.ColorRole.Highlight: "action",
    QPalette.ColorRole.HighlightedText: "white",
    QPalette.ColorRole.Accent: "action",
    QPalette.ColorRole.Link: "accent",
}

# A change of theme alters these objects in place, so icons and painters that hold one follow it with no wiring.
COLOURS = {name: QColor(light) for name, (light, _) in _LIGHT_AND_DARK.items()}


def apply_theme(application: QApplication, *, dark: bool) -> None:
    """Before the window is made. Afterwards, a `Restyler` is quicker."""
    application.setStyleSheet(recoloured(application, dark=dark))


def recoloured(application: QApplication, *, dark: bool) -> str:
    """Sets `COLOURS` and the palette, and gives the style sheet that goes with them."""
    for name, pair in _LIGHT_AND_DARK.items():
        COLOURS[name].setRgba(QColor(pair[dark]).rgba())
    palette = QPalette(COLOURS["raised"], COLOURS["window"])
    for role, name in _ROLES.items():
        palette.setColor(role, COLOURS[name])
    application.setPalette(palette)
    colours = {name: colour.name() for name, colour in COLOURS.items()}
    sheet = Template((RESOURCES / "style.qss").read_text(encoding="utf-8"))
    return sheet.substitute(colours, icons=(RESOURCES / "icons").as_posix())


def icon(name: str, colour: str = "text") -> QIcon:
    """One of the Material Design icons, such as `camera-outline`."""
    return qtawesome.icon(f"mdi6.{name}", color=COLOURS[colour], color_disabled=COLOURS["faint"])


class Restyler(QObject):
    """A new style sheet for the whole application would take half a second, mostly for pages that are out of sight.

    So it goes to each branch off the way from the window to its pages: at once to those in sight, then to one a turn.
    """

    def __init__(self, pages: QStackedWidget) -> None:
        super().__init__(pages)
        self._sheet, self._trunk = "", list[QWidget]([pages])
        while parent := self._trunk[-1].parentWidget():
            self._trunk.append(parent)
        pages.window().installEventFilter(self)

    def restyle(self, sheet: str) -> None:
        self._sheet = sheet
        for branch in filter(QWidget.isVisible, self._stale()):
            branch.setStyleSheet(sheet)
        QTimer.singleShot(0, self, self._go_on)

    def eventFilter(self, window: QObject, event: QEvent) -> bool:
        """For the dialogs that open later."""
        if isinstance(event, QChildEvent) and event.polished() and self._sheet:
            QTimer.singleShot(0, self, self._go_on)
        return False

    def _go_on(self) -> None:
        if stale := self._stale():
            stale[0].setStyleSheet(self._sheet)
            QTimer.singleShot(0, self, self._go_on)

    def _stale(self) -> list[QWidget]:
        branches = (child for widget in self._trunk for child in widget.children() if isinstance(child, QWidget))
        return [branch for branch in branches if branch not in self._trunk and branch.styleSheet() != self._sheet]
