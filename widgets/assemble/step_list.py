"""A job's steps, the buttons that change them, and how far a cycle has come through them."""

from __future__ import annotations

from collections.abc import Sequence

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QListWidget, QMenu

from widgets.common import Button, Card, Level, Text, focus_shortcut, plain_tip, row, tipped
from widgets.common.theme import icon


class StepList(Card):
    def __init__(self) -> None:
        self.job, self.list = Text(role="note"), tipped(QListWidget(), "Double-click a step to change it")
        self.list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.list.setWordWrap(True)
        self.list.setMinimumHeight(90)
        self.add = Button("", "plus", tip="Add a step after the chosen one", keys="Ins")
        self.edit = Button("", "pencil-outline", tip="Change the chosen step's settings")
        self.up = Button("", "arrow-up", tip="Do the chosen step earlier", keys="Ctrl+Up")
        self.down = Button("", "arrow-down", tip="Do the chosen step later", keys="Ctrl+Down")
        self.delete = Button("", "trash-can-outline", tip="Remove the chosen step (Delete)")
        self.undo = Button("", "undo", tip="Take back the last change to these steps", keys="Ctrl+Z")
        self.teach = Button("Teach", "hand-wave-outline", tip="Teach the chosen step by moving the arm")
        self.wiring = Button("Wiring", "connection", tip="The digital lines for start, ready, busy, done and fault")
        self.on_failure = Button("If it fails", "call-split", tip="Retry or skip the chosen step, or let the run go on")
        tools = row(self.add, self.edit, self.up, self.down, self.delete, self.undo, gap=3)
        super().__init__("Steps", self.job, self.list, tools, row(self.teach, self.on_failure), self.wiring)
        focus_shortcut("Delete", self, "Remove the chosen step", self.delete.click)
        self.kinds = QMenu(self, toolTipsVisible=True)
        self.add.clicked.connect(lambda: self.kinds.popup(self.add.mapToGlobal(self.add.rect().bottomLeft())))
        self._levels: Sequence[Level] = ()

    @property
    def lines(self) -> list[str]:
        return [self.list.item(index).text() for index in range(self.list.count())]

    def show_steps(self, lines: Sequence[str]) -> None:
        """The same index stays chosen, if there still is one."""
        numbered, chosen = [f"{number}. {line}" for number, line in enumerate(lines, 1)], self.list.currentRow()
        if numbered != self.lines:
            self.list.clear()
            self.list.addItems(numbered)
            for index, line in enumerate(lines):
                self.list.item(index).setToolTip(plain_tip(line))
            self.list.setCurrentRow(min(max(chosen, 0), len(lines) - 1))
            self._levels = ()

    def show_levels(self, levels: Sequence[Level]) -> None:
        if levels != self._levels:
            self._levels = levels
            for index, level in enumerate(levels):
                self.list.item(index).setIcon(icon(*level.value))
                if level in (Level.INFO, Level.BAD):
                    self.list.scrollToItem(self.list.item(index))
