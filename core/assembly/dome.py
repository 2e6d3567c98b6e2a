"""Where the wrist camera stands to look at a part on the board."""

from __future__ import annotations

import numpy as np

from core.assembly.rig import Rig, pointing_down
from core.geometry import Pose

# Tilts from straight down in degrees, each with its number of views. They apply to views from the arm's left and right.
RINGS = ((18, 10), (36, 16), (54, 22))
FORE_AND_AFT = 0.6  # the share of that tilt that the arm can reach from beyond the part, and from beside its own base


def looking_at_board(rig: Rig) -> Pose:
    """`base_from_tool` for watching parts: at a slant, and further off to leave them room to move."""
    return _looking(rig, np.radians(-24), 0, 1.1 * rig.viewing_distance)


def dome(rig: Rig) -> list[Pose]:
    """`base_from_tool` for 48 views round the part, in an order that keeps the moves short."""
    poses = []
    for tilt, count in RINGS:
        for bearing in 2 * np.pi * (np.arange(count) + 0.5) / count:
            outwards, leftwards = np.radians(tilt) * np.array([-FORE_AND_AFT * np.cos(bearing), np.sin(bearing)])
            poses.append(_looking(rig, outwards, leftwards))
    return poses


def _looking(rig: Rig, outwards: float, leftwards: float, distance: float | None = None) -> Pose:
    """The camera leans away from the arm's base and to its left by two angles, and keeps the yaw that it was shown."""
    lean = Pose.from_rotvec((-leftwards, outwards, 0), rig.teaching_spot)
    return (
        lean @ pointing_down((0, 0, distance or rig.viewing_distance), rig.viewing_yaw) @ rig.tool_from_camera.inverse()
    )
