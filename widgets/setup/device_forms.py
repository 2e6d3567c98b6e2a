"""Choosing a real camera and a real arm. Each form shows the fields that the chosen kind has."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from pydantic import BaseModel, ValidationError
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QCheckBox, QComboBox, QDoubleSpinBox, QFormLayout, QLineEdit, QSpinBox, QWidget

from core.calibration import Mount
from core.devices import ARMS, AUBO_SIGNALS, CAMERAS
from core.errors import BadInput
from widgets.common.controls import Button, block, row, tipped

_TIPS = {
    "serial": "It tells this camera from others, and ties the calibration to it",
    "size": "Width and height. Another size needs its own calibration.",
    "address": "Its IP address or name on the network",
    "port": "Leave it as it is, unless the controller has been set to another",
    "user": "The account on the arm's controller",
    "payload": "All that hangs on the arm's wrist: the camera, the tool and their cables",
    "payload_centre": "The payload's centre of mass, along X, Y and Z from the flange",
    "grip_force": "How hard the fingers hold a part",
    "needs_real_time": "On an ordinary Linux kernel the arm stops whenever the computer is late",
    "suction_output": "The controller's digital output that switches suction on",
    "vacuum_input": "The controller's digital input that says that a part is held",
}


@dataclass(frozen=True)
class _Field:
    label: str
    editors: Sequence[QWidget]
    read: Callable[[], Any]
    write: Callable[[Any], object]


def _line(label: str, hint: str, if_empty: str | None = "") -> _Field:
    line = QLineEdit(placeholderText=hint, maxLength=253)
    return _Field(label, [line], lambda: line.text().strip() or if_empty, lambda text: line.setText(text or ""))


def _number(label: str, box: QSpinBox | QDoubleSpinBox) -> _Field:
    return _Field(label, [box], box.value, box.setValue)


def _numbers(label: str, boxes: Sequence[QSpinBox], shown_per_unit: int = 1) -> _Field:
    def write(values: Sequence[float]) -> None:
        for box, value in zip(boxes, values, strict=True):
            box.setValue(round(shown_per_unit * value))

    for box in boxes:
        box.setMinimumWidth(60)
    return _Field(label, boxes, lambda: [box.value() / shown_per_unit for box in boxes], write)


class _DeviceForm(QWidget):
    def __init__(self, none: str, kinds: Sequence[Any], fields: dict[str, _Field]) -> None:
        super().__init__()
        self.kind, self.fields = tipped(QComboBox(), "Its make and model"), fields
        self._kinds = [None, *kinds]
        self._unshown: dict[str, Any] = {}
        self.kind.addItems([none, *(kind.title for kind in kinds)])
        self.form = QFormLayout(self)
        self.form.setVerticalSpacing(4)
        self.form.setContentsMargins(0, 0, 0, 0)
        self.form.addRow("Kind", self.kind)
        for key, field in fields.items():
            for editor in field.editors:
                tipped(editor, editor.property("tip") or _TIPS[key])
            self.form.addRow(field.label, row(*field.editors))
        self.kind.activated.connect(lambda: self._fill({}))

    @property
    def chosen_kind(self) -> Any:  # noqa: ANN401
        return self._kinds[self.kind.currentIndex()]

    def block(self, why_not: str) -> None:
        for control in self.findChildren(QWidget, options=Qt.FindChildOption.FindDirectChildrenOnly):
            block(control, why_not)

    def show_choice(self, choice: BaseModel | None) -> None:
        self.kind.setCurrentIndex(self._kinds.index(type(choice) if choice else None))
        self._fill(dict(choice or {}))

    def choice(self) -> Any:  # noqa: ANN401
        """None for no device. Raises `BadInput` if a field cannot be used."""
        if not (kind := self.chosen_kind):
            return None
        entered = {key: field.read() for key, field in self.fields.items() if key in kind.model_fields}
        try:
            return kind(**self._unshown | entered)
        except ValidationError as error:
            label = self.fields[str(error.errors()[0]["loc"][0])].label
            raise BadInput(f"The {kind.title} has no usable entry under {label}. Fill it in or correct it.") from None

    def _fill(self, values: dict[str, Any]) -> None:
        known = self.chosen_kind.model_fields if self.chosen_kind else {}
        self._unshown = {key: value for key, value in values.items() if key not in self.fields}
        for place, (key, field) in enumerate(self.fields.items(), 1):
            self.form.setRowVisible(place, key in known)
            if key in known:
                field.write(values.get(key, None if known[key].is_required() else known[key].default))


class CameraForm(_DeviceForm):
    def __init__(self) -> None:
        self.serial = serial = QLineEdit(placeholderText="On its label, or press Find", maxLength=200)
        self.find_ = Button("Find", "magnify", tip="Look for cameras of this kind on USB. Press again for the next.")
        fields = {
            "serial": _Field(
                "Serial number", [serial, self.find_], serial.text, lambda text: serial.setText(text or "")
            ),
            "size": _numbers("Picture size", [QSpinBox(minimum=16, maximum=8192, suffix=" px") for _ in range(2)]),
            "address": _line("Address", "Only for a network camera", None),
        }
        super().__init__("No camera", CAMERAS, fields)
        self.mount = tipped(QComboBox(), "Whether the camera moves with the arm")
        self.mount.addItem("On the arm's wrist", Mount.WRIST.value)
        self.mount.addItem("Fixed in the cell", Mount.FIXED.value)
        self.form.addRow("Mounted", self.mount)


class ArmForm(_DeviceForm):
    def __init__(self) -> None:
        vacuum = QSpinBox(minimum=-1, maximum=AUBO_SIGNALS - 1)
        vacuum.setSpecialValueText("None")
        real_time = QCheckBox("Refuse to run without one")
        fields = {
            "address": _line("Address", "Of its controller"),
            "port": _number("Port", QSpinBox(minimum=1, maximum=65535)),
            "user": _line("User", "The password is asked for each time"),
            "payload": _number("Payload", QDoubleSpinBox(maximum=5, singleStep=0.05, suffix=" kg")),
            "payload_centre": _numbers("Its centre, mm", [QSpinBox(minimum=-500, maximum=500) for _ in "xyz"], 1000),
            "grip_force": _number("Grip force", QDoubleSpinBox(minimum=20, maximum=70, decimals=0, suffix=" N")),
            "needs_real_time": _Field("Real-time kernel", [real_time], real_time.isChecked, real_time.setChecked),
            "suction_output": _number("Suction output", QSpinBox(maximum=AUBO_SIGNALS - 1)),
            "vacuum_input": _Field(
                "Vacuum input",
                [vacuum],
                lambda: None if vacuum.value() < 0 else vacuum.value(),
                lambda number: vacuum.setValue(-1 if number is None else number),
            ),
        }
        super().__init__("No arm", ARMS, fields)
