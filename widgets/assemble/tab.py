"""The Assemble tab: the camera and the cell, force and path, the job's steps, and the buttons that run or teach it."""

from __future__ import annotations

from collections.abc import Mapping

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QCheckBox, QComboBox, QLineEdit, QMenu, QWidget

from widgets.assemble.step_list import StepList
from widgets.common import GAP, Button, Card, Lamp, NumberField, Text, column, lay_out_tab, row, stretched, tipped
from widgets.common.canvas import ImageCanvas
from widgets.common.trace_plots import TracePlots

STEPS_WIDTH_PX = 264
OVERVIEW_HEIGHT_PX = 198
MAX_CYCLES = 100_000
SEVERAL, UNTIL_STOPPED = "Another number", "Until stopped"
REPEATS = {"Once": 1, "5 cycles": 5, "20 cycles": 20, "100 cycles": 100, SEVERAL: None, UNTIL_STOPPED: None}


class RunCard(Card):
    def __init__(self) -> None:
        self.state, self.hint = Lamp("Ready", large=True), Text()
        self.hint.setMinimumHeight(72)  # so that the buttons do not move with its words
        self.hint.setAlignment(Qt.AlignmentFlag.AlignTop)
        self.repeat = tipped(
            QComboBox(), "How many cycles to run. A bad one ends the run, unless its step says otherwise."
        )
        self.repeat.addItems(list(REPEATS))
        self.count = tipped(NumberField("The number of cycles", 2, MAX_CYCLES, value=10), "The number of cycles")
        self.stepwise = tipped(QCheckBox("Step through"), "Pause before each step")
        self.dry = tipped(
            QCheckBox("Dry run"),
            "At a quarter of the speed. It is not counted, and switches no output but the gripper's.",
        )
        # No key sets the arm going: a stray one could do so while somebody's hands are in the cell.
        self.start = Button("Start", "play", "primary", "Go home, and run the job")
        self.go_on = Button("Continue", "play", "primary", "The arm moves at once")
        self.pause = Button(
            "Pause", "pause", tip="Come to rest on the path, once the tool touches nothing", keys="Space"
        )
        self.finish = Button("Finish", "flag-checkered", tip="End the run once this cycle is done", keys="End")
        self.recover = Button(
            "Recover", "arrow-up", "primary", "Withdraw slowly along the tool's axis. The grip stays."
        )
        self.check = Button("Check here", "check-decagram-outline", tip="Take the job over from another cell")
        self.to_labels = Button("Label and train", "arrow-right", "primary", "Go on in the Annotate tab")
        self.to_history = Button("See the cycles", "history", tip="Replay or export them in the History tab")
        options = row(self.repeat, self.count), row(self.stepwise, self.dry)
        buttons = row(self.recover, self.start, self.go_on), row(self.pause, self.finish)
        super().__init__("", self.state, self.hint, *options, *buttons, self.check, self.to_labels, self.to_history)

    @property
    def cycles(self) -> int | None:
        """None is until stopped."""
        chosen = self.repeat.currentText()
        return self.count.whole() if chosen == SEVERAL else REPEATS[chosen]


class UnitCard(Card):
    """A keyboard scanner types into it. Its Enter starts nothing."""

    def __init__(self) -> None:
        self.serial = tipped(QLineEdit(placeholderText="Next serial number"), "Scan or type it. It serves one cycle.")
        self.lot = tipped(QLineEdit(placeholderText="Lot"), "It is kept with every cycle until you change it")
        self.operator = tipped(QLineEdit(placeholderText="Operator"), "If it is empty, the login's name is kept")
        self.fields = self.serial, self.lot, self.operator
        for field in self.fields:
            field.returnPressed.connect(field.selectAll)  # so that a second scan replaces the first
        super().__init__("", self.serial, row(self.lot, self.operator))


class TeachCard(Card):
    def __init__(self, pad: QWidget) -> None:
        self.hint = Lamp(wrap=True)
        self.hint.setMinimumHeight(64)  # so that the buttons do not move with its words
        self.hint.label.setAlignment(Qt.AlignmentFlag.AlignTop)
        self.connector = tipped(
            QComboBox(), "Where the photos go. A trained connector needs no new labels or training."
        )
        self.connector.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.learn = Button("Learn", "school-outline", "primary", "Take the step from where the arm is now")
        self.close_card = Button("Close", tip="Leave the step as it is")
        self.sample = tipped(QComboBox(), "The simulated plug and socket")
        self.helper = Button("Guide it in", "human-greeting", tip="A simulated person seats the plug by hand")
        jog = Text("JOG", "heading")
        jog.setContentsMargins(0, 8, 0, 0)
        choices = self.connector, row(self.sample, self.helper)
        super().__init__("Teach the step", self.hint, *choices, row(self.learn, self.close_card), jog, pad)

    def show_connectors(self, names: Mapping[int, str], chosen: int | None) -> None:
        self.connector.clear()
        self.connector.addItem("A new connector")
        for key, name in names.items():
            self.connector.addItem(f"Connector: {name}", key)
        self.connector.setCurrentIndex(max(self.connector.findData(chosen), 0))


class ToolCard(Card):
    def __init__(self) -> None:
        self.holding = Lamp()
        self.grip, self.release = Button("Grip", tip="Take hold"), Button("Let go", tip="What the tool holds will fall")
        super().__init__("", stretched(row(self.holding, self.grip, self.release), 1))


class SimulatorCard(Card):
    def __init__(self) -> None:
        self.by_itself = tipped(QCheckBox("Reload and continue by itself"), "Between cycles, as an operator would")
        self.by_itself.setChecked(True)
        self.reload = Button("Reload", "reload", tip="Take the finished work away, and put new parts in place")
        self.mishap = Button("Mishap", "alert-outline", tip="Cause a fault, to see how the station meets it")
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
        self.overview.setFixedSize(STEPS_WIDTH_PX, OVERVIEW_HEIGHT_PX)
        self.plots, self.steps = TracePlots("Drawn while a cycle runs."), StepList()
        self.steps.setFixedWidth(STEPS_WIDTH_PX)
        self.run, self.teaching, self.tool, self.simulator = RunCard(), TeachCard(pad), ToolCard(), SimulatorCard()
        self.unit = UnitCard()
        self.teaching.hide()
        main = row(stretched(column(self.camera, self.plots), 2, 1), column(self.overview, self.steps), gap=GAP)
        lay_out_tab(self, stretched(main, 1), self.run, self.unit, self.teaching, self.tool, self.simulator)
