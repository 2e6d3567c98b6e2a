"""Pictures with their lenses and poses, packed so that compiled loops can project into them and sample them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import cv2
import numpy as np

from core.arrays import Array, Image
from core.compiled import kernel
from core.geometry import Box, Intrinsics, Pose
from core.images import grey

LEVELS = 4  # pixel i of a level lies on pixel 2 i of the level below
Vector = tuple[float, float, float]
Warp = tuple[float, float, float, float]  # a 2 x 2 matrix, row by row


@dataclass(frozen=True, eq=False)
class Shot:
    """The piece of one photo that shows the part."""

    image: Image  # grey for patches; edges may show in colour alone
    camera: Intrinsics
    camera_from_board: Pose

    @staticmethod
    def cut(
        image: Image, camera: Intrinsics, camera_from_board: Pose, corners: Array, margin: int, colour: bool = False
    ) -> Shot | None:
        """The piece round `corners` (n, 3), or None when they are out of the picture."""
        lens, pose = lens_of(camera), camera_from_board.matrix
        left, top, right, bottom = _bounds(lens, pose, corners, margin, *camera.size)
        if right <= left or bottom <= top:
            return None
        matrix = camera.matrix.copy()
        matrix[:2, 2] -= left, top
        piece = Intrinsics((right - left, bottom - top), matrix, camera.distortion)
        window = image[top:bottom, left:right]
        return Shot(window if colour else grey(window), piece, camera_from_board)

    def halved(self) -> Shot:
        image = _halved_as_light(self.image)
        matrix = np.diag([0.5, 0.5, 1]) @ self.camera.matrix
        return replace(self, image=image, camera=Intrinsics(image.shape[1::-1], matrix, self.camera.distortion))

    @property
    def eye(self) -> Array:
        return self.camera_from_board.inverse().translation

    def project(self, points: Array) -> Array:
        return self.camera.project(self.camera_from_board.apply(points))

    def places_of(self, points: Array) -> tuple[Array, Array]:
        """Rows and columns that index the image at the points, or as near as it reaches."""
        columns, rows = np.clip(np.round(self.project(points)), 0, np.subtract(self.camera.size, 1)).astype(int).T
        return rows, columns

    def rays(self, pixels: Array) -> Array:
        """In the board's axes, each one unit deep."""
        return self.camera.rays(pixels) @ self.camera_from_board.rotation

    def span(self, box: Box) -> float:
        """How many pixels the box's diagonal would cover."""
        return self.camera.focal * box.diagonal / float(np.linalg.norm(self.camera_from_board.apply(box.centre)))


class Pyramids(NamedTuple):
    """Shots as the compiled loops take them."""

    pixels: Array  # every level of every shot, end to end
    layout: Array  # (shots, LEVELS, 3): start in `pixels`, width, height
    lenses: Array  # (shots, 12)
    poses: Array  # (shots, 4, 4) camera_from_board

    @staticmethod
    def of(shots: Sequence[Shot], exact: bool = True) -> Pyramids:
        """Upper levels need not be `exact` if they only lead the way to level 0."""
        halved = _halved_as_light if exact else cv2.pyrDown
        images, layout, start = [], [], 0
        for shot in shots:
            image = shot.image
            for level in range(LEVELS):
                image = halved(image) if level else image
                images.append(image.ravel())
                layout.append((start, image.shape[1], image.shape[0]))
                start += image.size
        return Pyramids(
            np.concatenate(images),
            np.array(layout, np.int64).reshape(-1, LEVELS, 3),
            np.array([lens_of(shot.camera) for shot in shots]),
            np.array([shot.camera_from_board.matrix for shot in shots]),
        )


def _halved_as_light(image: Image) -> Image:
    """A lens blurs light, which is about the square of a grey level. Blurring the levels would misplace edges."""
    light = cv2.pyrDown(np.square(image, dtype=np.uint16))
    return cv2.convertScaleAbs(np.sqrt(light, dtype=np.float32))


def lens_of(camera: Intrinsics) -> Array:
    """fx, fy, cx, cy and OpenCV's eight distortion terms."""
    lens = np.zeros(12)
    lens[:4] = camera.matrix.flat[[0, 4, 2, 5]]
    lens[4 : 4 + len(camera.distortion)] = camera.distortion
    return lens


@kernel
def row(vectors: Array, index: int) -> Vector:
    return vectors[index, 0], vectors[index, 1], vectors[index, 2]


@kernel
def dot(a: Vector, b: Vector) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@kernel
def cross(a: Vector, b: Vector) -> Vector:
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]


@kernel
def along(start: Vector, direction: Vector, length: float) -> Vector:
    return start[0] + length * direction[0], start[1] + length * direction[1], start[2] + length * direction[2]


@kernel
def unit(vector: Vector) -> Vector:
    return along((0.0, 0.0, 0.0), vector, 1 / np.sqrt(dot(vector, vector)))


@kernel
def tangents(normal: Vector) -> tuple[Vector, Vector]:
    """Two unit vectors across a unit normal."""
    x, y, z = normal
    first = unit((-y, x, 0.0) if abs(z) < 0.7 else (0.0, -z, y))
    return first, cross(normal, first)


@kernel
def turned(pose: Array, vector: Vector) -> Vector:
    return dot(row(pose, 0), vector), dot(row(pose, 1), vector), dot(row(pose, 2), vector)


@kernel
def moved(pose: Array, point: Vector) -> Vector:
    return along(turned(pose, point), (pose[0, 3], pose[1, 3], pose[2, 3]), 1.0)


@kernel
def eye_of(pose: Array) -> Vector:
    """Where the camera is, in the board's frame."""
    eye = (0.0, 0.0, 0.0)
    for axis in range(3):
        eye = along(eye, row(pose, axis), -pose[axis, 3])
    return eye


@kernel
def facing(pose: Array, point: Vector, normal: Vector) -> float:
    """The cosine between a surface's normal and the way to the camera."""
    return -dot(unit(moved(pose, point)), turned(pose, normal))


@kernel
def project(lens: Array, pose: Array, point: Vector) -> tuple[float, float]:
    """`Intrinsics.project` for compiled loops. A point behind the camera lands far outside any picture."""
    x, y, z = moved(pose, point)
    if not z > 1e-6:
        return -1e9, -1e9
    x, y = x / z, y / z
    r2 = x * x + y * y
    radial = (1 + r2 * (lens[4] + r2 * (lens[5] + r2 * lens[8]))) / (
        1 + r2 * (lens[9] + r2 * (lens[10] + r2 * lens[11]))
    )
    u = x * radial + 2 * lens[6] * x * y + lens[7] * (r2 + 2 * x * x)
    v = y * radial + 2 * lens[7] * x * y + lens[6] * (r2 + 2 * y * y)
    return lens[0] * u + lens[2], lens[1] * v + lens[3]


@kernel
def _bounds(lens: Array, pose: Array, points: Array, margin: int, width: int, height: int) -> tuple[int, int, int, int]:
    left, top, right, bottom = np.inf, np.inf, -np.inf, -np.inf
    for index in range(len(points)):
        x, y, z = moved(pose, row(points, index))
        if z < 1e-6:
            return 0, 0, width, height
        # Far outside the picture a distortion polynomial folds back, so the plain pinhole has a say too.
        for u, v in (project(lens, pose, row(points, index)), (lens[0] * x / z + lens[2], lens[1] * y / z + lens[3])):
            left, top, right, bottom = min(left, u), min(top, v), max(right, u), max(bottom, v)
    return (
        int(min(max(left - margin, 0.0), width)),
        int(min(max(top - margin, 0.0), height)),
        int(min(max(right + margin, 0.0), width)),
        int(min(max(bottom + margin, 0.0), height)),
    )


@kernel
def sample(pixels: Array, place: Array, x: float, y: float, step: Warp, out: Array) -> bool:
    """Fill the square `out` from the level at `place`, centred on (x, y). False if it would leave the picture."""
    side, width = len(out), np.uint64(place[1])
    half = (side - 1) / 2
    reach_x, reach_y = half * (abs(step[0]) + abs(step[1])), half * (abs(step[2]) + abs(step[3]))
    if not (reach_x + 0.01 < x < place[1] - 1.01 - reach_x and reach_y + 0.01 < y < place[2] - 1.01 - reach_y):
        return False
    start, one = np.uint64(place[0]), np.uint64(1)  # unsigned, which spares the test for negative indices
    across_x, across_y = np.float32(step[0]), np.float32(step[2])
    for i in range(side):
        first_x = np.float32(x - half * step[0] + (i - half) * step[1])
        first_y = np.float32(y - half * step[2] + (i - half) * step[3])
        for j in range(side):
            u, v = first_x + np.float32(j) * across_x, first_y + np.float32(j) * across_y
            column, line = np.int32(u), np.int32(v)
            a, b = u - np.float32(column), v - np.float32(line)
            at = start + np.uint64(line) * width + np.uint64(column)
            upper, lower = np.float32(pixels[at]), np.float32(pixels[at + width])
            upper += a * (np.float32(pixels[at + one]) - upper)
            lower += a * (np.float32(pixels[at + width + one]) - lower)
            out[i, j] = upper + b * (lower - upper)
    return True
