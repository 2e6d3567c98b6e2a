"""Training a part's detector, and what it makes of the live picture and of the photos that it did not learn from."""

from __future__ import annotations

from dataclasses import dataclass
from time import perf_counter

import numpy as np
from PySide6.QtCore import QObject

from app.presenters.thumbnails import Thumbnails
from app.tasks import Task
from app.usecases.detectors import figures_of, train_detector
from app.usecases.wording import needs
from app.workbench import Workbench
from core.arrays import Image
from core.assembly.activity import Analysis, Sight
from core.calibration.views import Photo
from core.errors import BadInput
from core.geometry import Intrinsics
from core.geometry.box import EDGES
from core.learning.process import Point
from core.learning.yolo6d_process import STEPS
from core.overlays import ORANGE, Dots, Lines, Overlay
from core.pose.detector import LIKELY, Detector, Score
from database import Part
from widgets.controls import Level
from widgets.film_strip import Thumbnail, shrunk
from widgets.messages import time_left
from widgets.train_tab import DetectorPage


@dataclass(frozen=True, eq=False)
class _Loaded:
    plain: bool
    camera: Intrinsics  # that taught it
    detector: Detector | None
    held_out: dict[int, Photo]  # by the view's id


@dataclass(frozen=True, eq=False)
class _Answer:
    picture: Image
    overlays: list[Overlay]
    caption: str


class DetectorPresenter(QObject):
    def __init__(self, bench: Workbench, page: DetectorPage) -> None:
        super().__init__()
        self.steps = STEPS
        self._bench, self._page = bench, page
        self._thumbnails = Thumbnails(bench.tasks, page.strip, _thumbnail)
        self._part: Part | None = None
        self._loaded: _Loaded | None = None
        self._training: Task | None = None
        self._curves: dict[int, list[Point]] = {}  # by part; one grows on the task's thread
        self._analysis: Analysis | None = None
        self._sight: Sight | None = None
        page.train.clicked.connect(self._train)
        page.cancel.clicked.connect(lambda: self._training and self._training.cancel())
        page.strip.itemSelectionChanged.connect(self._show_photo)

    def refresh(self) -> None:
        if (part := self._bench.part) != self._part:
            self._part, self._loaded = part, None
            if part and part.build:
                self._bench.tasks.submit("", lambda _: self._load(part), lambda loaded: self._use(part, loaded))
        self._use(part, self._loaded)

    def tick(self) -> None:
        page, part, task, vision = self._page, self._part, self._training, self._bench.station.vision
        self._thumbnails.tick(self._loaded.held_out if self._loaded else {})
        page.train.block("It is training already." if task else self._why_not())
        page.cancel.block("" if task else "Nothing is being trained.")
        page.state.set(*self._state())
        page.show_curves(self._curves.get(part.id, []) if part else [])
        live = not page.strip.chosen
        page.live.setVisible(not live)
        page.canvas.setVisible(not (live and task))  # the training has the live picture's share of the cores
        if task or not live:
            vision.rest()
            return
        vision.watch(self._analysis)
        if (sight := vision.latest) and sight is not self._sight and sight.analysis is self._analysis:
            self._sight = sight
            self._draw(sight.result or _Answer(sight.frame.image, [], "no detector yet"), "Live")

    def _why_not(self) -> str:
        if not self._part:
            return "Add a part first, with the + beside Parts."
        return "" if self._part.build else "Build the part in the Build tab first."

    def _state(self) -> tuple[Level, str]:
        if task := self._training:
            return Level.INFO, ", ".join(filter(None, [task.doing or "Starting", time_left(task.seconds_left)]))
        if not (loaded := self._loaded):
            return Level.INFO, self._why_not() or "Waiting for the part's model."
        level = Level.GOOD if loaded.detector else Level.WARNING if loaded.plain else Level.INFO
        return level, needs(loaded.plain, trained=loaded.detector is not None)

    def _load(self, part: Part) -> _Loaded:
        parts = self._bench.workspace.parts
        model = parts.model(part.id)
        detector = Detector(model.detector) if model.detector else None
        names = score.photos if (score := _score_of(detector)) else []
        held_out = {view.id: view.photo for view in parts.views(part.id) if view.photo.name in names}
        return _Loaded(model.plain, model.camera, detector, held_out)

    def _use(self, part: Part | None, loaded: _Loaded | None) -> None:
        if part != self._part:
            return
        self._loaded, detector = loaded, loaded.detector if loaded else None
        self._page.strip.show_photos({key: photo.name for key, photo in loaded.held_out.items()} if loaded else {})
        score = _score_of(detector)
        self._page.figures.show_values(figures_of(score) if score else {"None yet": ""})
        self._page.note.setVisible(score is not None)
        rig = self._bench.station.rig
        self._analysis = (lambda frame: _answer(detector, frame.image, rig.camera)) if detector and rig else None
        self.tick()

    def _train(self) -> None:
        if not (part := self._part):
            return
        bench, steps, points = self._bench, self.steps, list[Point]()

        def ended() -> None:
            if self._training and self._training.cancelled.is_set():
                bench.say("The training was cancelled. The part is as it was.")
            self._training = None
            bench.reload()

        self._curves[part.id] = points
        self._training = bench.tasks.submit(
            f"Training '{part.name}'",
            lambda progress: train_detector(bench.workspace, part, progress, points.append, steps),
            lambda _: bench.say(f"The detector of '{part.name}' is ready. Try it in the Live tab.", Level.GOOD),
            ended,
            uses=part,
        )
        self.tick()

    def _show_photo(self) -> None:
        loaded, key = self._loaded, self._page.strip.foremost
        self._page.canvas.fit()
        if loaded and (detector := loaded.detector) and (photo := loaded.held_out.get(key or 0)):

            def show(answer: _Answer) -> None:
                if loaded is self._loaded and key == self._page.strip.foremost:
                    self._draw(answer, photo.name)

            self._bench.tasks.submit("", lambda _: _answer(detector, photo.load(), loaded.camera), show)

    def _draw(self, answer: _Answer, of: str) -> None:
        self._page.canvas.show_image(answer.picture, answer.overlays)
        self._page.canvas.set_caption(f"{of}: {answer.caption}")


def _score_of(detector: Detector | None) -> Score | None:
    return detector.subject.score if detector else None


def _answer(detector: Detector, image: Image, camera: Intrinsics) -> _Answer:
    began = perf_counter()
    likely = [each for each in detector.detect(image, camera) if each.confidence > LIKELY]
    ms = 1000 * (perf_counter() - began)
    overlays: list[Overlay] = []
    for each in likely:
        overlays += [Lines(each.pixels[1:][np.array(EDGES)], ORANGE), Dots(each.pixels, ORANGE)]
    surest = f"first guess, confidence {likely[0].confidence:.2f}" if likely else "nothing found"
    return _Answer(image, overlays, f"{surest}, {ms:.0f} ms")


def _thumbnail(photo: Photo) -> Thumbnail:
    try:
        return Thumbnail(shrunk(photo.load()), photo.name)
    except BadInput as error:
        return Thumbnail(None, str(error), Level.BAD)
