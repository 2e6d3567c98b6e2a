"""Where to hold a part up to a fixed camera."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from core.arrays import Array
from core.geometry import Intrinsics, Pose
from core.motion.calibrated_cell import CalibratedCell

# Each view's spin about the tool's axis in degrees, and the side of the target that it is on. The spins tell how the
# part sits on the tool, whatever the calibration's error; the sides make what is left of that cancel between them.
VIEWS = (-60, -1), (-20, 1), (20, -1), (60, 1), (40, -1), (0, 1), (-40, -1), (-80, 1), (0, -1), (80, 1)
ASIDE = 0.1
SHOWN = np.radians(60)  # between the tool and the line of sight: enough to see past the tool, and still from above
MAX_LEAN = np.radians(45)
FARTHEST = 0.2  # from the target towards the camera
HIGHER = 0.0, 0.03, 0.06, 0.1


def presentations(view: int, calibrated: CalibratedCell, target: Array, size: float) -> Iterator[Pose]:
    """`base_from_tool` for one of the `VIEWS` of a part with the diagonal `size`, best first.

    They lie beside the camera's line of sight to `target`, where the calibration errs as it does there.
    """
    (spin, side), camera = VIEWS[view], calibrated.mount_from_camera
    line_of_sight = _unit(camera.translation - target)
    sideways = _unit(camera.rotation[:, 0] * (1, 1, 0) + 1e-6)
    for higher in HIGHER:
        height = calibrated.crossing_height + size / 2 + higher
        along = min(max(height - target[2], 0) / max(line_of_sight[2], 0.1), FARTHEST)
        for aside in side * ASIDE * np.array([1, 0.5, 0, -0.5]):
            tip = np.array([*(target + along * line_of_sight + aside * sideways)[:2], height])
            if _in_picture(camera.inverse().apply(tip), size, calibrated.camera):
                yield (
                    _leaning(tip, camera.translation)
                    @ _turn_of(calibrated.home)
                    @ Pose.from_rotvec((0, 0, np.radians(spin)))
                )


def _leaning(tip: Array, eye: Array) -> Pose:
    """A turn about `tip` that leans the tool away from the camera."""
    line_of_sight = _unit(eye - tip)
    lean = np.clip(SHOWN - np.arccos(line_of_sight[2]), 0, MAX_LEAN)
    return Pose.from_rotvec(lean * _unit(np.cross(line_of_sight, (0, 0, 1)) + 1e-9), tip)


def _turn_of(pose: Pose) -> Pose:
    return Pose(pose.rotation, np.zeros(3))


def _in_picture(place: Array, size: float, camera: Intrinsics) -> bool:
    pixel, reach = camera.project(place)[0], 0.8 * size * camera.focal / place[2]
    return bool(place[2] > 0 and np.all((pixel > reach) & (pixel < np.subtract(camera.size, reach))))


def _unit(way: Array) -> Array:
    return way / np.linalg.norm(way)
