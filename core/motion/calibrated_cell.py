"""What the station has been told about its cell: calibrations and the lie of the table, never a live truth."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from core.calibration import Mount
from core.errors import BadInput
from core.geometry import Intrinsics, Pose
from core.motion.cell_layout import CellLayout

NO_WRIST_CAMERA = "This needs a camera on the arm's wrist, and this cell's camera is fixed."


@dataclass(frozen=True, eq=False, kw_only=True)
class CalibratedCell(CellLayout):
    """The places with a calibrated camera: all that a move guided by pictures needs to know."""

    camera: Intrinsics
    mount_from_camera: Pose  # the mount is the base if the camera is fixed, and else the tool
    mount: Mount = Mount.WRIST

    @property
    def tool_from_camera(self) -> Pose:
        if self.mount is Mount.FIXED:
            raise BadInput(NO_WRIST_CAMERA)
        return self.mount_from_camera

    def base_from_camera(self, base_from_tool: Pose) -> Pose:
        return self.mount_from_camera if self.mount is Mount.FIXED else base_from_tool @ self.mount_from_camera


def pointing_down(position: ArrayLike, yaw: float = 0.0) -> Pose:
    """`base_from_tool` with z straight down and, at no yaw, y towards the arm's base."""
    upright = Pose(np.array([[0.0, -1, 0], [-1, 0, 0], [0, 0, -1]]), np.zeros(3))
    return Pose.from_rotvec((0, 0, yaw), position) @ upright
