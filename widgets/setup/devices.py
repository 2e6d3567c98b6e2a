"""The Setup tab's first page: which cell, its camera and its arm, and what it still lacks."""

from __future__ import annotations

from collections.abc import Iterable

from PySide6.QtWidgets import QCheckBox, QComboBox, QGridLayout, QSpinBox, QWidget

from widgets.common.canvas import ImageCanvas
from widgets.common.controls import GAP, Button, Card, Figures, Lamp, Text, lay_out_tab, row, tipped
from widgets.setup.device_forms import ArmForm, CameraForm

_MEANINGS = {"Delay": "From the exposure of a picture until it reaches this window"}


class DevicesPage(QWidget):
    def __init__(self, needs: Iterable[str]) -> None:
        super().__init__()
        self.kind = tipped(QComboBox(), "A simulated cell needs no setting up, and moves nothing real")
        self.connect_ = Button(
            "Connect", "power-plug-outline", "primary", "Start the camera and the arm. Your work is kept."
        )
        self.disconnect_ = Button("Disconnect", "power-plug-off-outline", tip="Release both, to change them")
        self.needs, self.next_step = {name: Lamp(name) for name in needs}, Text(role="note")
        self.go_on = Button("", "arrow-right", "primary", "Open the page for the next step")
        self.board = Text(role="note")
        self.choose_board = Button("Change…", "checkerboard", tip="Say which printed board you use, and its sizes")
        self.print_board = Button("Print…", "printer-outline", tip="Save it as a PDF at true size")

        self.camera_form, self.camera_lamp, self.camera_figures = CameraForm(), Lamp(wrap=True), Figures(_MEANINGS)
        self.canvas, self.overview = ImageCanvas("No picture"), ImageCanvas("Waiting for the cell")
        self.arm_form, self.arm_lamp, self.arm_figures = ArmForm(), Lamp(wrap=True), Figures()
        self.grip = Button("Grip", "arrow-collapse-horizontal", tip="Close the fingers, or switch suction on")
        self.release = Button("Let go", "arrow-expand-horizontal", tip="Let go of whatever the arm holds")
        self.output, self.output_on = tipped(QSpinBox(prefix="Output "), "The output to try"), QCheckBox("On")
        tipped(self.output_on, "Try this output while the arm is at rest. It goes off when you leave the page.")
        self.tests = QWidget()
        self.tests.setLayout(row(self.grip, self.release, None, self.output, self.output_on))

        self.camera_form.hide()  # until real devices are chosen
        self.arm_form.hide()
        camera = Card("Camera", self.camera_form, self.camera_lamp, self.canvas, self.camera_figures)
        arm = Card("Arm", self.arm_form, self.arm_lamp, self.overview, self.arm_figures, self.tests)
        camera.body.setStretchFactor(self.canvas, 1)
        arm.body.setStretchFactor(self.overview, 1)
        arm.body.addStretch(0)
        both = QGridLayout()
        both.setSpacing(GAP)
        for side, card in enumerate((camera, arm)):
            card.setMinimumWidth(360)  # the same for both, so that they share the room evenly
            both.addWidget(card, 0, side)
            both.setColumnStretch(side, 1)
        lay_out_tab(
            self,
            both,
            Card("Cell", self.kind, row(self.connect_, self.disconnect_)),
            Card("Ready to run", *self.needs.values(), self.next_step, self.go_on),
            Card("Marker board", self.board, row(self.choose_board, self.print_board)),
        )
