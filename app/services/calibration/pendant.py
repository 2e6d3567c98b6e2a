"""A pose as the arm's own software shows it, so that the two can be compared."""

from __future__ import annotations

import numpy as np
from scipy.spatial.transform import Rotation

from core.arrays import Array
from core.devices import Abilities
from core.geometry import Pose

FRAME = "The TCP in the base's frame."


def as_on_pendant(base_from_tool: Pose, abilities: Abilities | None) -> tuple[dict[str, str], str]:
    """The values by name, and the convention in words."""
    if abilities is None:
        return {}, ""
    position, rotation = base_from_tool.translation, Rotation.from_matrix(base_from_tool.rotation)
    if abilities.pendant == "quaternion":
        xyzw = rotation.as_quat()
        xyzw *= np.sign(xyzw[np.argmax(np.abs(xyzw) > 0.3)])  # not by w, which is near 0 and would flicker
        return {"x y z (m)": listed(position, 4), "Quaternion": listed(xyzw, 3)}, f"{FRAME} The quaternion is x y z w."
    values = {"X Y Z (mm)": listed(1000 * position, 1)}
    if abilities.pendant == "rotation-vector":
        return values | {
            "RX RY RZ (rad)": listed(rotation.as_rotvec(), 3)
        }, f"{FRAME} The rotation is a rotation vector."
    angles = listed(rotation.as_euler("xyz", degrees=True), 2)
    return values | {"RX RY RZ (°)": angles}, f"{FRAME} It is rotated about the fixed X, then Y, then Z."


def listed(numbers: Array, decimals: int) -> str:
    return "  ".join(f"{number:z.{decimals}f}" for number in numbers)
