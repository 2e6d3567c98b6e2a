"""What a photo shows of a board, and a photo whose pose is known."""

from __future__ import annotations

from dataclasses import dataclass, replace

from core.arrays import Array
from core.geometry import Pose
from core.imaging import Photo


@dataclass(frozen=True, eq=False)
class Markers:
    """What one photo shows of a board."""

    points: Array  # (n, 3) on the board
    pixels: Array  # (n, 2)
    outlines: Array  # (m, 4, 2) pixels, for drawing
    legacy: bool = False  # it was read as a ChArUco board of OpenCV's older layout

    def only(self, chosen: Array) -> Markers:
        return replace(self, points=self.points[chosen], pixels=self.pixels[chosen])


@dataclass(frozen=True, eq=False)
class View:
    photo: Photo
    camera_from_board: Pose
    markers: Markers | None = None  # None where a robot or a gantry gave the pose
