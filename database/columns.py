"""Column types that hold the program's own values as JSON."""

from __future__ import annotations

from collections.abc import Callable
from datetime import UTC, datetime
from math import isnan
from typing import Any

import numpy as np
from pydantic import BaseModel, TypeAdapter, create_model
from sqlalchemy import JSON, DateTime, Dialect, TypeDecorator

from core.calibration import Calibration, CalibrationVerdict, Mount
from core.calibration.boards import BOARD_ADAPTER
from core.geometry import Intrinsics
from core.geometry.codec import JsonArray, JsonBox, JsonPose
from core.jobs import STEPS_ADAPTER, Handshake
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


def _fields_of(kind: Callable[..., Any], **forms: Any) -> Coded:  # noqa: ANN401
    """For a dataclass, with the JSON form of each field that is stored. One that a row lacks takes its default."""
    fields: dict[str, Any] = {name: (form, None) for name, form in forms.items()}
    model = create_model("Stored", **fields)

    def decode(coded: object) -> object:
        stored = model.model_validate(coded)
        return kind(**{name: getattr(stored, name) for name in stored.model_fields_set})

    return Coded(lambda value: model.model_validate(value, from_attributes=True).model_dump(mode="json"), decode)


def _encode_marking(marking: Marking) -> dict[str, Any]:
    """A landmark is its pixel, "hidden", or null while it has yet to be clicked."""
    instances = [
        ["hidden" if hidden else None if isnan(pixel[0]) else pixel for pixel, hidden in zip(*instance, strict=True)]
        for instance in zip(marking.pixels.tolist(), marking.hidden.tolist(), strict=True)
    ]
    fields = {"landmarks": marking.hidden.shape[1], "origin": marking.origin, "doubt": marking.uncertainty}
    return fields | {"instances": instances}


def _decode_marking(fields: dict[str, Any]) -> Marking:
    marks, shape = [mark for instance in fields["instances"] for mark in instance], (-1, fields["landmarks"])
    pixels = np.array([mark if isinstance(mark, list) else (np.nan, np.nan) for mark in marks], float)
    hidden = np.array([mark == "hidden" for mark in marks], bool)
    return Marking(pixels.reshape(*shape, 2), hidden.reshape(shape), Origin(fields["origin"]), fields["doubt"])


def _encode_mounting(calibration: Calibration) -> dict[str, Any]:
    poses = {
        name: pose for name in ("hand_eye", "board_pose", "flange_from_tool") if (pose := getattr(calibration, name))
    }
    return _Mounting(mount=calibration.mount, poses=poses, verdicts=dict(calibration.verdicts)).model_dump(mode="json")


def _decode_mounting(coded: object) -> Calibration:
    stored = _Mounting.model_validate(coded)
    poses: dict[str, Any] = stored.poses
    return Calibration(mount=stored.mount, verdicts=stored.verdicts, **poses)


class _Mounting(BaseModel):
    mount: Mount
    poses: dict[str, JsonPose]
    verdicts: dict[str, CalibrationVerdict]


BOARD = _validated(BOARD_ADAPTER)
STEPS = _validated(STEPS_ADAPTER)
HANDSHAKE = _validated(TypeAdapter(Handshake))
POSE = _validated(TypeAdapter(JsonPose))
CAMERA = _fields_of(Intrinsics, size=tuple[int, int], matrix=JsonArray, distortion=JsonArray)
FRAME = _fields_of(
    PartFrame,
    board_from_part=JsonPose,
    box=JsonBox,
    points=dict[str, JsonArray],
    grasps=dict[str, JsonPose],
    seats=dict[str, JsonPose],
)
MARKING = Coded(_encode_marking, _decode_marking)
JUDGEMENT = _validated(TypeAdapter(CalibrationVerdict))
MOUNTING = Coded(_encode_mounting, _decode_mounting)
TAUGHT = _validated(TypeAdapter(TaughtLayout))
