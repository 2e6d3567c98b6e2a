"""Where the arm may go and where its work lies, in the base's frame. Heights and boxes are the tool tip's."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from core.arrays import Array
from core.devices import Limits
from core.geometry import Box, Pose
from core.motion.volumes import overlap, stacked

PROBE = 0.0005  # metres between the points at which a line is tried


@dataclass(frozen=True, eq=False, kw_only=True)
class CellLayout:
    """All that an automatic move needs to know."""

    home: Pose  # base_from_tool, where a cycle starts and ends
    table: float  # its height
    workspace: Box  # which the tip stays in
    keep_out: tuple[Box, ...] = ()  # which it stays out of, and the rest of the tool too on a planned move
    tool: tuple[Box, ...] = ()  # what that fills, in its own frame
    teaching_spot: Array  # (3,) the middle of a part that lies on the board
    viewing_distance: float  # from there to a wrist camera
    viewing_yaw: float = 0.0  # of a wrist camera over the board
    socket_spot: Array  # (3,) the face of a socket in its usual place, to a few centimetres
    free_height: float  # a plug's tip below this may be in a socket
    crossing_height: float  # a tip above this clears everything on the table but the keep-out boxes
    sweep_speed: float = 0.14  # along each axis, for going round a part or a socket

    @property
    def limits(self) -> Limits:
        return Limits(self.workspace, keep_out=self.keep_out)

    def allow(self, pose: Pose) -> bool:
        """Whether a move may end with the tool there."""
        return self.limits.allow(pose.translation) and not self.brushed([pose])

    def brushed(self, poses: Sequence[Pose]) -> bool:
        """Whether any of the tool is in a keep-out box at any of these."""
        tips, rotations = stacked(poses)
        return any(
            overlap(tips + rotations @ piece.centre, rotations, piece.size / 2, box, Pose.identity()).any()
            for box in self.keep_out
            for piece in self.tool
        )


def clear_run(limits: Limits, start: Array, end: Array) -> float:
    """How far the tip gets along a line before the guard would stop it; infinite if all the way."""
    length = float(np.linalg.norm(end - start))
    shares = np.linspace(0, 1, int(length / PROBE) + 2)
    points = start + np.outer(shares, end - start)
    worse = (np.diff(limits.outside(points)) > 1e-9) | (np.diff(limits.intrusion(points)) > 1e-9)
    return float(length * shares[worse.argmax()]) if worse.any() else np.inf
