"""Setting a part's frame by clicking on its teaching photos. Points given and returned are in the board's frame."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from core.arrays import Array
from core.errors import BadInput, GeneralCause
from core.geometry import Box, Intrinsics, Pose
from core.parts.causes import PartCause
from core.parts.frame import PartFrame

MIN_PARALLAX = np.radians(8)
MAX_RAY_GAP = 0.005  # in focal lengths: 3 pixels of a 640 x 480 camera, 8 of an industrial one
SHORTEST_AXIS = 0.03  # as a share of the box's diagonal
LONGEST_NAME = 60


@dataclass(frozen=True, eq=False)
class ViewClick:
    camera_from_board: Pose
    pixel: Array  # (2,)

    def ray(self, camera: Intrinsics) -> tuple[Array, Array]:
        """The camera's place and the unit direction of the pixel."""
        way = camera.rays(self.pixel)[0] @ self.camera_from_board.rotation
        return self.camera_from_board.inverse().translation, way / np.linalg.norm(way)


def clicked_point(first: ViewClick, second: ViewClick, camera: Intrinsics) -> Array:
    """Where the two lines of sight meet. Raises `BadInput` if they do not, or meet too flatly to tell where."""
    (eye, way), (other_eye, other_way) = first.ray(camera), second.ray(camera)
    if abs(way @ other_way) > np.cos(MIN_PARALLAX):
        raise BadInput(
            "These two photos see the point from nearly the same line. Choose photos further apart.",
            PartCause.POINT_UNUSABLE,
        )
    near, other_near = np.linalg.lstsq(np.column_stack([way, -other_way]), other_eye - eye, rcond=None)[0]
    ends = eye + near * way, other_eye + other_near * other_way
    if min(near, other_near) <= 0 or np.linalg.norm(ends[0] - ends[1]) > MAX_RAY_GAP * (near + other_near):
        raise BadInput(
            "The two clicks are not on the same spot of the part. Click again, on the line.", PartCause.POINT_UNUSABLE
        )
    return np.average(ends, axis=0, weights=(other_near**2, near**2))  # the nearer camera is the surer


def epipolar_line(click: ViewClick, other_from_board: Pose, camera: Intrinsics, frame: PartFrame) -> Array:
    """Pixels (n, 2) in another photo of the stretch of the click's line of sight that passes the part."""
    eye, way = click.ray(camera)
    middle = (frame.board_from_part.apply(frame.box.centre) - eye) @ way
    return line_of_sight(click, other_from_board, camera, middle + np.linspace(-1.5, 1.5, 61) * frame.box.diagonal)


def line_of_sight(click: ViewClick, other_from_board: Pose, camera: Intrinsics, depths: Array) -> Array:
    """The same for any stretch of it."""
    eye, way = click.ray(camera)
    points = other_from_board.apply(eye + depths[depths > 0, None] * way)
    return camera.project(points[_in_sight(points, camera)])


def pixels_of(points: Array, camera_from_board: Pose, camera: Intrinsics) -> Array:
    """(n, 2) for points (n, 3), with NaN for those that are out of the picture."""
    ahead = camera_from_board.apply(points)
    pixels, shown = np.full((len(points), 2), np.nan), _in_sight(ahead, camera)
    pixels[shown] = camera.project(ahead[shown])
    pixels[((pixels < 0) | (pixels > np.subtract(camera.size, 1))).any(axis=1)] = np.nan
    return pixels


def _in_sight(points: Array, camera: Intrinsics) -> Array:
    """Which of the points (n, 3) in the camera's frame can be projected. Far outside, a lens model folds back."""
    widest = np.abs(camera.rays([(0, 0), camera.size])[:, :2]).max(axis=0)
    return np.all(np.abs(points[:, :2]) < widest * points[:, 2:], axis=1)


def with_origin(frame: PartFrame, point: Array) -> PartFrame:
    translation = frame.board_from_part.inverse().apply(point)
    box = Box(frame.box.low - translation, frame.box.high - translation)
    return _reframed(frame, Pose.from_translation(translation), box)


def with_axis(frame: PartFrame, axis: int, point: Array, surface: Array, about: int | None = None) -> PartFrame:
    """Turn the axes until `axis` runs from the origin towards `point`: by the least turn, or only `about` another.

    A box has its part's axes, so it is fitted anew round those of the part's `surface` points (n, 3) that it held.
    """
    part_from_board = frame.board_from_part.inverse()
    way, unit = part_from_board.apply(point), np.eye(3)[axis]
    if about is not None:
        way[about] = 0
    if np.linalg.norm(way) < SHORTEST_AXIS * frame.box.diagonal:
        near = "the origin" if about is None else f"the {'XYZ'[about]} axis"
        raise BadInput(
            f"The point is too near {near} to give a direction. Click one further along the part.",
            PartCause.POINT_UNUSABLE,
        )
    hinge = np.cross(unit, way)
    angle = np.arctan2(np.linalg.norm(hinge), unit @ way)
    if np.linalg.norm(hinge) < 1e-12:  # straight ahead or straight behind
        hinge = np.eye(3)[(axis - 1) % 3 if about is None else about]
    old_from_new = Pose.from_rotvec(hinge * angle / np.linalg.norm(hinge))

    new_from_old, held = old_from_new.inverse(), part_from_board.apply(surface)
    held = held[frame.box.contains(held, margin=1e-9)]
    whole = Box.around(new_from_old.apply(frame.box.corners))
    snug = Box.around(new_from_old.apply(held)) if len(held) > 3 else whole
    unturned = np.abs(new_from_old.rotation).max(axis=1) > 1 - 1e-9
    box = Box(np.where(unturned, whole.low, snug.low), np.where(unturned, whole.high, snug.high))
    return _reframed(frame, old_from_new, box)


def with_box_corner(frame: PartFrame, point: Array) -> PartFrame:
    """Move the box's nearest corner to `point`, and leave the opposite one."""
    corner, box = frame.board_from_part.inverse().apply(point), frame.box
    upper = corner > box.centre
    return replace(frame, box=Box(np.where(upper, box.low, corner), np.where(upper, corner, box.high)))


def with_point(frame: PartFrame, name: str, point: Array) -> PartFrame:
    """Add a named point, or move the one of that name."""
    return replace(frame, points={**frame.points, tidy_name(name): frame.board_from_part.inverse().apply(point)})


def tidy_name(name: str) -> str:
    if not 0 < len(name := " ".join(name.split())) <= LONGEST_NAME:
        raise BadInput(f"Give it a name of 1 to {LONGEST_NAME} characters.", GeneralCause.WRONG_USAGE)
    return name


def without(frame: PartFrame, kind: str, name: str) -> PartFrame:
    """`kind` is "points", "grasps" or "seats"."""
    kept: Any = {other: each for other, each in getattr(frame, kind).items() if other != name}
    return replace(frame, **{kind: kept})


def _reframed(frame: PartFrame, old_from_new: Pose, box: Box) -> PartFrame:
    new_from_old = old_from_new.inverse()
    points = {name: new_from_old.apply(point) for name, point in frame.points.items()}
    grasps, seats = ({name: new_from_old @ pose for name, pose in each.items()} for each in (frame.grasps, frame.seats))
    return PartFrame(frame.board_from_part @ old_from_new, box, points, grasps, seats)
