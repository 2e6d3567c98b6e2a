"""What stands round the tabs: the catalog, the lamps, Stop, messages and progress."""

from __future__ import annotations

from PySide6.QtCore import QSize, Qt
from PySide6.QtWidgets import QFrame, QGridLayout, QLabel, QLayout, QMainWindow, QStackedWidget, QTabBar, QWidget

from widgets.catalog import Shelf
from widgets.controls import GAP, PANEL_WIDTH, Button, Lamp, Text, column, row
from widgets.menu import Menu
from widgets.messages import Banner, TaskLine
from widgets.theme import icon

HEADER_HEIGHT = 59


class Shell(QMainWindow):
    def __init__(self) -> None:
        super().__init__()
        self.setWindowIcon(icon("robot-industrial", "accent"))
        self.parts, self.jobs = Shelf("part", "cube-outline"), Shelf("job", "robot-industrial-outline")
        self.connectors = Shelf("connector", "serial-port")
        self.tabs, self.pages = QTabBar(drawBase=False, expanding=False, usesScrollButtons=False), QStackedWidget()
        self.tabs.setObjectName("tabs")
        self.tabs.setIconSize(QSize(20, 20))
        self.tabs.currentChanged.connect(self.pages.setCurrentIndex)
        self.simulated = Text("SIMULATED", "badge")
        self.simulated.setToolTip("The camera and the arm are a simulation. Nothing real moves.")
        self.camera_lamp, self.robot_lamp = Lamp("Camera"), Lamp("Robot")
        self.stop = Button("STOP", "hand-back-right", "danger", "Stop the arm (Esc). This is not a safety-rated stop.")
        self.stop.setObjectName("stop")
        self.reset = Button("Reset", "restore", tip="Clear the stop. Nothing moves until you ask for it.")
        self.banner, self.task_line = Banner(), TaskLine()
        self.theme = Button("", "theme-light-dark", "quiet", "Light or dark")
        self.menu = Menu(self, "menu", "Back up, import, shortcuts and help")

        # A message floats over the tab. If it pushed the tab aside, a click could land on another button or pixel.
        floating = column(None, self.banner)
        floating.setStretch(0, 1)
        floating.setContentsMargins(0, 0, PANEL_WIDTH + GAP, 0)
        page = QGridLayout()
        page.addWidget(self.pages, 0, 0)
        page.addLayout(floating, 0, 0)
        page.setContentsMargins(GAP, GAP, GAP, GAP)
        self.setCentralWidget(whole := QWidget())
        whole.setFocus()
        whole.setLayout(row(self._sidebar(), column(self._header(), page, self._footer(), gap=0), gap=0))

    def add_tab(self, title: str, icon_name: str, page: QWidget) -> None:
        self.pages.addWidget(page)
        place = self.tabs.addTab(icon(icon_name), title)
        self.tabs.setTabToolTip(place, f"Ctrl+{place + 1}")

    def _sidebar(self) -> QFrame:
        logo = QLabel()
        logo.setPixmap(self.windowIcon().pixmap(28, 28))
        brand = row(logo, Text("Pegwright", "brand"), None, row(self.theme, self.menu.button, gap=0), gap=8)
        brand.setContentsMargins(6, 0, 0, 10)
        layout = column(brand, self.parts, self.connectors, self.jobs)
        for place, stretch in enumerate((4, 3, 3), 1):
            layout.setStretch(place, stretch)
        sidebar = _strip("sidebar", layout, (8, 15, 8, 8))
        sidebar.setFixedWidth(228)
        return sidebar

    def _header(self) -> QFrame:
        layout = row(self.tabs, None, self.reset, self.stop, gap=8)
        header = _strip("header", layout, (GAP, 0, GAP, 0))
        header.setFixedHeight(HEADER_HEIGHT)
        return header

    def _footer(self) -> QFrame:
        layout = row(self.simulated, self.camera_lamp, self.robot_lamp, self.task_line, gap=18)
        layout.setAlignment(self.simulated, Qt.AlignmentFlag.AlignVCenter)
        layout.setStretch(3, 1)
        keeps_its_room = self.task_line.sizePolicy()
        keeps_its_room.setRetainSizeWhenHidden(True)
        self.task_line.setSizePolicy(keeps_its_room)
        footer = _strip("footer", layout, (GAP + 2, 0, GAP, 0))
        footer.setFixedHeight(32)
        return footer


def _strip(name: str, layout: QLayout, margins: tuple[int, int, int, int]) -> QFrame:
    strip = QFrame()
    strip.setObjectName(name)
    layout.setContentsMargins(*margins)
    strip.setLayout(layout)
    return strip
