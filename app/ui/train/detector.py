"""Training a part's detector, and what it makes of the live picture and of the photos that it did not learn from."""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial
from time import perf_counter

import numpy as np
from PySide6.QtCore import QObject

from app.services.parts.detectors import figures_of
from app.services.parts.wording import needs
from app.ui.train.preview import Answer, HeldOut, Preview
from app.ui.train.training import Training
from app.ui.workbench import Workbench
from core.arrays import Image
from core.geometry import BOX_EDGES, Intrinsics
from core.imaging import ORANGE, Dots, Lines, Overlay
from core.learning.yolo6d import STEPS
from core.pose import LIKELY, Detector, DetectorScore
from database import Part
from widgets.common import Level
from widgets.common.dialogs import confirm
from widgets.common.messages import Offer
from widgets.train.tab import DetectorPage


@dataclass(frozen=True, eq=False)
class _Loaded:
    textureless: bool
    detector: Detector | None
    held_out: dict[int, HeldOut]  # by the view's id


class DetectorPresenter(QObject):
    def __init__(self, bench: Workbench, page: DetectorPage) -> None:
        super().__init__()
        self.steps = STEPS
        self._bench, self._page = bench, page
        self._training, self._preview = Training(bench, page), Preview(bench, page)
        self._part: Part | None = None
        self._loaded: _Loaded | None = None
        page.train.clicked.connect(self._ask_to_train)

    def refresh(self) -> None:
        if (part := self._bench.part) != self._part:
            self._part, self._loaded = part, None
            if part and part.build:
                self._bench.tasks.submit("", lambda _: self._load(part), lambda loaded: self._use(part, loaded))
        self._use(part, self._loaded)

    def tick(self) -> None:
        self._training.show(self._part, self._why_not(), self._state())
        self._preview.tick(self._training.under_way)

    def _why_not(self) -> str:
        if not self._part:
            return "There is nothing to train yet. Add a part or a connector, with a + on the left."
        return "" if self._part.build else "Build the part in the Build tab first."

    def _state(self) -> tuple[Level, str]:
        if not (loaded := self._loaded):
            return Level.INFO, self._why_not() or "Waiting for the part's model."
        level = Level.GOOD if loaded.detector else Level.WARNING if loaded.textureless else Level.INFO
        return level, needs(loaded.textureless, trained=loaded.detector is not None)

    def _load(self, part: Part) -> _Loaded:
        parts = self._bench.catalog.parts
        model = parts.model(part.id)
        if not model.detector:
            return _Loaded(model.textureless, None, {})
        detector = Detector(model.detector)
        names, answer = score.photos if (score := _score_of(detector)) else [], partial(_answer, detector, model.camera)
        views = (view for view in parts.views(part.id) if view.photo.name in names)
        return _Loaded(
            model.textureless, detector, {view.id: HeldOut(view.photo, view.photo.name, answer) for view in views}
        )

    def _use(self, part: Part | None, loaded: _Loaded | None) -> None:
        if part != self._part:
            return
        self._loaded, detector, calibrated = loaded, loaded.detector if loaded else None, self._bench.station.calibrated
        score = _score_of(detector)
        self._page.figures.show_values(figures_of(score) if score else {"None yet": ""})
        self._page.note.setVisible(score is not None)
        self._page.train.set_kind("primary" if loaded and loaded.textureless and not detector else "plain")
        answer_live = partial(_answer, detector, calibrated.camera) if detector and calibrated else None
        self._preview.use(answer_live, loaded.held_out if loaded else {})
        self.tick()

    def _ask_to_train(self) -> None:
        if (part := self._part) and part.trained:
            loss = f"Once the training has finished, the new detector of '{part.name}' replaces the present one."
            confirm(self._page, "Train it again?", loss, "Train again", partial(self._train, part))
        elif part:
            self._train(part)

    def _train(self, part: Part) -> None:
        bench = self._bench

        def watch() -> None:
            bench.choose(part_id=part.id)
            bench.go_to("Live")

        offer = Offer("Watch it live", "Open the Live tab on this part", watch)
        self._training.begin(
            part,
            partial(bench.api.parts.train, part, steps=self.steps),
            lambda _: bench.say(f"The detector of '{part.name}' is ready.", Level.GOOD, offer),
        )


def _score_of(detector: Detector | None) -> DetectorScore | None:
    return detector.subject.score if detector else None


def _answer(detector: Detector, camera: Intrinsics, image: Image) -> Answer:
    began = perf_counter()
    likely = [each for each in detector.detect(image, camera) if each.confidence > LIKELY]
    ms = 1000 * (perf_counter() - began)
    overlays: list[Overlay] = []
    for each in likely:
        overlays += [Lines(each.pixels[1:][np.array(BOX_EDGES)], ORANGE), Dots(each.pixels, ORANGE)]
    surest = f"first guess, confidence {likely[0].confidence:.2f}" if likely else "nothing found"
    return Answer(image, overlays, f"{surest}, {ms:.0f} ms")
