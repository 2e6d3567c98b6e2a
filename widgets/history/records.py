"""History's pages of what was changed: the audit trail, and a job's revisions."""

from __future__ import annotations

from PySide6.QtWidgets import QComboBox, QLineEdit, QPlainTextEdit, QWidget

from widgets.common import GAP, Button, Card, Lamp, Text, column, row, stretched, tipped
from widgets.common.theme import icon
from widgets.history.table import Table, framed

VALUES_HEIGHT_PX = 150


class AuditPage(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.verdict = Lamp(wrap=True)
        self.search = tipped(
            QLineEdit(placeholderText="Search", clearButtonEnabled=True), "List the rows that hold all of these words"
        )
        self.search.addAction(icon("magnify", "muted"), QLineEdit.ActionPosition.LeadingPosition)
        self.search.setFixedWidth(240)
        self.export = Button("Export CSV", "file-delimited-outline", tip="Save the listed rows, with their digests")
        self.table = Table({"Row": 64, "When": 140, "Who": 110, "What": 270, "Old": 0, "New": 0})
        self.old, self.new = QPlainTextEdit(readOnly=True), QPlainTextEdit(readOnly=True)
        values = Card("Old", self.old), Card("New", self.new)
        for card in values:
            card.setFixedHeight(VALUES_HEIGHT_PX)
        top = stretched(row(self.verdict, self.search, self.export, gap=8), 1)
        self.setLayout(stretched(column(top, framed(self.table), row(*values, gap=GAP)), 0, 1))


class RevisionsPage(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.title = Text(role="figure")
        self.older = tipped(QComboBox(), "The revision on the left of the table")
        self.newer = tipped(QComboBox(), "The revision on the right of the table")
        for box in (self.older, self.newer):
            box.setMinimumWidth(190)
        self.bring_back = Button("Bring back", "backup-restore", tip="Make a new revision like the one on the left")
        self.table = Table({"What differs": 0, "From": 0, "To": 0})
        self.note = Text(role="note")
        top = row(self.title, Text("From"), self.older, Text("to"), self.newer, self.bring_back, gap=8)
        self.setLayout(stretched(column(stretched(top, 1), framed(self.table), self.note), 0, 1))
