"""Whether the tool, and what it holds, can be at some poses. It knows only what was taught or seen."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from core.devices import Body, OrientedBoxes
from core.geometry import Pose

if TYPE_CHECKING:
    from core.motion.cell_layout import CellLayout
    from core.motion.handling import Workpiece


@dataclass(frozen=True, eq=False)
class Obstacles:
    layout: CellLayout
    parts: Sequence[tuple[Workpiece, Pose]] = ()  # each with its base_from_part

    def reachable(self, poses: Sequence[Pose]) -> bool:
        layout, reach = self.layout, self.layout.reach
        tips, rotations = np.array([pose.translation for pose in poses]), np.array([pose.rotation for pose in poses])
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
        if not bodies:
            return True
        boxes = OrientedBoxes.of(bodies, poses, margin)
        if table and boxes.lowest < self.layout.table:
            return False
        if any(boxes.penetration(box, Pose.identity()).max() >= 0 for box in self.layout.keep_out):
            return False
        for workpiece, base_from_part in self.parts:
            surface = base_from_part.apply(workpiece.surface)
            for near in np.flatnonzero(boxes.penetration(workpiece.frame.box, base_from_part) >= 0):
                within = (surface - boxes.centres[near]) @ boxes.axes[near]
                if (np.abs(within) < boxes.half_sizes[near]).all(axis=1).any():
                    return False
        return True
