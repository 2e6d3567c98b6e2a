"""The Live tab."""

from __future__ import annotations

from collections.abc import Collection, Mapping

import numpy as np
from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtWidgets import QComboBox, QGridLayout, QListWidget, QListWidgetItem, QSizePolicy, QWidget

from core.arrays import Array
from core.imaging import AXIS_COLOURS, BLUE, GREEN, ORANGE, YELLOW
from widgets.common import (
    GAP,
    Button,
    Card,
    Figures,
    Lamp,
    Level,
    NumberField,
    Text,
    column,
    lay_out_tab,
    legend,
    row,
    stretched,
    tipped,
)
from widgets.common.canvas import ImageCanvas
from widgets.common.plots import Plot
from widgets.common.theme import icon

PLOTTED_SECONDS = 10
MAX_COPIES = 8
PART_ID = Qt.ItemDataRole.UserRole
CELL, FOLDER, VIDEO = range(3)
_ON_THE_BOARD = {"carton": "The carton", "tin": "The tin", "several": "Two cartons and a tin", "nothing": "Nothing"}
_STAGES = {"First guess": ORANGE, "Pose found": BLUE, "By the board's markers": GREEN, "Matched points": YELLOW}
_PLOTS = (
    "How the part's position has changed. There is a gap wherever it was not found.",
    "How the part's rotation has changed",
    "How far out its position and its rotation may be",
)
_MEANINGS = {
    "Within": "The share of the frames whose error is smaller than this. d is the diagonal of the part.",
    "Median": "The usual error: the mean gap between the part's points, as found and as the markers place them",
    "Left out": "Frames that would flatter the result, or that show no markers to compare with",
}
_EXPORT = "Save these poses as a CSV file. Any that you do not save are kept in the workspace, under poses."
_ROWS = {
    "x": "To the right in the picture",
    "y": "Down in the picture",
    "z": "Away from the camera",
    "within": "The true pose should be this near, 19 times out of 20",
}


class PoseCard(Card):
    """One pose estimate, in the camera's frame."""

    def __init__(self) -> None:
        self.rate = tipped(Text(role="note"), "Pictures a second, and the time taken for each")
        self.state, self.reason = Lamp(large=True), Text(role="note")
        self.rate.setWordWrap(False)
        self.reason.setMinimumHeight(44)  # three lines, so that a change of state moves no button below
        self.reason.setAlignment(Qt.AlignmentFlag.AlignTop)
        self.numbers = [Text(role="figure") for _ in range(6)] + [Text(role="note") for _ in range(2)]
        grid = QGridLayout()
        grid.setVerticalSpacing(1)
        for place, number in enumerate(self.numbers):
            side, line = divmod(place, 3) if place < 6 else (place - 6, 3)
            number.setAlignment(Qt.AlignmentFlag.AlignRight)
            number.setWordWrap(False)
            grid.addWidget(number, line + 1, side + 1)
            grid.setColumnStretch(side + 1, 1)
        for line, (name, meaning) in enumerate(_ROWS.items(), 1):
            grid.addWidget(tipped(Text(name, "heading"), meaning), line, 0)
        for side, name in enumerate(("POSITION", "ROTATION"), 1):
            grid.addWidget(Text(name, "heading"), 0, side, Qt.AlignmentFlag.AlignRight)
        super().__init__("", row(self.state, self.rate), self.reason, grid)
        self.setToolTip(
            "The part's origin in the camera's frame, and its rotations about the camera's x, then y, then z"
        )

    def show_pose(self, level: Level, state: str, reason: str, figures: Array | None = None) -> None:
        """`figures` are three translations in mm, three rotations in degrees, and the bound of each kind."""
        self.state.set(level, state)
        self.reason.setText(reason)
        forms = ["{:.2f} mm"] * 3 + ["{:.2f}°"] * 3 + ["± {:.2f} mm", "± {:.2f}°"]
        for label, form, figure in zip(
            self.numbers, forms, np.full(8, np.nan) if figures is None else figures, strict=True
        ):
            label.setText(form.format(figure) if np.isfinite(figure) else "-")
            label.setEnabled(level is Level.GOOD)


class LiveTab(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.canvas, self.pose = ImageCanvas("Waiting for the camera…"), PoseCard()
        self.source = QComboBox()
        self.source.setToolTip("Where the pictures come from. You can also drop a folder or a video here.")
        for name, icon_name in (("Cell camera", "webcam"), ("Folder…", "folder-outline"), ("Video…", "filmstrip")):
            self.source.addItem(icon(icon_name), name)
        self.calibration = Button("", "camera-iris", tip="Choose the calibration of the camera that took these")
        self.freeze = Button("Freeze", "pause", tip="Hold the picture", checkable=True, keys="F")
        self.step = Button("", "skip-next", tip="One frame further", keys="N")
        self.inspect = Button("Inspect", "magnify-scan", tip="Show how each pose was found", checkable=True, keys="I")
        self.snapshot = Button("Snapshot", "camera-outline", tip="Save this picture with its poses", keys="Ctrl+S")
        self.record = Button(
            "Record", "record-rec", tip="Save the frames, to replay them", checkable=True, keys="Ctrl+R"
        )
        self.replay = Button("Replay", "replay", tip="Play it from the start")
        tools = self.freeze, self.step, self.inspect, self.snapshot, self.record, self.replay

        self.legend = QWidget()
        self.legend.setLayout(row(None, legend(_STAGES, gap=18), None))
        axes = dict(zip("xyz", AXIS_COLOURS, strict=True))
        self.translation_plot, self.rotation_plot = Plot("POSITION, mm", axes), Plot("ROTATION, degrees", axes)
        self.bound_plot = Plot("UNCERTAINTY", {"mm": BLUE, "deg": ORANGE})
        plots = self.translation_plot, self.rotation_plot, self.bound_plot
        for plot, meaning in zip(plots, _PLOTS, strict=True):
            tipped(plot, meaning).say_while_empty("Drawn while a part is followed")
            plot.setFixedHeight(132)
            plot.graph.setXRange(-PLOTTED_SECONDS, 0, padding=0.03)
            plot.graph.getAxis("bottom").setTicks([[(-10, "-10 s"), (-5, "-5 s"), (0, "now")]])
        self.translation_plot.graph.setLimits(minYRange=0.2)
        self.rotation_plot.graph.setLimits(minYRange=0.2)
        self.bound_plot.graph.setLimits(yMin=0, minYRange=0.1)
        main = column(row(self.source, self.calibration, None, *tools), self.canvas, self.legend, row(*plots, gap=GAP))

        self.parts = tipped(QListWidget(), "Tick each part that is to be followed")
        self.parts.setSelectionMode(QListWidget.SelectionMode.NoSelection)
        self.parts.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.copies = tipped(
            NumberField("The number of copies", 1, MAX_COPIES), "How many of one kind may be in sight at once"
        )
        self.train = Button("Train the detector", "school-outline", tip="Go on in the Train tab")
        (warning := Lamp(wrap=True)).set(Level.WARNING, "Untrained, a plain part is found slowly, or missed.")
        self.untrained = QWidget()
        self.untrained.setLayout(column(warning, self.train, gap=7))
        follow = Card("Follow", self.parts, row(Text("Copies of each"), self.copies), self.untrained)
        follow.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Maximum)

        self.on_board = QComboBox()
        self.on_board.setToolTip("What lies on the board")
        for key, name in _ON_THE_BOARD.items():
            self.on_board.addItem(name, key)
        self.slide = Button("Move", tip="Slide and turn the parts", checkable=True)
        self.cover = Button("Cover", tip="Hold a glove over the board", checkable=True)
        self.put_back = Button("Put back", tip="Lay the parts where they were taught")
        self.look = Button("Move the arm to the board", "robot-industrial-outline", "primary", "It moves at once")
        self.cell = Card("In the simulated cell", self.on_board, row(self.slide, self.cover, self.put_back))

        self.measure = Button("Measure accuracy", "ruler", tip="Compare each pose with the markers'", checkable=True)
        self.accuracy, self.save_report = (
            Figures(_MEANINGS),
            Button("Save the report…", "content-save-outline", tip="As a CSV file"),
        )
        self.export = Button("Export poses…", "file-delimited-outline", tip=_EXPORT, keys="Ctrl+E")
        self.export_earlier = Button("Earlier…", tip="Export the poses from before the parts or the source changed")
        self.report = QWidget()
        premise = Text("The part must lie on its board just as it was taught.", "note")
        self.report.setLayout(column(premise, self.accuracy, self.save_report, gap=7))
        results = Card("Results", self.measure, self.report, stretched(row(self.export, self.export_earlier), 1))
        lay_out_tab(self, main, self.pose, follow, self.look, self.cell, results)

    def show_parts(self, names: Mapping[int, str], ticked: Collection[int]) -> None:
        with QSignalBlocker(self.parts):
            self.parts.clear()
            for part_id, name in names.items():
                item = QListWidgetItem(name, self.parts)
                item.setData(PART_ID, part_id)
                item.setCheckState(Qt.CheckState.Checked if part_id in ticked else Qt.CheckState.Unchecked)
        self.parts.setFixedHeight(min(len(names), 4) * self.parts.sizeHintForRow(0) + 2 if names else 0)

    @property
    def ticked(self) -> set[int]:
        items = map(self.parts.item, range(self.parts.count()))
        return {item.data(PART_ID) for item in items if item.checkState() == Qt.CheckState.Checked}

    def show_history(self, seconds: Array, figures: Array) -> None:
        """Both are drawn as changes from their medians, so that a tremor shows as well as a move."""
        known = np.isfinite(figures[:, 0])
        changes = figures[:, :6].copy()
        if known.any():
            changes[known, 3:] = np.unwrap(changes[known, 3:], period=360, axis=0)
            changes -= np.median(changes[known], axis=0)
        for axis, letter in enumerate("xyz"):
            self.translation_plot.show_curve(letter, seconds, changes[:, axis])
            self.rotation_plot.show_curve(letter, seconds, changes[:, 3 + axis])
        self.bound_plot.show_curve("mm", seconds, figures[:, 6])
        self.bound_plot.show_curve("deg", seconds, figures[:, 7])
