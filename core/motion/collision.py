"""Whether the arm, its tool and what that holds can be at some poses. It knows only what was taught or seen."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from core.devices import Body, OrientedBoxes
from core.geometry import Box, Pose
from core.motion.linkage import spheres_of

if TYPE_CHECKING:
    from core.motion.cell_layout import CellLayout
    from core.motion.handling import Workpiece

ARM_CLEARANCE_M = 0.012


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
            and self.arm_is_clear(poses)
        )

    def arm_is_clear(self, poses: Sequence[Pose]) -> bool:
        """Whether the links behind the tool keep clear of the keep-out boxes and the parts' boxes."""
        boxes = [(box, Pose.identity()) for box in self.layout.keep_out]
        return self._arm_misses(poses, boxes + self._part_boxes)

    def clear(self, poses: Sequence[Pose], bodies: Sequence[Body], margin: float, table: bool = True) -> bool:
        """Whether the bodies keep `margin` from the table, the keep-out boxes and the parts at each pose."""
        if not bodies:
            return True
        boxes = OrientedBoxes.of(bodies, poses, margin)
        if table and boxes.lowest < self.layout.table:
            return False
        if any(boxes.penetration(box, Pose.identity()).max() >= 0 for box in self.layout.keep_out):
            return False
        return not any(_touch(boxes, *part) for part in self.parts)

    def misses_parts(self, poses: Sequence[Pose], bodies: Sequence[Body], margin: float) -> bool:
        """Whether the bodies and the arm keep clear of the parts, whatever else is there."""
        boxes = OrientedBoxes.of(bodies, poses, margin) if bodies else None
        touched = boxes and any(_touch(boxes, *part) for part in self.parts)
        return not touched and self._arm_misses(poses, self._part_boxes)

    def apart_from(self, pose: Pose, bodies: Sequence[Body], margin: float) -> Obstacles:
        """Without the parts that the bodies are within `margin` of at that pose."""
        boxes = OrientedBoxes.of(bodies, [pose], margin) if bodies else None
        return Obstacles(self.layout, [part for part in self.parts if not (boxes and _touch(boxes, *part))])

    @property
    def _part_boxes(self) -> list[tuple[Box, Pose]]:
        return [(workpiece.frame.box, base_from_part) for workpiece, base_from_part in self.parts]

    def _arm_misses(self, poses: Sequence[Pose], boxes: Sequence[tuple[Box, Pose]]) -> bool:
        reach = self.layout.reach
        if not (reach.links and boxes):
            return True
        centres, radii = spheres_of(reach.links, reach.wrist_offset_m, poses)
        radii = radii + ARM_CLEARANCE_M
        low = centres[:, 2] - radii <= max(pose.apply(box.corners)[:, 2].max() for box, pose in boxes)
        centres, radii = centres[low], radii[low]
        for box, base_from_box in boxes:
            local = base_from_box.inverse().apply(centres)
            if (np.linalg.norm(local - local.clip(box.low, box.high), axis=1) < radii).any():
                return False
        return True


def _touch(boxes: OrientedBoxes, workpiece: Workpiece, base_from_part: Pose) -> bool:
    box = workpiece.frame.box
    gaps = np.linalg.norm(boxes.centres - base_from_part.apply(box.centre), axis=1)
    if (gaps > np.linalg.norm(boxes.half_sizes, axis=1) + box.diagonal / 2).all():
        return False
    surface = base_from_part.apply(workpiece.surface)
    for near in np.flatnonzero(boxes.penetration(box, base_from_part) >= 0):
        within = (surface - boxes.centres[near]) @ boxes.axes[near]
        if (np.abs(within) < boxes.half_sizes[near]).all(axis=1).any():
            return True
    return False
