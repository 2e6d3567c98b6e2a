"""How far one pose is from another."""

import numpy as np

from core.arrays import Array
from core.geometry.pose import Pose


def add_error(measured: Pose, true: Pose, points: Array) -> float:
    """ADD: the mean distance between the points (n, 3) under the two poses."""
    return float(np.linalg.norm(measured.apply(points) - true.apply(points), axis=1).mean())


def pose_error(measured: Pose, true: Pose, at: Array) -> tuple[float, float]:
    """The shift of the point `at` in metres, and the turn in radians."""
    return float(np.linalg.norm(measured.apply(at) - true.apply(at))), (true.inverse() @ measured).angle
