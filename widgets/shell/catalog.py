"""The parts, connectors and jobs, beside the tabs."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from PySide6.QtCore import (
    QItemSelectionModel,
    QModelIndex,
    QPersistentModelIndex,
    QPoint,
    QRect,
    QSignalBlocker,
    QSize,
    Qt,
    Signal,
)
from PySide6.QtGui import QFont, QPainter, QPainterPath, QPixmap, QStaticText, QTextOption
from PySide6.QtWidgets import QListWidgetItem, QStyledItemDelegate, QStyleOptionViewItem, QWidget

from widgets.common import Button, Listing, Text, column, plain_tip, row
from widgets.common.theme import COLOURS, icon
from widgets.shell.menu import Menu

ENTRY = Qt.ItemDataRole.UserRole
THUMBNAIL_PX = 44
_TEXT_LEFT_PX, _MARGIN_PX = THUMBNAIL_PX + 16, 6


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
        self._while_empty = f"A {kind} is {what_it_is}. Press + to add one."
        self.list = Listing(self._while_empty)
        self.list.setAccessibleName(f"{kind}s".title())
        self.menu = Menu(self.list, "dots-horizontal", f"Rename, export or delete the chosen {kind}")
        self.rename = self.menu.add("Rename…", "pencil-outline", "Give it another name", self.rename_wanted.emit, "F2")
        self.delete = self.menu.add(
            "Delete…", "trash-can-outline", "You are asked first", self.delete_wanted.emit, "Del", below=True
        )
        self.list.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.list.customContextMenuRequested.connect(self._offer_menu)
        self.list.setItemDelegate(_EntryPainter(self.list, icon_name))
        self.list.setResizeMode(Listing.ResizeMode.Adjust)  # names wrap to its width
        self.list.setVerticalScrollMode(Listing.ScrollMode.ScrollPerPixel)
        self.list.itemSelectionChanged.connect(lambda: self._pick(*self.list.selectedItems()))
        self.list.itemClicked.connect(self._pick)  # even the one that is marked already
        self.menu.aboutToShow.connect(lambda: self._pick(self.list.currentItem()))  # to show what it will act on
        self.list.itemDoubleClicked.connect(self.opened)
        heading = row(Text(f"{kind}s".upper(), "heading"), None, self.new, self.menu.button, gap=0)
        heading.setContentsMargins(6, 0, 0, 0)
        self.setLayout(column(heading, self.list, gap=2))

    def show_entries(self, every: Sequence[ShelfEntry], chosen: int | None, search: str, *, marked: bool) -> None:
        """Those whose names hold each word of `search`. One shelf at a time has its choice `marked`, which stays."""
        words, kept = search.casefold().split(), chosen if marked else None
        entries = [one for one in every if one.id == kept or all(word in one.name.casefold() for word in words)]
        self.list.placeholder = f"No {self.kind} has that in its name." if every else self._while_empty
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
            ids, flags = [entry.id for entry in entries], QItemSelectionModel.SelectionFlag
            self.list.setCurrentRow(
                ids.index(chosen) if chosen and chosen in ids else -1, flags.ClearAndSelect if marked else flags.Clear
            )
        self.list.scheduleDelayedItemsLayout()
        self.menu.button.block("" if every else f"There is no {self.kind} yet. Press + to add one.")

    def _pick(self, item: QListWidgetItem | None = None) -> None:
        if item:
            self.chosen.emit(item.data(ENTRY).id)

    def _offer_menu(self, spot: QPoint) -> None:
        if self.list.itemAt(spot):
            self.menu.popup(self.list.mapToGlobal(spot))


class _EntryPainter(QStyledItemDelegate):
    """A long name takes more lines, and is never cut short."""

    def __init__(self, listing: Listing, icon_name: str) -> None:
        super().__init__(listing)
        self._listing, self._stand_in = listing, icon(icon_name, "muted")

    def sizeHint(self, option: QStyleOptionViewItem, index: QModelIndex | QPersistentModelIndex) -> QSize:
        height = sum(text.size().height() for text, _ in self._texts(index.data(ENTRY), option.font))
        return QSize(100, max(THUMBNAIL_PX, round(height) + _MARGIN_PX) + 2 * _MARGIN_PX)

    def _texts(self, entry: ShelfEntry, font: QFont) -> list[tuple[QStaticText, QFont]]:
        small, bold, wrapping = QFont(font), QFont(font), QTextOption()
        small.setPixelSize(11)
        bold.setBold(True)
        wrapping.setWrapMode(QTextOption.WrapMode.WrapAtWordBoundaryOrAnywhere)
        texts = [(QStaticText(entry.name), bold), (QStaticText(entry.next_step), small)]
        for text, its_font in texts:
            text.setTextFormat(Qt.TextFormat.PlainText)
            text.setTextOption(wrapping)
            text.setTextWidth(self._listing.width() - _TEXT_LEFT_PX - 2 * _MARGIN_PX)  # with room for a scroll bar
            text.prepare(font=its_font)
        return texts

    def paint(
        self, painter: QPainter, option: QStyleOptionViewItem, index: QModelIndex | QPersistentModelIndex
    ) -> None:
        super().paint(painter, option, index)
        entry: ShelfEntry = index.data(ENTRY)
        square = QRect(option.rect.topLeft() + QPoint(_MARGIN_PX, _MARGIN_PX), QSize(THUMBNAIL_PX, THUMBNAIL_PX))
        painter.save()
        painter.setRenderHints(QPainter.RenderHint.Antialiasing | QPainter.RenderHint.SmoothPixmapTransform)
        corner = option.rect.topLeft() + QPoint(_TEXT_LEFT_PX, _MARGIN_PX + 2)
        for (text, font), colour in zip(self._texts(entry, option.font), ("text", "muted"), strict=True):
            painter.setFont(font)
            painter.setPen(COLOURS[colour])
            painter.drawStaticText(corner, text)
            corner += QPoint(0, round(text.size().height()) + 4)
        rounded = QPainterPath()
        rounded.addRoundedRect(square, 6, 6)
        painter.fillPath(rounded, COLOURS["window"])
        if entry.thumbnail:
            painter.setClipPath(rounded)
            painter.drawPixmap(square, QPixmap(str(entry.thumbnail)))  # Qt caches it by its file's name
        else:
            self._stand_in.paint(painter, square.adjusted(10, 10, -10, -10))
        painter.restore()
