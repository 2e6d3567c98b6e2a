"""What a network makes of the live picture, and of the photos that it did not learn from."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass

from PySide6.QtCore import QObject

from app.ui.common.thumbnails import Thumbnails
from app.ui.workbench import Workbench
from core.arrays import Image
from core.errors import BadInput
from core.imaging import Overlay, Photo
from core.motion import Analyser, FrameResult
from widgets.common import Level
from widgets.common.film_strip import Thumbnail, shrunk
from widgets.train.training_page import TrainingPage


@dataclass(frozen=True, eq=False)
class Answer:
    picture: Image
    overlays: list[Overlay]
    caption: str


Answering = Callable[[Image], Answer]


@dataclass(frozen=True, eq=False)
class HeldOut:
    photo: Photo
    title: str
    answer: Answering
    badge: Level | None = None


class Preview(QObject):
    def __init__(self, bench: Workbench, page: TrainingPage) -> None:
        super().__init__()
        self._bench, self._page = bench, page
        self._thumbnails = Thumbnails(bench.tasks, page.strip, _thumbnail)
        self._photos: Mapping[int, HeldOut] = {}
        self._analysis: Analyser | None = None
        self._frame_result: FrameResult | None = None
        page.strip.itemSelectionChanged.connect(self.show_chosen)

    @property
    def live(self) -> bool:
        return not self._page.strip.chosen

    def use(self, answer_live: Answering | None, photos: Mapping[int, HeldOut]) -> None:
        self._analysis = (lambda frame: answer_live(frame.image)) if answer_live else None
        self._photos = photos
        self._page.strip.show_photos({key: one.title for key, one in photos.items()})
        self._page.photos.setVisible(bool(photos))

    def tick(self, training: bool) -> None:
        """While it trains, the curves have the live picture's room, and the training has its share of the cores."""
        page, vision, live = self._page, self._bench.station.vision, self.live
        self._thumbnails.tick(self._photos)
        page.live.setVisible(not live)
        page.canvas.setVisible(not (live and training))
        if training or not live:
            vision.rest()
            return
        vision.watch(self._analysis)
        if self._bench.station.setup.picture_size is None:
            page.canvas.clear("No camera is connected, so there is no live picture. Training needs none.")
        elif (
            (frame_result := vision.latest)
            and frame_result is not self._frame_result
            and frame_result.analysis is self._analysis
        ):
            self._frame_result = frame_result
            self._draw(frame_result.result or Answer(frame_result.frame.image, [], "not trained yet"), "Live")

    def show_chosen(self) -> None:
        def show(answer: Answer) -> None:
            if chosen and chosen is self._chosen:
                self._draw(answer, chosen.photo.name)

        self._page.canvas.fit()
        if chosen := self._chosen:
            self._bench.tasks.submit("", lambda _: chosen.answer(chosen.photo.load()), show)

    @property
    def _chosen(self) -> HeldOut | None:
        return self._photos.get(self._page.strip.foremost or 0)

    def _draw(self, answer: Answer, of: str) -> None:
        self._page.canvas.show_image(answer.picture, answer.overlays)
        self._page.canvas.set_caption(f"{of}: {answer.caption}")


def _thumbnail(held_out: HeldOut) -> Thumbnail:
    try:
        return Thumbnail(shrunk(held_out.photo.load()), held_out.photo.name, held_out.badge)
    except BadInput as error:
        return Thumbnail(None, str(error), Level.BAD)
