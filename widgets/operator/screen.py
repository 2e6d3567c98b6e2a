"""The operator's screen: read from two metres, and worked with a finger."""

from __future__ import annotations

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QComboBox, QFrame, QListView, QSizePolicy, QWidget

from widgets.assemble.tab import UnitCard
from widgets.common import GAP, Button, Card, Level, Text, column, row, stretched, tipped
from widgets.common.canvas import ImageCanvas
from widgets.common.messages import KEEP_CLEAR
from widgets.common.theme import COLOURS
from widgets.shell.frame import stop_button

PLATE_COLOURS = {Level.GOOD: "passed", Level.BAD: "alarm", Level.INFO: "action"}
FIGURES = "OK", "NG", "Yield", "Cycle time"
SIDE_WIDTH_PX, NOTICE_HEIGHT_PX = 580, 112


class Plate(QWidget):
    """One word, as large as there is room for, and a line beneath it."""

    def __init__(self) -> None:
        super().__init__()
        self.level, self.word, self.line = Level.OFF, "", ""
        self.setMinimumHeight(90)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)

    def set(self, level: Level, word: str, line: str = "") -> None:
        if (level, word, line) != (self.level, self.word, self.line):
            self.level, self.word, self.line = level, word, line
            self.setAccessibleName(f"{word} {line}")
            self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        height, font = self.height(), self.font()
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(COLOURS[PLATE_COLOURS.get(self.level, "stage")])
            painter.drawRoundedRect(self.rect(), 8, 8)
            painter.setPen(COLOURS["white"])
            split = round(0.78 * height) if self.line else height
            for text, top, bottom in ((self.word, 0, split), (self.line, split - height // 20, height - height // 20)):
                font.setBold(not top)
                font.setPixelSize(size := max(round(0.72 * (bottom - top)), 1))
                painter.setFont(font)
                share = min(1, 0.88 * self.width() / max(painter.fontMetrics().horizontalAdvance(text), 1))
                font.setPixelSize(max(int(size * share), 1))
                painter.setFont(font)
                painter.drawText(0, top, self.width(), bottom - top, Qt.AlignmentFlag.AlignCenter, text)


class Notice(QFrame):
    """What is going on or has gone wrong, and the one thing to do."""

    def __init__(self) -> None:
        super().__init__()
        self.number, self.cause, self.action = _named(Text(), "number"), Text(), _named(Text(), "action")
        self.number.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.number.setWordWrap(False)
        self.setMinimumHeight(NOTICE_HEIGHT_PX)
        self.setProperty(KEEP_CLEAR, True)
        layout = stretched(row(self.number, column(None, self.cause, self.action, None, gap=2), gap=24), 0, 1)
        layout.setContentsMargins(20, 6, 20, 6)
        self.setLayout(layout)

    def set(self, cause: str, action: str, number: int | None = None) -> None:
        self.number.setText(f"Error {number}" if number else "")
        self.number.setVisible(bool(number))
        self.cause.setText(cause)
        self.action.setText(action)
        if self.property("fault") != bool(number):
            self.setProperty("fault", bool(number))
            self.style().polish(self)


class OperatorScreen(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.setObjectName("operator")
        self.job = tipped(QComboBox(), "The job to run")
        self.job.setView(QListView())
        self.job.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.job.setFocusPolicy(Qt.FocusPolicy.NoFocus)  # a scanner's letters would choose another
        self.line = Button(
            "Give to the line", "lan", tip="Whether the line's controller or this screen starts the cycles"
        )
        self.log_in = Button("Log in", "login", tip="To sign the cycles, or to change something")
        self.log_out = Button("Log out", "logout", tip="Go on as an operator with no name")
        self.to_tabs = Button("Tabs", "tab", tip="Leave the operator's screen. A run goes on.")
        self.fill = Button("", "fullscreen", tip="Fill the screen, or go back (F11)")

        self.picture, self.plate, self.notice = ImageCanvas("Waiting for the camera"), Plate(), Notice()
        self.figures = {name: _named(Text(), "count") for name in FIGURES}
        self.since = Text()
        self.new_count = Button("New count", "counter", tip="Count from now, as for a new shift. History keeps all.")
        self.unit = UnitCard()
        self.unit.operator.hide()  # that is whoever has logged in
        self.unit.body.setDirection(self.unit.body.Direction.LeftToRight)
        stretched(self.unit.body, 2, 1)

        # No key sets the arm going: a stray one could do so while somebody's hands are in the cell.
        self.start = Button("Start", "play", "primary", "Run the job until Finish")
        self.go_on = Button("Continue", "play", "primary", "The arm moves at once")
        self.recover = Button("Recover", "arrow-up", "primary", "Withdraw the tool slowly, along its axis")
        self.connect_ = Button("Connect", "power-plug-outline", tip="Open the camera and the arm afresh")
        self.grip, self.release = Button("Grip", tip="Take hold"), Button("Let go", tip="What the tool holds will fall")
        self.finish = Button("Finish", "flag-checkered", tip="End the run once this cycle is done")
        self.reset = Button("Reset", "restore", tip="Clear the stop or the fault. Nothing moves.")
        self.stop = stop_button()
        keys = self.start, self.go_on, self.recover, self.connect_, self.grip, self.release, self.finish, self.reset
        for button in (*keys, self.stop):
            button.setProperty("large", True)
            button.setIconSize(QSize(40, 32))
            button.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.stop.setFixedWidth(300)
        self.reset.setFixedWidth(SIDE_WIDTH_PX - 300 - GAP)

        for figure in self.figures.values():
            figure.setWordWrap(False)
        ok, ng, rate, time = (column(Text(name, "note"), figure, gap=0) for name, figure in self.figures.items())
        counts = row(ok, None, ng, None, rate, None, time, gap=7)
        figures = Card("", counts, stretched(row(self.since, self.new_count), 1))
        (side := QWidget()).setLayout(stretched(column(self.plate, figures, self.unit), 1))
        side.setFixedWidth(SIDE_WIDTH_PX)
        top = stretched(row(self.job, self.line, self.log_in, self.log_out, self.to_tabs, self.fill, gap=GAP), 1)
        middle, bottom = row(self.picture, side, gap=GAP), row(*keys, self.stop, gap=GAP)
        self.setLayout(stretched(column(top, middle, self.notice, bottom), 0, 1))


def _named(text: Text, name: str) -> Text:
    text.setObjectName(name)
    return text
