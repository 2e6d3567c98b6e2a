"""What training keeps of a photo: about half a megabyte, however large the photo was."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from core.arrays import Array, Image
from core.landmarks.labels import LabelledPhoto
from core.landmarks.stages import CROP_PX, LandmarkLayout, as_points, diagonal_of, window

MARGIN = 1.3 * CROP_PX  # round an instance, in the pixels of a close look


@dataclass(frozen=True, eq=False)
class LandmarkCrop:
    image: Image
    instances: Array  # (k, landmarks) points, NaN where hidden
    step: complex  # its pixels to one of the look that it is for
    factor: int  # the photo's pixels to one of its own


@dataclass(frozen=True, eq=False)
class LandmarkCrops:
    whole: LandmarkCrop  # for glimpses
    close: list[LandmarkCrop]  # one for each instance whose stance is known, which comes first among its `instances`

    @property
    def size(self) -> int:
        return sum(cutting.image.nbytes for cutting in (self.whole, *self.close))


def cut(labelled: LabelledPhoto, layout: LandmarkLayout) -> LandmarkCrops:
    image = labelled.photo.load()
    instances = as_points(labelled.instances.reshape(-1, len(layout.names), 2))
    instances = instances[np.isfinite(instances).any(axis=1)]
    close = []
    for number, points in enumerate(instances):
        stance = layout.stance(points) if len(points) > 1 else layout.span_share * diagonal_of(image)
        if abs(stance) >= 1:
            step, shown = stance / layout.close_span, points[np.isfinite(points)]
            margin = MARGIN * abs(step) * (1 + 1j)
            low, high = complex(shown.real.min(), shown.imag.min()), complex(shown.real.max(), shown.imag.max())
            close.append(_cutting(image, np.roll(instances, -number, axis=0), low - margin, high + margin, step))
    step = diagonal_of(image) / layout.glimpse_diagonal
    return LandmarkCrops(_cutting(image, instances, 0, complex(*image.shape[1::-1]), step), close)


def _cutting(image: Image, instances: Array, low: complex, high: complex, step: complex) -> LandmarkCrop:
    part, origin, factor = window(image, low, high, abs(step))
    return LandmarkCrop(part.copy(), (instances - origin) / factor, step / factor, factor)
