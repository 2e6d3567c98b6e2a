"""A part's photos in a row. Only those in sight are ever loaded."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from PySide6.QtCore import QPoint, QRect, QSize, Qt
from PySide6.QtGui import QIcon, QPainter, QPixmap
from PySide6.QtWidgets import QAbstractItemView, QListView, QListWidget, QListWidgetItem

from core.arrays import Image
from widgets.canvas import to_qimage
from widgets.controls import plain_tip
from widgets.theme import COLOURS, icon

THUMBNAIL = QSize(88, 66)
CELL = QSize(98, 92)
KEY = Qt.ItemDataRole.UserRole


@dataclass(frozen=True, eq=False)
class Thumbnail:
    picture: Image | None  # None if the photo cannot be read
    trouble: str


class FilmStrip(QListWidget):
    def __init__(self) -> None:
        super().__init__()
        self._items: dict[int, QListWidgetItem] = {}
        self._filled: set[int] = set()
        self.setViewMode(QListView.ViewMode.IconMode)
        self.setMovement(QListView.Movement.Static)
        self.setWrapping(False)
        self.setIconSize(THUMBNAIL)
        self.setUniformItemSizes(True)
        self.setSelectionMode(QAbstractItemView.SelectionMode.ExtendedSelection)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self.setFixedHeight(CELL.height() + 12)
        self.setAccessibleName("Photos")

    @property
    def chosen(self) -> list[int]:
        return [item.data(KEY) for item in self.selectedItems()]

    def show_photos(self, names: Mapping[int, str]) -> None:
        """By their ids. Those already there keep their thumbnails and selection."""
        for gone in self._items.keys() - names.keys():
            self.takeItem(self.row(self._items.pop(gone)))
            self._filled.discard(gone)
        grown = bool(self._items) and len(names) > len(self._items)
        blank = _icon(Thumbnail(None, ""))
        for key, name in names.items():
            if key not in self._items:
                self._items[key] = item = QListWidgetItem(blank, name, self)
                item.setData(KEY, key)
                item.setSizeHint(CELL)
        if grown:
            self.scrollToItem(self.item(self.count() - 1))

    def wanted(self) -> Sequence[int]:
        """The photos in sight that have no thumbnail yet."""
        first = max(self.indexAt(QPoint(5, CELL.height() // 2)).row(), 0)
        rows = range(first, min(first + self.width() // CELL.width() + 2, self.count()))
        return [key for row in rows if (key := self.item(row).data(KEY)) not in self._filled]

    def show_thumbnails(self, thumbnails: Mapping[int, Thumbnail]) -> None:
        for key in thumbnails.keys() & self._items.keys():
            item = self._items[key]
            item.setIcon(_icon(thumbnails[key]))
            item.setToolTip(plain_tip(f"{item.text()}: {thumbnails[key].trouble or 'good'}"))
            self._filled.add(key)

    def forget_thumbnails(self) -> None:
        self._filled.clear()


def _icon(thumbnail: Thumbnail) -> QIcon:
    tile = QPixmap(THUMBNAIL)
    tile.fill(COLOURS["stage"])
    with QPainter(tile) as painter:
        if thumbnail.picture is not None:
            picture = to_qimage(thumbnail.picture)
            place = QRect(QPoint(), picture.size().scaled(THUMBNAIL, Qt.AspectRatioMode.KeepAspectRatio))
            place.moveCenter(tile.rect().center())
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
            painter.drawImage(place, picture)
        if thumbnail.trouble:
            badge = QRect(THUMBNAIL.width() - 22, 0, 22, 22)
            painter.fillRect(badge, COLOURS["surface"])
            icon("alert", "warning").paint(painter, badge)
    drawn = QIcon(tile)
    drawn.addPixmap(tile, QIcon.Mode.Selected)  # or Qt would tint it
    return drawn
