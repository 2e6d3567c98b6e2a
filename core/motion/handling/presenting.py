"""Where to hold a part up to a fixed camera."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from core.arrays import Array
from core.geometry import Intrinsics, Pose
from core.motion.cell_layout import CalibratedCell

# Each view's roll about the tool's axis in degrees, and the side of the target that it is on. The rolls tell how the
# part sits on the tool, whatever the calibration's error; the sides make what is left of that cancel between them.
VIEWS = (-60, -1), (-20, 1), (20, -1), (60, 1), (40, -1), (0, 1), (-40, -1), (-80, 1), (0, -1), (80, 1)
SIDE_OFFSET_M = 0.1
VIEWING_ANGLE_RAD = np.radians(
    60
)  # between the tool and the line of sight: enough to see past the tool, and still from above
MAX_TILT_RAD = np.radians(45)
MAX_OFFSET_M = 0.2  # from the target towards the camera
EXTRA_HEIGHTS_M = 0.0, 0.03, 0.06, 0.1


def presentations(view: int, calibrated: CalibratedCell, target: Array, size: float) -> Iterator[Pose]:
    """`base_from_tool` for one of the `VIEWS` of a part with the diagonal `size`, best first.

    They lie beside the camera's line of sight to `target`, where the calibration errs as it does there.
    """
    (roll, side), camera = VIEWS[view], calibrated.mount_from_camera
    line_of_sight = _unit(camera.translation - target)
    sideways = _unit(camera.rotation[:, 0] * (1, 1, 0) + 1e-6)
    for higher in EXTRA_HEIGHTS_M:
        height = calibrated.crossing_height + size / 2 + higher
        along = min(max(height - target[2], 0) / max(line_of_sight[2], 0.1), MAX_OFFSET_M)
        for aside in side * SIDE_OFFSET_M * np.array([1, 0.5, 0, -0.5]):
            tip = np.array([*(target + along * line_of_sight + aside * sideways)[:2], height])
            if _in_picture(camera.inverse().apply(tip), size, calibrated.camera):
                yield (
                    _tilted(tip, camera.translation)
                    @ _rotation_of(calibrated.home)
                    @ Pose.from_rotvec((0, 0, np.radians(roll)))
                )


def _tilted(tip: Array, eye: Array) -> Pose:
    """A rotation about `tip` that tilts the tool away from the camera."""
    line_of_sight = _unit(eye - tip)
    tilt = np.clip(VIEWING_ANGLE_RAD - np.arccos(line_of_sight[2]), 0, MAX_TILT_RAD)
    return Pose.from_rotvec(tilt * _unit(np.cross(line_of_sight, (0, 0, 1)) + 1e-9), tip)


def _rotation_of(pose: Pose) -> Pose:
    return Pose(pose.rotation, np.zeros(3))


def _unit(vector: Array) -> Array:
    return vector / np.linalg.norm(vector)


def _in_picture(position: Array, size: float, camera: Intrinsics) -> bool:
    pixel, margin = camera.project(position)[0], 0.8 * size * camera.focal / position[2]
    return bool(position[2] > 0 and np.all((pixel > margin) & (pixel < np.subtract(camera.size, margin))))
