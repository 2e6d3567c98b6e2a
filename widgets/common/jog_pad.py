"""Buttons that move the arm for as long as they are held down, and the pose that it has."""

from __future__ import annotations

from PySide6.QtWidgets import QCheckBox, QComboBox, QGridLayout, QWidget

from widgets.common import Button, Figures, Text, column, row, tipped

AXES = "X", "Y", "Z", "Rx", "Ry", "Rz"
SPEEDS_M_S = 0.001, 0.005, 0.025, 0.1
USUAL_SPEED_M_S = 0.025


class JogPad(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.frame = tipped(QComboBox(), "Jog along the axes of the arm's base, or along those of the tool")
        self.speed = tipped(QComboBox(), "Go slowly near the table and the work")
        self.frame.addItems(["Base axes", "Tool axes"])
        for speed in SPEEDS_M_S:
            self.speed.addItem(f"{1000 * speed:g} mm/s", speed)
        self.speed.setCurrentIndex(SPEEDS_M_S.index(USUAL_SPEED_M_S))
        self.buttons: dict[tuple[int, int], Button] = {}  # by axis and sign
        grid = QGridLayout()
        grid.setSpacing(5)
        grid.setColumnMinimumWidth(2, 4)
        for axis, name in enumerate(AXES):
            action = f"move along {name}" if axis < 3 else f"rotate about {name[1].upper()}, round the TCP"
            for side, sign in enumerate((-1, 1)):
                self.buttons[axis, sign] = button = Button(f"{name} {'-+'[side]}", tip=f"Hold down to {action}")
                button.setMinimumWidth(40)
                grid.addWidget(button, axis % 3, side + 3 * (axis // 3))
        self.past_limits = QCheckBox("Jog past the limits")
        tipped(self.past_limits, "Jog past the table, the workspace box and the keep-out boxes, to teach new ones.")
        self.by_hand = Button("By hand", "hand-wave-outline", tip="Push the arm about by hand", checkable=True)
        self.hint, self.pose, self.convention = Text(role="note"), Figures(), Text(role="note")
        choices, options = row(self.frame, self.speed), row(self.past_limits, self.by_hand)
        self.setLayout(column(choices, grid, options, self.hint, self.pose, self.convention, gap=7))
