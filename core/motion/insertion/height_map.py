"""What a depth picture can tell of a socket from the start, before the camera comes too near for depth."""

from __future__ import annotations

import numpy as np

from core.arrays import Array
from core.geometry import Intrinsics, Pose

RIM_RADIUS_PX = 12  # round a landmark, within which some of the socket's face must lie
MIN_OBSTACLE_HEIGHT_M, MIN_OBSTACLE_POINTS = 0.012, 20
# Over the socket's middle, where another plug would be, and how many of them must meet something.
PROBES_M, MIN_PROBE_HITS = 0.004 * np.array([(x, 0, -z) for x in range(-2, 3) for z in (3, 5, 7)]), 3
MIN_RANGE_M = 0.206  # a wrist camera's depth may be absent nearer than this
PLUG_OVERHANG_M = 0.005  # past the landmarks towards the camera, which the held plug may cover


class HeightMap:
    """Heights are above the face of a socket at `base_from_socket`, whose `landmarks` lie on that face."""

    def __init__(self, depth: Array, camera: Intrinsics, eye: Pose, base_from_socket: Pose, landmarks: Array) -> None:
        self._depth, self._camera, self._centre = depth, camera, landmarks.mean(axis=0)
        self._face_from_camera = Pose.from_translation((0, 0, -self._centre[2])) @ base_from_socket.inverse() @ eye

    def height_round(self, pixel: Array) -> float:
        """Of the highest thing there. Where depth is absent, that of the camera."""
        left, top = (pixel - RIM_RADIUS_PX).clip(0).astype(int)
        nearest = self._depth[top : top + 2 * RIM_RADIUS_PX, left : left + 2 * RIM_RADIUS_PX].min(initial=1)
        return -float(self._face_from_camera.apply(nearest * self._camera.rays(pixel)[0])[2])

    def has_obstacle(self, radius: float) -> bool:
        depth = self._depth[::8, ::8]
        rows, columns = np.nonzero(depth)
        points = self._camera.rays(8 * np.column_stack([columns, rows])) * depth[rows, columns, None]
        x, y, z = self._face_from_camera.apply(points).T
        return bool(np.count_nonzero((np.hypot(x, y) < radius) & (z < -MIN_OBSTACLE_HEIGHT_M)) >= MIN_OBSTACLE_POINTS)

    def occupied(self, tool_from_camera: Pose) -> bool | None:
        """Whether something stands in the socket. None if depth is absent just there, as if for being too near."""
        probes = self._face_from_camera.inverse().apply(PROBES_M)
        pixels = np.rint(self._camera.project(probes)).astype(int)
        inside = np.all((pixels >= 0) & (pixels < self._camera.size), axis=1)
        above = -self._face_from_camera.translation[2]
        face = probes[:, 2] * above / (above + PROBES_M[:, 2])  # where each line of sight comes down to it
        depth = self._depth[pixels[:, 1] * inside, pixels[:, 0] * inside]
        too_near = (probes[:, 2] < MIN_RANGE_M + MIN_OBSTACLE_HEIGHT_M) & (face > MIN_RANGE_M)
        if np.count_nonzero(inside & (depth > 0) & (depth < probes[:, 2])) >= MIN_PROBE_HITS:
            return True
        absent = inside & (depth == 0) & too_near & ~self._behind_plug(probes, tool_from_camera)
        return None if np.count_nonzero(absent) >= MIN_PROBE_HITS else False

    def _behind_plug(self, points: Array, tool_from_camera: Pose) -> Array:
        eye, rays = tool_from_camera.translation - self._centre, points @ tool_from_camera.rotation.T
        at_tip = (eye - rays * eye[2] / rays[:, 2:])[:, :2]
        return np.asarray(at_tip @ eye[:2] < PLUG_OVERHANG_M * np.linalg.norm(eye[:2]))
