"""P2HNet in ONNX Runtime. A coarse crop proposes instances, and a fine crop at each landmark checks and places it."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import cv2
import numpy as np

from core.arrays import Array, Image
from core.errors import BadInput
from core.imaging import halved
from core.inference import session_of
from core.landmarks.causes import LandmarkCause
from core.landmarks.finder import Landmarks
from core.landmarks.stages import (
    COARSE_SPAN_PX,
    CROP_PX,
    GREY,
    MIDDLE,
    OFFSET_UNIT_PX,
    SIDE_MULTIPLE_PX,
    STRIDE,
    LandmarkLayout,
    as_pixels,
    crop,
    diagonal_of,
)

COARSE, FINE = 0, 1  # the network's two sets of maps
MIN_PEAK = 0.05
MIN_COARSE_SCORE = 0.12  # the mean of an instance's peaks that earns a fine crop
TURNED_ROUND = 0.3  # and that earns looks the other way round, if the first finds nothing
OTHER_EDGES = 0, 0.3, -0.3  # spans to the side
SECOND_PASS = 0.25  # the confidence that earns another
ASIDE = 2 + 2j  # pixels, so that the landmark falls elsewhere in the network's grid
OFF_CENTRE = 0.05  # spans
MIN_CONFIDENCE = 0.5
MAX_INSTANCES = 64
PAIRING = 0.4  # spans between where a landmark is expected and the peak that is taken for it
SPAN_TRUST = 0.35  # the weight of a residual along the instance, against one across it
SAME_PLACE = 0.07  # spans
SAME_INSTANCE_SPANS = 0.35  # spans between the middles of two readings of one connector
SURE = 0.8  # the confidence from which the poorer of them is taken for a neighbour
REACH = 2  # cells round a peak that count towards its place


@cache
def _cells(rows: int, columns: int) -> Array:
    """The point on which each cell of a map lies."""
    return STRIDE * (np.arange(columns) + 1j * np.arange(rows)[:, None])


_CELLS = _cells(CROP_PX // STRIDE, CROP_PX // STRIDE)
_OUTSKIRTS = np.where(np.abs(_CELLS - MIDDLE) > 0.35 * CROP_PX, -np.inf, 0)  # a peak there is a neighbour's


@dataclass(frozen=True, eq=False)
class Peak:
    point: complex
    similarity: complex  # of the instance that it belongs to
    height: float


@dataclass(frozen=True, eq=False)
class _Guess:
    points: Array  # (landmarks,)
    similarity: complex
    confidence: float


class NetworkFinder:
    def __init__(self, network: Path | bytes, threads: int = 1) -> None:
        try:
            content = network.read_bytes() if isinstance(network, Path) else network
            self._session = session_of(content, threads)
            self._layout = LandmarkLayout.model_validate_json(self._session.get_modelmeta().description)
        except Exception as error:  # ONNX Runtime's errors have no other base
            raise BadInput(
                "The landmark network's file is missing or damaged. Train the connector again.",
                LandmarkCause.MODEL_DAMAGED,
            ) from error
        self.names = self._layout.names

    def find(self, image: Image) -> list[Landmarks]:
        proposals, examined = list(self._proposals(image)), list[_Guess]()
        for guess in proposals:
            faint = guess.confidence < MIN_CONFIDENCE and any(one.confidence >= MIN_CONFIDENCE for one in examined)
            if not faint or self._shows_one(image, guess):
                examined.append(self._examined(image, guess))
        kept = _standing(examined)
        refuted = [guess for guess in proposals if guess.confidence > TURNED_ROUND and not _explained(guess, kept)]
        kept = _standing([*kept, *(self._examined(image, other) for guess in refuted for other in _turned(guess))])
        return [Landmarks(as_pixels(guess.points), guess.confidence) for guess in kept]

    def heatmaps(self, image: Image) -> Array:
        """The coarse stage's (landmarks, h, w), from 0 to 1. Stretched, they cover the picture."""
        return _sigmoid(self._coarse_maps(image)[0][0])

    def _coarse_maps(self, image: Image) -> tuple[Array, float]:
        """Its maps, and the picture's pixels to each of its own."""
        step = diagonal_of(image) / self._layout.coarse_diagonal_px
        small, factor = halved(image, step)
        shrink = max(factor / step, 1 / min(small.shape[:2]))
        small = cv2.resize(small, None, fx=shrink, fy=shrink)
        height, width = small.shape[:2]
        padded = cv2.copyMakeBorder(
            small, 0, -height % SIDE_MULTIPLE_PX, 0, -width % SIDE_MULTIPLE_PX, cv2.BORDER_CONSTANT, value=GREY
        )
        return self._maps(padded[None])[0, COARSE, ..., : -(-height // STRIDE), : -(-width // STRIDE)], factor / shrink

    def _proposals(self, image: Image) -> Iterator[_Guess]:
        maps, step = self._coarse_maps(image)
        usual = self._layout.span_share * diagonal_of(image)
        for points, height in paired([peaks(*maps[:, n]) for n in range(len(self.names))], self._layout.shape):
            points = step * points + (step - 1) / 2 * (1 + 1j)
            yield _Guess(points, self._similarity(points, usual), height)

    def _shows_one(self, image: Image, guess: _Guess) -> bool:
        """A faint proposal beside a find is mostly its half turn, which the crop of one landmark refutes."""
        picture = crop(image, guess.points[0], guess.similarity / self._layout.fine_span_px)
        return bool(_sigmoid((self._maps(picture[None])[0, FINE, 0, 0] + _OUTSKIRTS).max()) >= SECOND_PASS)

    def _examined(self, image: Image, guess: _Guess) -> _Guess:
        """Two fine crops, if the first shows anything. Where both were well aimed, their mean is the better."""
        first = self._looked_at(image, guess, 0)
        if first.confidence < SECOND_PASS:
            return first
        second = self._looked_at(image, first, ASIDE)
        if np.abs(first.points - guess.points).max() > OFF_CENTRE * abs(guess.similarity):
            return second
        return _Guess((first.points + second.points) / 2, second.similarity, (first.confidence + second.confidence) / 2)

    def _looked_at(self, image: Image, guess: _Guess, aside: complex) -> _Guess:
        step = guess.similarity / self._layout.fine_span_px
        centres = guess.points + step * aside
        maps = self._maps(np.stack([crop(image, centre, step) for centre in centres]))[:, FINE]
        offsets, heights = zip(*(placed(*maps[n, :, n]) for n in range(len(maps))), strict=True)
        points = centres + step * np.array(offsets)
        return _Guess(points, self._similarity(points, guess.similarity), min(heights))

    def _similarity(self, points: Array, otherwise: complex) -> complex:
        similarity = self._layout.similarity(points)
        return similarity if abs(similarity) >= 1 else otherwise

    def _maps(self, pictures: Array) -> Array:
        """(pictures, look, 3, landmarks, h, w). The three are a heatmap's logit, and a vector's x and y."""
        maps = self._session.run(None, {"pictures": pictures.transpose(0, 3, 1, 2).astype(np.float32, order="C")})[0]
        return maps.reshape(len(maps), 2, 3, -1, *maps.shape[2:])


def peaks(logits: Array, across: Array, down: Array) -> list[Peak]:
    """One landmark's, in the coarse stage."""
    tops = (logits > np.log(MIN_PEAK / (1 - MIN_PEAK))) & (logits == cv2.dilate(logits, np.ones((3, 3), np.uint8)))
    cells = np.flatnonzero(tops)
    found: list[Peak] = []
    for cell in cells[np.argsort(-logits.flat[cells])[:MAX_INSTANCES]]:
        near, weights, height = _round_peak(logits, cell)
        point = _mean(_cells(*weights.shape), weights) + STRIDE * complex(near[1].start, near[0].start)
        if all(abs(point - other.point) > STRIDE for other in found):  # two cells can tie for one peak
            found.append(Peak(point, COARSE_SPAN_PX * _mean(across[near] + 1j * down[near], weights), height))
    return found


def paired(all_peaks: list[list[Peak]], shape: Array) -> list[tuple[Array, float]]:
    """Instances' points with the mean height of their peaks.

    Each peak says where its fellows should be, and takes the peaks there that say the same of it. A fellow that the
    glimpse missed is left where it was expected, for the fine crop to judge.
    """
    instances: dict[tuple[Peak | None, ...], tuple[Array, float]] = {}
    for own, own_peaks in enumerate(all_peaks):
        for peak in own_peaks:
            expected = peak.point + peak.similarity * (shape - shape[own])
            fellows = tuple(
                peak if other == own else _fellow(peak, all_peaks[other], shape[other] - shape[own])
                for other in range(len(shape))
            )
            points = [fellow.point if fellow else point for fellow, point in zip(fellows, expected, strict=True)]
            instances[fellows] = np.array(points), sum(fellow.height for fellow in fellows if fellow) / len(shape)
    likely = (instance for instance in instances.values() if instance[1] >= MIN_COARSE_SCORE)
    return sorted(likely, key=lambda instance: -instance[1])[:MAX_INSTANCES]


def placed(logits: Array, across: Array, down: Array) -> tuple[complex, float]:
    """A landmark's place from the middle of a fine crop, as the cells round its peak vote, and the peak's height."""
    near, weights, height = _round_peak(logits, int((logits + _OUTSKIRTS).argmax()))
    return _mean(_CELLS[near] + OFFSET_UNIT_PX * (across[near] + 1j * down[near]), weights) - MIDDLE, height


def _fellow(peak: Peak, candidates: list[Peak], way: complex) -> Peak | None:
    """`way` leads from the peak's landmark to theirs, in the layout's shape.

    A peak is surer of its instance's yaw than of its span, above all where something lies across the instance.
    """

    def gap(other: Peak) -> float:
        similarity = peak.similarity + other.similarity or 1
        residuals = other.point - peak.point - way * similarity / 2, (other.similarity - peak.similarity) / 2
        along = way * similarity or similarity, similarity
        turned = (residual * abs(axis) / axis for residual, axis in zip(residuals, along, strict=True))
        return sum(abs(complex(SPAN_TRUST * residual.real, residual.imag)) for residual in turned)

    best = min(candidates, key=gap, default=None)
    return best if best and gap(best) < PAIRING * abs(peak.similarity) else None


def _round_peak(logits: Array, cell: int) -> tuple[tuple[slice, slice], Array, float]:
    row, column = divmod(cell, logits.shape[1])
    near = slice(max(row - REACH, 0), row + REACH + 1), slice(max(column - REACH, 0), column + REACH + 1)
    heat = _sigmoid(logits[near])
    return near, heat**2, float(heat[row - near[0].start, column - near[1].start])


def _mean(points: Array, weights: Array) -> complex:
    return complex(np.vdot(weights, points)) / float(weights.sum())


def _standing(guesses: Iterable[_Guess]) -> list[_Guess]:
    kept: list[_Guess] = []
    for guess in sorted(guesses, key=lambda guess: -guess.confidence):
        if guess.confidence >= MIN_CONFIDENCE and not any(_displaces(other, guess) for other in kept):
            kept.append(guess)
    return kept


def _explained(guess: _Guess, kept: list[_Guess]) -> bool:
    return any(abs(guess.points.mean() - other.points.mean()) < abs(other.similarity) for other in kept)


def _turned(guess: _Guess) -> list[_Guess]:
    """The coarse stage can take a connector for its half turn, and then marks the opposite edge."""
    mirrored = 2 * guess.points.mean() - guess.points
    edges = OTHER_EDGES if len(guess.points) > 1 else ()
    return [_Guess(mirrored + 1j * aside * guess.similarity, -guess.similarity, guess.confidence) for aside in edges]


def _displaces(surer: _Guess, other: _Guess) -> bool:
    """They share a landmark, or the other is a poorer reading of a connector that looks much the same turned round."""
    span = abs(surer.similarity)
    if np.abs(surer.points - other.points).min() < SAME_PLACE * span:
        return True
    turned_round = len(surer.points) > 1 and abs(surer.similarity + other.similarity) < SAME_INSTANCE_SPANS * span
    on_top = abs(surer.points.mean() - other.points.mean()) < SAME_INSTANCE_SPANS * span
    return turned_round and on_top and other.confidence < SURE


def _sigmoid(logits: Array) -> Array:
    return 1 / (1 + np.exp(-np.maximum(logits, -30)))
