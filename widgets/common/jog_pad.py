"""Buttons that move the arm for as long as they are held down, and the pose that it has."""

from __future__ import annotations

from PySide6.QtWidgets import QCheckBox, QComboBox, QGridLayout, QWidget

from widgets.common.controls import Button, Figures, Text, column, row, tipped

AXES = "X", "Y", "Z", "Rx", "Ry", "Rz"
SPEEDS = 0.001, 0.005, 0.025, 0.1
USUAL_SPEED = 0.025


class JogPad(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.frame = tipped(QComboBox(), "Jog along the axes of the arm's base, or along those of the tool")
        self.speed = tipped(QComboBox(), "Go slowly near the table and the work")
        self.frame.addItems(["Base axes", "Tool axes"])
        for speed in SPEEDS:
            self.speed.addItem(f"{1000 * speed:g} mm/s", speed)
        self.speed.setCurrentIndex(SPEEDS.index(USUAL_SPEED))
        self.buttons: dict[tuple[int, int], Button] = {}  # by axis and sign
        grid = QGridLayout()
        grid.setSpacing(5)
        grid.setColumnMinimumWidth(2, 4)
        for axis, name in enumerate(AXES):
            way = f"move along {name}" if axis < 3 else f"turn about {name[1].upper()}, round the tool's tip"
            for side, sign in enumerate((-1, 1)):
                self.buttons[axis, sign] = button = Button(f"{name} {'-+'[side]}", tip=f"Hold down to {way}")
                button.setMinimumWidth(40)
                grid.addWidget(button, axis % 3, side + 3 * (axis // 3))
        self.unfenced = QCheckBox("Jog past the limits")
        tipped(self.unfenced, "Jog past the table, the workspace box and the keep-out boxes, to show new ones.")
        self.limp = Button("By hand", "hand-wave-outline", tip="Push the arm about by hand", checkable=True)
        self.hint, self.pose, self.convention = Text(role="note"), Figures(), Text(role="note")
        choices, options = row(self.frame, self.speed), row(self.unfenced, self.limp)
        self.setLayout(column(choices, grid, options, self.hint, self.pose, self.convention, gap=7))
