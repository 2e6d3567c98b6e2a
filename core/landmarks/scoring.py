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

STRAY = 0.025  # of the picture's diagonal, so 20 px at 640 x 480: an answer further from every label is false


class PhotoScore(BaseModel):
    model_config = ConfigDict(frozen=True)

    name: str
    errors: tuple[float | None, ...]  # pixels, of the worse landmark of each instance in full view; None if missed
    false: int

    @property
    def worst(self) -> float:
        return inf if self.false else max((inf if error is None else error for error in self.errors), default=0.0)


class LandmarkReport(BaseModel):
    model_config = ConfigDict(frozen=True)

    photos: tuple[PhotoScore, ...]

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
    def _errors(self) -> list[float]:
        return [error for photo in self.photos for error in photo.errors if error is not None]


def score(finder: LandmarkFinder, photos: Collection[LabelledPhoto], progress: Progress) -> LandmarkReport:
    scores = []
    for labelled in progress.over(photos, "Testing on held-out photos"):
        image = labelled.photo.load()
        stray = STRAY * np.hypot(*image.shape[:2])
        scores.append(_compared(labelled.photo.name, finder.find(image), labelled.instances, stray))
    return LandmarkReport(photos=tuple(scores))


def _compared(name: str, answers: Sequence[Landmarks], instances: Array, stray: float) -> PhotoScore:
    """An instance with a hidden landmark need not be found, and an answer that agrees with the rest is not false."""
    left = [answer.pixels for answer in answers]
    errors: list[float | None] = []
    for instance in sorted(instances, key=lambda instance: np.isnan(instance).sum()):
        shown = np.isfinite(instance[:, 0])
        gaps = [float(np.linalg.norm((pixels - instance)[shown], axis=1).max()) for pixels in left if shown.any()]
        error = min(gaps) if gaps and min(gaps) < stray else None
        if error is not None:
            del left[gaps.index(error)]
        if shown.all():
            errors.append(error)
    return PhotoScore(name=name, errors=tuple(errors), false=len(left))
