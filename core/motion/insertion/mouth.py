"""Seeing that a socket is empty, without depth: its mouth must look as it did in the demonstration.

The mouth is a grid of points on the socket's face, each with its grey. A plug that stands in the socket covers them.
"""

from __future__ import annotations

import cv2
import numpy as np

from core.arrays import Array, Image
from core.geometry import Intrinsics, Pose
from core.imaging import grey, sampled

POINTS = 200
MIN_HALF_SIZE_M = 0.005  # otherwise it reaches as far as the landmarks
BLUR_M = 0.0004
MIN_CONTRAST = 2.0  # grey levels, as a standard deviation


def taught_mouth(photo: Image, camera: Intrinsics, camera_from_entry: Pose, landmarks: Array) -> Array:
    """(n, 4): points in the entry frame, and their greys. Empty if the photo does not show them all."""
    half = np.abs(landmarks[:, :2]).max(axis=0).clip(min=MIN_HALF_SIZE_M)
    counts = np.rint(half * np.sqrt(POINTS / half.prod())).astype(int)
    x, y = np.meshgrid(*map(np.linspace, -half, half, counts))
    points = np.column_stack([x.ravel(), y.ravel(), np.full(x.size, landmarks[:, 2].mean())])
    greys = _greys(photo, camera, camera_from_entry.apply(points), np.zeros(2))
    return np.empty((0, 4)) if greys is None else np.column_stack([points, greys.round()])


def likeness(mouth: Array, image: Image, camera: Intrinsics, camera_from_socket: Pose, shift_px: Array) -> float:
    """The normalised cross-correlation with the taught greys, or 0 if there is nothing to compare."""
    greys = _greys(image, camera, camera_from_socket.apply(mouth[:, :3]), shift_px) if len(mouth) else None
    return 0.0 if greys is None else float(np.corrcoef(greys, mouth[:, 3])[0, 1])


def _greys(image: Image, camera: Intrinsics, points: Array, shift_px: Array) -> Array | None:
    pixels, sigma = camera.project(points) + shift_px, BLUR_M * camera.focal / points[:, 2].mean()
    if sigma <= 0 or np.any((pixels < 0) | (pixels >= camera.size)):
        return None
    (left, top), (right, bottom) = (pixels.min(axis=0) - 3 * sigma).clip(0).astype(int), pixels.max(axis=0) + 3 * sigma
    window = grey(image[top : int(bottom) + 1, left : int(right) + 1]).astype(np.float32)
    greys = sampled(cv2.GaussianBlur(window, (0, 0), sigma), pixels[None, :, 0] - left, pixels[None, :, 1] - top)[0]
    return greys.astype(float) if greys.std() > MIN_CONTRAST else None
