"""A pose as the arm's own software shows it, so that the two can be compared."""

from __future__ import annotations

from typing import Literal

import numpy as np
from scipy.spatial.transform import Rotation

from core.arrays import Array
from core.geometry import Pose

ArmKind = Literal["panda", "aubo"]
FRAME = "The tool's tip in the base's frame."


def as_on_pendant(base_from_tool: Pose, arm: ArmKind | None) -> tuple[dict[str, str], str]:
    """The values by name, and the convention in words."""
    if arm is None:
        return {}, ""
    place, turn = base_from_tool.translation, Rotation.from_matrix(base_from_tool.rotation)
    if arm == "panda":
        xyzw = turn.as_quat()
        xyzw *= np.sign(xyzw[np.argmax(np.abs(xyzw) > 0.3)])  # not by w, which is near 0 and would flicker
        return {"x y z (m)": listed(place, 4), "Quaternion": listed(xyzw, 3)}, f"{FRAME} The quaternion is x y z w."
    values = {"X Y Z (mm)": listed(1000 * place, 1), "RX RY RZ (°)": listed(turn.as_euler("xyz", degrees=True), 2)}
    return values, f"{FRAME} It is turned about the fixed X, then Y, then Z."


def listed(numbers: Array, decimals: int) -> str:
    return "  ".join(f"{number:z.{decimals}f}" for number in numbers)
