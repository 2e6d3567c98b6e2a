"""The geometry of P2HNet's two stages, for the finder and for training alike.

The coarse stage sees the whole picture, made small. The fine stage sees a crop round one landmark, rotated and scaled
so that the connector always lies the same way at the same size.

A point is the complex number x + iy here, so that rotating and scaling is one product. An instance's *similarity* is
the number that takes the layout's shape to its landmarks: its length is their span and its angle is their yaw.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from math import ceil

import cv2
import numpy as np
from pydantic import BaseModel, ConfigDict, Field

from core.arrays import Array, Image
from core.imaging import halved

STRIDE = 2  # a heatmap's cell (i, j) lies on the pixel (2i, 2j)
SIDE_MULTIPLE_PX = 16  # the network takes pictures whose sides are multiples of this
CROP_PX = 64
MIDDLE = (CROP_PX - 1) / 2 * (1 + 1j)
COARSE_SPAN_PX, MIN_COARSE_SPAN_PX = 32, 20  # the second is for a connector that is small in its picture
COARSE_DIAGONAL_PX, MAX_COARSE_DIAGONAL_PX = 400, 2000  # the first is passed only to keep that least span
FINE_SPANS_PX = 60, 140
FINE_MAGNIFICATION = 1.25  # a fine crop is so much larger than the usual photo, within those spans
SINGLE_LANDMARK_SPAN_RATIO = 1 / 12  # of the diagonal: the span taken for a single landmark, which has none
OFFSET_UNIT_PX = 4.0
GREY = (128, 128, 128)  # beyond the picture


class LandmarkLayout(BaseModel):
    """How a connector's landmarks usually lie in a picture. It is kept in the network's file."""

    model_config = ConfigDict(frozen=True, populate_by_name=True)

    names: tuple[str, ...]
    outline: tuple[tuple[float, float], ...]  # the landmarks about their middle, with a span of 1
    span_share: float  # of the picture's diagonal
    coarse_diagonal_px: float = Field(validation_alias="glimpse_diagonal")  # the aliases are in stored networks
    fine_span_px: float = Field(validation_alias="close_span")

    @staticmethod
    def of(names: Sequence[str], instances: Array, diagonals: Array) -> LandmarkLayout:
        """From whole instances (k, landmarks) of points, each with the diagonal of its picture."""
        shape, spans = np.zeros(1, complex), SINGLE_LANDMARK_SPAN_RATIO * diagonals
        if len(names) > 1:
            gaps = np.median(np.abs(instances[:, :, None] - instances[:, None]), axis=0)
            first, last = sorted(divmod(int(gaps.argmax()), len(names)))
            similarities = instances[:, last] - instances[:, first]
            shapes, spans = (
                (instances - instances.mean(axis=1, keepdims=True)) / similarities[:, None],
                np.abs(similarities),
            )
            shape = as_points(np.median(as_pixels(shapes), axis=0))
        share = float(np.median(spans / diagonals))
        diagonal = np.clip(COARSE_DIAGONAL_PX, MIN_COARSE_SPAN_PX / share, COARSE_SPAN_PX / share)
        return LandmarkLayout(
            names=tuple(names),
            outline=as_pixels(shape).tolist(),
            span_share=share,
            coarse_diagonal_px=min(diagonal, np.median(diagonals), MAX_COARSE_DIAGONAL_PX),
            fine_span_px=np.clip(FINE_MAGNIFICATION * np.median(spans), *FINE_SPANS_PX),
        )

    @cached_property
    def shape(self) -> Array:
        return as_points(np.array(self.outline))

    def similarity(self, points: Array) -> complex:
        """The best fit to the landmarks that are not NaN. It is NaN if they are fewer than two."""
        shown = points == points
        if (count := np.count_nonzero(shown)) < 2:
            return complex(np.nan)
        shape = self.shape[shown]
        shape = shape - shape.sum() / count
        return complex(np.vdot(shape, points[shown]) / np.vdot(shape, shape))


def as_points(pixels: Array) -> Array:
    return pixels[..., 0] + 1j * pixels[..., 1]


def as_pixels(points: Array) -> Array:
    return np.stack([points.real, points.imag], axis=-1)


def diagonal_of(image: Image) -> float:
    return float(np.hypot(*image.shape[:2]))


def window(image: Image, low: complex, high: complex, step: float) -> tuple[Image, complex, int]:
    """The part between two corners, halved for `step`. Its point p is the picture's `origin + factor * p`."""
    height, width = image.shape[:2]
    left, top = min(max(int(low.real), 0), width - 1), min(max(int(low.imag), 0), height - 1)
    part, factor = halved(image[top : max(ceil(high.imag), top) + 1, left : max(ceil(high.real), left) + 1], step)
    return part, complex(left, top) + (factor - 1) / 2 * (1 + 1j), factor


def crop(image: Image, centre: complex, step: complex, skew: complex = 0, side: int = CROP_PX) -> Image:
    """The square whose point q, from its middle, shows the picture's `centre + step * q + skew * conj(q)`."""
    if abs(step) >= 2:
        reach = 0.75 * side * (abs(step) + abs(skew)) * (1 + 1j)
        image, origin, factor = window(image, centre - reach, centre + reach, abs(step))
        centre, step, skew = (centre - origin) / factor, step / factor, skew / factor
    across, down = step + skew, 1j * (step - skew)
    corner = centre - (side - 1) / 2 * (across + down)
    warp = np.array([[across.real, down.real, corner.real], [across.imag, down.imag, corner.imag]])
    return cv2.warpAffine(image, warp, (side, side), flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP, borderValue=GREY)
