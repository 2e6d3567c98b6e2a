"""Grasps and seats from clicked points. Points are given in the board's frame, as `clicks` makes them."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace

import numpy as np
from scipy.spatial import ConvexHull, KDTree

from core.arrays import Array
from core.errors import BadInput
from core.geometry import Box, Pose
from core.parts.causes import PartCause
from core.parts.frame import PartFrame
from core.parts.frame_edits import tidy_name
from core.parts.model import PartModel

MAX_POINTS = 3
NEIGHBOURHOOD = 0.08  # of the box's diagonal: the surface so near to a point gives its normal
SQUARE = np.radians(12)  # a direction so near to one of the part's axes is taken to be that axis
CENTRED = 0.03  # of the box's diagonal: a middle so near to the axis of symmetry is taken to be on it
MIN_SPREAD = 0.1  # likewise, between the points
MIN_CORNER = np.radians(20)
SURFACE_ERROR_M, MAX_INTRUSION_M = 0.001, 0.005  # of a taught surface; and what a pad's lip or a guarded move absorbs
SAMPLES_A_SIDE, NEIGHBOURS = 16, 5


def middle_of(points: Array, model: PartModel, frame: PartFrame) -> Array:
    """One point itself, half way between two, or the centre of the circle through three."""
    sides, size = np.roll(points, -1, axis=0) - points, frame.box.diagonal
    if len(points) == 1:
        return points[0]
    if np.linalg.norm(sides, axis=1).min() < MIN_SPREAD * size:
        raise BadInput(
            "Two of the points are too close together. Click the last one further away.", PartCause.POINT_UNUSABLE
        )
    middle = points.mean(axis=0)
    if len(points) == MAX_POINTS:
        normal, lengths = np.cross(sides[0], sides[1]), np.sort(np.linalg.norm(sides, axis=1))
        if np.linalg.norm(normal) < np.sin(MIN_CORNER) * lengths[1] * lengths[2]:
            raise BadInput(
                "The three points lie nearly in a line. Click the last one further round the rim.",
                PartCause.POINT_UNUSABLE,
            )
        ways = np.array([sides[0], sides[1], normal])
        middle = np.linalg.solve(ways, np.sum(ways * (points + sides / 2), axis=1))
    if (symmetry := model.symmetry) and symmetry.folds != 1:
        on_axis = symmetry.onto_axis(middle)
        return on_axis if np.linalg.norm(on_axis - middle) < CENTRED * size else middle
    return middle


def site_of(points: Array, model: PartModel, frame: PartFrame) -> Pose:
    """`part_from_site`: at the points' middle, with z out of the part.

    One point takes the surface's normal, and three that of their plane. Two give x, with z as nearly up as can be.
    """
    part_from_board, middle = frame.board_from_part.inverse(), middle_of(points, model, frame)
    own = part_from_board.apply(points)
    across, out = np.array([1.0, 0, 0]), np.array([0.0, 0, 1])
    if len(points) == 1:
        distances = np.linalg.norm(model.points - middle, axis=1)
        near = distances <= max(NEIGHBOURHOOD * frame.box.diagonal, distances.min())
        out = _squared(part_from_board.rotation @ model.normals[near].sum(axis=0))
    elif len(points) == MAX_POINTS:
        out = _squared(np.cross(own[1] - own[0], own[2] - own[0]))
        facing = out[2] if abs(out[2]) > np.sin(SQUARE) else out @ (own.mean(axis=0) - frame.box.centre)
        out = out if facing >= 0 else -out
    else:
        across = (own[1] - own[0]) / np.linalg.norm(own[1] - own[0])
        if abs(across[2]) > np.cos(MIN_CORNER):
            raise BadInput(
                "The two points lie one above the other. Click one on each side of the part.", PartCause.POINT_UNUSABLE
            )
        out = _squared(out - across[2] * across)
    across = across if abs(across @ out) < np.cos(SQUARE) else np.array([0.0, 0, 1])
    origin = part_from_board.apply(middle)
    return Pose.looking_at(origin, origin + out, np.cross(out, across))


def with_grasp(frame: PartFrame, name: str, site: Pose) -> PartFrame:
    """The tool's tip goes to the site, against its z."""
    return replace(frame, grasps={**frame.grasps, tidy_name(name): site @ Pose.from_rotvec((np.pi, 0, 0))})


def require_room_for_tool(model: PartModel, frame: PartFrame, grasp: str, tool: Iterable[Box]) -> None:
    """The tool fills these boxes of its own frame. Fingers may close on a point inside the part, but a pad cannot."""
    board_from_tool = frame.board_from_part @ frame.grasps[grasp]
    part = Box.around(board_from_tool.inverse().apply(model.points))
    for box in tool:
        low, high = np.maximum(box.low, part.low), np.minimum(box.high, part.high)
        if np.all(low < high):
            shared = np.stack(np.meshgrid(*np.linspace(low, high, SAMPLES_A_SIDE).T), axis=-1).reshape(-1, 3)
            inside = shared[_depths_in(model, board_from_tool.apply(shared)) > SURFACE_ERROR_M]
            if len(inside) and (intrusion := box.high[2] - inside[:, 2].min() + SURFACE_ERROR_M) > MAX_INTRUSION_M:
                raise BadInput(
                    f"The grasp '{grasp}' would drive the tool about {1000 * intrusion:.0f} mm into the part. Teach "
                    "it on the surface that the tool comes to, or where the fingers fit round the part.",
                    PartCause.GRASP_INSIDE,
                )


def with_seat(frame: PartFrame, name: str, site: Pose) -> PartFrame:
    """Another part's origin goes to the site, with the same axes."""
    return replace(frame, seats={**frame.seats, tidy_name(name): site})


def _depths_in(model: PartModel, points: Array) -> Array:
    """How far points (n, 3) lie behind the nearest surface, and inside the convex hull of what was measured on it.

    Either alone overstates: the first beside a face with no print, the second in a hollow. A textureless part's surface
    comes from outlines and may bulge, so its hull is that of its edges.
    """
    nearest = KDTree(model.points).query(points, NEIGHBOURS)[1]
    behind = np.median(np.sum((model.points[nearest] - points[:, None]) * model.normals[nearest], axis=2), axis=1)
    faces = ConvexHull(model.edges.points if model.edges else model.points, qhull_options="QJ").equations
    return np.minimum(behind, -np.max(points @ faces[:, :3].T + faces[:, 3], axis=1))


def _squared(way: Array) -> Array:
    """As a unit vector. Clicks are too coarse to tell a face that is square to the part from one that nearly is."""
    way = way / np.linalg.norm(way)
    return np.round(way) if np.abs(way).max() > np.cos(SQUARE) else way
