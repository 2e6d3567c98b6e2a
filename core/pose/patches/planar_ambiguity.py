"""The pose of a part that shows mostly one flat face.

Such a face looks much the same when it tilts the other way, and hardly fixes its own tilt, so that a few chance
matches beside it can hold it at a wrong one.
"""

from __future__ import annotations

import numpy as np

from core.arrays import Array
from core.compiled import kernel
from core.geometry import Vector, along, dot, rotate, row, transform, unit
from core.pose.pnp import SHARED_ERROR, apply_twist, fit_pose

SAME_FACE = 0.8  # the cosine between normals
MOSTLY = 0.6  # of the matches


@kernel
def fit_best_tilt(
    lens: Array, pose: Array, centre: Vector, points: Array, normals: Array, matches: Array
) -> tuple[Array, Array]:
    """`fit_pose`, also tried from where the main face alone puts the part, tilted either way."""
    covariance, residuals, typical = fit_pose(lens, pose, centre, points, matches)
    face, middle, normal = _main_face(points, normals)
    if face.sum() < MOSTLY * len(points):
        return covariance, residuals
    for other in (pose.copy(), _mirrored_tilt(pose, middle, normal)):
        fit_pose(lens, other, centre, points[face], matches[face])
        other_covariance, other_residuals, other_typical = fit_pose(lens, other, centre, points, matches)
        if not np.isfinite(other_typical):
            continue
        apart = _apart(pose, other, centre)
        odds = np.exp(-len(points) / SHARED_ERROR * abs(np.log(other_typical / typical)))
        if other_typical < typical:
            pose[:], covariance, residuals, typical = other, other_covariance, other_residuals, other_typical
        # Where neither fits clearly better, the pose may be out by the whole difference.
        covariance += np.outer(apart, apart) * (odds / (1 + odds))
    return covariance, residuals


@kernel
def _main_face(points: Array, normals: Array) -> tuple[Array, Vector, Vector]:
    """Which patches face the commonest way, their middle and their normal."""
    face = np.ones(len(points), np.bool_)
    for _ in range(3):
        middle = normal = (0.0, 0.0, 0.0)
        share = 1 / max(face.sum(), 1)
        for index in range(len(points)):
            weight = share * face[index]
            middle, normal = along(middle, row(points, index), weight), along(normal, row(normals, index), weight)
        normal = unit(normal)
        for index in range(len(points)):
            face[index] = dot(row(normals, index), normal) > SAME_FACE
    return face, middle, normal


@kernel
def _mirrored_tilt(pose: Array, middle: Vector, normal: Vector) -> Array:
    """The pose that shows a face's `normal` mirrored about the line of sight to its `middle`."""
    pivot, other = transform(pose, middle), pose.copy()
    (a, b, c), (x, y, z) = rotate(pose, normal), pivot
    scale = 2 / (a * x + b * y + c * z)  # `apply_twist` turns by twice the arc tangent of half its step
    apply_twist(other, pivot, np.array([b * z - c * y, c * x - a * z, a * y - b * x, 0.0, 0.0, 0.0]) * scale)
    return other


@kernel
def _apart(pose: Array, other: Array, centre: Vector) -> Array:
    """The rotation (by its sine) and the translation of `centre` from one pose to the other."""
    apart = np.empty(6)
    translation = along(transform(other, centre), transform(pose, centre), -1.0)
    for axis in range(3):
        j, k = (axis + 1) % 3, (axis + 2) % 3
        apart[axis] = (dot(row(other, k), row(pose, j)) - dot(row(other, j), row(pose, k))) / 2
        apart[3 + axis] = translation[axis]
    return apart
