"""Finding a taught part in each photo of a folder."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from time import perf_counter

from core.calibration.views import Photo
from core.errors import BadInput
from core.geometry import Intrinsics, Pose
from core.pose.model import PartModel
from core.pose.sighting import Sighting
from core.pose.tracker import Tracker


def locate_photos(
    part: str, model: PartModel, photos: Sequence[Photo], camera: Intrinsics, starts: Mapping[str, Pose], *, track: bool
) -> Iterator[tuple[Photo, Sighting, float]]:
    """Each photo with its sighting, and the seconds of all the work on its decoded picture.

    `starts` gives a rough `camera_from_part` by the photo's name. With `track`, the photos are frames of a video.
    """
    if starts and not any(photo.name in starts for photo in photos):
        raise BadInput("The start file names none of the photos. Its keys must be their file names, such as 001.jpg.")
    tracker = Tracker({part: model}, camera)
    for photo in photos:
        image = photo.load()
        began = perf_counter()
        camera.require_size(image, photo.name)
        if start := starts.get(photo.name):
            sightings = tracker.locate(image, starts={part: start})
        else:
            sightings = tracker.track(image) if track else tracker.locate(image)
        yield photo, sightings[0], perf_counter() - began


def described(sighting: Sighting) -> dict[str, object]:
    """As JSON can hold it."""
    return {
        "state": sighting.state,
        "camera_from_part": sighting.camera_from_part.matrix.tolist() if sighting.camera_from_part else None,
        "shift_bound_mm": _finite(1000 * sighting.shift_bound),
        "turn_bound_deg": _finite(math.degrees(sighting.turn_bound)),
        "coverage": _finite(sighting.coverage),
        "doubt": sighting.doubt,
    }


def _finite(number: float) -> float | None:
    return float(number) if math.isfinite(number) else None
