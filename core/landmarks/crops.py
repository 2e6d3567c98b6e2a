"""What training keeps of a photo: about half a megabyte, however large the photo was."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from core.arrays import Array, Image
from core.landmarks.labels import LabelledPhoto
from core.landmarks.stages import CROP_PX, LandmarkLayout, as_points, diagonal_of, window

MARGIN_PX = 1.3 * CROP_PX  # round an instance, in the pixels of a fine crop


@dataclass(frozen=True, eq=False)
class LandmarkCrop:
    image: Image
    instances: Array  # (k, landmarks) points, NaN where hidden
    step: complex  # its pixels to one of the stage that it is for
    factor: int  # the photo's pixels to one of its own


@dataclass(frozen=True, eq=False)
class LandmarkCrops:
    coarse: LandmarkCrop  # the whole photo
    fine: list[LandmarkCrop]  # one for each instance whose similarity is known, which comes first among its `instances`

    @property
    def size(self) -> int:
        return sum(source.image.nbytes for source in (self.coarse, *self.fine))


def cut(labelled: LabelledPhoto, layout: LandmarkLayout) -> LandmarkCrops:
    image = labelled.photo.load()
    instances = as_points(labelled.instances.reshape(-1, len(layout.names), 2))
    instances = instances[np.isfinite(instances).any(axis=1)]
    fine = []
    for number, points in enumerate(instances):
        similarity = layout.similarity(points) if len(points) > 1 else layout.span_share * diagonal_of(image)
        if abs(similarity) >= 1:
            step, shown = similarity / layout.fine_span_px, points[np.isfinite(points)]
            margin = MARGIN_PX * abs(step) * (1 + 1j)
            low, high = complex(shown.real.min(), shown.imag.min()), complex(shown.real.max(), shown.imag.max())
            fine.append(_cropped(image, np.roll(instances, -number, axis=0), low - margin, high + margin, step))
    step = diagonal_of(image) / layout.coarse_diagonal_px
    return LandmarkCrops(_cropped(image, instances, 0, complex(*image.shape[1::-1]), step), fine)


def _cropped(image: Image, instances: Array, low: complex, high: complex, step: complex) -> LandmarkCrop:
    part, origin, factor = window(image, low, high, abs(step))
    return LandmarkCrop(part.copy(), (instances - origin) / factor, step / factor, factor)
