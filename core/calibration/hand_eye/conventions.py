"""The ways in which robots' pendants write a pose."""

from __future__ import annotations

from dataclasses import dataclass
from enum import StrEnum

import numpy as np
from scipy.spatial.transform import Rotation

from core.arrays import Array
from core.geometry import Pose

LENGTHS = {"m": 1.0, "mm": 0.001}
ANGLES = {"rad": 1.0, "deg": np.pi / 180}
UNIT_TOLERANCE = 0.01  # of a quaternion's length: pendants print as few as three decimals


class RotationForm(StrEnum):
    VECTOR = "rotvec"
    WXYZ = "wxyz"
    XYZW = "xyzw"
    FIXED_XYZ = "fixed-xyz"
    ZYX = "zyx"
    XYZ = "xyz"
    ZYZ = "zyz"

    @property
    def quaternion(self) -> bool:
        return self in (RotationForm.WXYZ, RotationForm.XYZW)


ROTATION_TITLES = {
    RotationForm.VECTOR: "rotation vector (Universal Robots)",
    RotationForm.WXYZ: "quaternion w, x, y, z (ABB)",
    RotationForm.XYZW: "quaternion x, y, z, w (ROS, Franka)",
    RotationForm.FIXED_XYZ: "angles about fixed x, y, z (FANUC, Yaskawa, AUBO)",
    RotationForm.ZYX: "angles z, y', x'' (KUKA)",
    RotationForm.XYZ: "angles x, y', z'' (Stäubli)",
    RotationForm.ZYZ: "angles z, y', z'' (Doosan, Comau)",
}
_EULER = {
    RotationForm.FIXED_XYZ: "xyz",
    RotationForm.ZYX: "ZYX",
    RotationForm.XYZ: "XYZ",
    RotationForm.ZYZ: "ZYZ",
}  # SciPy's capitals turn with it


@dataclass(frozen=True)
class Convention:
    rotation: RotationForm
    length: str  # of LENGTHS
    angle: str = "rad"  # of ANGLES; a quaternion has none

    def __str__(self) -> str:
        return f"{ROTATION_TITLES[self.rotation]} in {self.length}" + (
            "" if self.rotation.quaternion else f" and {self.angle}"
        )

    def poses(self, rows: Array) -> list[Pose]:
        """From rows of x, y, z and then the rotation."""
        if self.rotation.quaternion:
            turns = Rotation.from_quat(rows[:, 3:], scalar_first=self.rotation is RotationForm.WXYZ)
        elif self.rotation is RotationForm.VECTOR:
            turns = Rotation.from_rotvec(rows[:, 3:] * ANGLES[self.angle])
        else:
            turns = Rotation.from_euler(_EULER[self.rotation], rows[:, 3:] * ANGLES[self.angle])
        return [Pose(*each) for each in zip(turns.as_matrix(), rows[:, :3] * LENGTHS[self.length], strict=True)]


EVERY = tuple(
    Convention(rotation, length, angle)
    for rotation in RotationForm
    for length in LENGTHS
    for angle in (["rad"] if rotation.quaternion else ANGLES)
)
