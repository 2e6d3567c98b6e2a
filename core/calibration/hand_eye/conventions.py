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
    MATRIX = "matrix"

    @property
    def numbers(self) -> int:
        return 9 if self is RotationForm.MATRIX else 4 if self in (RotationForm.WXYZ, RotationForm.XYZW) else 3


ROTATION_TITLES = {
    RotationForm.VECTOR: "rotation vector (Universal Robots)",
    RotationForm.WXYZ: "quaternion w, x, y, z (ABB)",
    RotationForm.XYZW: "quaternion x, y, z, w (ROS, Franka)",
    RotationForm.FIXED_XYZ: "angles about fixed x, y, z (FANUC, Yaskawa, AUBO)",
    RotationForm.ZYX: "angles z, y', x'' (KUKA)",
    RotationForm.XYZ: "angles x, y', z'' (Stäubli)",
    RotationForm.ZYZ: "angles z, y', z'' (Doosan, Comau)",
    RotationForm.MATRIX: "matrices",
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
    angle: str = "rad"  # of ANGLES; a quaternion or a matrix has none

    def __str__(self) -> str:
        return f"{ROTATION_TITLES[self.rotation]} in {self.length}" + (
            "" if self.rotation.numbers > 3 else f" and {self.angle}"
        )

    def poses(self, rows: Array) -> list[Pose]:
        """From rows of x, y, z and then the rotation."""
        if self.rotation is RotationForm.MATRIX:
            rotations = Rotation.from_matrix(rows[:, 3:].reshape(-1, 3, 3))
        elif self.rotation.numbers == 4:
            rotations = Rotation.from_quat(rows[:, 3:], scalar_first=self.rotation is RotationForm.WXYZ)
        elif self.rotation is RotationForm.VECTOR:
            rotations = Rotation.from_rotvec(rows[:, 3:] * ANGLES[self.angle])
        else:
            rotations = Rotation.from_euler(_EULER[self.rotation], rows[:, 3:] * ANGLES[self.angle])
        return [Pose(*each) for each in zip(rotations.as_matrix(), rows[:, :3] * LENGTHS[self.length], strict=True)]

    def numbers(self, pose: Pose) -> list[float]:
        """The row that gives this pose."""
        rotation = Rotation.from_matrix(pose.rotation)
        if self.rotation is RotationForm.MATRIX:
            rotated = pose.rotation.ravel()
        elif self.rotation.numbers == 4:
            rotated = rotation.as_quat(canonical=True, scalar_first=self.rotation is RotationForm.WXYZ)
        elif self.rotation is RotationForm.VECTOR:
            rotated = rotation.as_rotvec() / ANGLES[self.angle]
        else:  # at gimbal lock, any of the equal answers will do
            rotated = rotation.as_euler(_EULER[self.rotation], suppress_warnings=True) / ANGLES[self.angle]
        return [*(pose.translation / LENGTHS[self.length]).tolist(), *rotated.tolist()]


@dataclass(frozen=True)
class Stated:
    """What is said of the numbers. None leaves it to the photos."""

    rotation: RotationForm | None = None
    length: str | None = None
    angle: str | None = None

    def over(self, other: Stated) -> Stated:
        return Stated(self.rotation or other.rotation, self.length or other.length, self.angle or other.angle)

    def allows(self, convention: Convention) -> bool:
        angle = convention.rotation.numbers > 3 or self.angle in (None, convention.angle)
        return angle and self.rotation in (None, convention.rotation) and self.length in (None, convention.length)


EVERY = tuple(
    Convention(rotation, length, angle)
    for rotation in RotationForm
    for length in LENGTHS
    for angle in (ANGLES if rotation.numbers == 3 else ["rad"])
)
