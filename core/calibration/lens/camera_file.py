"""Camera files. Every tool writes the same few numbers, so one table of their names reads them all."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import cv2
import numpy as np
import yaml

from core.arrays import Array
from core.calibration.causes import CalibrationCause
from core.calibration.lens.models import BROWN_CONRADY, lens_from, model_name, require_known
from core.errors import BadInput, GeneralCause
from core.files import DAMAGE, MB, read_arrays, read_bytes, read_text, save, yaml_of
from core.geometry import Intrinsics
from core.imaging import MAX_SIDE_PX, Place, files_in, size_at

Fields = dict[str, Any]  # with names in lower case, less all but letters and digits

CAMERA_FILES = "Camera files (*.yml *.yaml *.xml *.json *.npz)"
OPENCV_SUFFIXES = (".yml", ".yaml", ".xml", ".json")
# Each quantity's spellings. Several names stand for as many numbers, of which a name in brackets may be missing.
SPELLINGS = {
    "camera matrix": (
        *("cameramatrix", "k", "intrinsicmatrix", "intrinsics", "intrinsic", "mtx", "camk", "matrix"),
        *("fx fy cx cy", "fx fy ppx ppy"),
    ),
    "distortion": (
        *("distortioncoefficients", "distortioncoeffs", "distcoeffs", "distcoeff", "distcoefs", "coeffs", "dist", "d"),
        *("distortion", "k1 k2 p1 p2 (k3)", "k1 k2 k3 k4"),
    ),
    "size": ("imagewidth imageheight", "width height", "cameraresolution", "resolution", "imagesize", "size", "dim"),
}
MODEL_KEYS = "cameramodel", "distortionmodel", "model", "modeltype", "lensmodel", "distortiontype", "distortion", "type"
FISHEYE_FLAGS = "fisheyemodel", "fisheye", "isfisheye", "usefisheye"
REALSENSE_MODELS = (
    "none",
    "modified_brown_conrady",
    "inverse_brown_conrady",
    "ftheta",
    "brown_conrady",
    "kannala_brandt4",
)
MAX_BYTES = MB
MAX_NUMBER = 1e7
MIN_FOCAL_RATIO = 0.1  # of the picture's width
MAX_SKEW_PX = 0.25
MAX_TANGENTIAL = 0.02
MAX_OFF_CENTRE_RATIO = 0.08  # of the pictures' size, for a file that does not state it
UNKNOWN = "it is not in the format of OpenCV, ROS, Kalibr or RealSense"


def read_camera(path: Path, pictures: Place | tuple[int, int] | None = None) -> Intrinsics:
    """A file that states no size is taken to be for `pictures`, or that size, if its centre lies at theirs."""
    try:
        cameras = list(islice(_cameras(_content(path)), 2))
        if len(cameras) != 1:
            raise ValueError("it holds several cameras. Keep only the one that took the photos" if cameras else UNKNOWN)
        model, terms = _distortion(fields := cameras[0])
        require_known(model)
        pinhole = _pinhole(_numbers(fields, "camera matrix"))
        size = _size(_numbers(fields, "size"), pinhole[2:], pictures)
        if min(pinhole[:2]) < MIN_FOCAL_RATIO * max(size):
            raise ValueError("its focal lengths are too short to be in pixels")
        return lens_from(size, pinhole.tolist(), model, terms)
    except ValueError as error:
        raise BadInput(
            f"{path.name} cannot be used as a camera file: {error}. Give another, or calibrate the camera from photos "
            "of a board.",
            CalibrationCause.CAMERA_FILE_INVALID,
        ) from None


def camera_file_in(place: Path) -> Path | None:
    """The camera file of a folder of photos, or of the folder that holds a video."""
    files = files_in(place if place.is_dir() else place.parent, OPENCV_SUFFIXES)
    return max((path for path in files if path.stem.lower() == "camera"), default=None)  # camera.yml comes first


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


def _content(path: Path) -> object:
    """Not by OpenCV's own parser, which a deeply nested file can crash, and which takes a word for a huge number."""
    if read_bytes(path, "camera file", MAX_BYTES).startswith(b"PK"):
        try:
            return {name: array.tolist() for name, array in read_arrays(path, MAX_BYTES).items()}
        except DAMAGE:
            raise ValueError("it is not a NumPy archive of plain numbers") from None
    # OpenCV's heading and its comments in JSON are no standard's.
    text = re.sub(r"(?m)^ *(%YAML|//).*", "", read_text(path, "camera file", MAX_BYTES))
    try:
        if text.lstrip().startswith("<"):
            return {node.tag: node.findtext("data") or node.text for node in ElementTree.fromstring(text.lstrip())}
        return json.loads(text) if text.lstrip().startswith("{") else yaml_of(text.replace("\t", " "))
    except json.JSONDecodeError as error:
        raise ValueError(f"line {error.lineno} is not valid JSON") from None
    except ElementTree.ParseError as error:
        raise ValueError(f"line {error.position[0]} is not valid XML") from None
    except RecursionError:
        raise ValueError(UNKNOWN) from None


def _cameras(content: object, outer: Fields | None = None, depth: int = 2) -> Iterator[Fields]:
    """The maps that hold a camera matrix, each with the fields of those round it."""
    if isinstance(content, dict):
        fields = {re.sub(r"^camera1?\.|[\W_]", "", str(name).lower()): value for name, value in content.items()}
        if _values(fields, "camera matrix"):
            yield (outer or {}) | fields
            return
        for inner in islice(fields.values(), 100 if depth else 0):
            yield from _cameras(inner, (outer or {}) | fields, depth - 1)


def _values(fields: Fields, quantity: str) -> list[Any]:
    """By the first of its spellings that the file has."""
    for names in map(str.split, SPELLINGS[quantity]):
        if all(name in fields for name in names if name[0] != "("):
            values = [fields.get(name.strip("()"), 0) for name in names]
            values = [value.get("data") if isinstance(value, dict) else value for value in values]
            if None not in values and not (names == ["distortion"] and _is_word(values[0])):
                return values
    return []


def _numbers(fields: Fields, quantity: str) -> Array:
    def flat(value: object, depth: int) -> list[Any]:
        if isinstance(value, list) and depth:
            return [number for item in value[:16] for number in flat(item, depth - 1)]
        return re.findall(r"[^\s,;x\[\]]+", value)[:16] if isinstance(value, str) else [value]

    try:
        numbers = np.array([float(number) for number in flat(_values(fields, quantity), 3)])
        if np.all(np.abs(numbers) < MAX_NUMBER):
            return numbers
    except (TypeError, ValueError, OverflowError):
        pass
    raise ValueError(f"its {quantity} is not made of numbers")


def _is_word(value: object) -> bool:
    return isinstance(value, str) and value.strip(' \n"')[:1].isalpha()


def _pinhole(numbers: Array) -> Array:
    """fx, fy, cx and cy. Open3D and MATLAB write the matrix column by column."""
    if len(numbers) == 4:
        return numbers
    if len(numbers) != 9:
        raise ValueError("its camera matrix is not 3 x 3 numbers")
    matrix = numbers.reshape(3, 3).T if numbers[6] else numbers.reshape(3, 3)
    if [matrix[1, 0], *matrix[2]] != [0, 0, 0, 1]:
        raise ValueError("its camera matrix is not of the form fx 0 cx, 0 fy cy, 0 0 1")
    if abs(matrix[0, 1]) > MAX_SKEW_PX:
        raise ValueError("its lens model, a pinhole with skew, is not supported")
    return matrix.flat[[0, 4, 2, 5]]


def _size(stated: Array, centre: Array, pictures: Place | tuple[int, int] | None) -> tuple[int, int]:
    if len(stated):
        if len(stated) != 2 or not all(1 <= side <= MAX_SIDE_PX and side.is_integer() for side in stated):
            raise ValueError(f"its image size is not two whole numbers up to {MAX_SIDE_PX}")
        sizes = [(int(stated[0]), int(stated[1]))]
    elif pictures is None:
        raise ValueError("it has no image_width and image_height")
    else:
        sizes = [pictures if isinstance(pictures, tuple) else size_at(pictures)]
    # NumPy's shapes give the height first, and a phone may have been calibrated upright.
    for size in (sizes[0], sizes[0][::-1]):
        if np.abs(centre / size - 0.5).max() < MAX_OFF_CENTRE_RATIO:
            return size
    if len(stated):
        return sizes[0]
    raise ValueError(
        "it states no size, and its centre at {:.0f}, {:.0f} is not that of pictures of {} x {}. If it is for that "
        "size, add image_width and image_height".format(*centre, *sizes[0])
    )


def _distortion(fields: Fields) -> tuple[str, list[float]]:
    """The model's name and its terms."""
    terms = _numbers(fields, "distortion")
    if not _values(fields, "distortion") and (
        keys := [key for key in fields if re.search("dist(?!ortionmodel)|coef|radial", key)]
    ):
        raise ValueError(f"its distortion, '{keys[0][:40]}', is in no known form")
    if any(isinstance(fields.get(key), list | dict) for key in (*MODEL_KEYS[:3], *FISHEYE_FLAGS)):
        raise ValueError("its lens model is not a name")  # as text, a few lines of YAML aliases can be gigabytes
    names = [value.strip(' \n"') for key in MODEL_KEYS if _is_word(value := fields.get(key, ""))]
    names += [name for number, name in enumerate(REALSENSE_MODELS) if str(fields.get("model")) == str(number)]
    names += ["fisheye" for key in FISHEYE_FLAGS if str(fields.get(key, 0)).strip().lower() in ("1", "1.0", "true")]
    stated = names or fields.keys() & set(FISHEYE_FLAGS)
    if not stated and len(terms) == 4 and terms.any() and ("d" in fields or np.abs(terms[2:]).max() > MAX_TANGENTIAL):
        raise ValueError("its four terms may be a fisheye's. Add 'camera_model: fisheye' or 'camera_model: pinhole'")
    return next((name for name in names if model_name(name) not in BROWN_CONRADY), ""), terms.tolist()
