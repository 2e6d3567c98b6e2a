"""Finding a taught part in each photo of a folder, or frame of a video."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import islice
from time import perf_counter
from typing import NamedTuple

from core.arrays import Image
from core.errors import BadInput
from core.geometry import Intrinsics, Pose
from core.imaging import Photo
from core.parts import PartModel
from core.pose import LensCheck, PaperChain, PoseEstimate, Rejection, Tracker

HELD_BACK = 12  # results, until their photos have had their say on the lens


class Located(NamedTuple):
    photo: Photo
    estimate: PoseEstimate
    seconds: float  # of all the work on the decoded picture


def locate_photos(
    part: str,
    model: PartModel,
    photos: Iterable[Photo],
    camera: Intrinsics,
    starts: Mapping[str, Pose],
    *,
    track: bool,
    paper: bool = False,
) -> Iterator[Located]:
    """Raises `BadInput` if the photos contradict a camera other than that of teaching."""
    locate = PaperChain(part, model, camera).locate if paper else _default_way(part, model, camera, track)
    check = LensCheck.of(model, camera)

    def located(photo: Photo) -> Located:
        began = perf_counter()
        try:
            image = photo.load()
        except BadInput:
            return Located(photo, PoseEstimate.lost(part, Rejection.UNREADABLE), perf_counter() - began)
        began = perf_counter()
        estimate = locate(image, starts.get(photo.name))
        seconds = perf_counter() - began
        if check:
            check.add(image, estimate)
        return Located(photo, estimate, seconds)

    results = map(located, photos)
    yield from list(islice(results, HELD_BACK if check else 0))
    yield from results


def _default_way(
    part: str, model: PartModel, camera: Intrinsics, track: bool
) -> Callable[[Image, Pose | None], PoseEstimate]:
    tracker = Tracker({part: model}, camera)

    def locate(image: Image, start: Pose | None) -> PoseEstimate:
        if start:
            return tracker.locate(image, starts={part: start})[0]
        return (tracker.track(image) if track else tracker.locate(image))[0]

    return locate


def described(estimate: PoseEstimate) -> dict[str, object]:
    """As JSON can hold it."""
    return {
        "state": estimate.state,
        "camera_from_part": estimate.camera_from_part.matrix.tolist() if estimate.camera_from_part else None,
        "shift_bound_mm": _finite(1000 * estimate.translation_bound),
        "turn_bound_deg": _finite(math.degrees(estimate.rotation_bound)),
        "coverage": _finite(estimate.coverage),
        "reason": estimate.rejection,
        "doubt": estimate.explanation,
    }


def _finite(number: float) -> float | None:
    return float(number) if math.isfinite(number) else None
