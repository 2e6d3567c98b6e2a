"""What the station has been told about its cell, in the base's frame. Heights and boxes are the TCP's."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike

from core.arrays import Array
from core.calibration import Calibration, Mount
from core.devices import Body, Limits, Reach, Tool
from core.errors import BadInput
from core.geometry import Box, Intrinsics, Pose
from core.motion.causes import MotionCause
from core.motion.collision import Obstacles

LINE_RESOLUTION_M = 0.0005
NO_WRIST_CAMERA = "This needs a camera on the arm's wrist, and this cell's camera is fixed."


@dataclass(frozen=True, eq=False, kw_only=True)
class CellLayout:
    """All that an automatic move needs to know."""

    home: Pose  # base_from_tool, where a cycle starts and ends
    table: float  # its height
    workspace: Box  # which the TCP stays in
    keep_out: tuple[Box, ...] = ()  # which it stays out of, with the whole tool and what that carries
    teaching_spot: Array  # (3,) the centre of a part that lies on the board
    viewing_distance: float  # from there to a wrist camera
    viewing_yaw: float = 0.0  # of a wrist camera over the board
    socket_spot: Array  # (3,) the face of a socket in its usual position, to a few centimetres
    free_height: float  # a plug's tip below this may be in a socket
    crossing_height: float  # a TCP above this clears everything on the table but the keep-out boxes
    sweep_speed: float = 0.14  # along each axis, for going round a part or a socket
    guarded: bool = False  # a technician has confirmed that nobody can reach the moving arm
    tool: Tool = field(default_factory=Tool)
    reach: Reach = field(default_factory=Reach)

    @property
    def limits(self) -> Limits:
        return Limits(self.workspace, self.keep_out, self.guarded)

    def allow(self, pose: Pose, bodies: Sequence[Body] = ()) -> bool:
        """Whether a move may end with the tool there."""
        return self.limits.allow(pose.translation) and self.tool_is_clear([pose], bodies)

    def tool_is_clear(self, poses: Sequence[Pose], bodies: Sequence[Body] = ()) -> bool:
        """Of the keep-out boxes, at all of these. So must `bodies` be, which move with it."""
        return Obstacles(self).clear(poses, [*self.tool.envelope, *bodies], 0, table=False)

    def calibrated_by(self, calibration: Calibration) -> CalibratedCell | None:
        """None until both the lens and hand-eye are calibrated."""
        if calibration.camera is None or (mounted := calibration.hand_eye) is None:
            return None
        if calibration.mount is Mount.WRIST:
            mounted = calibration.flange_from_tool.inverse() @ mounted
        return CalibratedCell(
            **vars(self), camera=calibration.camera, mount=calibration.mount, mount_from_camera=mounted
        )


@dataclass(frozen=True, eq=False, kw_only=True)
class CalibratedCell(CellLayout):
    """All that a move guided by the camera needs to know."""

    camera: Intrinsics
    mount_from_camera: Pose  # the mount is the base if the camera is fixed, and else the tool
    mount: Mount = Mount.WRIST

    @property
    def tool_from_camera(self) -> Pose:
        if self.mount is Mount.FIXED:
            raise BadInput(NO_WRIST_CAMERA, MotionCause.WRONG_MOUNT)
        return self.mount_from_camera

    def base_from_camera(self, base_from_tool: Pose) -> Pose:
        return self.mount_from_camera if self.mount is Mount.FIXED else base_from_tool @ self.mount_from_camera


def pointing_down(position: ArrayLike, yaw: float = 0.0) -> Pose:
    """`base_from_tool` with z straight down and, at no yaw, y towards the arm's base."""
    upright = Pose(np.array([[0.0, -1, 0], [-1, 0, 0], [0, 0, -1]]), np.zeros(3))
    return Pose.from_rotvec((0, 0, yaw), position) @ upright


def yaw_of(base_from_tool: Pose) -> float:
    """As `pointing_down` takes it."""
    return float((base_from_tool @ pointing_down((0, 0, 0)).inverse()).rotvec[2])


def free_distance(limits: Limits, start: Array, end: Array) -> float:
    """How far the TCP gets along a line before the guard would stop it; infinite if all the way."""
    length = float(np.linalg.norm(end - start))
    shares = np.linspace(0, 1, int(length / LINE_RESOLUTION_M) + 2)
    points = start + np.outer(shares, end - start)
    worse = (np.diff(limits.distance_outside(points)) > 1e-9) | (np.diff(limits.penetration(points)) > 1e-9)
    return float(length * shares[worse.argmax()]) if worse.any() else np.inf
