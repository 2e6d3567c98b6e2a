"""Where the socket may lie at the start of an insertion: the paper's range."""

from __future__ import annotations

import numpy as np
from numpy.random import Generator

from core.geometry import Pose
from core.motion import CalibratedCell
from core.sim.disturbances import Disturbances
from core.sim.scene import BASE_FROM_SOCKET, RIG

RADIUS = 0.1
FLANGE = np.array([(x * 0.0265, y * 0.00625, 0.0062) for x in (-1, 1) for y in (-1, 1)])
HELD = np.array([(0.031, 0.008, -0.022), (0, 0.0046, 0)])  # a finger's corner and the plug's lip, in the tool's frame


def socket_in_view(
    rng: Generator, base_from_tool: Pose, fixture: Pose | None = None, calibrated: CalibratedCell = RIG
) -> Pose:
    """`base_from_socket`, evenly among the places in range where the wrist camera sees the whole socket.

    `fixture` is its error of height, tilt and yaw from level and square to the tool. By default one is drawn.
    """
    camera, camera_from_tool = calibrated.camera, calibrated.tool_from_camera.inverse()
    (finger, _), (_, lip) = camera.project(camera_from_tool.apply(HELD))
    plug_shows = 0 <= lip < camera.size[1]
    fixture = fixture or Disturbances.draw(rng).fixture
    while True:
        shift = rng.uniform(-RADIUS, RADIUS, 2)
        place = *(base_from_tool.translation[:2] + shift), BASE_FROM_SOCKET.translation[2]
        base_from_socket = Pose(base_from_tool.rotation, np.array(place)) @ fixture
        pixels = camera.project((camera_from_tool @ base_from_tool.inverse() @ base_from_socket).apply(FLANGE))
        hidden = (pixels[:, 1] < lip) & (np.abs(pixels[:, 0] - camera.size[0] / 2) < finger - camera.size[0] / 2)
        if (
            np.hypot(*shift) <= RADIUS
            and np.all((pixels >= 0) & (pixels < camera.size))
            and not (plug_shows and hidden.any())
        ):
            return base_from_socket
