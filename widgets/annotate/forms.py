"""Naming a connector's landmarks, and choosing how its labels are exported."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import count
from string import ascii_lowercase

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QAbstractItemView, QComboBox, QListWidget, QListWidgetItem, QWidget

from widgets.common import Button, Card, Text, column, row, tipped

EARLIER = Qt.ItemDataRole.UserRole


class NamesForm(QWidget):
    def __init__(self, names: Sequence[str]) -> None:
        super().__init__()
        self.list = QListWidget()
        self.add = Button("Add", "plus", tip="Add a landmark")
        self.remove = Button("Remove", "minus", tip="Remove the chosen landmark")
        self.list.setDragDropMode(QAbstractItemView.DragDropMode.InternalMove)
        for place, name in enumerate(names):
            self._add(name, place)
        self.add.clicked.connect(lambda: self.list.editItem(self._add(self._free_name(), None)))
        self.remove.clicked.connect(lambda: self.list.takeItem(self.list.currentRow()))
        note = (
            "Double-click a name to change it, or drag it to reorder. A new landmark must be clicked in each labelled "
            "photo."
        )
        self.setLayout(column(Card("", self.list), row(self.add, self.remove, None), Text(note, "note")))

    @property
    def names(self) -> list[str]:
        return [self.list.item(place).text() for place in range(self.list.count())]

    @property
    def earlier(self) -> list[int | None]:
        """The place that each had, or None for a new one."""
        return [self.list.item(place).data(EARLIER) for place in range(self.list.count())]

    def _add(self, name: str, earlier: int | None) -> QListWidgetItem:
        item = QListWidgetItem(name, self.list)
        item.setFlags(item.flags() | Qt.ItemFlag.ItemIsEditable)
        item.setData(EARLIER, earlier)
        self.list.setCurrentItem(item)
        return item

    def _free_name(self) -> str:
        offered = (f"{letter}{round_ or ''}" for round_ in count() for letter in ascii_lowercase)
        return next(name for name in offered if name not in self.names)


class ExportForm(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.kind = tipped(QComboBox(), "The format of the labels")
        self.kind.addItem("LabelMe: a file beside each photo", "labelme")
        self.kind.addItem("COCO keypoints: one file for all", "coco")
        note = Text("Every photo is written. Labels that still wait for you are left out.", "note")
        self.setLayout(column(self.kind, note))
