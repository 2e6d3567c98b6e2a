"""What the station has been told about its cell: calibrations and the lie of the table, never a live truth."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from core.arrays import Array
from core.geometry import Intrinsics, Pose


@dataclass(frozen=True, eq=False)
class Rig:
    camera: Intrinsics  # of the wrist camera
    tool_from_camera: Pose
    teaching_spot: Array  # (3,) in the base's frame: the middle of a part that lies on the board
    viewing_distance: float  # from there to the camera
    socket_spot: Array  # (3,) in the base's frame: the face of a socket in its usual place, to a few centimetres
    free_height: float  # a plug's tip below this may be in a socket
    crossing_height: float  # a plug's tip above this clears everything on the table


def pointing_down(position: ArrayLike, yaw: float = 0.0) -> Pose:
    """`base_from_tool` with z straight down and, at no yaw, y towards the arm's base."""
    upright = Pose(np.array([[0.0, -1, 0], [-1, 0, 0], [0, 0, -1]]), np.zeros(3))
    return Pose.from_rotvec((0, 0, yaw), position) @ upright
