"""Refusing labels that would teach the wrong thing, and choosing the photos to test on."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import combinations

import numpy as np

from core.arrays import Array
from core.errors import BadInput
from core.landmarks.causes import LandmarkCause
from core.landmarks.crops import LandmarkCrop
from core.landmarks.labels import LabelledPhoto
from core.landmarks.stages import CROP_PX, LandmarkLayout, as_points, crop

MIN_PHOTOS = 6
MIN_SPAN_PX = 4.0
HELD_OUT_RATIO = 0.15
MAX_HELD_OUT = 60
VIEWPOINTS = 20
SAME_VIEW = 0.1  # in radians, or spans of translation
MIN_NCC, NCC_MARGIN = 0.55, 0.3  # with the median thumbnail
MIN_NEIGHBOUR_NCC = 0.7  # with the photos that it is most like
USUAL_SHARE = 0.7  # of the typical one, that a photo must reach once it is swapped back
MAX_SHAPE_ERROR_SPANS = 0.1
MAX_NAMED = 5


def whole_instances(labelled: LabelledPhoto) -> Array:
    """(k, landmarks) points of those that have no hidden landmark."""
    points = as_points(labelled.instances)
    return points[np.isfinite(points).all(axis=1)]


def check_labels(photos: Sequence[LabelledPhoto], names: Sequence[str]) -> None:
    """What can be told without opening a photo."""
    usable = sum(len(whole_instances(labelled)) > 0 for labelled in photos)
    if usable < MIN_PHOTOS:
        raise BadInput(
            f"Too few labels: every landmark is marked in {usable} of the photos, and training needs {MIN_PHOTOS}. "
            f"Label at least {MIN_PHOTOS - usable} more; about 40 give the best result.",
            LandmarkCause.TOO_FEW_LABELS,
        )
    for labelled in photos:
        for points in whole_instances(labelled):
            if len(names) > 1 and np.abs(points - points[0]).max() < MIN_SPAN_PX:
                raise BadInput(
                    f"In {labelled.photo.name}, the landmarks lie on one spot. Move each to its own place.",
                    LandmarkCause.LABELS_INCONSISTENT,
                )


def split(photos: Sequence[LabelledPhoto]) -> tuple[list[LabelledPhoto], list[LabelledPhoto]]:
    """Those to train on and those to test on. Whole viewpoints are held out, since neighbours are near copies."""
    usable = [labelled for labelled in photos if len(whole_instances(labelled))]
    groups = _viewpoints(np.array([_view_of(labelled) for labelled in usable]))
    if len(groups) < 2:
        raise BadInput(
            "All labelled photos show the connector from one viewpoint. Add some from other places.",
            LandmarkCause.TOO_FEW_LABELS,
        )
    rng = np.random.default_rng(0)
    held: list[int] = []
    for number in rng.permutation(len(groups)):
        held += groups[number] if len(held) + len(groups[number]) <= round(HELD_OUT_RATIO * len(usable)) else []
    empty = [labelled for labelled in photos if not len(labelled.instances)]
    aside = [usable[n] for n in held or min(groups, key=len)] + empty[len(empty) - int(HELD_OUT_RATIO * len(empty)) :]
    unseen = set(aside)
    tested = [aside[n] for n in sorted(rng.permutation(len(aside))[:MAX_HELD_OUT])]
    return [labelled for labelled in photos if labelled not in unseen], tested


def _view_of(labelled: LabelledPhoto) -> Array:
    """Where the connector lies in the picture, how large and how turned, and how the camera was turned if known."""
    points = whole_instances(labelled)[0]
    similarity = points[np.abs(points - points[0]).argmax()] - points[0] or CROP_PX
    place, yaw = points.mean() / abs(similarity), similarity / abs(similarity)
    rotation = labelled.camera_from_board.rotation if labelled.camera_from_board else np.zeros((3, 3))
    return np.array([place.real / 2, place.imag / 2, yaw.real, yaw.imag, np.log(abs(similarity)), *rotation.ravel()])


def _viewpoints(views: Array) -> list[list[int]]:
    """The photos nearest to each of a few views that lie far apart."""
    gaps = [np.linalg.norm(views - views[0], axis=1)]
    while len(gaps) < VIEWPOINTS and (nearest := np.min(gaps, axis=0)).max() > SAME_VIEW:
        gaps.append(np.linalg.norm(views - views[nearest.argmax()], axis=1))
    return [np.flatnonzero(np.argmin(gaps, axis=0) == group).tolist() for group in range(len(gaps))]


class SwapCheck:
    """Two landmarks are swapped where the connector is like all the others only once they are swapped back."""

    def __init__(self, layout: LandmarkLayout) -> None:
        self._layout = layout
        self._photos: list[str] = []
        self._points: list[Array] = []
        self._thumbnails: list[Array] = []

    def add(self, photo: str, source: LandmarkCrop) -> None:
        points = source.instances[0]
        if np.isfinite(points).all():
            self._photos.append(photo)
            self._points.append(points)
            picture = crop(source.image, points.mean(), source.step * 1.2 * self._layout.fine_span_px / CROP_PX)
            thumbnail = picture[CROP_PX // 2 - 12 : CROP_PX // 2 + 12].astype(np.float32)  # the strip between the ends
            thumbnail -= thumbnail.mean(axis=(0, 1))
            self._thumbnails.append(thumbnail / (np.linalg.norm(thumbnail) + 1e-6))

    def require_none(self) -> None:
        names = self._layout.names
        swaps = self._turned_round() if len(names) == 2 else self._misshapen()
        if swaps:
            first, second = (names[landmark] for landmark in next(iter(swaps.values())))
            more = f" and {len(swaps) - MAX_NAMED} more" if len(swaps) > MAX_NAMED else ""
            photos = ", ".join(list(swaps)[:MAX_NAMED]) + more
            raise BadInput(
                f"The landmarks {first} and {second} seem to be swapped in {photos}. "
                "Put them as in the other photos, or remove their labels.",
                LandmarkCause.LABELS_INCONSISTENT,
            )

    def _turned_round(self) -> dict[str, tuple[int, int]]:
        thumbnails = np.array(self._thumbnails)
        usual = np.median(thumbnails, axis=0)
        usual /= np.linalg.norm(usual) + 1e-6
        as_marked, swapped = (np.tensordot(thumbnails, way, 3) for way in (usual, usual[::-1, ::-1]))
        typical = np.median(as_marked)
        if typical < MIN_NCC:
            return {}  # the photos differ too much for any one to stand out
        odd = (swapped > USUAL_SHARE * typical) & (swapped > as_marked + NCC_MARGIN)
        swaps, nearest = {}, max(3, len(thumbnails) // 20)
        for n in np.flatnonzero(odd):  # an odd view is no swap if some other photos are like it as it is
            as_it_is, turned = (
                np.sort(np.delete(np.tensordot(thumbnails, way, 3), n))[-nearest:].mean()
                for way in (thumbnails[n], thumbnails[n, ::-1, ::-1])
            )
            if turned > max(as_it_is + NCC_MARGIN / 2, MIN_NEIGHBOUR_NCC):
                swaps[self._photos[n]] = 0, 1
        return swaps

    def _misshapen(self) -> dict[str, tuple[int, int]]:
        shape_errors = np.array([self._shape_error(points) for points in self._points])
        usual, swaps = max(MAX_SHAPE_ERROR_SPANS / 3, float(np.median(shape_errors))), {}
        for n in np.flatnonzero(shape_errors > 3 * usual):
            for first, second in combinations(range(len(self._layout.names)), 2):
                points = self._points[n].copy()
                points[[first, second]] = points[[second, first]]
                if self._shape_error(points) < min(2 * usual, shape_errors[n] / 3):
                    swaps[self._photos[n]] = first, second
        return swaps

    def _shape_error(self, points: Array) -> float:
        """The worst landmark's distance from the usual shape, in spans."""
        gaps = (
            points - points.mean() - self._layout.similarity(points) * self._layout.shape
            if len(points) > 1
            else points * 0
        )
        return float(np.abs(gaps).max() / (np.abs(points[:, None] - points).max() + 1e-6))
