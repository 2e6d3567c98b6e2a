"""When to take a photo of a board that someone is holding before the camera."""

from __future__ import annotations

from collections.abc import Iterable

import cv2
import numpy as np

from core.calibration.lens.fit import MIN_POINTS
from core.calibration.views import Markers
from core.imaging import apply_homography

MAX_STILL_RATIO, MIN_NEW_RATIO = 0.002, 0.06  # shares of the picture's width by which the board's points move
MIN_STILL_S = 0.4


class AutoCapture:
    def __init__(self, width: int) -> None:
        self._width = width
        self._resting: tuple[Markers, float] | None = None  # where, and since when

    def why_not(self, markers: Markers | None, time: float, taken: Iterable[Markers]) -> str:
        """Call it for each frame. It says nothing of one that is worth keeping."""
        if not markers or len(markers.points) < MIN_POINTS:
            self._resting = None
            return "Show the board"
        if not self._resting or _travel(markers, self._resting[0]) > MAX_STILL_RATIO * self._width:
            self._resting = markers, time
        if time - self._resting[1] < MIN_STILL_S:
            return "Hold still"
        alike = any(_travel(markers, other) < MIN_NEW_RATIO * self._width for other in taken)
        return "Move or tilt the board" if alike else ""


def _travel(markers: Markers, other: Markers) -> float:
    """Mean pixels. Through homographies, since the two may show different points of the board."""
    here, there = (cv2.findHomography(each.points[:, :2], each.pixels)[0] for each in (markers, other))
    if here is None or there is None:
        return np.inf
    points = markers.points[:, :2]
    return float(np.linalg.norm(apply_homography(here, points) - apply_homography(there, points), axis=1).mean())
