"""How far one pose is from another, and the pose between two sets of points."""

import numpy as np

from core.arrays import Array
from core.geometry.pose import Pose


def add_error(measured: Pose, true: Pose, points: Array) -> float:
    """ADD: the mean distance between the points (n, 3) under the two poses."""
    return float(np.linalg.norm(measured.apply(points) - true.apply(points), axis=1).mean())


def pose_error(measured: Pose, true: Pose, at: Array) -> tuple[float, float]:
    """The translation of the point `at` in metres, and the rotation in radians."""
    return float(np.linalg.norm(measured.apply(at) - true.apply(at))), (true.inverse() @ measured).angle


def rigid_fit(source: Array, target: Array) -> Pose:
    """`target_from_source` for paired points (n, 3), by Kabsch's method."""
    left, _, right = np.linalg.svd((target - target.mean(axis=0)).T @ (source - source.mean(axis=0)))
    rotation = left @ np.diag([1, 1, np.linalg.det(left @ right)]) @ right
    return Pose(rotation, target.mean(axis=0) - rotation @ source.mean(axis=0))
