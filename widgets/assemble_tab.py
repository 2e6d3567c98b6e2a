"""The Assemble tab: the camera and the cell, force and path, the job's steps, and the buttons that run or show it."""

from __future__ import annotations

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QCheckBox, QComboBox, QMenu, QSpinBox, QWidget

from widgets.canvas import ImageCanvas
from widgets.controls import GAP, Button, Card, Lamp, Text, column, lay_out_tab, row
from widgets.step_list import StepList
from widgets.stretch import stretched
from widgets.trace_plots import TracePlots

STEPS_WIDTH = 264
OVERVIEW_HEIGHT = 198
MOST_CYCLES = 100_000
ONCE, SEVERAL, UNTIL_STOPPED = REPEATS = "Once", "Several times", "Until stopped"


class RunCard(Card):
    def __init__(self) -> None:
        self.state, self.hint = Lamp("Ready", large=True), Text()
        self.hint.setMinimumHeight(72)  # so that the buttons do not move with its words
        self.hint.setAlignment(Qt.AlignmentFlag.AlignTop)
        self.repeat, self.count = QComboBox(), QSpinBox(minimum=2, maximum=MOST_CYCLES, value=10)
        self.count.setFixedWidth(96)
        self.repeat.addItems(REPEATS)
        self.stepwise, self.dry = QCheckBox("Step through"), QCheckBox("Dry run")
        self.stepwise.setToolTip("Pause before each step")
        self.dry.setToolTip("The whole cycle at a quarter of the speed. It is not counted, and not signalled.")
        self.start = Button("Start", "play", "primary", "Go home, and run the job")
        self.go_on = Button("Continue", "play", "primary")
        self.pause = Button("Pause", "pause", tip="Come to rest on the path, once the tool touches nothing")
        self.finish = Button("Finish", "flag-checkered", tip="End the run once this cycle is done")
        self.recover = Button(
            "Recover", "arrow-up", "primary", "Withdraw slowly along the tool's axis. The grip stays."
        )
        self.check = Button("Check here", "check-decagram-outline", tip="Take the job over from another cell")
        options = row(self.repeat, self.count), row(self.stepwise, self.dry)
        buttons = row(self.recover, self.start, self.go_on), row(self.pause, self.finish), self.check
        super().__init__("", self.state, self.hint, *options, *buttons)


class ShowCard(Card):
    def __init__(self, pad: QWidget) -> None:
        self.hint = Lamp(wrap=True)
        self.learn = Button("Learn", "school-outline", "primary")
        self.close_card = Button("Close", tip="Leave the step as it is")
        self.sample = QComboBox()
        self.sample.setToolTip("The simulated plug and socket")
        self.helper = Button("Guide it in", "human-greeting", tip="A simulated person seats the plug by hand")
        super().__init__(
            "Show the step", self.hint, row(self.sample, self.helper), row(self.learn, self.close_card), pad
        )


class ToolCard(Card):
    def __init__(self) -> None:
        self.holding = Lamp()
        self.grip, self.release = Button("Grip", tip="Take hold"), Button("Let go", tip="What the tool holds will fall")
        super().__init__("", stretched(row(self.holding, self.grip, self.release), 1))


class SimulatorCard(Card):
    def __init__(self) -> None:
        self.by_itself = QCheckBox("Reload and continue by itself")
        self.by_itself.setChecked(True)
        self.reload = Button("Reload", "reload", tip="Take the finished work away, and put new parts in place")
        self.mishap = Button("Mishap", "alert-outline", tip="See how the station meets a fault")
        self.pulse = Button("Pulse the start input", "pulse", tip="As the line's controller would")
        super().__init__("Simulated cell", self.by_itself, row(self.reload, self.mishap), self.pulse)
        self.mishaps = QMenu(self)
        self.mishap.clicked.connect(
            lambda: self.mishaps.popup(self.mishap.mapToGlobal(self.mishap.rect().bottomLeft()))
        )


class AssembleTab(QWidget):
    def __init__(self, pad: QWidget) -> None:
        super().__init__()
        self.camera, self.overview = ImageCanvas("Waiting for the camera"), ImageCanvas("Waiting for the cell")
        self.camera.caption_below = True  # a plug is at the top
        self.overview.setFixedSize(STEPS_WIDTH, OVERVIEW_HEIGHT)
        self.plots, self.steps = TracePlots(), StepList()
        self.steps.setFixedWidth(STEPS_WIDTH)
        self.run, self.showing, self.tool, self.simulator = RunCard(), ShowCard(pad), ToolCard(), SimulatorCard()
        self.showing.hide()
        main = row(stretched(column(self.camera, self.plots), 2, 1), column(self.overview, self.steps), gap=GAP)
        lay_out_tab(self, stretched(main, 1), self.run, self.showing, self.tool, self.simulator)
