"""Image-based visual servoing on two landmarks.

The error is in the picture: from the socket's landmarks to the targets, which are where the plug's own would appear
if it came straight down to the socket's face. The image Jacobian turns that into a sideways move and a yaw.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from core.arrays import Array
from core.assembly.rig import Rig
from core.geometry import Pose

ROUNDS = 3  # the Jacobian is linear, so the law is run again on where the landmarks would be after its move
FREE_AXES = [0, 1, 5]  # of the tool's twist: x, y and yaw


@dataclass(frozen=True, eq=False)
class Correction:
    tool_from_entry: Pose  # to where the plug's tip enters the socket
    targets: Array  # (2, 2) pixels


def image_jacobian(points: Array) -> Array:
    """(2n, 6): how the images of points (n, 3) move with the camera's twist, at a focal length of 1.

    This is the paper's equation 6.
    """
    (x, y), near, zero = (points[:, :2] / points[:, 2:]).T, 1 / points[:, 2], np.zeros(len(points))
    across = np.column_stack([-near, zero, x * near, x * y, -1 - x * x, y])
    down = np.column_stack([zero, -near, y * near, 1 + y * y, -x * y, -x])
    return np.stack([across, down], axis=1).reshape(-1, 6)


def tool_jacobian(points: Array, camera_from_tool: Pose) -> Array:
    """(2n, 3): the same for the tool's x, y and yaw. The camera is off its axis and tilted, so yaw also carries it."""
    rotation, twists = camera_from_tool.rotation, np.zeros((6, 6))
    twists[:3, :3] = twists[3:, 3:] = rotation
    twists[:3, 3:] = np.cross(camera_from_tool.translation, rotation.T).T
    return image_jacobian(points) @ twists[:, FREE_AXES]


def correction(pixels: Array, plug: Array, rig: Rig) -> Correction | None:
    """For the socket's landmarks (2, 2), given the plug's (2, 3) in the tool's frame. None if they cannot be a pair."""
    camera_from_tool, eye = rig.tool_from_camera.inverse(), rig.tool_from_camera.translation
    # Both lie on a face that is square to the tool's axis, a known length apart. That gives their depth.
    rays = rig.camera.rays(pixels) @ rig.tool_from_camera.rotation.T
    slopes = rays / rays[:, 2:]
    spread = np.linalg.norm(slopes[0] - slopes[1])
    if not spread > 1e-3:
        return None
    socket = eye + slopes * np.linalg.norm(plug[0] - plug[1]) / spread
    descent = Pose.from_translation((0, 0, socket[0, 2] - plug[0, 2]))
    targets = (camera_from_tool @ descent).apply(plug)

    # From a half turn away the law has no slope to follow, so it begins with the turn that the landmarks show.
    seen, wanted = socket[1] - socket[0], plug[1] - plug[0]
    move = Pose.from_rotvec((0, 0, np.arctan2(np.cross(wanted, seen)[2], wanted @ seen)))
    for _ in range(ROUNDS):
        points = (camera_from_tool @ move.inverse()).apply(socket)
        error = targets[:, :2] / targets[:, 2:] - points[:, :2] / points[:, 2:]
        x, y, yaw = np.linalg.lstsq(tool_jacobian(points, camera_from_tool), error.ravel())[0]
        move = move @ Pose.from_rotvec((0, 0, yaw), (x, y, 0))
    return Correction(move @ descent, rig.camera.project(targets))
