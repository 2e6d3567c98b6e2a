"""The parts, connectors and jobs, beside the tabs."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from PySide6.QtCore import QModelIndex, QPersistentModelIndex, QPoint, QRect, QSignalBlocker, QSize, Qt, Signal
from PySide6.QtGui import QFont, QPainter, QPainterPath, QPixmap
from PySide6.QtWidgets import QListWidgetItem, QStyledItemDelegate, QStyleOptionViewItem, QWidget

from widgets.common import Button, Listing, Text, column, plain_tip, row
from widgets.common.theme import COLOURS, icon
from widgets.shell.menu import Menu

ENTRY = Qt.ItemDataRole.UserRole
THUMBNAIL = 44


@dataclass(frozen=True)
class ShelfEntry:
    id: int
    name: str
    tab: str  # where its next step is done
    next_step: str
    thumbnail: Path | None = None


class Shelf(QWidget):
    """One list of the catalog, with its buttons."""

    chosen = Signal(int)  # the id of the entry that the technician picked
    opened = Signal()  # a double click, to go to the entry's next step
    rename_wanted, delete_wanted = Signal(), Signal()

    def __init__(self, kind: str, icon_name: str, what_it_is: str) -> None:
        super().__init__()
        self.kind = kind
        self.new = Button("", "plus", "quiet", f"New {kind}: {what_it_is}")
        self.list = Listing(f"A {kind} is {what_it_is}. Press + to add one.")
        self.list.setAccessibleName(f"{kind}s".title())
        self.menu = Menu(self.list, "dots-horizontal", f"Rename, export or delete the chosen {kind}")
        self.rename = self.menu.add("Rename…", "pencil-outline", "Give it another name", self.rename_wanted.emit, "F2")
        self.delete = self.menu.add(
            "Delete…", "trash-can-outline", "You are asked first", self.delete_wanted.emit, "Del", below=True
        )
        self.list.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.list.customContextMenuRequested.connect(self._offer_menu)
        self.list.setItemDelegate(_EntryPainter(self.list, icon_name))
        self.list.setUniformItemSizes(True)
        self.list.currentItemChanged.connect(lambda item: self.chosen.emit(item.data(ENTRY).id) if item else None)
        self.list.itemClicked.connect(lambda item: self.chosen.emit(item.data(ENTRY).id))  # even if it was chosen
        self.list.itemDoubleClicked.connect(self.opened)
        heading = row(Text(f"{kind}s".upper(), "heading"), None, self.new, self.menu.button, gap=0)
        heading.setContentsMargins(6, 0, 0, 0)
        self.setLayout(column(heading, self.list, gap=2))

    def show_entries(self, entries: Sequence[ShelfEntry], chosen: int | None) -> None:
        with QSignalBlocker(self.list):
            while self.list.count() > len(entries):
                self.list.takeItem(len(entries))
            while self.list.count() < len(entries):
                self.list.addItem(QListWidgetItem())
            for place, entry in enumerate(entries):
                item = self.list.item(place)
                if item.data(ENTRY) != entry:
                    item.setData(ENTRY, entry)
                    item.setData(Qt.ItemDataRole.AccessibleTextRole, entry.name)
                    tip = f"{entry.name}. {entry.next_step}. A double click opens it in {entry.tab}."
                    item.setToolTip(plain_tip(tip))
                if entry.id == chosen:
                    self.list.setCurrentItem(item)
        self.menu.button.block("" if entries else f"There is no {self.kind} yet. Press + to add one.")

    def _offer_menu(self, spot: QPoint) -> None:
        if self.list.itemAt(spot):
            self.menu.popup(self.list.mapToGlobal(spot))


class _EntryPainter(QStyledItemDelegate):
    def __init__(self, parent: QWidget, icon_name: str) -> None:
        super().__init__(parent)
        self._stand_in = icon(icon_name, "muted")

    def sizeHint(self, option: QStyleOptionViewItem, index: QModelIndex | QPersistentModelIndex) -> QSize:
        return QSize(100, THUMBNAIL + 12)

    def paint(
        self, painter: QPainter, option: QStyleOptionViewItem, index: QModelIndex | QPersistentModelIndex
    ) -> None:
        super().paint(painter, option, index)
        entry: ShelfEntry = index.data(ENTRY)
        square = QRect(option.rect.left() + 6, option.rect.top() + 6, THUMBNAIL, THUMBNAIL)
        painter.save()
        painter.setRenderHints(QPainter.RenderHint.Antialiasing | QPainter.RenderHint.SmoothPixmapTransform)
        words = option.rect.adjusted(THUMBNAIL + 16, 9, -4, -9)
        small, bold = QFont(option.font), QFont(option.font)
        small.setPixelSize(11)
        bold.setBold(True)
        for text, font, colour, side in (
            (entry.name, bold, "text", Qt.AlignmentFlag.AlignTop),
            (entry.next_step, small, "muted", Qt.AlignmentFlag.AlignBottom),
        ):
            painter.setFont(font)
            painter.setPen(COLOURS[colour])
            shortened = painter.fontMetrics().elidedText(text, Qt.TextElideMode.ElideRight, words.width())
            painter.drawText(words, side, shortened)
        rounded = QPainterPath()
        rounded.addRoundedRect(square, 6, 6)
        painter.fillPath(rounded, COLOURS["window"])
        if entry.thumbnail:
            painter.setClipPath(rounded)
            painter.drawPixmap(square, QPixmap(str(entry.thumbnail)))  # Qt caches it by its file's name
        else:
            self._stand_in.paint(painter, square.adjusted(10, 10, -10, -10))
        painter.restore()
