"""The poses of photos that a robot or a gantry took."""

from __future__ import annotations

from collections.abc import Collection
from math import hypot
from pathlib import Path

import numpy as np

from core.arrays import Array
from core.calibration.causes import CalibrationCause
from core.errors import BadInput
from core.files import MB, read_json
from core.geometry import Pose
from core.imaging import by_photo

MAX_BYTES = 16 * MB
MAX_DISTANCE_M = 20.0  # no camera is that far from its part, nor that many millimetres near.


def read_poses(path: Path, photos: Collection[str]) -> dict[str, Pose]:
    """For those of the `photos` that it names, from a JSON object of 4 x 4 matrices in metres."""
    content = read_json(path, "poses file", MAX_BYTES)
    if not isinstance(content, dict) or not content:
        raise BadInput(
            f"{path.name} holds no poses. It must map each photo's name to a 4 x 4 matrix.",
            CalibrationCause.POSES_FILE_INVALID,
        )
    poses = {}
    for name, matrix in by_photo(content, photos, path.name).items():
        try:
            poses[name] = Pose.from_matrix(_as_four_by_four(matrix))
        except (ValueError, TypeError, OverflowError) as error:
            raise BadInput(
                f"The pose of {name} in {path.name} cannot be used: {error}. Correct it.",
                CalibrationCause.POSES_FILE_INVALID,
            ) from None
        if (distance := hypot(*poses[name].translation)) > MAX_DISTANCE_M:
            raise BadInput(
                f"{path.name} puts the camera of {name} {distance:.4g} m away. Its lengths seem to be in millimetres "
                "or centimetres. Give them in metres.",
                CalibrationCause.POSES_FILE_INVALID,
            )
    return poses


def _as_four_by_four(matrix: object) -> Array:
    """Its numbers may be in one flat list, and may lack the last row."""
    numbers = np.array(matrix, float)
    if numbers.shape not in ((4, 4), (3, 4), (16,), (12,)):
        raise ValueError("a pose must be 4 x 4 numbers")
    return np.append(numbers, (0, 0, 0, 1))[:16].reshape(4, 4)
