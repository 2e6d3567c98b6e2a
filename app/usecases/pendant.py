"""A pose as the arm's own software shows it, so that the two can be compared."""

from __future__ import annotations

from typing import Literal

import numpy as np
from scipy.spatial.transform import Rotation

from core.arrays import Array
from core.geometry import Pose

ArmKind = Literal["panda", "aubo"]


def as_on_pendant(base_from_tool: Pose, arm: ArmKind | None) -> tuple[dict[str, str], str]:
    """The values by name, and the convention in words."""
    if arm is None:
        return {}, ""
    values, turn = (
        {"X Y Z mm": listed(1000 * base_from_tool.translation, 1)},
        Rotation.from_matrix(base_from_tool.rotation),
    )
    if arm == "panda":
        xyzw = turn.as_quat()
        values["Quaternion"] = listed(xyzw * np.sign(xyzw[np.abs(xyzw).argmax()]), 3)  # w is near 0, and would flicker
        return values, "The tool's tip in the base's frame. The quaternion is x y z w, as in panda-py."
    values["RX RY RZ °"] = listed(turn.as_euler("xyz", degrees=True), 2)
    return values, "The tool's tip in the base's frame. It is turned about the fixed X, then Y, then Z."


def listed(numbers: Array, decimals: int) -> str:
    return "  ".join(f"{number:z.{decimals}f}" for number in numbers)
