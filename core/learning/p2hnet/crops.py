"""Endless training crops from a few photos: turned, stretched, put on other backgrounds, overlaid and relit."""

from __future__ import annotations

import cmath
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass
from math import exp, pi
from random import Random

import cv2
import numpy as np
from numpy.random import Generator

from core.arrays import Array, Image
from core.landmarks import (
    COARSE,
    COARSE_SPAN_PX,
    CROP_PX,
    FINE,
    GREY,
    MIDDLE,
    OFFSET_UNIT_PX,
    STRIDE,
    LandmarkCrop,
    LandmarkCrops,
    LandmarkLayout,
    as_pixels,
    crop,
)
from core.learning.augmentation import Lights
from core.rendering import backdrop

FINE_SIGMA_PX = 3.0  # pixels, as in the paper
COARSE_SIGMA_PX = 2.0  # tighter, to keep neighbours apart in the small picture
ZOOM = 0.45  # of a coarse crop, as a logarithm
SKEW = 0.08
UPRIGHT = 0.6  # how far a similarity may be from the fine crop's own, as a share of it, and still count
SWAP = 0.4  # the share of crops that get another background
BACKDROPS = 48
HARD_NEGATIVE_RATIO = 0.2  # the share of crops that show something that the network lately took for a landmark
MAX_HARD_NEGATIVES = 200

_CELLS = np.arange(0, CROP_PX, STRIDE, dtype=np.float32)


@dataclass(eq=False)
class _Scene:
    image: Image
    instances: Array  # (k, landmarks) points, NaN where hidden
    similarities: list[complex]  # as they were before anything was laid over them


class Crops:
    """Each crop comes with its truth (3, landmarks, h, w): the heatmaps, and the vectors' x and y."""

    def __init__(self, photos: Sequence[LandmarkCrops], layout: LandmarkLayout, seed: int) -> None:
        self._layout, self._random, rng = layout, Random(seed), np.random.default_rng(seed)
        self._coarse = [photo.coarse for photo in photos]
        self._occupied = [source for source in self._coarse if len(source.instances)]
        self._fine = [source for photo in photos for source in photo.fine]
        # A click in a near photo is the more exact, for the connector's size.
        self._worth = np.cumsum([abs(source.step) * source.factor for source in self._fine]).tolist()
        self._backdrops = [backdrop(rng, (256, 256)) for _ in range(BACKDROPS)]
        self._lights = Lights(rng)
        # For each look, pictures of nothing with the point that was taken for a landmark.
        self.hard_negatives: dict[int, deque[tuple[Image, complex]]] = {
            stage: deque(maxlen=MAX_HARD_NEGATIVES) for stage in (COARSE, FINE)
        }
        self._lone = len(layout.names) == 1

    def coarse_crop(self) -> tuple[Image, Array]:
        chance, span = self._random.random, self._layout.span_share * self._layout.coarse_diagonal_px
        if self.hard_negatives[COARSE] and chance() < HARD_NEGATIVE_RATIO:
            return self._hard_negative(COARSE)
        if chance() < 0.2:
            scene = self._anywhere(self._random.choice(self._coarse))
        else:
            scene = self._any_way_up(self._random.choice(self._occupied), ZOOM, 0.3 * CROP_PX)
        if chance() < SWAP:
            self._swap_background(scene, span)
        if chance() < 0.25:
            self._lay_over(scene, self._any_way_up(self._random.choice(self._occupied), ZOOM, 0.4 * CROP_PX), span)
        if chance() < 0.15:
            self._cover(scene)
        truth = self._no_truth()
        for points, similarity in zip(scene.instances, scene.similarities, strict=True):
            for landmark, point in enumerate(points):
                nearest = _add_peak(truth[0, landmark], point, COARSE_SIGMA_PX)
                if nearest is not None:
                    truth[1:, landmark, nearest] = (
                        [similarity.real / COARSE_SPAN_PX],
                        [similarity.imag / COARSE_SPAN_PX],
                    )
        return self._lights.relit(scene.image), truth

    def fine_crop(self) -> tuple[Image, Array]:
        """A landmark counts only if its instance lies the right way up, so a wrong pairing is seen to be wrong."""
        chance, span = self._random.random, self._layout.fine_span_px
        if self.hard_negatives[FINE] and chance() < HARD_NEGATIVE_RATIO:
            return self._hard_negative(FINE)
        (source,), kind = self._random.choices(self._fine, cum_weights=self._worth), chance()
        if kind < 0.7:
            scene = self._nearly_upright(source, self._landmark_of(source.instances[0]), 0, 0.14 * CROP_PX)
        elif kind < 0.9:  # many connectors look much the same after a half or a quarter turn
            roll = self._random.choice([pi, pi, pi, pi / 2, -pi / 2, self._random.uniform(1, 2 * pi - 1)])
            scene = self._nearly_upright(source, self._landmark_of(source.instances[0]), roll, 0.45 * CROP_PX)
        else:
            scene = self._anywhere(source if chance() < 0.5 else self._random.choice(self._coarse))
        if chance() < SWAP:
            self._swap_background(scene, span)
        if chance() < 0.08:
            self._lay_over(scene, self._any_way_up(self._random.choice(self._fine), 0.2, 0.7 * CROP_PX), span)
        if chance() < 0.15:
            self._cover(scene)
        truth = self._no_truth()
        for points, similarity in zip(scene.instances, scene.similarities, strict=True):
            if self._lone or abs(similarity / span - 1) < UPRIGHT:
                for landmark, point in enumerate(points):
                    nearest = _add_peak(truth[0, landmark], point, FINE_SIGMA_PX)
                    if nearest is not None:
                        np.copyto(truth[1, landmark], (point.real - _CELLS) / OFFSET_UNIT_PX, where=nearest)
                        np.copyto(truth[2, landmark], (point.imag - _CELLS[:, None]) / OFFSET_UNIT_PX, where=nearest)
        return self._lights.relit(scene.image), truth

    def wrong_way_up(self, side: int, rng: Generator) -> Image | None:
        """A square of fine crop over a whole instance that is turned, unless another then lies upright in it."""
        source = self._fine[rng.integers(len(self._fine))]
        step = source.step * rng.choice([-1, -1, -1, 1j, -1j])
        similarities = np.array([self._layout.similarity(points) for points in source.instances])
        if not (np.abs(similarities / step / self._layout.fine_span_px - 1) > UPRIGHT).all():
            return None
        return crop(source.image, np.nanmean(source.instances[0]), step, side=side)

    def _hard_negative(self, stage: int) -> tuple[Image, Array]:
        (image, point), gauss = self._random.choice(self.hard_negatives[stage]), self._random.gauss
        picture = crop(image, point + self._within(0.15 * CROP_PX), cmath.rect(exp(gauss(0, 0.05)), gauss(0, 0.05)))
        return self._lights.relit(picture) if self._random.random() < 0.5 else picture, self._no_truth()

    def _nearly_upright(self, source: LandmarkCrop, point: complex, roll: float, reach: float) -> _Scene:
        if self._lone:
            return self._any_way_up(source, ZOOM, reach)
        gauss = self._random.gauss
        return self._view(source, point, cmath.rect(exp(gauss(0, 0.07)), roll + gauss(0, 0.09)), reach)

    def _any_way_up(self, source: LandmarkCrop, zoom: float, reach: float) -> _Scene:
        points = self._random.choice(source.instances)
        point = (self._landmark_of(points) + self._landmark_of(points)) / 2
        return self._view(source, point, self._any_change(zoom), reach)

    def _anywhere(self, source: LandmarkCrop) -> _Scene:
        height, width = source.image.shape[:2]
        point = complex(self._random.uniform(0, width), self._random.uniform(0, height))
        return self._view(source, point, self._any_change(ZOOM), 0)

    def _view(self, source: LandmarkCrop, point: complex, change: complex, reach: float) -> _Scene:
        step = source.step * change
        centre, skew = point + step * self._within(reach), step * self._within(SKEW)
        offsets = source.instances - centre
        instances = MIDDLE + (step.conjugate() * offsets - skew * offsets.conj()) / (abs(step) ** 2 - abs(skew) ** 2)
        instances = instances[(np.abs(instances - MIDDLE) < 3 * CROP_PX).any(axis=1)]
        similarities = [self._layout.similarity(points) for points in instances]
        return _Scene(crop(source.image, centre, step, skew), instances, similarities)

    def _swap_background(self, scene: _Scene, span: float) -> None:
        """Nothing says where the connector ends, so the cut lies at a different distance each time."""
        kept = _round(scene, self._random.uniform(0.3, 0.9), span)
        scene.image = cv2.copyTo(scene.image, kept, self._background())

    def _lay_over(self, scene: _Scene, other: _Scene, span: float) -> None:
        """Brings instances side by side and across each other."""
        _paste(scene, other.image, _round(other, self._random.uniform(0.15, 0.4), span))
        scene.instances, scene.similarities = (
            np.vstack([scene.instances, other.instances]),
            scene.similarities + other.similarities,
        )

    def _cover(self, scene: _Scene) -> None:
        """With something in the way, or with what lies beyond a picture's edge."""
        edge, outwards = MIDDLE + self._within(0.6 * CROP_PX), cmath.rect(CROP_PX, self._random.uniform(-pi, pi))
        beyond = self._random.random() < 0.5
        corners = [1j, 1 + 1j, 1 - 1j, -1j] if beyond else [self._within(0.5) for _ in range(3)]
        mask = np.zeros((CROP_PX, CROP_PX), np.uint8)
        cv2.fillConvexPoly(mask, as_pixels(edge + outwards * np.array(corners)).astype(np.int32), 1)
        _paste(scene, np.full_like(scene.image, GREY) if beyond else self._background(), mask)

    def _background(self) -> Image:
        """Drawn, or a stretch of the photos with no instance near, mirrored and in other colours."""
        if self._random.random() < 0.4:
            scene = self._anywhere(self._random.choice(self._coarse))
            if not (np.abs(scene.instances - MIDDLE) < CROP_PX).any():
                return np.ascontiguousarray(scene.image[::-1, :, self._random.sample(range(3), 3)])
        return crop(self._random.choice(self._backdrops), 128 + 128j + self._within(45), 1.1 * self._any_change(0.55))

    def _landmark_of(self, points: Array) -> complex:
        return self._random.choice([point for point in points.tolist() if point == point])

    def _any_change(self, zoom: float) -> complex:
        return cmath.rect(exp(self._random.uniform(-zoom, zoom)), self._random.uniform(-pi, pi))

    def _within(self, reach: float) -> complex:
        return cmath.rect(reach * self._random.random() ** 0.5, self._random.uniform(-pi, pi))

    def _no_truth(self) -> Array:
        return np.zeros((3, len(self._layout.names), len(_CELLS), len(_CELLS)), np.float32)


def _round(scene: _Scene, spans: float, usual_span: float) -> Array:
    """A mask of what lies within so many spans of an instance."""
    mask = np.zeros((CROP_PX, CROP_PX), np.uint8)
    for points, similarity in zip(scene.instances, scene.similarities, strict=True):
        hull = cv2.convexHull(as_pixels(points[points == points]).astype(np.int32))
        reach = spans * (abs(similarity) if similarity == similarity else usual_span)
        cv2.polylines(mask, [np.vstack([hull, hull[:1]])], False, 1, min(round(2 * reach) + 1, 1000))
        cv2.fillConvexPoly(mask, hull, 1)
    return mask


def _paste(scene: _Scene, image: Image, mask: Array) -> None:
    cv2.copyTo(image, mask, scene.image)
    columns, rows = np.nan_to_num(as_pixels(scene.instances)).clip(0, CROP_PX - 1).round().astype(int).T
    scene.instances[mask[rows, columns].T > 0] = np.nan


def _add_peak(heatmap: Array, point: complex, sigma: float) -> Array | None:
    """The paper's equation 2. Returns the cells for which this is the nearest landmark, or None if it is not there."""
    if not max(abs(point.real - MIDDLE.real), abs(point.imag - MIDDLE.imag)) < CROP_PX / 2 + sigma:
        return None
    across, down = (np.exp((_CELLS - float(middle)) ** 2 / (-2 * sigma**2)) for middle in (point.real, point.imag))
    # Cut off, since a processor takes a hundred times as long over the tiniest numbers.
    peak = np.outer(down * (down > 1e-3), across * (across > 1e-3))
    nearest = peak > heatmap
    np.maximum(heatmap, peak, out=heatmap)
    return nearest
