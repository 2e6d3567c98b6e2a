"""What a model makes of the live picture, and of the photos that it did not learn from."""

from __future__ import annotations

from collections.abc import Sequence
from concurrent.futures import Future
from dataclasses import dataclass, replace
from math import isfinite
from time import perf_counter

import cv2
import numpy as np
from PySide6.QtCore import QObject

from app.presenters.landmark_overlays import marked
from app.presenters.thumbnails import Thumbnails
from app.usecases.landmark_models import finder_of, report_of
from app.workbench import Workbench
from core.arrays import Array, Image
from core.assembly.activity import Analysis, Sight
from core.assembly.socket_views import look_at_socket
from core.errors import BadInput
from core.landmarks.finder import Finder
from core.landmarks.network import NetworkFinder
from core.landmarks.scoring import PhotoScore
from core.overlays import WHITE, Dots, Overlay
from database import LandmarkModel, StoredPhoto
from widgets.controls import Level
from widgets.film_strip import Thumbnail, shrunk
from widgets.train_tab import LandmarkPage

GOOD = 2.0  # pixels


@dataclass(frozen=True, eq=False)
class _Answer:
    picture: Image
    overlays: list[Overlay]
    caption: str


@dataclass(frozen=True, eq=False)
class _Case:
    stored: StoredPhoto
    score: PhotoScore


class ResultsPresenter(QObject):
    def __init__(self, bench: Workbench, tab: LandmarkPage) -> None:
        super().__init__()
        self._bench, self._tab = bench, tab
        self._thumbnails = Thumbnails(bench.tasks, tab.strip, _thumbnail)
        self._model: LandmarkModel | None = None
        self._finder: Finder | None = None
        self._cases: dict[int, _Case] = {}
        self._analysis: Analysis | None = None
        self._sight: Sight | None = None
        self._move: Future[None] | None = None
        tab.strip.itemSelectionChanged.connect(self._show)
        tab.heatmaps.toggled.connect(self._show)
        tab.look.clicked.connect(self._look)

    def show_model(self, model: LandmarkModel | None) -> None:
        def load(model: LandmarkModel) -> tuple[Finder, dict[int, _Case]]:
            photos = {
                stored.photo.name: stored for stored in self._bench.workspace.connectors.album(model.connector_id)[1]
            }
            cases = [_Case(photos[one.name], one) for one in report_of(model).worst_first if one.name in photos]
            return finder_of(model), {case.stored.id: case for case in cases}

        def loaded(result: tuple[Finder, dict[int, _Case]]) -> None:
            if model is self._model:
                self._use(*result)

        if (model and model.id) != (self._model and self._model.id):
            self._model = model
            self._use(None, {})
            if model:
                self._bench.tasks.submit("", lambda _: load(model), loaded)

    def tick(self, training: bool) -> None:
        """While it trains, the curves have the live picture's room, and the training has its share of the cores."""
        tab, station, live = self._tab, self._bench.station, not self._tab.strip.chosen
        self._thumbnails.tick(self._cases)
        tab.look.block(station.setup.why_not_go_to_socket or station.status().why_not_now)
        tab.look.setVisible(live)
        tab.live.setVisible(not live)
        if self._move and self._move.done():
            move, self._move = self._move, None
            if error := move.exception():
                self._bench.complain(error)
        tab.canvas.setVisible(not (live and training))
        if training or not live:
            station.vision.rest()
            return
        station.vision.watch(self._analysis)
        if (sight := station.vision.latest) and sight is not self._sight and sight.analysis is self._analysis:
            self._sight = sight
            self._draw(sight.result or _Answer(sight.frame.image, [], "no model yet"), "Live")

    def _use(self, finder: Finder | None, cases: dict[int, _Case]) -> None:
        self._finder, self._cases = finder, cases
        self._tab.strip.show_photos({key: _outcome(case.score) for key, case in cases.items()})
        self._tab.heatmaps.setVisible(isinstance(finder, NetworkFinder))
        self._show()

    def _show(self) -> None:
        finder, model, hot = self._finder, self._model, self._tab.heatmaps.isChecked()
        self._tab.canvas.fit()
        if not finder or not model:
            self._analysis = None
            return
        self._analysis = lambda frame: _answer(finder, model.landmarks, frame.image, hot)
        if case := self._cases.get(self._tab.strip.foremost or 0):

            def show(answer: _Answer) -> None:
                if case is self._cases.get(self._tab.strip.foremost or 0):
                    labels = marking.pixels.reshape(-1, 2) if (marking := case.stored.marking) else np.zeros((0, 2))
                    answer.overlays.append(Dots(labels[np.isfinite(labels[:, 0])], WHITE, 2.5))
                    self._draw(replace(answer, caption=f"{_outcome(case.score)}; white dots are the labels"), name)

            name, photo = case.stored.photo.name, case.stored.photo
            self._bench.tasks.submit("", lambda _: _answer(finder, model.landmarks, photo.load(), hot), show)

    def _draw(self, answer: _Answer, of: str) -> None:
        self._tab.canvas.show_image(answer.picture, answer.overlays)
        self._tab.canvas.set_caption(f"{of}: {answer.caption}")

    def _look(self) -> None:
        station = self._bench.station
        try:
            rig = station.require_rig()
            self._move = station.run(look_at_socket(rig, rig.socket_spot))
        except BadInput as error:
            self._bench.complain(error)


def _answer(finder: Finder, names: Sequence[str], image: Image, hot: bool) -> _Answer:
    began = perf_counter()
    found = finder.find(image)
    ms = 1000 * (perf_counter() - began)
    overlays = marked(np.reshape([one.pixels for one in found], (len(found), len(names), 2)), names)
    picture = _heated(image, finder.heatmaps(image)) if hot and isinstance(finder, NetworkFinder) else image
    surest = f"found {len(found)}, confidence {found[0].confidence:.2f}" if found else "nothing found"
    return _Answer(picture, overlays, f"{surest}, {ms:.0f} ms")


def _heated(image: Image, heatmaps: Array) -> Image:
    heat = cv2.resize(heatmaps.max(axis=0), image.shape[1::-1]).clip(0, 1)
    colours = cv2.applyColorMap(cv2.convertScaleAbs(heat, alpha=255), cv2.COLORMAP_INFERNO)
    cover = 0.3 + 0.5 * heat  # dims the rest, so that a faint peak shows on any print
    return cv2.blendLinear(colours, image, cover, 1 - cover)


def _outcome(score: PhotoScore) -> str:
    if isfinite(score.worst):
        return f"{score.worst:.2f} px" if score.errors else "Rightly none"
    return "False find" if score.false else "Missed"


def _thumbnail(case: _Case) -> Thumbnail:
    try:
        picture = shrunk(case.stored.photo.load())
    except BadInput as error:
        return Thumbnail(None, str(error), Level.BAD)
    return Thumbnail(picture, case.stored.photo.name, None if case.score.worst <= GOOD else Level.WARNING)
