"""Whether the tool, and what it holds, can be at some poses. It knows only what was taught or seen."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from core.geometry import Box, Pose
from core.motion.cell_layout import CellLayout
from core.motion.volumes import overlap, stacked
from core.motion.workpiece import Workpiece

WRIST = 0.22  # behind the tool's tip
REACH = 0.2, 0.8  # of the wrist: from the first joint's axis at least, and from the base at most
MAX_LEAN = np.radians(95)  # from straight down
MAX_SPIN = np.radians(170)  # about its own axis from home, so that the last joint never winds up


@dataclass(frozen=True, eq=False)
class Body:
    """A box that moves with the tool."""

    box: Box
    tool_from_box: Pose


@dataclass(frozen=True, eq=False)
class Surroundings:
    places: CellLayout
    parts: Sequence[tuple[Workpiece, Pose]] = ()  # each with its base_from_part

    def reaches(self, poses: Sequence[Pose]) -> bool:
        places = self.places
        tips, rotations = stacked(poses)
        wrists = tips - WRIST * rotations[:, :, 2]
        turns = places.home.rotation.T @ rotations
        spins = np.arctan2(turns[:, 1, 0] - turns[:, 0, 1], turns[:, 0, 0] + turns[:, 1, 1])
        return bool(
            places.workspace.contains(tips).all()
            and not any(box.contains(tips).any() for box in places.keep_out)
            and np.hypot(wrists[:, 0], wrists[:, 1]).min() >= REACH[0]
            and np.linalg.norm(wrists, axis=1).max() <= REACH[1]
            and rotations[:, 2, 2].max() <= -np.cos(MAX_LEAN)
            and np.abs(spins).max() <= MAX_SPIN
        )

    def clear(self, poses: Sequence[Pose], bodies: Sequence[Body], margin: float, table: bool = True) -> bool:
        """Whether the bodies keep `margin` from the table, the keep-out boxes and the parts at each pose."""
        tips, rotations = stacked(poses)
        for body in bodies:
            axes, half = rotations @ body.tool_from_box.rotation, body.box.size / 2 + margin
            middles = tips + rotations @ body.tool_from_box.apply(body.box.centre)
            if table and (middles[:, 2] - np.abs(axes[:, 2]) @ half).min() < self.places.table:
                return False
            if any(overlap(middles, axes, half, box, Pose.identity()).any() for box in self.places.keep_out):
                return False
            for piece, base_from_part in self.parts:
                if (near := overlap(middles, axes, half, piece.frame.box, base_from_part)).any():
                    within = (base_from_part.apply(piece.surface) - middles[near, None]) @ axes[near]
                    if (np.abs(within) < half).all(axis=2).any():
                        return False
        return True
