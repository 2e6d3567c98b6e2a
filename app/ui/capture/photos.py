"""The Capture tab's film strip: thumbnails, a closer look at one photo, and removal."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from PySide6.QtCore import QObject

from app.services.wording import counted
from app.ui.common.thumbnails import Thumbnails
from app.ui.workbench import Workbench
from core.arrays import Image
from core.errors import BadInput
from core.geometry import Intrinsics
from core.imaging import GREEN, YELLOW, Dots, Overlay, outlines
from core.reconstruction import Flag, ViewQuality, judge_view
from database import Side, StoredView
from widgets.capture.tab import CaptureTab
from widgets.common import Level, focus_shortcut
from widgets.common.dialogs import confirm
from widgets.common.film_strip import Thumbnail, shrunk


@dataclass(frozen=True, eq=False)
class _Review:
    image: Image | None
    seen: ViewQuality | None
    trouble: str


class PhotosPresenter(QObject):
    def __init__(self, bench: Workbench, tab: CaptureTab) -> None:
        super().__init__()
        self._bench, self._tab = bench, tab
        self._views: dict[int, StoredView] = {}
        self._both_sides: Sequence[StoredView] = ()
        self._build = 0
        self._thumbnails = Thumbnails(bench.tasks, tab.strip, _thumbnail)
        tab.strip.itemSelectionChanged.connect(self._review)
        tab.live.clicked.connect(tab.strip.clearSelection)
        tab.remove.clicked.connect(lambda: self._remove(tab.strip.chosen))
        tab.remove_all.clicked.connect(self._remove_all)
        focus_shortcut("Del", tab.strip, "Remove the chosen photos", tab.remove.click)

    @property
    def reviewed(self) -> StoredView | None:
        """The photo that is shown in place of the live picture."""
        chosen = self._tab.strip.chosen
        return self._views.get(chosen[-1]) if chosen else None

    def show_views(self, views: Sequence[StoredView], both_sides: Sequence[StoredView]) -> None:
        self._views, self._both_sides = {view.id: view for view in views}, both_sides
        self._tab.strip.show_photos({view.id: view.photo.name for view in views})
        if self._bench.part and self._bench.part.build != self._build:  # a build says anew which are set aside
            self._build = self._bench.part.build
            self._tab.strip.forget_thumbnails()

    def tick(self) -> None:
        self._tab.remove.block("" if self.reviewed else "Choose photos in the strip first.")
        self._thumbnails.tick(self._views)

    def _review(self) -> None:
        def show(review: _Review) -> None:
            if view and self.reviewed and self.reviewed.id == view.id:
                self._tab.canvas.placeholder = review.trouble
                self._tab.canvas.show_image(review.image, marked(review.seen))
                self._tab.canvas.set_caption(view.photo.name)
                self._tab.show_flags(review.seen.flags if review.seen else None, _why_set_aside(view))

        if view := self.reviewed:
            self._bench.tasks.submit("", lambda _: _reviewed(view), show)

    def _remove_all(self) -> None:
        self._remove({view.id for view in self._both_sides})

    def _remove(self, chosen: Collection[int]) -> None:
        if (part := self._bench.part) and chosen:

            def remove() -> None:
                parts = self._bench.api.parts
                self._bench.tasks.submit("", lambda _: parts.remove_photos(part, chosen), ended=self._bench.reload)

            loss = f"{counted(len(chosen), 'photo')} will be removed from '{part.name}'. This cannot be undone."
            if part.own_frame and all(view.id in chosen for view in self._both_sides if view.side == Side.FIRST):
                loss += " With the next photo, your box, origin, points and grasps go too: the part will lie elsewhere."
            confirm(self._tab, "Remove these photos?", loss, "Remove", remove)


def marked(seen: ViewQuality | None) -> list[Overlay]:
    if not seen or not seen.markers:
        return []
    return [outlines(seen.markers.outlines, GREEN, 1.5), Dots(seen.markers.pixels, YELLOW, 2)]


def _reviewed(view: StoredView) -> _Review:
    try:
        image = view.photo.load()
    except BadInput:
        return _Review(None, None, "The workspace's copy of this photo is missing or damaged. Remove it.")
    if not view.board:
        return _Review(image, None, _why_set_aside(view) or ("" if view.camera_from_board else "No pose"))
    camera = view.camera or Intrinsics.pinhole(image.shape[1::-1], max(image.shape))
    seen = judge_view(image, view.board, camera)
    if view.camera_from_board:  # which had the whole set's calibration and layout to go by
        flags = tuple(flag for flag in seen.flags if flag is not Flag.MARKERS)
        seen = ViewQuality(seen.board, seen.markers, view.camera_from_board, flags)
    return _Review(image, seen, _why_set_aside(view) or ", ".join(seen.flags))


def _why_set_aside(view: StoredView) -> str:
    return view.set_aside and f"Set aside: {view.set_aside}"


def _thumbnail(view: StoredView) -> Thumbnail:
    review = _reviewed(view)
    picture = None if review.image is None else shrunk(review.image)
    return Thumbnail(picture, review.trouble or "good", Level.WARNING if review.trouble else None)
