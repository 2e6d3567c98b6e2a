"""A list of cycles that asks for more as it is scrolled, so that its length costs nothing."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, Qt, Signal
from PySide6.QtWidgets import QHeaderView, QTableView

from widgets.common import Level, plain_tip
from widgets.common.theme import icon

HEADINGS = {"Cycle": 76, "Ended": 112, "Time": 54, "Outcome": 0}  # with their widths; the last takes the rest
ROW_HEIGHT_PX = 24
_CELL_PADDING_PX = 18  # with room for a scroll bar

Index = QModelIndex | QPersistentModelIndex
_ROOT = QModelIndex()


@dataclass(frozen=True)
class CycleLine:
    level: Level
    cells: tuple[str, str, str, str]
    tip: str


class _Lines(QAbstractTableModel):
    ran_out = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.lines: list[CycleLine] = []
        self.more = False

    def rowCount(self, parent: Index = _ROOT) -> int:
        return 0 if parent.isValid() else len(self.lines)

    def columnCount(self, parent: Index = _ROOT) -> int:
        return len(HEADINGS)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = Qt.ItemDataRole.DisplayRole) -> object:
        across = orientation == Qt.Orientation.Horizontal
        return list(HEADINGS)[section] if across and role == Qt.ItemDataRole.DisplayRole else None

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> object:
        line = self.lines[index.row()]
        match role:
            case Qt.ItemDataRole.DisplayRole:
                return line.cells[index.column()]
            case Qt.ItemDataRole.DecorationRole if index.column() == 0:
                return icon(*line.level.value)
            case Qt.ItemDataRole.ToolTipRole:
                return plain_tip(line.tip)
        return None

    def canFetchMore(self, parent: Index) -> bool:
        return self.more

    def fetchMore(self, parent: Index) -> None:
        self.more = False
        self.ran_out.emit()


class CycleTable(QTableView):
    chosen = Signal(int)  # a line's place

    def __init__(self) -> None:
        super().__init__()
        self._lines = _Lines()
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
        header.setStretchLastSection(True)
        for place, width in enumerate(HEADINGS.values()):
            header.resizeSection(place, width)
        self.selectionModel().currentRowChanged.connect(lambda at: self.chosen.emit(at.row()) if at.isValid() else None)

    @property
    def lines(self) -> Sequence[CycleLine]:
        return self._lines.lines

    def clear(self) -> None:
        self._lines.beginResetModel()
        self._lines.lines, self._lines.more = [], False
        self._lines.endResetModel()

    def insert(self, place: int, lines: Sequence[CycleLine]) -> None:
        """What is chosen stays chosen."""
        if lines:
            self._lines.beginInsertRows(_ROOT, place, place + len(lines) - 1)
            self._lines.lines[place:place] = lines
            self._lines.endInsertRows()
        width = self.columnWidth(len(HEADINGS) - 1) - _CELL_PADDING_PX
        for row, line in enumerate(lines, place):  # a cause takes as many lines as it needs
            needed = self.fontMetrics().boundingRect(0, 0, width, 0, Qt.TextFlag.TextWordWrap, line.cells[-1]).height()
            self.setRowHeight(row, max(ROW_HEIGHT_PX, needed + 8))

    def expect_more(self, more: bool) -> None:
        self._lines.more = more
