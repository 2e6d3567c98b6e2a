"""OpenCV's camera calibration file."""

from __future__ import annotations

from pathlib import Path

import cv2
import numpy as np

from core.calibration.text_file import read_text
from core.errors import BadInput
from core.geometry import Intrinsics

KEYS = ("image_width", "image_height", "camera_matrix", "distortion_coefficients")
PINHOLE_MODELS = ("", "plumb_bob", "rational_polynomial")
MOST_TERMS = 8
MOST_BRACKETS = 5000  # OpenCV's parser recurses into each, and a few thousand more would overflow the stack


def read_camera(path: Path) -> Intrinsics:
    try:
        return _parsed(read_text(path, "camera file"))
    except ValueError as error:
        raise BadInput(
            f"{path.name} cannot be used as a camera file: {error}. Give a file that OpenCV wrote, "
            f"with {', '.join(KEYS)}, or give none and let the photos calibrate the camera."
        ) from None


def _parsed(text: str) -> Intrinsics:
    if text.count("[") + text.count("{") > MOST_BRACKETS:
        raise ValueError("it holds far more than a calibration")
    try:
        storage = cv2.FileStorage(text.lstrip(), cv2.FILE_STORAGE_READ | cv2.FILE_STORAGE_MEMORY)
        if missing := [key for key in KEYS if storage.getNode(key).empty()]:
            raise ValueError(f"it has no {missing[0]}")
        width, height = (storage.getNode(key).real() for key in KEYS[:2])
        matrix, distortion = (np.array(storage.getNode(key).mat(), float) for key in KEYS[2:])
        fisheye = storage.getNode("fisheye_model").real() == 1
        model = storage.getNode("distortion_model").string()
    except (cv2.error, SystemError):  # the bindings turn an error in a constructor into SystemError
        raise ValueError("it is not in OpenCV's YAML, XML or JSON format") from None

    if fisheye or model not in PINHOLE_MODELS:
        raise ValueError("its lens model is not OpenCV's pinhole with radial and tangential distortion")
    if not all(1 <= side < 10**6 and side.is_integer() for side in (width, height)):
        raise ValueError("its image size is not two whole numbers")
    if matrix.shape != (3, 3) or not np.isfinite(matrix).all() or min(matrix[0, 0], matrix[1, 1]) <= 0:
        raise ValueError("its camera_matrix is not 3 x 3 with positive focal lengths")
    if matrix[0, 1] or matrix[1, 0] or list(matrix[2]) != [0, 0, 1]:
        raise ValueError("its camera_matrix is not of the form fx 0 cx, 0 fy cy, 0 0 1")
    distortion = distortion.ravel()
    if len(distortion) not in (4, 5, 8, 12, 14) or not np.isfinite(distortion).all() or distortion[MOST_TERMS:].any():
        raise ValueError("its distortion_coefficients are not 4, 5 or 8 numbers")
    terms = np.pad(distortion, (0, 1)) if len(distortion) == 4 else distortion[:MOST_TERMS]
    return Intrinsics((int(width), int(height)), matrix, terms)
