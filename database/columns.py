"""Column types that hold the program's own values as JSON."""

from __future__ import annotations

from collections.abc import Callable
from datetime import UTC, datetime
from math import isnan
from typing import Any

import numpy as np
from pydantic import TypeAdapter
from sqlalchemy import JSON, DateTime, Dialect, TypeDecorator

from core.calibration import Calibration, CalibrationVerdict, Mount
from core.calibration.boards import BOARD_ADAPTER
from core.geometry import Box, Intrinsics, Pose
from core.jobs import Handshake
from core.jobs.steps import STEPS_ADAPTER
from core.landmarks import Marking, Origin
from core.motion import TaughtLayout
from core.parts import PartFrame


class Coded(TypeDecorator[Any]):
    impl = JSON(none_as_null=True)
    cache_ok = True

    def __init__(self, encode: Callable[[Any], Any], decode: Callable[[Any], Any]) -> None:
        super().__init__()
        self.encode, self.decode = encode, decode

    def process_bind_param(self, value: object, dialect: Dialect) -> object:
        return None if value is None else self.encode(value)

    def process_result_value(self, value: object, dialect: Dialect) -> object:
        return None if value is None else self.decode(value)


class UtcDateTime(TypeDecorator[datetime]):
    """SQLite keeps no time zone, so every time is stored in UTC."""

    impl = DateTime
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and value.astimezone(UTC).replace(tzinfo=None)

    def process_result_value(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and value.replace(tzinfo=UTC)


def _validated(adapter: TypeAdapter[Any]) -> Coded:
    return Coded(lambda value: adapter.dump_python(value, mode="json"), adapter.validate_python)


def _encode_camera(camera: Intrinsics) -> dict[str, Any]:
    return {"size": list(camera.size), "matrix": camera.matrix.tolist(), "distortion": camera.distortion.tolist()}


def _decode_camera(fields: dict[str, Any]) -> Intrinsics:
    return Intrinsics(tuple(fields["size"]), np.array(fields["matrix"]), np.array(fields["distortion"]))


def _encode_frame(frame: PartFrame) -> dict[str, Any]:
    return {
        "board_from_part": frame.board_from_part.matrix.tolist(),
        "box": [frame.box.low.tolist(), frame.box.high.tolist()],
        "points": {name: point.tolist() for name, point in frame.points.items()},
        "grasps": {name: pose.matrix.tolist() for name, pose in frame.grasps.items()},
        "seats": {name: pose.matrix.tolist() for name, pose in frame.seats.items()},
    }


def _decode_frame(fields: dict[str, Any]) -> PartFrame:
    points = {name: np.array(point) for name, point in fields["points"].items()}
    grasps, seats = (
        {name: Pose.from_matrix(matrix) for name, matrix in fields.get(kind, {}).items()}
        for kind in ("grasps", "seats")
    )
    return PartFrame(Pose.from_matrix(fields["board_from_part"]), Box(*np.array(fields["box"])), points, grasps, seats)


def _encode_marking(marking: Marking) -> dict[str, Any]:
    """A landmark is its pixel, "hidden", or null while it has yet to be clicked."""
    instances = [
        ["hidden" if hidden else None if isnan(pixel[0]) else pixel for pixel, hidden in zip(*instance, strict=True)]
        for instance in zip(marking.pixels.tolist(), marking.hidden.tolist(), strict=True)
    ]
    fields = {"landmarks": marking.hidden.shape[1], "origin": marking.origin, "doubt": marking.doubt}
    return fields | {"instances": instances}


def _decode_marking(fields: dict[str, Any]) -> Marking:
    marks, shape = [mark for instance in fields["instances"] for mark in instance], (-1, fields["landmarks"])
    pixels = np.array([mark if isinstance(mark, list) else (np.nan, np.nan) for mark in marks], float)
    hidden = np.array([mark == "hidden" for mark in marks], bool)
    return Marking(pixels.reshape(*shape, 2), hidden.reshape(shape), Origin(fields["origin"]), fields["doubt"])


def _encode_mounting(calibration: Calibration) -> dict[str, Any]:
    poses = {name: pose.matrix.tolist() for name in _MOUNTING_POSES if (pose := getattr(calibration, name))}
    return {"mount": calibration.mount, "poses": poses, "verdicts": _VERDICTS.dump_python(dict(calibration.verdicts))}


def _decode_mounting(fields: dict[str, Any]) -> Calibration:
    poses: dict[str, Any] = {name: Pose.from_matrix(matrix) for name, matrix in fields["poses"].items()}
    return Calibration(mount=Mount(fields["mount"]), verdicts=_VERDICTS.validate_python(fields["verdicts"]), **poses)


def _encode_place(place: object) -> object:
    match place:
        case Pose():
            return {"pose": place.matrix.tolist()}
        case Box():
            return {"box": [place.low.tolist(), place.high.tolist()]}
        case np.ndarray():
            return {"point": place.tolist()}
        case tuple():
            return list(map(_encode_place, place))
    return place


def _decode_place(coded: object) -> Any:  # noqa: ANN401
    match coded:
        case {"pose": matrix}:
            return Pose.from_matrix(matrix)
        case {"box": corners}:
            return Box(*np.array(corners))
        case {"point": point}:
            return np.array(point)
        case list():
            return tuple(map(_decode_place, coded))
    return coded


_MOUNTING_POSES = "hand_eye", "board_pose", "flange_from_tool"
_VERDICTS = TypeAdapter(dict[str, CalibrationVerdict])

BOARD = _validated(BOARD_ADAPTER)
STEPS = _validated(STEPS_ADAPTER)
HANDSHAKE = _validated(TypeAdapter(Handshake))
POSE = Coded(lambda pose: pose.matrix.tolist(), Pose.from_matrix)
CAMERA = Coded(_encode_camera, _decode_camera)
FRAME = Coded(_encode_frame, _decode_frame)
MARKING = Coded(_encode_marking, _decode_marking)
JUDGEMENT = _validated(TypeAdapter(CalibrationVerdict))
MOUNTING = Coded(_encode_mounting, _decode_mounting)
TAUGHT = Coded(
    lambda taught: {name: _encode_place(place) for name, place in vars(taught).items()},
    lambda fields: TaughtLayout(**{name: _decode_place(coded) for name, coded in fields.items()}),
)
