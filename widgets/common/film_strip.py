"""Photos in a row. Only those in sight are ever loaded."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import cv2
from PySide6.QtCore import QItemSelectionModel, QPoint, QRect, QSignalBlocker, QSize, Qt
from PySide6.QtGui import QIcon, QPainter, QPixmap
from PySide6.QtWidgets import QAbstractItemView, QListView, QListWidgetItem

from core.arrays import Image
from widgets.common import Level, Listing, plain_tip
from widgets.common.canvas import to_qimage
from widgets.common.theme import COLOURS, icon

THUMBNAIL = QSize(88, 66)
CELL = QSize(98, 92)
KEY = Qt.ItemDataRole.UserRole


@dataclass(frozen=True, eq=False)
class Thumbnail:
    picture: Image | None  # None if the photo cannot be read
    note: str
    badge: Level | None = None


def shrunk(image: Image) -> Image:
    scale = 2 * THUMBNAIL.width() / max(image.shape)
    size = [max(round(side * scale), 1) for side in image.shape[1::-1]]
    return cv2.resize(image, size, interpolation=cv2.INTER_AREA)


class FilmStrip(Listing):
    def __init__(self, placeholder: str = "") -> None:
        super().__init__(placeholder)
        self._items: dict[int, QListWidgetItem] = {}
        self._filled: set[int] = set()
        self.setViewMode(QListView.ViewMode.IconMode)
        self.setMovement(QListView.Movement.Static)
        self.setWrapping(False)
        self.setIconSize(THUMBNAIL)
        self.setUniformItemSizes(True)
        self.setSelectionMode(QAbstractItemView.SelectionMode.ExtendedSelection)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAsNeeded)
        self.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self.setFixedHeight(CELL.height() + 12)
        self.setAccessibleName("Photos")

    @property
    def chosen(self) -> list[int]:
        return [item.data(KEY) for item in self.selectedItems()]

    @property
    def keys(self) -> list[int]:
        return list(self._items)

    @property
    def foremost(self) -> int | None:
        """Of those that are chosen, the one that was chosen last."""
        item = self.currentItem()
        return item.data(KEY) if item and item.isSelected() else next(iter(self.chosen), None)

    def choose(self, key: int) -> None:
        self.setCurrentItem(self._items[key], QItemSelectionModel.SelectionFlag.ClearAndSelect)

    def step(self, by: int) -> None:
        self.choose(self.item(min(max(self.currentRow() + by, 0), self.count() - 1)).data(KEY))

    def beside(self, key: int) -> list[int]:
        """The next photo and the previous one."""
        row = self.row(self._items[key])
        return [item.data(KEY) for item in (self.item(row + 1), self.item(row - 1)) if item]

    def show_photos(self, names: Mapping[int, str]) -> None:
        """By their ids. Those already there keep their thumbnails and selection, unless their order changes."""
        chosen = self.chosen
        with QSignalBlocker(self):  # nobody should see it half rearranged
            self._arrange(names)
        if self.chosen != chosen:
            self.itemSelectionChanged.emit()

    def wanted(self) -> Sequence[int]:
        """The photos in sight that have no thumbnail yet."""
        first = max(self.indexAt(QPoint(5, CELL.height() // 2)).row(), 0)
        rows = range(first, min(first + self.width() // CELL.width() + 2, self.count()))
        return [key for row in rows if (key := self.item(row).data(KEY)) not in self._filled]

    def show_thumbnails(self, thumbnails: Mapping[int, Thumbnail]) -> None:
        for key in thumbnails.keys() & self._items.keys():
            item = self._items[key]
            item.setIcon(_icon(thumbnails[key], self.devicePixelRatio()))
            item.setToolTip(plain_tip(f"{item.text()}: {thumbnails[key].note}"))
            self._filled.add(key)

    def forget_thumbnails(self, keys: Iterable[int] | None = None) -> None:
        """These, or all. Each stays in sight until it has been drawn again."""
        self._filled -= set(self._filled if keys is None else keys)

    def _arrange(self, names: Mapping[int, str]) -> None:
        kept, foremost = [key for key in self._items if key in names], self.foremost
        if not kept or kept != list(names)[: len(kept)]:
            self._items.clear()
            self._filled.clear()
            self.clear()
        for gone in self._items.keys() - names.keys():
            self.takeItem(self.row(self._items.pop(gone)))
            self._filled.discard(gone)
        grown = bool(self._items) and len(names) > len(self._items)
        blank = _icon(Thumbnail(None, ""), 1)
        for key, name in names.items():
            if key not in self._items:
                self._items[key] = item = QListWidgetItem(blank, name, self)
                item.setData(KEY, key)
                item.setSizeHint(CELL)
        if foremost and foremost in names and self.foremost is None:
            self.choose(foremost)
        elif grown:
            self.scrollToItem(self.item(self.count() - 1))


def _icon(thumbnail: Thumbnail, ratio: float) -> QIcon:
    tile = QPixmap(THUMBNAIL * ratio)
    tile.setDevicePixelRatio(ratio)
    tile.fill(COLOURS["stage"])
    with QPainter(tile) as painter:
        if thumbnail.picture is not None:
            picture = to_qimage(thumbnail.picture)
            place = QRect(QPoint(), picture.size().scaled(THUMBNAIL, Qt.AspectRatioMode.KeepAspectRatio))
            place.moveCenter(QRect(QPoint(), THUMBNAIL).center())
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
            painter.drawImage(place, picture)
        if thumbnail.badge:
            badge = QRect(THUMBNAIL.width() - 22, 0, 22, 22)
            painter.fillRect(badge, COLOURS["surface"])
            icon(*thumbnail.badge.value).paint(painter, badge)
    drawn = QIcon(tile)
    drawn.addPixmap(tile, QIcon.Mode.Selected)  # or Qt would tint it
    return drawn
