"""What a CAD file does not say of itself."""

from __future__ import annotations

from pathlib import Path

from PySide6.QtWidgets import QComboBox, QFormLayout, QWidget

from core.reconstruction.cad import METRES_PER_UNIT, WITHOUT_UNIT
from widgets.common import NumberField, Text, column, tipped


class CadForm(QWidget):
    def __init__(self, path: Path, with_photos: bool, warning: str) -> None:
        super().__init__()
        self.units = tipped(QComboBox(), "The unit that the file was exported in")
        self.units.addItems(list(METRES_PER_UNIT))
        self.distance = NumberField(
            "The distance", 10, 10_000, unit="mm", scale=1000, empty="About three times its size"
        )
        tipped(self.distance, "From the camera to the part at work. Within a third is near enough.")
        form = QFormLayout()
        form.addRow("Unit", self.units)
        form.addRow("Camera distance", self.distance)
        form.setRowVisible(0, path.suffix.lower() in WITHOUT_UNIT)
        form.setRowVisible(1, not with_photos)
        how = "It is laid on the part in the photos." if with_photos else "No photos are needed."
        self.setLayout(column(Text(path.name), form, Text(f"{how} {warning}".strip(), "note")))
        self.setMinimumWidth(420)

    def unit(self) -> str:
        return self.units.currentText()
