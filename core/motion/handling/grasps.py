"""The ways in which a taught grasp or seat can be used, nearest first."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np

from core.geometry import Pose
from core.motion.workpiece import Workpiece

SAME = 0.0015, np.radians(4)
MAX_TRIED = 24


def grasp_poses(
    piece: Workpiece, base_from_part: Pose, names: Iterable[str], now: Pose, round_tool: bool
) -> list[Pose]:
    """`base_from_tool` for the named grasps and all that the part's symmetry makes equal to them.

    A round tool, such as a suction pad, need not turn about its own axis at all.
    """
    poses = [base_from_part @ turn @ piece.frame.grasps[name] for name in names for turn in piece.turns]
    return _nearest_first([_unspun(pose, now) for pose in poses] if round_tool else poses, now)


def seated_poses(piece: Workpiece, tool_from_part: Pose, base_from_seats: Iterable[Pose], now: Pose) -> list[Pose]:
    """`base_from_tool` that stands the held part on any of the seats, in any of its equal poses."""
    part_from_tool, foot_from_part = tool_from_part.inverse(), piece.foot.inverse()
    rests = [seat @ foot_from_part for seat in base_from_seats]
    nearest = [piece.nearest(rest, now @ tool_from_part) for rest in rests]
    others = [rests[0] @ turn for turn in piece.turns]
    return _nearest_first([rest @ part_from_tool for rest in nearest + others], now)


def _unspun(pose: Pose, now: Pose) -> Pose:
    turn = pose.rotation.T @ now.rotation
    return pose @ Pose.from_rotvec((0, 0, np.arctan2(turn[1, 0] - turn[0, 1], turn[0, 0] + turn[1, 1])))


def _nearest_first(poses: list[Pose], now: Pose) -> list[Pose]:
    """By the turn from `now`, in steps of `SAME`; of those alike, in the order given. Each only once."""
    kept: list[Pose] = []
    for pose in sorted(poses, key=lambda pose: round((now.inverse() @ pose).angle / SAME[1])):
        if len(kept) < MAX_TRIED and not any(other.near(pose, SAME) for other in kept):
            kept.append(pose)
    return kept
