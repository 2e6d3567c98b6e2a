"""What a camera sees of a mesh: the face and the depth at each pixel."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from core.arrays import Array
from core.compiled import kernel
from core.geometry import Intrinsics, Pose, packed_intrinsics, project, row, transform
from core.parts import Mesh


@dataclass(frozen=True, eq=False)
class Raster:
    camera: Intrinsics  # a pinhole
    camera_from_board: Pose
    faces: Array  # (height, width) int32; -1 beside the mesh
    depth: Array  # (height, width) float32 along the camera's z; infinite beside it

    @staticmethod
    def of(mesh: Mesh, camera: Intrinsics, camera_from_board: Pose) -> Raster:
        lens, pose = packed_intrinsics(camera), camera_from_board.matrix
        return Raster(camera, camera_from_board, *_z_buffer(lens, pose, mesh.vertices, mesh.faces, *camera.size))

    def project(self, points: Array) -> tuple[Array, Array]:
        """Pixels (n, 2) and depths (n,)."""
        straight = self.camera_from_board.apply(points) @ self.camera.matrix.T
        return straight[:, :2] / straight[:, 2:], straight[:, 2]

    def depth_at(self, pixels: Array) -> Array:
        columns, rows = np.clip(np.round(pixels), 0, np.subtract(self.camera.size, 1)).astype(int).T
        return self.depth[rows, columns]


@kernel
def _z_buffer(lens: Array, pose: Array, vertices: Array, faces: Array, width: int, height: int) -> tuple[Array, Array]:
    spots = np.empty((len(vertices), 3))
    for index in range(len(vertices)):
        spots[index, 0], spots[index, 1] = project(lens, pose, row(vertices, index))
        spots[index, 2] = 1 / transform(pose, row(vertices, index))[2]
    seen, nearness = np.full((height, width), -1, np.int32), np.zeros((height, width), np.float32)
    for face in range(len(faces)):
        (ax, ay, az), (bx, by, bz) = row(spots, faces[face, 0]), row(spots, faces[face, 1])
        cx, cy, cz = row(spots, faces[face, 2])
        left, right = max(np.ceil(min(ax, bx, cx)), 0.0), min(np.floor(max(ax, bx, cx)), width - 1.0)
        top, bottom = max(np.ceil(min(ay, by, cy)), 0.0), min(np.floor(max(ay, by, cy)), height - 1.0)
        if not (left <= right and top <= bottom and min(az, bz, cz) > 0):
            continue
        scale = 1 / ((bx - ax) * (cy - ay) - (by - ay) * (cx - ax))
        for y in range(int(top), int(bottom) + 1):
            for x in range(int(left), int(right) + 1):
                b = ((x - ax) * (cy - ay) - (y - ay) * (cx - ax)) * scale
                c = ((bx - ax) * (y - ay) - (by - ay) * (x - ax)) * scale
                near = az + b * (bz - az) + c * (cz - az)
                if (b >= -1e-9) & (c >= -1e-9) & (b + c <= 1 + 1e-9) & (near > nearness[y, x]):
                    seen[y, x], nearness[y, x] = face, near
    return seen, np.float32(1) / nearness
