"""The Setup tab's first page: which cell, its devices, and what it still lacks."""

from __future__ import annotations

from collections.abc import Iterable

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QCheckBox, QComboBox, QGridLayout, QLabel, QWidget

from core.calibration import Mount
from core.devices import (
    ArmSettings,
    CameraSettings,
    DeviceSettings,
    ForceSensorSettings,
    GripperSettings,
    IoSettings,
    drivers_of,
)
from widgets.common import GAP, Button, Card, Figures, Lamp, Text, block, lay_out_tab, row, stretched, tipped
from widgets.common.canvas import ImageCanvas
from widgets.common.model_form import ModelForm

LABEL_WIDTH_PX = 96  # the same in every form, so that their editors line up
_MEANINGS = {"Latency": "From the exposure of a picture until it reaches this window"}


class DeviceForm(ModelForm):
    """The kinds of device in one role, over the form of the chosen kind."""

    kind_chosen = Signal()

    def __init__(self, role: type[DeviceSettings], label: str, none: str, *beside: QWidget) -> None:
        super().__init__()
        self._role, self._none = role, none
        self._kinds: list[type[DeviceSettings] | None] = []
        self.kind = tipped(QComboBox(), "Its make and model")
        self.form.setVerticalSpacing(4)
        heading = QLabel(label)
        heading.setMinimumWidth(LABEL_WIDTH_PX)
        self.form.addRow(heading, stretched(row(self.kind, *beside), 1))
        self.kind.activated.connect(self._choose)
        self.hide()  # until real devices are chosen

    @property
    def kinds(self) -> list[type[DeviceSettings] | None]:
        """Listed at first use, since finding the installed drivers takes a moment."""
        if not self._kinds:
            self._kinds = [None, *drivers_of(self._role).values()]
            self.kind.addItems([kind.title if kind else self._none for kind in self._kinds])
        return self._kinds

    @property
    def chosen_kind(self) -> type[DeviceSettings] | None:
        return self.kinds[self.kind.currentIndex()]

    def show_kind(self, kind: type[DeviceSettings] | None, settings: DeviceSettings | None = None) -> None:
        self.kind.setCurrentIndex(self.kinds.index(kind))
        self.show_model(kind, dict(settings or {}))

    def show_settings(self, settings: DeviceSettings | None) -> None:
        self.show_kind(type(settings) if settings else None, settings)

    def block(self, why_not: str) -> None:
        for control in self.children():
            if isinstance(control, QWidget):
                block(control, why_not)

    def _choose(self) -> None:
        if self.chosen_kind is not self._kind:
            self.show_kind(self.chosen_kind)
            self.kind_chosen.emit()


class DevicesPage(QWidget):
    def __init__(self, needs: Iterable[str]) -> None:
        super().__init__()
        self.kind = tipped(QComboBox(), "A simulated cell needs no setting up, and moves nothing real")
        self.connect_ = Button(
            "Connect", "power-plug-outline", "primary", "Start the camera and the arm. Your work is kept."
        )
        self.disconnect_ = Button("Disconnect", "power-plug-off-outline", tip="Release the devices, to change them")
        self.needs, self.next_step = {name: Lamp(name) for name in needs}, Text(role="note")
        self.go_on = Button("", "arrow-right", "primary", "Open the page for the next step")
        self.board = Text(role="note")
        self.choose_board = Button("Change…", "checkerboard", tip="Say which printed board you use, and its sizes")
        self.print_board = Button("Print…", "printer-outline", tip="Save it as a PDF at true size")

        self.find_ = Button("Find", "magnify", tip="Look for cameras of this kind on USB. Press again for the next.")
        self.forms = {  # by their fields of a `DeviceChoice`
            "camera": DeviceForm(CameraSettings, "Camera", "No camera", self.find_),
            "arm": DeviceForm(ArmSettings, "Arm", "No arm"),
            "gripper": DeviceForm(GripperSettings, "Gripper", "Choose one"),
            "force_sensor": DeviceForm(ForceSensorSettings, "Force sensor", "The arm's own, if it has one"),
            "io": DeviceForm(IoSettings, "Digital I/O", "The arm's own, if it has any"),
        }
        camera_form, *arm_forms = self.forms.values()
        self.mount = tipped(QComboBox(), "Whether the camera moves with the arm")
        self.mount.addItem("On the arm's wrist", Mount.WRIST.value)
        self.mount.addItem("Fixed in the cell", Mount.FIXED.value)
        camera_form.form.addRow("Mounted", self.mount)

        self.camera_lamp, self.camera_figures = Lamp(wrap=True), Figures(_MEANINGS)
        self.canvas, self.overview = ImageCanvas("No picture"), ImageCanvas("Waiting for the cell")
        self.arm_lamp, self.arm_figures = Lamp(wrap=True), Figures()
        self.grip = Button("Grip", "arrow-collapse-horizontal", tip="Close the fingers, or switch suction on")
        self.release = Button("Let go", "arrow-expand-horizontal", tip="Let go of whatever the arm holds")
        self.output, self.output_on = tipped(QComboBox(), "The output to try"), QCheckBox("On")
        tipped(self.output_on, "Try this output while the arm is at rest. It goes off when you leave the page.")
        self.tests = QWidget()
        self.tests.setLayout(row(self.grip, self.release, None, self.output, self.output_on))

        camera = Card("Camera", camera_form, self.camera_lamp, self.canvas, self.camera_figures)
        arm = Card("Arm", *arm_forms, self.arm_lamp, self.overview, self.arm_figures, self.tests)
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

    def show_outputs(self, numbers: list[int]) -> None:
        if numbers != [self.output.itemData(index) for index in range(self.output.count())]:
            self.output.clear()
            for number in numbers:
                self.output.addItem(f"Output {number}", number)
        for control in (self.output, self.output_on):
            control.setVisible(bool(numbers))
