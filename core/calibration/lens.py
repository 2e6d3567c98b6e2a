"""Calibrating a camera from its own photos of a board."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TypeVar

import cv2
import numpy as np

from core.calibration.markers import pose_and_inliers
from core.calibration.views import Markers
from core.errors import BadInput
from core.geometry import Intrinsics

Item = TypeVar("Item")
FEWEST_PHOTOS, MOST_PHOTOS = 5, 60
FEWEST_POINTS = 8
LEAST_SPREAD = np.radians(15)  # between the two most different slants of the board
MOST_DOUBT = 0.01  # in focal lengths: the standard deviation of the focal length and of the picture's centre
REMEDY = "Add photos from high and from low, with the board filling the picture, or give a camera file."


def calibrate(sightings: Sequence[Markers], size: tuple[int, int]) -> Intrinsics:
    """Raises `BadInput` unless the photos fix the lens."""
    used = evenly([markers for markers in sightings if len(markers.points) >= FEWEST_POINTS], MOST_PHOTOS)
    rough, _ = _fitted(used, size)
    placed = [found for markers in used if (found := pose_and_inliers(markers, rough))]
    camera, doubt = _fitted([markers for _, markers in placed], size)
    normals = np.array([pose.rotation[:, 2] for pose, _ in placed])
    if (normals @ normals.T).min() > np.cos(LEAST_SPREAD) or not doubt < MOST_DOUBT:
        raise BadInput(f"The photos are too much alike to calibrate the camera. {REMEDY}")
    return camera


def evenly(items: Sequence[Item], most: int) -> list[Item]:
    """At most `most` of the items, from all along the sequence."""
    return [items[n] for n in np.linspace(0, len(items) - 1, min(most, len(items))).round().astype(int)]


def _fitted(sightings: Sequence[Markers], size: tuple[int, int]) -> tuple[Intrinsics, float]:
    if len(sightings) < FEWEST_PHOTOS:
        raise BadInput(
            f"Calibrating the camera takes {FEWEST_PHOTOS} photos with a clear sight of the board, "
            f"and there are {len(sightings)}. {REMEDY}"
        )
    points = [markers.points.astype(np.float32) for markers in sightings]
    pixels = [markers.pixels.astype(np.float32) for markers in sightings]
    try:
        # A third radial term runs wild in the picture's corners, which a board round a part seldom reaches.
        _, matrix, distortion, _, _, deviations, _, _ = cv2.calibrateCameraExtended(
            points, pixels, size, np.eye(3), np.zeros(5), flags=cv2.CALIB_FIX_K3
        )
    except cv2.error:
        raise BadInput(f"The photos do not fix the camera's lens. {REMEDY}") from None
    camera = Intrinsics(size, matrix, distortion.ravel())
    return camera, float(deviations.ravel()[:4].max() / abs(camera.focal))
