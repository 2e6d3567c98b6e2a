"""The Annotate tab's film strip, and turning its pages without waiting for the disk."""

from __future__ import annotations

import numpy as np
from PySide6.QtCore import QObject, Signal

from app.services.connectors.labelling import Labelling
from app.ui.common.landmark_overlays import dotted
from app.ui.common.thumbnails import Thumbnails
from app.ui.tasks import Task
from app.ui.workbench import Workbench
from core.arrays import Image
from core.errors import BadInput
from core.imaging import drawn_on
from database import Connector, StoredPhoto
from widgets.annotate.tab import AnnotateTab
from widgets.common import Level
from widgets.common.film_strip import Thumbnail, shrunk

MIN_FOLLOWED_PX = 60  # that a zoom shows round the labels


class Pages(QObject):
    turned = Signal()  # to another photo, or to the live picture

    def __init__(self, bench: Workbench, tab: AnnotateTab) -> None:
        super().__init__()
        self._bench, self._tab = bench, tab
        self._thumbnails = Thumbnails(bench.tasks, tab.strip, _thumbnail)
        self._loaded: dict[int, Image | str] = {}  # the present photo and its neighbours, or why one cannot be read
        self._shown: int | None = None
        self._reading: Task | None = None
        self._loading = self._next_wanted = False
        self.labelling: Labelling | None = None
        tab.strip.itemSelectionChanged.connect(self._turn)
        tab.live.clicked.connect(tab.strip.clearSelection)
        tab.worst_first.toggled.connect(self._list)
        tab.show_live(True)

    @property
    def current(self) -> StoredPhoto | None:
        """The photo that is chosen in the strip. None is the live picture."""
        key = self._tab.strip.foremost
        return self.labelling.photos.get(key) if self.labelling and key else None

    @property
    def shown(self) -> StoredPhoto | None:
        """The same, once it is on the screen, so that no click can land on another photo than the one in sight."""
        return current if (current := self.current) and current.id == self._shown else None

    def refresh(self) -> None:
        connector = self._bench.connector
        if self.labelling and self.labelling.connector.id != (connector.id if connector else None):
            self.labelling = None
            self._list()
        if not connector or self._reading in self._bench.tasks.running:
            return
        if not self.labelling or self.labelling.connector.edits != connector.edits:
            self._reading = self._bench.tasks.submit("", lambda _: self._read(connector), self._take)
        elif self._next_wanted:
            self._next_wanted = False
            self.turn_to_next()

    def tick(self) -> None:
        self._thumbnails.tick(self.labelling.photos if self.labelling else {})

    def turn_to(self, photo_id: int) -> None:
        self._tab.strip.choose(photo_id)

    def step(self, by: int) -> None:
        self._tab.strip.step(by)

    def turn_to_next(self) -> None:
        if self.labelling and (key := self.labelling.next_to_see(self._tab.strip.foremost)):
            self.turn_to(key)
        elif self.labelling and self.labelling.photos:
            self._bench.say("No other photo is waiting for you. Next, train.", Level.GOOD)

    def turn_to_next_once_loaded(self) -> None:
        self._next_wanted = True

    def review(self) -> None:
        self._tab.worst_first.setChecked(True)
        self._list()
        self._tab.strip.choose(self._tab.strip.keys[0])

    def _read(self, connector: Connector) -> Labelling | None:
        try:
            return self._bench.api.connectors.labelling(connector.id)
        except BadInput:  # it has just been deleted
            return None

    def _take(self, newer: Labelling | None) -> None:
        if newer and self._bench.connector and newer.connector.id == self._bench.connector.id:
            self.labelling = self.labelling or newer
            self.labelling.catch_up(newer)
            self._list()
            self._tab.strip.forget_thumbnails()
            if self.labelling is newer and newer.photos:
                self.turn_to(newer.next_to_see() or next(iter(newer.photos)))
        self._bench.reload()  # which reads again, if more has changed meanwhile

    def _list(self) -> None:
        """The order stays while the technician works, so that a photo does not leave the strip as it is corrected."""
        photos = self.labelling.photos if self.labelling else {}
        keys = self.labelling.worst_first() if self.labelling and self._tab.worst_first.isChecked() else photos
        self._tab.strip.show_photos({key: photos[key].photo.name for key in keys})
        self._turn()

    def _turn(self) -> None:
        current, canvas = self.current, self._tab.canvas
        self._tab.show_live(current is None)
        if current and current.id != self._shown and (image := self._loaded.get(current.id)) is not None:
            canvas.magnifier.hide()
            canvas.set_caption(current.photo.name)
            canvas.setFocus()
            if isinstance(image, str):
                self._shown = None
                canvas.clear(image)
            else:
                self._shown = current.id
                canvas.show_image(image)
                self._follow(current)
            self.turned.emit()
        elif not current or current.id != self._shown:
            self._shown = None
            self.turned.emit()
        self._load()

    def _follow(self, stored: StoredPhoto) -> None:
        """Whoever has zoomed in to check one photo's labels is shown the next one's, and all of a photo with none."""
        if self._tab.canvas.zoomed and stored.marking and len(instances := stored.marking.instances):
            self._tab.canvas.zoom_to(instances[np.isfinite(instances[..., 0])], least=MIN_FOLLOWED_PX)
        else:
            self._tab.canvas.fit()

    def _load(self) -> None:
        """The present photo, then those that a key would turn to."""
        if self._loading or not self.labelling or not (current := self.current):
            return
        near = [current.id, *self._tab.strip.beside(current.id)]
        self._loaded = {key: image for key, image in self._loaded.items() if key in near}
        if stored := next((self.labelling.photos.get(key) for key in near if key not in self._loaded), None):

            def loaded(image: Image | str) -> None:
                self._loaded[stored.id], self._loading = image, False
                self._turn()

            self._loading = True
            self._bench.tasks.submit("", lambda _: _image_of(stored), loaded)


def _image_of(stored: StoredPhoto) -> Image | str:
    try:
        return stored.photo.load()
    except BadInput as error:
        return str(error)


def _thumbnail(stored: StoredPhoto) -> Thumbnail:
    if isinstance(image := _image_of(stored), str):
        return Thumbnail(None, image, Level.BAD)
    small, marking = shrunk(image), stored.marking
    if marking is None:
        return Thumbnail(small, "not labelled yet", Level.OFF)
    small = drawn_on(small, dotted((marking.pixels + 0.5) * len(small) / len(image) - 0.5, 3))
    if not marking.finished:
        return Thumbnail(small, "some landmarks are yet to be clicked", Level.WARNING)
    if marking.proposed:
        return Thumbnail(
            small, f"proposed, uncertainty {marking.uncertainty:.0%}", Level.INFO if marking.usable else Level.WARNING
        )
    return Thumbnail(small, "labelled" if len(marking.pixels) else "no socket", Level.GOOD)
