"""The camera model: OpenCV's pinhole with lens distortion. Pixel centres are at whole numbers."""

from __future__ import annotations

from dataclasses import dataclass, field, replace

import cv2
import numpy as np
from numpy.typing import ArrayLike

from core.arrays import Array, Image
from core.errors import BadInput
from core.geometry.causes import GeometryCause

_UNTIL_EXACT = (cv2.TERM_CRITERIA_COUNT + cv2.TERM_CRITERIA_EPS, 200, 1e-5)


@dataclass(frozen=True, eq=False)
class Intrinsics:
    size: tuple[int, int]  # width, height
    matrix: Array  # (3, 3)
    distortion: Array = field(default_factory=lambda: np.zeros(5))  # k1 k2 p1 p2 [k3 [k4 k5 k6]]

    @staticmethod
    def pinhole(size: tuple[int, int], focal: float) -> Intrinsics:
        width, height = size
        return Intrinsics(size, np.array([[focal, 0, (width - 1) / 2], [0, focal, (height - 1) / 2], [0, 0, 1]]))

    @property
    def focal(self) -> float:
        return float(self.matrix[0, 0] + self.matrix[1, 1]) / 2

    def project(self, points: ArrayLike) -> Array:
        """Pixels (n, 2) of points (n, 3) in the camera's frame, which must be in front of it."""
        points = np.ascontiguousarray(points, float).reshape(-1, 3)
        if not len(points):
            return np.zeros((0, 2))
        return cv2.projectPoints(points, np.zeros(3), np.zeros(3), self.matrix, self.distortion)[0].reshape(-1, 2)

    def rays(self, pixels: ArrayLike) -> Array:
        """For pixels (n, 2), the points (n, 3) at a depth of 1 that project to them."""
        pixels = np.ascontiguousarray(pixels, float).reshape(-1, 1, 2)
        rays = np.ones((len(pixels), 3))
        if len(pixels):
            rays[:, :2] = cv2.undistortPoints(pixels, self.matrix, self.distortion, criteria=_UNTIL_EXACT)[:, 0]
        return rays

    def resampled(self, size: tuple[int, int], new_from_old: Array) -> Intrinsics:
        """The same lens for a cropped or scaled picture. `new_from_old` (3, 3) maps its pixels."""
        return replace(self, size=size, matrix=new_from_old @ self.matrix)

    def require_size(self, image: Image, name: str) -> None:
        height, width = image.shape[:2]
        if (width, height) != self.size and (height, width) == self.size:
            raise BadInput(
                f"{name} lies on its side: it is {width} x {height} pixels, and the camera calibration is for "
                f"{height} x {width}. Hold the camera as it was calibrated, and do not turn its photos afterwards.",
                GeometryCause.PICTURE_SIZE,
            )
        if (width, height) != self.size:
            raise BadInput(
                f"{name} is {width} x {height} pixels, but the camera calibration is for "
                f"{self.size[0]} x {self.size[1]}. Use the calibration of the camera that took it, at that size.",
                GeometryCause.PICTURE_SIZE,
            )
