"""The JSON of steps, layouts and the choice of devices, from format 0004 to 0005. It imports nothing of ours."""

from __future__ import annotations

import json
from collections.abc import Callable
from math import cos, sin
from typing import Any

import sqlalchemy as sa
from alembic import op
from scipy.spatial.transform import Rotation

Json = dict[str, Any]


def upgrade() -> None:
    _rewrite("revisions", "steps", lambda steps: [step_of(step, number) for number, step in enumerate(steps, 1)])
    _rewrite("places", "taught", lambda layout: {name: _untagged(value) for name, value in layout.items()})
    _rewrite("choices", "choice", choice_of)


def step_of(old: Json, number: int) -> Json:
    """Its place in its revision becomes its id, which later revisions then keep."""
    step = {"id": str(number), **old}
    if "tip" in step:
        step["tcp"] = step.pop("tip")
    if "position" in step:
        position, rotvec = step.pop("position"), step.pop("rotvec")
        step["waypoint"] = position and _matrix(Rotation.from_rotvec(rotvec).as_matrix().tolist(), position)
    if "force_limit" in step:  # it still holds across the plug; along it, the force curve takes over
        step["side_limit"] = step.pop("force_limit")
        del step["seat_force"]
    if "yaw" in step:
        c, s = cos(yaw := step.pop("yaw")), sin(yaw)
        step["entry"] = step["entry"] and _matrix([[s, -c, 0], [-c, -s, 0], [0, 0, -1]], step["entry"])
        if album := step["album"]:
            rotation = Rotation.from_rotvec(album.pop("camera_turn")).as_matrix().tolist()
            album["tool_from_camera"] = _matrix(rotation, album.pop("camera_place"))
    return step


def choice_of(old: Json) -> Json:
    """Each arm had its gripper's settings among its own."""
    arm = old.get("arm") or {}
    if "grip_force" in arm:
        old["gripper"] = {"kind": "franka-hand", "grip_force": arm.pop("grip_force")}
    if "suction_output" in arm:
        lines = {"valve_output": arm.pop("suction_output"), "vacuum_input": arm.pop("vacuum_input")}
        old["gripper"] = {"kind": "suction", **lines}
    return old


def _untagged(value: object) -> object:
    if isinstance(value, dict):
        (inner,) = value.values()
        return inner
    return [_untagged(each) for each in value] if isinstance(value, list) else value


def _matrix(rotation: list[list[float]], position: list[float]) -> list[list[float]]:
    return [*([*row, coordinate] for row, coordinate in zip(rotation, position, strict=True)), [0, 0, 0, 1]]


def _rewrite(table: str, column: str, change: Callable[[Any], object]) -> None:
    connection = op.get_bind()
    for key, text in connection.execute(sa.text(f"SELECT id, {column} FROM {table}")).all():
        changed = json.dumps(change(json.loads(text)))
        connection.execute(sa.text(f"UPDATE {table} SET {column} = :json WHERE id = :id"), {"json": changed, "id": key})
