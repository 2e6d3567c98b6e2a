"""The form of a pydantic model: a row for each field that has a title.

A field's description is its tooltip, and its limits are the editor's. Its `json_schema_extra` may give its "unit".
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

from pydantic import BaseModel, TypeAdapter, ValidationError
from pydantic.fields import FieldInfo
from PySide6.QtWidgets import QCheckBox, QComboBox, QFormLayout, QLineEdit, QWidget

from core.errors import BadInput, GeneralCause
from widgets.common import NumberField, Text, row, tipped

UNITS = {"mm": (1000, 1), "N": (1, 1), "s": (1, 2), "kg": (1, 3)}  # shown for each that is kept, and its decimals
OTHER_UNIT = 1, 3
NO_LIMIT = 999_999

Reader = Callable[[], object]


class ModelForm(QWidget):
    def __init__(self, note: str = "") -> None:
        super().__init__()
        self.form = QFormLayout(self)
        self.form.setContentsMargins(0, 0, 0, 0)
        if note:
            self.form.addRow(Text(note, "note"))
        self.fields: dict[str, QWidget] = {}
        self._readers: dict[str, Reader] = {}
        self._kind: type[BaseModel] | None = None
        self._values: dict[str, Any] = {}

    def show_model(
        self, kind: type[BaseModel] | None, values: Mapping[str, Any], choices: Mapping[str, Mapping[Any, str]] = {}
    ) -> None:
        """In place of the last. Values with no row are kept. A field with `choices` lists their texts."""
        for editor in self.fields.values():
            self.form.removeRow(editor)
        self._kind, self._values, self.fields, self._readers = kind, dict(values), {}, {}
        for name, field in kind.model_fields.items() if kind else ():
            if field.title:
                value = values.get(name, None if field.is_required() else field.get_default(call_default_factory=True))
                editor, self._readers[name] = _list(choices[name], value) if name in choices else _editor(field, value)
                for widget in [editor, *editor.findChildren(NumberField)]:
                    tipped(widget, field.description or field.title)
                self.fields[name] = editor
                self.form.addRow(field.title, editor)

    def entered(self) -> Any:  # noqa: ANN401
        """The model, or None if none is shown. Raises `BadInput`, which names the row that cannot be used."""
        if not (kind := self._kind):
            return None
        try:
            return kind.model_validate(self._values | {name: read() for name, read in self._readers.items()})
        except ValidationError as error:
            problem = error.errors()[0]
            title = next((kind.model_fields[str(name)].title for name in problem["loc"][:1]), None) or "An entry"
            fault = "is empty" if problem["input"] in ("", None) else "cannot be used"
            fault += "" if problem["type"].startswith("string") else f" ({problem['msg']})"
            raise BadInput(f"{title} {fault}. Fill it in or correct it.", GeneralCause.WRONG_USAGE) from None


def _editor(field: FieldInfo, value: Any) -> tuple[QWidget, Reader]:  # noqa: ANN401
    schema = TypeAdapter[Any](field.rebuild_annotation()).json_schema()
    if optional := {"type": "null"} in schema.get("anyOf", ()):
        schema = schema["anyOf"][0]
    unit = str(field.json_schema_extra.get("unit", "")) if isinstance(field.json_schema_extra, dict) else ""
    match schema:
        case {"enum": options}:
            return _list(({None: "Not used"} if optional else {}) | {option: str(option) for option in options}, value)
        case {"type": "boolean"}:
            tick = QCheckBox()
            tick.setChecked(bool(value))
            return tick, tick.isChecked
        case {"type": "string"}:
            line = QLineEdit(value or "", placeholderText="" if field.is_required() else "Optional")
            return line, lambda: line.text().strip() or (None if optional else "")
        case {"prefixItems": items}:
            values, box = value or [None] * len(items), QWidget()
            numbers = [_number(field, item, unit, each, False) for item, each in zip(items, values, strict=True)]
            box.setLayout(row(*(editor for editor, _ in numbers)))
            return box, lambda: [read() for _, read in numbers]
    return _number(field, schema, unit, value, optional)


def _number(
    field: FieldInfo, schema: Mapping[str, Any], unit: str, value: float | None, optional: bool
) -> tuple[QWidget, Reader]:
    scale, decimals = (1, 0) if schema["type"] == "integer" else UNITS.get(unit, OTHER_UNIT)

    def limit(side: str, inwards: int) -> float:
        if (exclusive := schema.get(f"exclusive{side.title()}")) is not None:
            return round(scale * exclusive + inwards * 10**-decimals, 9)
        return round(scale * schema[side], 9) if side in schema else -inwards * NO_LIMIT

    number = NumberField(
        str(field.title),
        limit("minimum", 1),
        limit("maximum", -1),
        value=value,
        unit=unit,
        decimals=decimals,
        step=0.5 if decimals else 1,
        scale=scale,
        empty="Not used" * optional,
    )
    if value is None:
        number.set_value(None)
    return number, number.optional


def _list(texts: Mapping[Any, str], chosen: object) -> tuple[QWidget, Reader]:
    """A value that is not among them leaves it empty, so that no other is taken in silence."""
    keys, box = (
        list(texts),
        QComboBox(sizeAdjustPolicy=QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon),
    )
    box.addItems(list(texts.values()))
    box.setCurrentIndex(keys.index(chosen) if chosen in keys else -1)
    return box, lambda: keys[box.currentIndex()] if box.currentIndex() >= 0 else None
