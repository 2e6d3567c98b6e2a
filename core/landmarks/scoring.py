"""How well a finder agrees with labelled photos."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from math import inf
from statistics import median

import numpy as np
from pydantic import BaseModel, ConfigDict

from core.arrays import Array
from core.landmarks.finder import LandmarkFinder, Landmarks
from core.landmarks.labels import LabelledPhoto
from core.progress import Progress

VGA_DIAGONAL_PX = 800  # the next two limits are for such a picture, and grow with a larger one
MAX_MATCH_PX = 20.0  # a detection further from every label is false
MAX_MEDIAN_PX = 2.0
MIN_RECALL, MAX_FALSE_RATIO = 0.9, 0.05  # of the instances
BOARD_VIEWS, BOARD_VIEW_SIZE = 24, (640, 480)
BOARD_SEED = 2  # that training does not draw with


class PhotoScore(BaseModel):
    model_config = ConfigDict(frozen=True)

    name: str
    errors: tuple[float | None, ...]  # pixels, of the worse landmark of each instance in full view; None if missed
    false: int
    diagonal_px: float = inf  # where a report does not state it, its errors cannot be judged

    @property
    def worst(self) -> float:
        return inf if self.false else max((inf if error is None else error for error in self.errors), default=0.0)


class LandmarkReport(BaseModel):
    model_config = ConfigDict(frozen=True)

    photos: tuple[PhotoScore, ...]
    false_on_boards: int = 0  # detections in drawn views of marker boards

    @property
    def passed(self) -> bool:
        return not self.faults

    @property
    def faults(self) -> list[str]:
        """What fails the verdict, each with its remedy."""
        faults = []
        if self.found < MIN_RECALL * self.instances or not self.found:
            faults.append(
                f"It finds only {self.found} of {self.instances} in the test photos. Add photos like those that it "
                "misses, and check their labels."
            )
        elif self.median and self.median > MAX_MEDIAN_PX * max(self._diagonal_px / VGA_DIAGONAL_PX, 1):
            faults.append(f"It is typically {self.median:.1f} px off. Choose sharper landmarks, or correct the labels.")
        if self.false > MAX_FALSE_RATIO * self.instances:
            faults.append(
                f"It reports {self.false} where none is labelled. Label any that was overlooked, and add photos of "
                "what it mistakes, marked as showing no socket."
            )
        if self.false_on_boards:
            faults.append(
                "It finds the connector on a bare marker board. Choose landmarks further apart, on more of the "
                "connector, or add photos of a board, marked as showing no socket."
            )
        return faults

    @property
    def instances(self) -> int:
        return sum(len(photo.errors) for photo in self.photos)

    @property
    def found(self) -> int:
        return len(self._errors)

    @property
    def false(self) -> int:
        return sum(photo.false for photo in self.photos)

    @property
    def median(self) -> float | None:
        """Of the instances that were found."""
        return median(self._errors) if self._errors else None

    @property
    def worst_first(self) -> list[PhotoScore]:
        return sorted(self.photos, key=lambda photo: -photo.worst)

    def share_within(self, pixels: float) -> float:
        """Of all instances, the missed ones too."""
        return sum(error <= pixels for error in self._errors) / max(self.instances, 1)

    @property
    def _diagonal_px(self) -> float:
        return median(photo.diagonal_px for photo in self.photos)

    @property
    def _errors(self) -> list[float]:
        return [error for photo in self.photos for error in photo.errors if error is not None]


def score(finder: LandmarkFinder, photos: Collection[LabelledPhoto], progress: Progress) -> LandmarkReport:
    scores = []
    for labelled in progress.over(photos, "Testing on held-out photos"):
        image = labelled.photo.load()
        diagonal_px = float(np.hypot(*image.shape[:2]))
        scores.append(_compared(labelled.photo.name, finder.find(image), labelled.instances, diagonal_px))
    return LandmarkReport(photos=tuple(scores))


def acceptance_test(finder: LandmarkFinder, held_out: Collection[LabelledPhoto], progress: Progress) -> LandmarkReport:
    """What a new model's verdict rests on: its score, and what it finds on marker boards."""
    from core.landmarks.distractors import board_view  # which a report's readers need not load

    report, rng = score(finder, held_out, progress.stretch(0, 0.6)), np.random.default_rng(BOARD_SEED)
    views = progress.stretch(0.6, 1).over(range(BOARD_VIEWS), "Testing on marker boards")
    false = sum(len(finder.find(board_view(rng, BOARD_VIEW_SIZE))) for _ in views)
    return report.model_copy(update={"false_on_boards": false})


def _compared(name: str, detections: Sequence[Landmarks], instances: Array, diagonal_px: float) -> PhotoScore:
    """An instance with a hidden landmark need not be found, and a detection that agrees with the rest is not false."""
    left = [detection.pixels for detection in detections]
    errors: list[float | None] = []
    for instance in sorted(instances, key=lambda instance: np.isnan(instance).sum()):
        shown = np.isfinite(instance[:, 0])
        gaps = [float(np.linalg.norm((pixels - instance)[shown], axis=1).max()) for pixels in left if shown.any()]
        error = min(gaps) if gaps and min(gaps) < MAX_MATCH_PX * diagonal_px / VGA_DIAGONAL_PX else None
        if error is not None:
            del left[gaps.index(error)]
        if shown.all():
            errors.append(error)
    return PhotoScore(name=name, errors=tuple(errors), false=len(left), diagonal_px=diagonal_px)
