"""A list that asks for more as it is scrolled, so that its length costs nothing."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, Qt, Signal
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QHeaderView, QTableView

from widgets.common import Card, Level, plain_tip
from widgets.common.theme import icon

ROW_HEIGHT_PX = 24
MIN_WRAPPED_PX = 200  # a narrower column of a fixed width holds a number, a time or a name
_CELL_PADDING_PX = 18  # with room for a scroll bar

Index = QModelIndex | QPersistentModelIndex
_ROOT = QModelIndex()


@dataclass(frozen=True)
class Line:
    level: Level | None
    cells: tuple[str, ...]
    tip: str = ""


class _Lines(QAbstractTableModel):
    ran_out = Signal()

    def __init__(self, headings: Sequence[str]) -> None:
        super().__init__()
        self._headings = headings
        self.lines: list[Line] = []
        self.more = False

    def rowCount(self, parent: Index = _ROOT) -> int:
        return 0 if parent.isValid() else len(self.lines)

    def columnCount(self, parent: Index = _ROOT) -> int:
        return len(self._headings)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = Qt.ItemDataRole.DisplayRole) -> object:
        across = orientation == Qt.Orientation.Horizontal
        return self._headings[section] if across and role == Qt.ItemDataRole.DisplayRole else None

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> object:
        line = self.lines[index.row()]
        match role:
            case Qt.ItemDataRole.DisplayRole:
                return line.cells[index.column()]
            case Qt.ItemDataRole.DecorationRole if line.level and index.column() == 0:
                return icon(*line.level.value)
            case Qt.ItemDataRole.ToolTipRole:
                return plain_tip(line.tip)
        return None

    def canFetchMore(self, parent: Index) -> bool:
        return self.more

    def fetchMore(self, parent: Index) -> None:
        self.more = False
        self.ran_out.emit()


class Table(QTableView):
    """No text is cut short: a line is as high as its longest cell needs."""

    chosen = Signal(int)  # a line's place

    def __init__(self, widths: Mapping[str, int]) -> None:
        """By their headings. Those of width 0 share the rest."""
        super().__init__()
        self._lines = _Lines(list(widths))
        self.ran_out = self._lines.ran_out
        self.setModel(self._lines)
        self.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        self.setSelectionMode(QTableView.SelectionMode.SingleSelection)
        self.setShowGrid(False)
        self.setTextElideMode(Qt.TextElideMode.ElideNone)
        self.setVerticalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
        self.setTabKeyNavigation(False)
        self.verticalHeader().hide()
        self.verticalHeader().setDefaultSectionSize(ROW_HEIGHT_PX)
        header = self.horizontalHeader()
        header.setDefaultAlignment(Qt.AlignmentFlag.AlignLeft)
        header.setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        header.setHighlightSections(False)
        self._wrapped = [place for place, width in enumerate(widths.values()) if not 0 < width < MIN_WRAPPED_PX]
        for place, width in enumerate(widths.values()):
            if width:
                header.resizeSection(place, width)
            else:
                header.setSectionResizeMode(place, QHeaderView.ResizeMode.Stretch)
        self.selectionModel().currentRowChanged.connect(lambda at: self.chosen.emit(at.row()) if at.isValid() else None)

    @property
    def lines(self) -> Sequence[Line]:
        return self._lines.lines

    def clear(self) -> None:
        self._lines.beginResetModel()
        self._lines.lines, self._lines.more = [], False
        self._lines.endResetModel()

    def insert(self, place: int, lines: Sequence[Line]) -> None:
        """What is chosen stays chosen."""
        if lines:
            self._lines.beginInsertRows(_ROOT, place, place + len(lines) - 1)
            self._lines.lines[place:place] = lines
            self._lines.endInsertRows()
        self._fit(range(place, place + len(lines)))

    def expect_more(self, more: bool) -> None:
        self._lines.more = more

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        if event.size().width() != event.oldSize().width():
            self._fit(range(len(self.lines)))

    def _fit(self, rows: range) -> None:
        measure, widths = self.fontMetrics().boundingRect, {one: self.columnWidth(one) for one in self._wrapped}
        for row in rows:
            boxes = (
                measure(0, 0, width - _CELL_PADDING_PX, 0, Qt.TextFlag.TextWordWrap, self.lines[row].cells[place])
                for place, width in widths.items()
            )
            self.setRowHeight(row, max(ROW_HEIGHT_PX, *(box.height() + 8 for box in boxes)))


def framed(table: Table) -> Card:
    (card := Card("", table)).body.setContentsMargins(4, 4, 4, 4)
    return card
