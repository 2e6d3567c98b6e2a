"""The one rigid transform."""

from __future__ import annotations

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import ArrayLike

from core.arrays import Array

RIGID_TOLERANCE = 1e-3  # admits a matrix that was printed with four decimals


@dataclass(frozen=True, eq=False)
class Pose:
    """`a_from_b` takes points in frame b to frame a, so frames cancel: `a_from_b @ b_from_c`."""

    rotation: Array  # (3, 3)
    translation: Array  # (3,)

    @staticmethod
    def identity() -> Pose:
        return Pose(np.eye(3), np.zeros(3))

    @staticmethod
    def from_translation(translation: ArrayLike) -> Pose:
        return Pose(np.eye(3), np.array(translation, float).reshape(3))

    @staticmethod
    def from_rotvec(rotvec: ArrayLike, translation: ArrayLike = (0, 0, 0)) -> Pose:
        return Pose(cv2.Rodrigues(np.array(rotvec, float))[0], np.array(translation, float).reshape(3))

    @staticmethod
    def from_matrix(matrix: ArrayLike) -> Pose:
        """Raises `ValueError` unless the 4 x 4 matrix is a rotation and a translation."""
        matrix = np.array(matrix, float)
        if matrix.shape != (4, 4) or not np.isfinite(matrix).all():
            raise ValueError("a pose must be 4 x 4 finite numbers")
        left, _, right = np.linalg.svd(matrix[:3, :3])
        pose = Pose(left @ right, matrix[:3, 3].copy())
        if np.linalg.det(pose.rotation) < 0 or np.abs(pose.matrix - matrix).max() > RIGID_TOLERANCE:
            raise ValueError("a pose must be a rotation and a translation, with 0 0 0 1 as its last row")
        return pose

    @staticmethod
    def looking_at(eye: ArrayLike, target: ArrayLike, down: ArrayLike) -> Pose:
        """`world_from_camera` for a camera at `eye` whose picture has `target` in the middle and `down` below."""
        ahead = np.subtract(target, eye, dtype=float)
        right = np.cross(np.asarray(down, float), ahead)
        axes = np.column_stack([right, np.cross(ahead, right), ahead])
        return Pose(axes / np.linalg.norm(axes, axis=0), np.array(eye, float))

    @property
    def matrix(self) -> Array:
        matrix = np.eye(4)
        matrix[:3, :3], matrix[:3, 3] = self.rotation, self.translation
        return matrix

    @property
    def rotvec(self) -> Array:
        # Through the quaternion, which stays exact near no turn and near a half turn (Shepperd's method).
        r = self.rotation
        twist = np.array([r[2, 1] - r[1, 2], r[0, 2] - r[2, 0], r[1, 0] - r[0, 1]])
        products = np.empty((4, 4))  # 4 q q^T, with q as xyzw
        products[:3, :3] = r + r.T + (1 - np.trace(r)) * np.eye(3)
        products[3, :3] = products[:3, 3] = twist
        products[3, 3] = 1 + np.trace(r)
        xyzw = products[np.argmax(np.diag(products))]
        xyzw = xyzw if xyzw[3] >= 0 else -xyzw
        sine = np.linalg.norm(xyzw[:3])
        return xyzw[:3] * (2 * np.arctan2(sine, xyzw[3]) / sine) if sine else np.zeros(3)

    @property
    def angle(self) -> float:
        return float(np.linalg.norm(self.rotvec))

    @property
    def distance(self) -> float:
        return float(np.linalg.norm(self.translation))

    def inverse(self) -> Pose:
        return Pose(self.rotation.T.copy(), -self.translation @ self.rotation)

    def apply(self, points: ArrayLike) -> Array:
        """Transform one point (3,) or many (..., 3)."""
        return np.asarray(points) @ self.rotation.T + self.translation

    def near(self, other: Pose, tolerance: tuple[float, float]) -> bool:
        """Whether they are less than so many metres and radians apart."""
        gap = self.inverse() @ other
        return gap.distance < tolerance[0] and gap.angle < tolerance[1]

    def towards(self, other: Pose, share: float) -> Pose:
        """That share of the way, in a straight line and about one axis."""
        step = self.inverse() @ other
        return self @ Pose.from_rotvec(share * step.rotvec, share * step.translation)

    def __matmul__(self, other: Pose) -> Pose:
        return Pose(self.rotation @ other.rotation, self.rotation @ other.translation + self.translation)
