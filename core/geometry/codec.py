"""The one JSON form of poses, boxes and arrays: annotate a pydantic field with one of these types."""

from __future__ import annotations

from typing import Annotated, Any

import numpy as np
from pydantic import PlainSerializer, PlainValidator

from core.arrays import Array
from core.geometry.box import Box
from core.geometry.pose import Pose


def _array(coded: object) -> Array:
    try:
        array = np.array(coded, float)
    except TypeError as error:
        raise ValueError("expected numbers") from error
    if not np.isfinite(array).all():
        raise ValueError("expected finite numbers")
    return array


def _pose(coded: Any) -> Pose:  # noqa: ANN401
    """A 4 x 4 matrix. Files that people write may use the other two forms."""
    match coded:
        case Pose():
            return coded
        case {"position": position, "rotvec": rotvec}:
            return Pose.from_rotvec(_array(rotvec), _array(position))
        case {"eye": eye, "target": target, "down": down}:
            return Pose.looking_at(_array(eye), _array(target), _array(down))
    matrix = _array(coded)
    Pose.from_matrix(matrix)  # only to check it: it rounds the last bits, and a stored pose must read back equal
    return Pose(matrix[:3, :3].copy(), matrix[:3, 3].copy())


def _box(coded: object) -> Box:
    """Its low corner, then its high one."""
    return coded if isinstance(coded, Box) else Box(*_array(coded).reshape(2, 3))


JsonArray = Annotated[Array, PlainValidator(_array), PlainSerializer(lambda array: array.tolist())]
JsonPose = Annotated[Pose, PlainValidator(_pose), PlainSerializer(lambda pose: pose.matrix.tolist())]
JsonBox = Annotated[Box, PlainValidator(_box), PlainSerializer(lambda box: [box.low.tolist(), box.high.tolist()])]
