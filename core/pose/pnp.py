"""The pose that best explains matched patches: PnP with each match weighted by its covariance."""

from __future__ import annotations

import numpy as np

from core.arrays import Array
from core.compiled import kernel
from core.geometry import Vector, along, project, row, transform

MAX_STEPS = 20
SHARED_ERROR = 4.0  # patches overlap and share their faults, so it takes this many to count as one
TOLERANCE = 4.0  # a match this many times the typical squared residual counts half


@kernel
def pixel_jacobian(focal: float, point: Vector, pivot: Vector, out: Array) -> None:
    """Fill `out` (2, 6) with how a point's pixel moves as the part rotates about `pivot`, then translates.

    All in the camera's axes. Lens distortion is left out: that changes the way to the best pose, hardly the pose.
    """
    x, y, z = point
    a, b, c = along(point, pivot, -1.0)
    rate, u, v = focal / z, x / z, y / z
    for column, (du, dv) in enumerate(
        ((-u * b, -c - v * b), (c + u * a, v * a), (-b, a), (1.0, 0.0), (0.0, 1.0), (-u, -v))
    ):
        out[0, column], out[1, column] = rate * du, rate * dv


@kernel
def add_match(jacobian: Array, match: Array, residual: Array, weight: float, matrix: Array, gradient: Array) -> None:
    """Add one match to the normal equations `matrix @ step = slope`."""
    xx, xy, yy = weight * match[2], weight * match[3], weight * match[4]
    for i in range(6):
        pull_x, pull_y = xx * jacobian[0, i] + xy * jacobian[1, i], xy * jacobian[0, i] + yy * jacobian[1, i]
        gradient[i] += pull_x * residual[0] + pull_y * residual[1]
        for j in range(6):
            matrix[i, j] += pull_x * jacobian[0, j] + pull_y * jacobian[1, j]


@kernel
def apply_twist(pose: Array, pivot: Vector, step: Array) -> None:
    """Rotate `pose` about `pivot` by the small rotation vector step[:3], then translate it by step[3:]."""
    x, y, z = step[0] / 2, step[1] / 2, step[2] / 2
    scale = 2 / (1 + x * x + y * y + z * z)  # Cayley's formula: a true rotation for any step
    for column in range(4):
        a, b, c = along((pose[0, column], pose[1, column], pose[2, column]), pivot, -1.0 if column == 3 else 0.0)
        d, e, f = y * c - z * b, z * a - x * c, x * b - y * a
        pose[0, column] += scale * (d + y * f - z * e)
        pose[1, column] += scale * (e + z * d - x * f)
        pose[2, column] += scale * (f + x * e - y * d)
    for axis in range(3):
        pose[axis, 3] += step[3 + axis]


@kernel
def invert(matrix: Array) -> None:
    """In place, by Gauss-Jordan: a positive definite matrix needs no pivoting."""
    size = len(matrix)
    for k in range(size):
        scale, matrix[k, k] = 1 / matrix[k, k], 1.0
        for j in range(size):
            matrix[k, j] *= scale
        for i in range(size):
            if i != k:
                factor, matrix[i, k] = matrix[i, k], 0.0
                for j in range(size):
                    matrix[i, j] -= factor * matrix[k, j]


@kernel
def residuals_of(lens: Array, pose: Array, points: Array, matches: Array, out: Array) -> float:
    """Fill `out` with each match's residual in x and y, and its weighted square. Returns the typical square."""
    for index in range(len(points)):
        x, y = project(lens, pose, row(points, index))
        dx, dy = matches[index, 0] - x, matches[index, 1] - y
        square = matches[index, 2] * dx * dx + 2 * matches[index, 3] * dx * dy + matches[index, 4] * dy * dy
        out[index, 0], out[index, 1], out[index, 2] = dx, dy, square
    # The geometric mean resists outliers much as the median does, with no sort; 1.123 is its value for unit noise.
    logs = 0.0
    for index in range(len(points)):
        logs += np.log(out[index, 2] + 1e-4)
    return np.exp(logs / max(len(points), 1)) / 1.123


@kernel
def fit_pose(lens: Array, pose: Array, centre: Vector, points: Array, matches: Array) -> tuple[Array, Array, float]:
    """Improve `pose` in place, by Gauss-Newton with Cauchy's weights.

    Returns the covariance (6, 6) of a rotation about `centre` and a translation, in the camera's axes; each match's
    residual in pixels, counted only in the directions that its patch constrains; and their typical weighted square.
    """
    residuals, jacobian, step = np.empty((len(points), 3)), np.empty((2, 6)), np.empty(6)
    covariance = np.empty((6, 6))
    typical = residuals_of(lens, pose, points, matches, residuals)
    for _ in range(MAX_STEPS):
        pivot, gradient = transform(pose, centre), np.zeros(6)
        covariance[:] = 0
        for index in range(len(points)):
            weight = 1 / (1 + residuals[index, 2] / (TOLERANCE * typical))
            pixel_jacobian(lens[0], transform(pose, row(points, index)), pivot, jacobian)
            add_match(jacobian, matches[index], residuals[index], weight, covariance, gradient)
        invert(covariance)
        gain = 0.0
        for i in range(6):
            step[i] = 0
            for j in range(6):
                step[i] += covariance[i, j] * gradient[j]
            gain += step[i] * gradient[i]
        apply_twist(pose, pivot, step)
        typical = residuals_of(lens, pose, points, matches, residuals)
        if not gain > 0.1 * typical:
            break
    apart = np.empty(len(points))
    for index in range(len(points)):
        xx, xy, yy = matches[index, 2], matches[index, 3], matches[index, 4]
        apart[index] = np.sqrt(residuals[index, 2] / ((xx + yy) / 2 + np.hypot((xx - yy) / 2, xy)))
    for i in range(6):
        for j in range(6):
            covariance[i, j] *= typical
    return covariance, apart, typical
