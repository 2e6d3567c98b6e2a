"""What stands round the tabs: the catalog, the lamps, Stop, messages and progress."""

from __future__ import annotations

from functools import partial

from PySide6.QtCore import QSize, Qt, Signal
from PySide6.QtGui import QIcon, QShortcut
from PySide6.QtSvgWidgets import QSvgWidget
from PySide6.QtWidgets import (
    QFrame,
    QLayout,
    QLineEdit,
    QMainWindow,
    QSizePolicy,
    QSplitter,
    QStackedWidget,
    QTabBar,
    QWidget,
)

from resources import RESOURCES
from widgets.common import GAP, Button, Lamp, Text, column, row, shortcut, tipped
from widgets.common.messages import Banner, TaskLine
from widgets.common.theme import icon
from widgets.shell.catalog import Shelf
from widgets.shell.help import TABS, show_about, show_guide, show_shortcuts
from widgets.shell.menu import Menu

LOGO = RESOURCES / "icons" / "pegwright.svg"
HEADER_HEIGHT_PX = 59
SIDEBAR_WIDTH_PX, MIN_SIDEBAR_PX, MAX_SIDEBAR_PX = 224, 200, 480


def stop_button() -> Button:
    stop = Button("STOP", "hand-back-right", "danger", "Stop the arm (Esc or F12). This is not a safety-rated stop.")
    stop.setObjectName("stop")
    stop.setFocusPolicy(Qt.FocusPolicy.NoFocus)  # its key is Esc: Space on it would only pause a run
    return stop


class Shell(QMainWindow):
    theme_wanted = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.last_tab = ""  # the title of that which was in sight when the window was last closed
        self.setWindowIcon(QIcon(str(LOGO)))
        self.parts = Shelf("part", "cube-outline", "a thing that the camera learns to find")
        self.connectors = Shelf("connector", "serial-port", "a socket that the arm learns to plug into")
        self.jobs = Shelf("job", "robot-industrial-outline", "the steps of one assembly")
        self.search = tipped(QLineEdit(placeholderText="Search", clearButtonEnabled=True), "Find by name (Ctrl+F)")
        self.search.addAction(icon("magnify", "muted"), QLineEdit.ActionPosition.LeadingPosition)
        shortcut("Ctrl+F", self, "Search the catalog", self.search.setFocus)
        shortcut("Ctrl+N", self, "New part", self.parts.new.click)
        self.tabs, self.pages = QTabBar(drawBase=False, expanding=False, usesScrollButtons=False), QStackedWidget()
        self.tabs.setObjectName("tabs")
        self.tabs.setIconSize(QSize(20, 20))
        self.tabs.currentChanged.connect(self.pages.setCurrentIndex)
        self.simulated = Text("SIMULATED", "badge")
        self.simulated.setToolTip("The camera and the arm are a simulation. Nothing real moves.")
        self.camera_lamp, self.robot_lamp, self.line_lamp = Lamp("Camera"), Lamp("Robot"), Lamp("Line")
        self.who, self.stop = Text(role="note"), stop_button()
        self.who.setWordWrap(False)
        self.reset = Button("Reset", "restore", tip="Clear the stop. Nothing moves until you ask for it.")
        self.banner, self.task_line = Banner(self.pages), TaskLine()
        self.menu = Menu(self, "menu", "Back up, import, shortcuts and help")
        add = partial(self.menu.add, below=True)
        self.theme = add("Light or dark", "theme-light-dark", "Switch the colours", self.theme_wanted.emit, "Ctrl+D")
        self.full_screen = add("Full screen", "fullscreen", "Fill the screen, or go back", self._fill_screen, "F11")
        add("Guide", "help-circle-outline", "How to do each task", lambda: show_guide(self, self.tab_title), "F1")
        add("Shortcuts", "keyboard-outline", "The keys of the window and of this tab", self._list_keys, "Ctrl+K")
        add("About", "information-outline", "The version, and the workspace's folder", lambda: show_about(self))

        page = column(self.pages)
        page.setContentsMargins(GAP, GAP, GAP, GAP)
        self.shelves = _divided("shelves", Qt.Orientation.Vertical, {self.parts: 4, self.connectors: 3, self.jobs: 3})
        self._round_tabs = header, sidebar = self._header(), self._sidebar()
        (work := QWidget()).setLayout(column(header, page, self._footer(), gap=0))
        self.beside = _divided("beside", Qt.Orientation.Horizontal, {sidebar: 0, work: 1})
        self.beside.setSizes([SIDEBAR_WIDTH_PX, 1])
        self.setCentralWidget(self.beside)
        work.setFocus()

    @property
    def tab_title(self) -> str:
        return self.tabs.tabText(self.tabs.currentIndex())

    @property
    def operating(self) -> bool:
        """Whether the operator's screen is in sight. It is the page after the tabs' own."""
        return self.pages.currentIndex() >= self.tabs.count()

    def add_operator_screen(self, screen: QWidget) -> None:
        """After the last tab."""
        self._operator_screen = screen
        self.pages.addWidget(screen)
        self.show_operator_screen(False)

    def show_operator_screen(self, shown: bool) -> None:
        """It takes the whole window. Of the window's keys, only Stop's and that for the full screen still work."""
        self.pages.setCurrentIndex(self.tabs.count() if shown else self.tabs.currentIndex())
        room = QSizePolicy.Policy.Preferred if shown else QSizePolicy.Policy.Ignored  # it asks for none under the tabs
        self._operator_screen.setSizePolicy(room, room)
        for strip in self._round_tabs:
            strip.setVisible(not shown)
        for key in self.findChildren(QShortcut, options=Qt.FindChildOption.FindDirectChildrenOnly):
            key.setEnabled(not shown or key.context() == Qt.ShortcutContext.ApplicationShortcut)
        for action in self.actions():
            action.setEnabled(not shown or action is self.full_screen)
        self.setAcceptDrops(not shown)

    def add_tab(self, title: str, icon_name: str, page: QWidget) -> None:
        self.pages.addWidget(page)
        place = self.tabs.addTab(icon(icon_name), title)
        self.tabs.setTabToolTip(place, f"{TABS[title][0]} (Ctrl+{place + 1})")

    def _list_keys(self) -> None:
        show_shortcuts(self, self.pages, self.pages.currentWidget() or self.pages, self.tab_title)

    def _fill_screen(self) -> None:
        self.setWindowState(self.windowState() ^ Qt.WindowState.WindowFullScreen)

    def _sidebar(self) -> QFrame:
        logo = QSvgWidget(str(LOGO))
        logo.setFixedSize(28, 28)
        brand = row(logo, Text("Pegwright", "brand"), None, self.menu.button, gap=8)
        brand.setContentsMargins(6, 0, 0, 8)
        sidebar = _strip("sidebar", column(brand, self.search, self.shelves, gap=6), (8, 15, 8, 8))
        sidebar.setMinimumWidth(MIN_SIDEBAR_PX)
        sidebar.setMaximumWidth(MAX_SIDEBAR_PX)
        return sidebar

    def _header(self) -> QFrame:
        layout = row(self.tabs, None, self.reset, self.stop, gap=8)
        header = _strip("header", layout, (GAP, 0, GAP, 0))
        header.setFixedHeight(HEADER_HEIGHT_PX)
        return header

    def _footer(self) -> QFrame:
        layout = row(
            self.simulated, self.camera_lamp, self.robot_lamp, self.line_lamp, self.task_line, self.who, gap=18
        )
        layout.setAlignment(self.simulated, Qt.AlignmentFlag.AlignVCenter)
        layout.setStretch(4, 1)
        keeps_its_room = self.task_line.sizePolicy()
        keeps_its_room.setRetainSizeWhenHidden(True)
        self.task_line.setSizePolicy(keeps_its_room)
        footer = _strip("footer", layout, (GAP + 2, 0, GAP, 0))
        footer.setFixedHeight(32)
        return footer


def _divided(name: str, way: Qt.Orientation, shares: dict[QWidget, int]) -> QSplitter:
    splitter = QSplitter(way, childrenCollapsible=False)
    splitter.setObjectName(name)
    for place, (widget, share) in enumerate(shares.items()):
        splitter.addWidget(widget)
        splitter.setStretchFactor(place, share)
    return splitter


def _strip(name: str, layout: QLayout, margins: tuple[int, int, int, int]) -> QFrame:
    strip = QFrame()
    strip.setObjectName(name)
    layout.setContentsMargins(*margins)
    strip.setLayout(layout)
    return strip
