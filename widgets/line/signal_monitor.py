"""The cell's digital lines: the level of each, its name, and what uses it."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QGridLayout, QLineEdit, QScrollArea, QWidget

from widgets.common import Card, Lamp, Level, Text, column, tipped

LAMP_WIDTH_PX, USE_WIDTH_PX = 76, 90


class SignalList(Card):
    named = Signal(int, str)

    def __init__(self, title: str) -> None:
        self.rows: list[tuple[Lamp, QLineEdit, Text]] = []
        self._grid, self._none = QGridLayout(), Text("This cell has none. Setup can add an I/O module.", "note")
        self._grid.setVerticalSpacing(3)
        (page := QWidget()).setObjectName("panel")
        page.setLayout(column(self._none, self._grid, None))
        (scroller := QScrollArea(widgetResizable=True)).setWidget(page)
        super().__init__(title, scroller)

    def show_lines(self, count: int, names: Mapping[int, str], uses: Mapping[int, str]) -> None:
        self._none.setVisible(not count)
        while len(self.rows) < count:
            self._add_row(len(self.rows))
        for number, row in enumerate(self.rows):
            _, name, use = row
            for widget in row:
                widget.setVisible(number < count)
            if not name.isModified():
                name.setText(names.get(number, ""))
            use.setText(uses.get(number, ""))

    def show_levels(self, count: int, is_on: Callable[[int], bool]) -> None:
        for number, (lamp, _, _) in enumerate(self.rows[:count]):
            on = is_on(number)
            lamp.set(Level.GOOD if on else Level.OFF, f"{number} {'on' if on else 'off'}")

    def _add_row(self, number: int) -> None:
        name = tipped(QLineEdit(placeholderText="No name"), "Type a name. Steps and wiring then show it.")
        name.editingFinished.connect(partial(self._finish, number))
        lamp, use = Lamp(), Text(role="note")
        lamp.setFixedWidth(LAMP_WIDTH_PX)
        use.setFixedWidth(USE_WIDTH_PX)
        self.rows.append((lamp, name, use))
        for place, widget in enumerate(self.rows[-1]):
            self._grid.addWidget(widget, number, place)

    def _finish(self, number: int) -> None:
        if (name := self.rows[number][1]).isModified():
            name.setModified(False)
            self.named.emit(number, name.text())
