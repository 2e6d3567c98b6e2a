"""A form for some fields of a pydantic model, which give it their titles, ranges and units."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

from pydantic import BaseModel
from pydantic.fields import FieldInfo
from PySide6.QtWidgets import QCheckBox, QComboBox, QDoubleSpinBox, QFormLayout, QLineEdit, QSpinBox, QWidget

from widgets.common.controls import Text, tipped

SCALES = {"mm": 1000.0}  # of what is shown to what is kept
MIN_STEP = 0.1
NOT_USED = "Not used"


class ModelForm(QWidget):
    def __init__(self, note: str, tips: Mapping[str, str]) -> None:
        """`tips` are by the fields' names."""
        super().__init__()
        self._tips = tips
        self.fields: dict[str, QWidget] = {}
        self._readers: dict[str, Callable[[], object]] = {}
        self._form = QFormLayout(self)
        self._form.setContentsMargins(0, 0, 0, 0)
        self._form.addRow(Text(note, "note"))

    @property
    def values(self) -> dict[str, object]:
        return {name: read() for name, read in self._readers.items()}

    def add_choice(self, name: str, title: str, choices: Mapping[int, str], chosen: int) -> None:
        box = QComboBox(sizeAdjustPolicy=QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        for key, text in choices.items():
            box.addItem(text, key)
        box.setCurrentIndex(max(box.findData(chosen), 0))
        self._add(name, title, box, box.currentData)

    def add_fields(self, model: BaseModel, fields: Mapping[str, FieldInfo]) -> None:
        for name, field in fields.items():
            self._add(name, field.title or name, *_editor(field, getattr(model, name)))

    def _add(self, name: str, title: str, editor: QWidget, read: Callable[[], object]) -> None:
        self.fields[name], self._readers[name] = editor, read
        self._form.addRow(title, tipped(editor, self._tips[name]))


def _editor(field: FieldInfo, value: Any) -> tuple[QWidget, Callable[[], object]]:  # noqa: ANN401
    bounds = {key: getattr(rule, key) for rule in field.metadata for key in ("ge", "gt", "le") if hasattr(rule, key)}
    if field.annotation is bool:
        tick = QCheckBox()
        tick.setChecked(value)
        return tick, tick.isChecked
    if field.annotation is str:
        line = QLineEdit(value, placeholderText="Any")
        return line, lambda: line.text().strip()
    if field.annotation is float:
        unit = str(field.json_schema_extra["unit"]) if isinstance(field.json_schema_extra, dict) else ""
        scale, number = SCALES.get(unit, 1.0), QDoubleSpinBox(decimals=1, suffix=f" {unit}", singleStep=0.5)
        number.setRange(
            scale * bounds["ge"] if "ge" in bounds else scale * bounds["gt"] + MIN_STEP, scale * bounds["le"]
        )
        number.setValue(scale * value)
        shown = number.value()
        return number, lambda: value if number.value() == shown else round(number.value() / scale, 9)
    optional = field.annotation is not int  # None is then shown as one below the least
    whole = QSpinBox(minimum=bounds["ge"] - optional, maximum=bounds["le"])
    whole.setSpecialValueText(NOT_USED if optional else "")
    whole.setValue(whole.minimum() if value is None else value)
    return whole, lambda: None if whole.value() < bounds["ge"] else whole.value()
