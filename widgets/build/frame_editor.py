"""Two teaching photos side by side, and what a point clicked in both can be used for."""

from __future__ import annotations

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QCheckBox, QComboBox, QLineEdit, QSlider, QWidget

from core.parts import LONGEST_NAME
from widgets.common import GAP, Button, Card, Lamp, Text, column, row, tipped
from widgets.common.canvas import ImageCanvas


class PhotoPane(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.canvas = ImageCanvas("Loading the photo")
        self.canvas.setCursor(Qt.CursorShape.CrossCursor)
        self.slider = tipped(QSlider(Qt.Orientation.Horizontal), "Choose another photo")
        self.slider.setPageStep(1)
        label = Text("Walk round the part", "note")
        label.setWordWrap(False)
        self.setLayout(column(self.canvas, row(label, self.slider, gap=GAP), gap=6))


class FrameEditor(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.panes = PhotoPane(), PhotoPane()
        self.step, self.size_note = Lamp(wrap=True), Text(role="note")
        self.origin = Button("Origin", "axis-arrow", tip="Move the origin to the point.")
        self.axes = [
            Button(f"{letter} axis", tip=f"Turn the axes until {letter} runs to the point.") for letter in "XYZ"
        ]
        self.corner = Button("Box corner", "cube-outline", tip="Move the box's nearest corner to the point.")
        self.upright = QCheckBox("Keep Z as it is")
        self.upright.setChecked(True)
        self.upright.setToolTip("X and Y then turn only about Z. Otherwise set X first: Y and Z turn about it.")
        self.another = Button(
            "Another point",
            "plus",
            tip="Keep this point and click another. Two give the spot half way between them, and three on a rim "
            "give its centre.",
        )
        self.name = tipped(QLineEdit(placeholderText="Name", maxLength=LONGEST_NAME), "Of the new point, grasp or seat")
        self.add_point = Button("Point", "map-marker-plus-outline", tip="Add a named point, which Live then shows.")
        self.add_grasp = Button(
            "Grasp",
            "hand-back-right-outline",
            tip="The tool's tip goes here. For suction, click a flat spot or three points on a rim. For fingers, "
            "click one point on each side.",
        )
        self.add_seat = Button(
            "Seat",
            "tray-arrow-down",
            tip="Another part is put down with its origin here, such as a nut on the middle of a bolt's head.",
        )
        self.remove_point = Button("Remove", "delete-outline", tip="Remove the one beside this. Undo brings it back.")
        self.points = tipped(QComboBox(placeholderText="None yet"), "The part's points, grasps and seats")
        self.points.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.undo = Button("Undo", "undo", tip="Take back the last change", keys="Ctrl+Z")
        self.done = Button("Done", "check", "primary", "Every change is already saved.")

        top = row(self.step, self.another, self.undo, self.done, gap=GAP)
        top.setStretch(0, 1)
        top.setAlignment(self.step, Qt.AlignmentFlag.AlignVCenter)
        named = row(self.points, self.remove_point)
        named.setStretch(0, 1)
        uses = Card(
            "Use the point as", row(self.origin, *self.axes, self.corner), row(self.upright, None, self.size_note)
        )
        self.size_note.setWordWrap(False)
        adding = row(self.name, self.add_point, self.add_grasp, self.add_seat)
        tools = row(uses, Card("Add it as", adding, named), gap=GAP)
        tools.setStretch(0, 1)
        tools.setStretch(1, 1)
        layout = column(top, row(*self.panes, gap=GAP), tools)
        layout.setStretch(1, 1)
        self.setLayout(layout)
