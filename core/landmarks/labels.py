"""Photos with their landmarks marked."""

from __future__ import annotations

import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property

import numpy as np

from core.arrays import Array
from core.errors import BadInput
from core.geometry import Pose
from core.imaging import Photo
from core.landmarks.causes import LandmarkCause

USUAL_NAMES = ("a", "b")
MAX_LANDMARKS = 100
MAX_INSTANCES = 500
MAX_NAME_CHARACTERS = 60
MAX_UNCERTAINTY = 0.5


@dataclass(frozen=True, eq=False)
class LabelledPhoto:
    photo: Photo
    instances: Array  # (k, landmarks, 2) pixels, NaN where hidden; k is 0 for an empty photo
    camera_from_board: Pose | None = None  # the board is any frame in which the connector stood still


class Origin(StrEnum):
    CLICKED = "clicked"
    IMPORTED = "imported"
    PROJECTED = "projected"  # from the clicks in other photos
    DETECTED = "detected"  # by a network
    ACCEPTED = "accepted"  # one of those two, which the technician has looked at


@dataclass(frozen=True, eq=False)
class Marking:
    """One photo's labels, finished or not. A landmark with no pixel that is not hidden has yet to be clicked."""

    pixels: Array  # (k, landmarks, 2), NaN where there is none
    hidden: Array  # (k, landmarks)
    origin: Origin = Origin.CLICKED
    uncertainty: float = 0.0  # of a proposal, from 0 to 1

    @staticmethod
    def of(instances: Array, origin: Origin = Origin.CLICKED, uncertainty: float = 0.0) -> Marking:
        """A finished one, in which NaN means hidden."""
        return Marking(instances, np.isnan(instances[..., 0]), origin, uncertainty)

    @staticmethod
    def blank(instances: int, landmarks: int) -> Marking:
        """With no instances, it says that the photo is empty."""
        return Marking(np.full((instances, landmarks, 2), np.nan), np.zeros((instances, landmarks), bool))

    @property
    def missing(self) -> Array:
        """(k, landmarks): those that have yet to be clicked."""
        return np.isnan(self.pixels[..., 0]) & ~self.hidden

    @cached_property
    def finished(self) -> bool:
        return not self.missing.any()

    @property
    def proposed(self) -> bool:
        return self.origin in (Origin.PROJECTED, Origin.DETECTED)

    @property
    def usable(self) -> bool:
        """Fit to train on. A network's own answers would only teach it its mistakes, so they wait to be accepted."""
        return self.origin is not Origin.DETECTED and self.uncertainty < MAX_UNCERTAINTY and self.finished

    @property
    def instances(self) -> Array:
        """Those of which something shows."""
        return self.pixels[np.isfinite(self.pixels).any(axis=(1, 2))]

    def placed(self, instance: int, landmark: int, pixel: Array | None) -> Marking:
        """With one landmark moved, or with None hidden."""
        pixels, hidden = self.pixels.copy(), self.hidden.copy()
        pixels[instance, landmark], hidden[instance, landmark] = np.nan if pixel is None else pixel, pixel is None
        return Marking(pixels, hidden)

    def with_instance(self) -> Marking:
        blank = Marking.blank(1, self.hidden.shape[1])
        return Marking(np.concatenate([self.pixels, blank.pixels]), np.concatenate([self.hidden, blank.hidden]))

    def without_instance(self, instance: int) -> Marking:
        return Marking(np.delete(self.pixels, instance, axis=0), np.delete(self.hidden, instance, axis=0))

    def rearranged(self, earlier: Iterable[int | None]) -> Marking:
        """With the landmarks that had these places. None is a new one, which has yet to be clicked."""
        places = [-1 if place is None else place for place in earlier]
        blank = Marking.blank(len(self.pixels), 1)
        pixels, hidden = np.hstack([self.pixels, blank.pixels]), np.hstack([self.hidden, blank.hidden])
        return Marking(pixels[:, places], hidden[:, places], self.origin, self.uncertainty)


def tidy_label(name: str) -> str:
    return " ".join(unicodedata.normalize("NFC", name).split())


def checked_names(names: Iterable[str]) -> tuple[str, ...]:
    """Raises `BadInput` unless they can name one connector's landmarks."""
    tidy = tuple(map(tidy_label, names))
    if not 0 < len(tidy) <= MAX_LANDMARKS:
        raise BadInput(
            f"A connector has 1 to {MAX_LANDMARKS} landmarks, not {len(tidy)}. Add or remove some.",
            LandmarkCause.NAMES_INVALID,
        )
    if not all(0 < len(name) <= MAX_NAME_CHARACTERS and name.isprintable() for name in tidy):
        raise BadInput(
            f"Give each landmark a name of 1 to {MAX_NAME_CHARACTERS} printable characters.",
            LandmarkCause.NAMES_INVALID,
        )
    if len({name.casefold() for name in tidy}) < len(tidy):
        raise BadInput("Two landmarks have the same name. Give each its own.", LandmarkCause.NAMES_INVALID)
    return tidy
