"""Other light and other cameras for training crops. All is drawn beforehand, so that a crop costs microseconds."""

from __future__ import annotations

from random import Random

import cv2
import numpy as np
from numpy.random import Generator

from core.arrays import Array, Image
from core.landmarks import CROP_PX

KINDS = 512
EVEN = 160  # in a shading, the level that changes nothing


class Lights:
    def __init__(self, rng: Generator, side: int = CROP_PX, kinds: int = KINDS) -> None:
        self._random = Random(int(rng.integers(1 << 32)))
        self._shadings = [_shading(rng, side) for _ in range(kinds)]
        self._colours = [_colour(rng) for _ in range(KINDS)]
        self._curves = [_curve(rng) for _ in range(KINDS)]
        self._noises = [_noise(rng, side) for _ in range(kinds)]

    def relit(self, image: Image) -> Image:
        choice = self._random.choice
        image = cv2.multiply(image, choice(self._shadings), scale=1 / EVEN)
        image = cv2.LUT(cv2.transform(image, choice(self._colours)), choice(self._curves))
        if self._random.random() < 0.3:
            image = cv2.GaussianBlur(image, (5, 5), self._random.uniform(0.4, 1.2))
        return cv2.add(image, choice(self._noises), dtype=cv2.CV_8U)


def _shading(rng: Generator, side: int) -> Image:
    """Uneven light, and now and then the edge of a shadow."""
    knots = rng.normal(1, rng.uniform(0, 0.2), (rng.integers(2, 6),) * 2)
    light = cv2.resize(knots, (side, side), interpolation=cv2.INTER_CUBIC)
    if rng.random() < 0.3:
        shadow = cv2.fillConvexPoly(np.zeros((side, side)), rng.integers(-side, 2 * side, (3, 2), np.int32), 1)
        light *= 1 - rng.uniform(0.2, 0.55) * cv2.GaussianBlur(shadow, (0, 0), rng.uniform(0.5, 3))
    return cv2.cvtColor(cv2.convertScaleAbs(light, alpha=EVEN), cv2.COLOR_GRAY2BGR)


def _colour(rng: Generator) -> Array:
    """Exposure, colour balance, saturation and glare as one (3, 4) matrix."""
    saturation = rng.uniform(0.5, 1.3)
    mix = saturation * np.eye(3) + (1 - saturation) / 3 + rng.normal(0, 0.03, (3, 3))
    gains = np.exp(rng.uniform(-0.7, 0.45) + rng.normal(0, 0.11, (3, 1)))
    return np.column_stack([gains * mix, np.full(3, rng.uniform(-15, 25))])


def _curve(rng: Generator) -> Array:
    return np.rint(255 * np.linspace(0, 1, 256) ** np.exp(rng.normal(0, 0.2))).astype(np.uint8)


def _noise(rng: Generator, side: int) -> Array:
    return np.rint(rng.normal(0, rng.uniform(0, 6), (side, side, 3))).astype(np.int8)
