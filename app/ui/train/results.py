"""A landmark model's answers on the live picture and on its test photos, drawn with their heatmaps."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from math import isfinite
from time import perf_counter

import cv2
import numpy as np
from PySide6.QtCore import QObject

from app.services.connectors.models import finder_of, report_of
from app.ui.common.landmark_overlays import marked
from app.ui.train.preview import Answer, Answering, HeldOut, Preview
from app.ui.workbench import Workbench
from core.arrays import Array, Image
from core.imaging import WHITE, Dots
from core.landmarks import LandmarkFinder, NetworkFinder, PhotoScore
from core.motion.viewing import look_at_socket
from database import LandmarkModel, StoredPhoto
from widgets.common import Level
from widgets.train.tab import LandmarkPage

MAX_GOOD_PX = 2.0

Tested = list[tuple[StoredPhoto, PhotoScore]]  # the worst first


class ResultsPresenter(QObject):
    def __init__(self, bench: Workbench, tab: LandmarkPage) -> None:
        super().__init__()
        self._bench, self._tab = bench, tab
        self._preview = Preview(bench, tab)
        self._model: LandmarkModel | None = None
        self._loaded: tuple[LandmarkFinder, Tested] | None = None
        tab.heatmaps.toggled.connect(self._show)
        tab.look.clicked.connect(self._look)
        self._show()

    def show_model(self, model: LandmarkModel | None) -> None:
        def load(model: LandmarkModel) -> tuple[LandmarkFinder, Tested]:
            photos = {one.photo.name: one for one in self._bench.catalog.connectors.album(model.connector_id)[1]}
            scores = (score for score in report_of(model).worst_first if score.name in photos)
            return finder_of(model), [(photos[score.name], score) for score in scores]

        def loaded(result: tuple[LandmarkFinder, Tested]) -> None:
            if model is self._model:
                self._loaded = result
                self._show()

        if (model and model.id) != (self._model and self._model.id):
            self._model, self._loaded = model, None
            self._show()
            if model:
                self._bench.tasks.submit("", lambda _: load(model), loaded)

    def tick(self, training: bool) -> None:
        station = self._bench.station
        self._tab.look.block(station.setup.why_not_go_to_socket or station.status().why_not_now)
        self._preview.tick(training)

    def _show(self) -> None:
        finder, tested = self._loaded or (None, [])
        self._tab.heatmaps.setVisible(isinstance(finder, NetworkFinder))
        if not (finder and self._model):
            self._preview.use(None, {})
            return
        answer = partial(_answer, finder, self._model.landmarks, self._tab.heatmaps.isChecked())
        self._preview.use(answer, {stored.id: _held_out(stored, score, answer) for stored, score in tested})
        self._preview.show_chosen()

    def _look(self) -> None:
        calibrated = self._bench.station.require_calibrated()
        self._bench.move(look_at_socket(calibrated, calibrated.socket_spot))
        self._tab.strip.clearSelection()


def _held_out(stored: StoredPhoto, score: PhotoScore, answer: Answering) -> HeldOut:
    def beside_labels(image: Image) -> Answer:
        found, labels = answer(image), stored.marking.pixels.reshape(-1, 2) if stored.marking else np.zeros((0, 2))
        dots = Dots(labels[np.isfinite(labels[:, 0])], WHITE, 2.5)
        return Answer(found.picture, [*found.overlays, dots], f"{_outcome(score)}; white dots are the labels")

    return HeldOut(stored.photo, _outcome(score), beside_labels, None if score.worst <= MAX_GOOD_PX else Level.WARNING)


def _answer(finder: LandmarkFinder, names: Sequence[str], hot: bool, image: Image) -> Answer:
    began = perf_counter()
    found = finder.find(image)
    ms = 1000 * (perf_counter() - began)
    overlays = marked(np.reshape([one.pixels for one in found], (len(found), len(names), 2)), names)
    picture = _heated(image, finder.heatmaps(image)) if hot and isinstance(finder, NetworkFinder) else image
    surest = f"found {len(found)}, confidence {found[0].confidence:.2f}" if found else "nothing found"
    return Answer(picture, overlays, f"{surest}, {ms:.0f} ms")


def _heated(image: Image, heatmaps: Array) -> Image:
    heat = cv2.resize(heatmaps.max(axis=0), image.shape[1::-1]).clip(0, 1)
    colours = cv2.applyColorMap(cv2.convertScaleAbs(heat, alpha=255), cv2.COLORMAP_INFERNO)
    cover = 0.3 + 0.5 * heat  # dims the rest, so that a faint peak shows on any print
    return cv2.blendLinear(colours, image, cover, 1 - cover)


def _outcome(score: PhotoScore) -> str:
    if isfinite(score.worst):
        return f"{score.worst:.2f} px off" if score.errors else "Rightly none"
    return "False find" if score.false else "Missed"
