"""A part's coarse surface: a grid of distances to it."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np
from scipy import ndimage

from core.arrays import Array
from core.compiled import kernel
from core.geometry import Box, Intrinsics, Pose

PER_VOXEL = 8  # steps of a stored distance, so that a byte reaches 16 voxels
BORDER = 4  # empty voxels all round
RAY_GRID = 8  # pixels between the rays that are worked out exactly; lens distortion is straight over so few


@dataclass(frozen=True, eq=False)
class DistanceField:
    """In the board's frame. Carved from outlines, it holds all of the part, and may roof over a hollow."""

    origin: Array  # (3,) the middle of voxel 0, 0, 0
    step: float  # a voxel's side
    distances: Array  # (x, y, z) int8: to the surface in `PER_VOXEL` steps to a voxel, below zero inside

    @staticmethod
    def of(filled: Array, origin: Array, step: float) -> DistanceField:
        """From voxels (x, y, z) that are full or empty, of which some must be full."""
        spans = ndimage.find_objects(filled.astype(np.uint8))[0]
        filled = np.pad(filled[spans].astype(bool), BORDER)
        outside, inside = ndimage.distance_transform_edt(~filled), ndimage.distance_transform_edt(filled)
        distances = ndimage.gaussian_filter(np.where(filled, 0.5 - inside, outside - 0.5).astype(np.float32), 0.7)
        stored = np.clip(np.round(distances * PER_VOXEL), -127, 127).astype(np.int8)
        return DistanceField(origin + step * (np.array([span.start for span in spans]) - BORDER), step, stored)

    @property
    def filled(self) -> Array:
        return self.distances < 0

    @cached_property
    def box(self) -> Box:
        return Box.around(self.points()[0])

    def points(self) -> tuple[Array, Array]:
        """Points (n, 3) on the surface, about a voxel apart, and their outward normals (n, 3)."""
        return self._surface

    @cached_property
    def _surface(self) -> tuple[Array, Array]:
        filled = self.filled
        voxels = np.argwhere(filled & ~ndimage.binary_erosion(filled))
        smooth = ndimage.gaussian_filter(self.distances.astype(np.float32), 1.0)
        gradients = np.column_stack(
            [smooth[*(voxels + way).T] - smooth[*(voxels - way).T] for way in np.eye(3, dtype=int)]
        )
        lengths = np.linalg.norm(gradients, axis=1, keepdims=True).astype(float)
        sloped = lengths[:, 0] > 1e-3
        voxels, normals = voxels[sloped], gradients[sloped] / lengths[sloped]
        return self.origin + self.step * (voxels - normals * self.distances[*voxels.T][:, None] / PER_VOXEL), normals

    def distance(self, points: Array) -> Array:
        """Metres from points (n, 3) to the surface, below zero inside. Far from the surface it understates."""
        places = (points - self.origin) / self.step
        within = np.clip(places, 0, np.subtract(self.distances.shape, 1))
        near = ndimage.map_coordinates(self.distances, within.T, np.float32, order=1) / PER_VOXEL
        beyond = np.linalg.norm(places - within, axis=1)
        return self.step * np.where(beyond > 0, np.hypot(near, beyond), near)

    def hides(self, points: Array, eye: Array, slack: float = 2.0) -> Array:
        """Which points (n, 3) lie more than `slack` voxels behind the surface, as seen from `eye`."""
        ways = (points - eye) / self.step
        lengths = np.linalg.norm(ways, axis=1)
        met = _trace(self.distances, (eye - self.origin) / self.step, ways / lengths[:, None])
        return (met > 0) & (met < lengths - slack)

    def span(self, camera: Intrinsics, camera_from_board: Pose) -> float:
        """How many pixels the box's diagonal would cover."""
        return camera.focal * self.box.diagonal / float(np.linalg.norm(camera_from_board.apply(self.box.centre)))

    def mask(self, camera: Intrinsics, camera_from_board: Pose) -> Array:
        """(height, width) bool."""
        return self.depth(camera, camera_from_board) > 0

    def depth(self, camera: Intrinsics, camera_from_board: Pose) -> Array:
        """(height, width) float32 in metres along the camera's z; 0 beside the part."""
        depth = np.zeros(camera.size[::-1], np.float32)
        down, across = window_round(self.box, camera, camera_from_board, 4)
        if (window := depth[down, across]).size:
            ways = rays_of(camera, down, across).reshape(-1, 3) @ camera_from_board.rotation
            eye = (camera_from_board.inverse().translation - self.origin) / self.step
            window[:] = self.step * _trace(self.distances, eye, ways).reshape(window.shape)
        return depth


def window_round(box: Box, camera: Intrinsics, camera_from_board: Pose, margin: int) -> tuple[slice, slice]:
    """The rows and columns that hold the box."""
    corners = camera_from_board.apply(box.corners)
    if corners[:, 2].min() <= 0:
        return slice(0, camera.size[1]), slice(0, camera.size[0])
    # Far outside the picture a distortion polynomial folds back, so the plain pinhole has a say too.
    pixels = np.vstack([camera.project(corners), (corners @ camera.matrix.T)[:, :2] / corners[:, 2:]])
    bounds = pixels.min(axis=0) - margin, pixels.max(axis=0) + margin + 1
    (left, top), (right, bottom) = np.clip(bounds, 0, camera.size).astype(int).tolist()
    return slice(top, bottom), slice(left, right)


def rays_of(camera: Intrinsics, down: slice, across: slice) -> Array:
    """(h, w, 3) float32: `camera.rays` for every pixel of a window."""
    height, width = down.stop - down.start, across.stop - across.start
    rows, columns = (RAY_GRID * np.arange(-1, side // RAY_GRID + 2) + (RAY_GRID - 1) / 2 for side in (height, width))
    few = camera.rays(np.dstack(np.meshgrid(columns + across.start, rows + down.start)))
    rays = cv2.resize(few.reshape(len(rows), len(columns), 3).astype(np.float32), None, fx=RAY_GRID, fy=RAY_GRID)
    return rays[RAY_GRID : RAY_GRID + height, RAY_GRID : RAY_GRID + width]


@kernel
def _trace(distances: Array, eye: Array, ways: Array) -> Array:
    """For each of `ways` (n, 3), how many times it is taken from `eye` to the surface, or 0. All in voxels."""
    met = np.zeros(len(ways), np.float32)
    for ray in range(len(ways)):
        enter, leave = 0.0, np.inf
        for axis in range(3):
            first, last = -eye[axis] / ways[ray, axis], (distances.shape[axis] - 1 - eye[axis]) / ways[ray, axis]
            enter, leave = max(enter, min(first, last)), min(leave, max(first, last))
        x, y, z = ways[ray, 0], ways[ray, 1], ways[ray, 2]
        per_voxel = 1 / np.sqrt(x * x + y * y + z * z)
        stride, before = 0.0, 1.0
        while enter < leave:
            gap = _between(distances, eye[0] + enter * x, eye[1] + enter * y, eye[2] + enter * z) / PER_VOXEL
            if gap < 0:
                met[ray] = enter + stride * gap / (before - gap)
                break
            stride, before = max(gap, 0.5) * per_voxel, gap
            enter += stride
    return met


@kernel
def _between(grid: Array, x: float, y: float, z: float) -> float:
    i, j, k = min(int(x), grid.shape[0] - 2), min(int(y), grid.shape[1] - 2), min(int(z), grid.shape[2] - 2)
    a, b, c = x - i, y - j, z - k
    value = 0.0
    for di, share in ((0, 1 - a), (1, a)):
        near = (1 - c) * grid[i + di, j, k] + c * grid[i + di, j, k + 1]
        far = (1 - c) * grid[i + di, j + 1, k] + c * grid[i + di, j + 1, k + 1]
        value += share * ((1 - b) * near + b * far)
    return value
