"""The ways in which a taught grasp or seat can be used, nearest first."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np

from core.devices import Tool
from core.geometry import Pose
from core.motion.handling.workpiece import Workpiece

DUPLICATE_TOLERANCE = 0.0015, np.radians(4)  # m and rad
MAX_CANDIDATES = 24


def grasp_poses(workpiece: Workpiece, base_from_part: Pose, names: Iterable[str], now: Pose, tool: Tool) -> list[Pose]:
    """`base_from_tool` for the named grasps and all that the part's symmetry makes equivalent to them.

    The TCP goes to the grasp's origin, and the fingers close along the grasp's x. A round tool, such as a suction pad,
    need not rotate about its own axis at all.
    """
    grasp_from_tcp = Pose(tool.tcp_from_tool.rotation.T, np.zeros(3))
    grasps = [workpiece.frame.grasps[name] @ grasp_from_tcp for name in names]
    poses = [base_from_part @ symmetry @ grasp for grasp in grasps for symmetry in workpiece.symmetries]
    return _nearest_first([_keeping_roll(pose, now) for pose in poses] if tool.round else poses, now)


def seated_poses(workpiece: Workpiece, tool_from_part: Pose, base_from_seats: Iterable[Pose], now: Pose) -> list[Pose]:
    """`base_from_tool` that stands the held part on any of the seats, in any of its equivalent poses."""
    part_from_tool, foot_from_part = tool_from_part.inverse(), workpiece.foot.inverse()
    rests = [seat @ foot_from_part for seat in base_from_seats]
    nearest = [workpiece.nearest(rest, now @ tool_from_part) for rest in rests]
    others = [rests[0] @ symmetry for symmetry in workpiece.symmetries]
    return _nearest_first([rest @ part_from_tool for rest in nearest + others], now)


def _keeping_roll(pose: Pose, now: Pose) -> Pose:
    rotation = pose.rotation.T @ now.rotation
    return pose @ Pose.from_rotvec((0, 0, np.arctan2(rotation[1, 0] - rotation[0, 1], rotation[0, 0] + rotation[1, 1])))


def _nearest_first(poses: list[Pose], now: Pose) -> list[Pose]:
    """By the angle from `now`, in steps of the tolerance; of those alike, in the order given. Each only once."""
    kept: list[Pose] = []
    for pose in sorted(poses, key=lambda pose: round((now.inverse() @ pose).angle / DUPLICATE_TOLERANCE[1])):
        if len(kept) < MAX_CANDIDATES and not any(other.near(pose, DUPLICATE_TOLERANCE) for other in kept):
            kept.append(pose)
    return kept
