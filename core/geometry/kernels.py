"""Vectors, poses and projection for compiled loops, on tuples, which cost no allocation."""

from __future__ import annotations

import numpy as np

from core.arrays import Array
from core.compiled import kernel
from core.geometry.intrinsics import Intrinsics

Vector = tuple[float, float, float]


def packed_intrinsics(camera: Intrinsics) -> Array:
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
def rotate(pose: Array, vector: Vector) -> Vector:
    return dot(row(pose, 0), vector), dot(row(pose, 1), vector), dot(row(pose, 2), vector)


@kernel
def transform(pose: Array, point: Vector) -> Vector:
    return along(rotate(pose, point), (pose[0, 3], pose[1, 3], pose[2, 3]), 1.0)


@kernel
def camera_centre(pose: Array) -> Vector:
    """Where the camera is, in the board's frame."""
    eye = (0.0, 0.0, 0.0)
    for axis in range(3):
        eye = along(eye, row(pose, axis), -pose[axis, 3])
    return eye


@kernel
def facing(pose: Array, point: Vector, normal: Vector) -> float:
    """The cosine between a surface's normal and the way to the camera."""
    return -dot(unit(transform(pose, point)), rotate(pose, normal))


@kernel
def project(lens: Array, pose: Array, point: Vector) -> tuple[float, float]:
    """`Intrinsics.project` for compiled loops. A point behind the camera lands far outside any picture."""
    x, y, z = transform(pose, point)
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
def project_all(lens: Array, pose: Array, points: Array) -> Array:
    """(n, 2). OpenCV's takes several times as long, since it also works out every derivative."""
    pixels = np.empty((len(points), 2))
    for index in range(len(points)):
        pixels[index, 0], pixels[index, 1] = project(lens, pose, row(points, index))
    return pixels
