"""Photos with their landmarks marked."""

from __future__ import annotations

from dataclasses import dataclass

from core.arrays import Array
from core.calibration.views import Photo
from core.geometry import Pose


@dataclass(frozen=True, eq=False)
class LabelledPhoto:
    photo: Photo
    instances: Array  # (k, landmarks, 2) pixels, NaN where hidden; k is 0 for an empty photo
    camera_from_board: Pose | None = None  # the board is any frame in which the connector stood still
