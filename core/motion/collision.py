"""Whether the tool, and what it holds, can be at some poses. It knows only what was taught or seen."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from core.arrays import Array
from core.geometry import Box, Pose

if TYPE_CHECKING:
    from core.motion.cell_layout import CellLayout
    from core.motion.handling import Workpiece


@dataclass(frozen=True, eq=False)
class Body:
    """A box that moves with the tool."""

    box: Box
    tool_from_box: Pose


@dataclass(frozen=True, eq=False)
class Obstacles:
    layout: CellLayout
    parts: Sequence[tuple[Workpiece, Pose]] = ()  # each with its base_from_part

    def reachable(self, poses: Sequence[Pose]) -> bool:
        layout, reach = self.layout, self.layout.reach
        tips, rotations = _stacked(poses)
        wrists = tips - reach.wrist_offset_m * rotations[:, :, 2]
        from_home = layout.home.rotation.T @ rotations
        rolls = np.arctan2(from_home[:, 1, 0] - from_home[:, 0, 1], from_home[:, 0, 0] + from_home[:, 1, 1])
        return bool(
            layout.workspace.contains(tips).all()
            and not any(box.contains(tips).any() for box in layout.keep_out)
            and np.hypot(wrists[:, 0], wrists[:, 1]).min() >= reach.min_radius_m
            and np.linalg.norm(wrists, axis=1).max() <= reach.max_distance_m
            and rotations[:, 2, 2].max() <= -np.cos(np.radians(reach.max_tilt_deg))
            and np.degrees(np.abs(rolls).max()) <= reach.max_roll_deg
        )

    def clear(self, poses: Sequence[Pose], bodies: Sequence[Body], margin: float, table: bool = True) -> bool:
        """Whether the bodies keep `margin` from the table, the keep-out boxes and the parts at each pose."""
        tips, rotations = _stacked(poses)
        for body in bodies:
            axes, half = rotations @ body.tool_from_box.rotation, body.box.size / 2 + margin
            centres = tips + rotations @ body.tool_from_box.apply(body.box.centre)
            if table and (centres[:, 2] - np.abs(axes[:, 2]) @ half).min() < self.layout.table:
                return False
            if any(_overlap(centres, axes, half, box, Pose.identity()).any() for box in self.layout.keep_out):
                return False
            for workpiece, base_from_part in self.parts:
                if (near := _overlap(centres, axes, half, workpiece.frame.box, base_from_part)).any():
                    within = (base_from_part.apply(workpiece.surface) - centres[near, None]) @ axes[near]
                    if (np.abs(within) < half).all(axis=2).any():
                        return False
        return True


def _stacked(poses: Sequence[Pose]) -> tuple[Array, Array]:
    return np.array([pose.translation for pose in poses]), np.array([pose.rotation for pose in poses])


def _overlap(centres: Array, axes: Array, half: Array, box: Box, base_from_box: Pose) -> Array:
    """Which of the oriented boxes at `centres` (n, 3) with `axes` (n, 3, 3) meet `box`, by the separating axis test."""
    offsets = base_from_box.inverse().apply(centres) - box.centre
    own = (base_from_box.rotation.T @ axes).transpose(0, 2, 1)
    others = np.broadcast_to(np.eye(3), own.shape)
    normals = np.concatenate([own, others, np.cross(own[:, :, None], others[:, None]).reshape(-1, 9, 3)], axis=1)
    extents = np.abs(normals) @ box.size / 2 + np.abs(normals @ own.transpose(0, 2, 1)) @ half
    return np.all(np.abs(np.einsum("nkj,nj->nk", normals, offsets)) <= extents + 1e-12, axis=1)
