"""The camera files of OpenCV, ROS, Kalibr and RealSense."""

from __future__ import annotations

import json
import re
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import cv2
import numpy as np
import yaml

from core.arrays import Array
from core.calibration.causes import CalibrationCause
from core.errors import BadInput, GeneralCause
from core.files import MB, read_text, save
from core.geometry import Intrinsics
from core.imaging import MAX_SIDE_PX

Fields = dict[str, Any]  # with names in lower case, less their underscores

CAMERA_FILES = "Camera files (*.yml *.yaml *.xml *.json)"
OPENCV_SUFFIXES = (".yml", ".yaml", ".xml", ".json")
# What each tool calls OpenCV's pinhole with radial and tangential distortion, or with none.
SUPPORTED = ("", "none", "pinhole", "plumb_bob", "rational_polynomial", "radtan", "radial-tangential", "brown_conrady")
# RealSense's two variations on it, which are a plain pinhole when all their terms are 0, as a D435's are.
SUPPORTED_IF_FLAT = ("inverse_brown_conrady", "modified_brown_conrady")
MAX_TERMS = 8
MAX_BYTES = MB
LARGEST = 1e7
SHORTEST_FOCAL = 0.1  # of the picture's width: a view of 157 degrees
UNKNOWN = "it is not in the format of OpenCV, ROS, Kalibr or RealSense"


class _Unsupported(ValueError):
    def __init__(self, model: str) -> None:
        super().__init__(f"its lens model, '{model[:40]}', is not supported (only the radial-tangential pinhole is)")


def read_camera(path: Path, pictures: object = None) -> Intrinsics:
    try:
        fields = _fields(read_text(path, "camera file", MAX_BYTES))
        return _kalibr(fields) if "cam0" in fields else _realsense(fields) if "ppx" in fields else _by_matrix(fields)
    except ValueError as error:
        raise BadInput(
            f"{path.name} cannot be used as a camera file: {error}. Give another, or calibrate the camera from photos "
            "of a board.",
            CalibrationCause.CAMERA_FILE_INVALID,
        ) from None


def save_camera(path: Path, camera: Intrinsics) -> None:
    """In OpenCV's format, as YAML, XML or JSON by the suffix."""
    if path.suffix.lower() not in OPENCV_SUFFIXES:
        raise BadInput(
            f"{path.name} is not a name for a camera file. End it in {', '.join(OPENCV_SUFFIXES)}.",
            GeneralCause.WRONG_USAGE,
        )
    storage = cv2.FileStorage(path.suffix.lower(), cv2.FILE_STORAGE_WRITE | cv2.FILE_STORAGE_MEMORY)
    storage.write("image_width", camera.size[0])
    storage.write("image_height", camera.size[1])
    storage.write("camera_matrix", camera.matrix)
    storage.write("distortion_coefficients", camera.distortion.reshape(1, -1))
    save(path, storage.releaseAndGetString().encode())


def save_ros_camera(path: Path, camera: Intrinsics) -> None:
    """As `camera_calibration_parsers` reads it."""

    def matrix(numbers: Array) -> Fields:
        return {"rows": numbers.shape[0], "cols": numbers.shape[1], "data": numbers.astype(float).ravel().tolist()}

    fields = {
        "image_width": int(camera.size[0]),
        "image_height": int(camera.size[1]),
        "camera_name": "camera",
        "camera_matrix": matrix(camera.matrix),
        "distortion_model": "plumb_bob" if len(camera.distortion) == 5 else "rational_polynomial",
        "distortion_coefficients": matrix(camera.distortion[None]),
        "rectification_matrix": matrix(np.eye(3)),
        "projection_matrix": matrix(camera.matrix @ np.eye(3, 4)),
    }
    save(path, yaml.safe_dump(fields, default_flow_style=None, sort_keys=False).encode())


def _fields(text: str) -> Fields:
    """Not by OpenCV's own parser, which a deeply nested file can crash, and which takes a word for a huge number."""
    if re.search(r"([\[{]\s*){10}", text):  # PyYAML takes a second to give up on deep nesting
        raise ValueError(UNKNOWN)
    try:
        if text.lstrip().startswith("<"):
            root = ElementTree.fromstring(text.lstrip())
            return _named({node.tag: _words_in(node) for node in root})
        text = re.sub(r"(?m)^ *(%YAML|//).*", "", text)  # OpenCV's heading and its comments in JSON are no standard's
        if text.lstrip().startswith("{"):
            return _named(json.loads(text))
        # This loader builds only text, lists and maps. `ros2 topic echo` ends each message with a line of dashes.
        return _named(next(yaml.load_all(text, yaml.BaseLoader), None))
    except yaml.MarkedYAMLError as error:
        raise ValueError(f"line {error.problem_mark.line + 1 if error.problem_mark else 1} is not valid YAML") from None
    except json.JSONDecodeError as error:
        raise ValueError(f"line {error.lineno} is not valid JSON") from None
    except ElementTree.ParseError as error:
        raise ValueError(f"line {error.position[0]} is not valid XML") from None
    except (yaml.YAMLError, RecursionError):
        raise ValueError(UNKNOWN) from None


def _words_in(node: ElementTree.Element) -> str | list[str]:
    """A matrix's numbers, or else the one value."""
    data = node.findtext("data")
    return (node.text or "").strip().strip('"') if data is None else data.split()


def _by_matrix(fields: Fields) -> Intrinsics:
    """OpenCV's file, ROS's file, or ROS's CameraInfo message."""
    if _word(fields, "fisheyemodel") not in ("", "0", "0.0", "false"):
        raise _Unsupported("fisheye")
    _require_supported(_word(fields, "distortionmodel"))
    size = np.append(_numbers(fields, "image_width", "width"), _numbers(fields, "image_height", "height"))
    distortion = _numbers(fields, "distortion_coefficients", "dist_coeffs", "d")
    return _checked(size, _numbers(fields, "camera_matrix", "k"), distortion)


def _kalibr(chain: Fields) -> Intrinsics:
    fields = _named(chain["cam0"])
    for key in ("cameramodel", "distortionmodel"):
        _require_supported(_word(fields, key))
    if "cam1" in chain:
        raise ValueError("it is a chain of several cameras. Keep only the one that took the photos, named cam0")
    pinhole = _numbers(fields, "intrinsics")
    return _checked(_numbers(fields, "resolution"), _matrix(pinhole), _numbers(fields, "distortion_coeffs"))


def _realsense(fields: Fields) -> Intrinsics:
    distortion = _numbers(fields, "coeffs") if "coeffs" in fields else np.zeros(5)
    model = (_word(fields, "model") or _word(fields, "distortionmodel")).removeprefix("distortion.")
    if distortion.any() and model in ("", "none"):
        raise ValueError("it has coeffs, but does not name their model")
    if distortion.any() or model not in SUPPORTED_IF_FLAT:
        _require_supported(model)
    size = np.append(_numbers(fields, "width"), _numbers(fields, "height"))
    pinhole = np.concatenate([_numbers(fields, key) for key in ("fx", "fy", "ppx", "ppy")])
    return _checked(size, _matrix(pinhole), distortion)


def _checked(size: Array, matrix: Array, distortion: Array) -> Intrinsics:
    if len(size) != 2 or not all(1 <= side <= MAX_SIDE_PX and side.is_integer() for side in size):
        raise ValueError(f"its image size is not two whole numbers up to {MAX_SIDE_PX}")
    if len(matrix) != 9 or not np.all(np.abs(matrix) < LARGEST):
        raise ValueError("its camera_matrix is not 3 x 3 numbers")
    if list(matrix[[3, 6, 7, 8]]) != [0, 0, 0, 1]:
        raise ValueError("its camera_matrix is not of the form fx 0 cx, 0 fy cy, 0 0 1")
    if min(matrix[0], matrix[4]) < SHORTEST_FOCAL * size.max():
        raise ValueError("its focal lengths are too short to be in pixels")
    if matrix[1]:
        raise _Unsupported("pinhole with skew")
    if len(distortion) not in (0, 4, 5, 8, 12, 14) or not np.all(np.abs(distortion) < LARGEST):
        raise ValueError("its distortion coefficients are not 4, 5 or 8 numbers")
    if distortion[MAX_TERMS:].any():
        raise _Unsupported("tilted sensor" if distortion[12:].any() else "thin prism")
    terms = np.pad(distortion, (0, max(5 - len(distortion), 0)))[:MAX_TERMS]
    return Intrinsics((int(size[0]), int(size[1])), matrix.reshape(3, 3), terms)


def _require_supported(model: str) -> None:
    if model not in SUPPORTED:
        raise _Unsupported(model)


def _word(fields: Fields, key: str) -> str:
    if isinstance(value := fields.get(key, ""), list | dict):  # as text, a few lines of YAML aliases can be gigabytes
        raise ValueError("its lens model is not a name")
    return str(value).strip().lower()


def _matrix(pinhole: Array) -> Array:
    if len(pinhole) != 4:
        raise ValueError("its intrinsics are not two focal lengths and a centre")
    fx, fy, cx, cy = pinhole
    return np.array([fx, 0, cx, 0, fy, cy, 0, 0, 1])


def _numbers(fields: Fields, *names: str) -> Array:
    """Flat, from the first of the names that the file has."""
    found = [fields[key] for name in names if (key := name.replace("_", "")) in fields]
    if not found:
        raise ValueError(f"it has no {names[0]}")
    value: Any = found[0].get("data") if isinstance(found[0], dict) else found[0]
    rows = value[:16] if isinstance(value, list) else [value]
    try:
        return np.array([float(number) for row in rows for number in (row[:16] if isinstance(row, list) else [row])])
    except (TypeError, ValueError, OverflowError):
        raise ValueError(f"its {names[0]} is not made of numbers") from None


def _named(content: object) -> Fields:
    if not isinstance(content, dict):
        raise ValueError(UNKNOWN)
    return {str(name).lower().replace("_", ""): value for name, value in content.items()}
