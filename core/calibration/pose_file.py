"""The poses of photos that a robot or a gantry took."""

from __future__ import annotations

from pathlib import Path

from core.calibration.text_file import read_json
from core.errors import BadInput
from core.geometry import Pose

FARTHEST = 20.0  # metres. No camera is that far from its part, nor that many millimetres near.


def read_poses(path: Path) -> dict[str, Pose]:
    """A JSON object that maps each photo's file name to a 4 x 4 matrix in metres."""
    content = read_json(path, "poses file")
    if not isinstance(content, dict) or not content:
        raise BadInput(f"{path.name} holds no poses. It must map each photo's name to a 4 x 4 matrix.")
    poses = {}
    for name, matrix in content.items():
        try:
            poses[name] = Pose.from_matrix(matrix)
        except (ValueError, TypeError, OverflowError) as error:
            raise BadInput(f"The pose of {name} in {path.name} cannot be used: {error}. Correct it.") from None
        if (distance := poses[name].distance) > FARTHEST:
            raise BadInput(
                f"{path.name} puts the camera of {name} {distance:.0f} m away. Its lengths seem to be in millimetres "
                "or centimetres. Give them in metres."
            )
    return poses
