"""Whether the tool, and what it holds, can be at some poses. It knows only what was taught or seen."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from core.arrays import Array
from core.assembly.places import Places
from core.assembly.workpiece import Workpiece
from core.geometry import Box, Pose

WRIST = 0.22  # behind the tool's tip
REACH = 0.2, 0.8  # of the wrist: from the first joint's axis at least, and from the base at most
MOST_LEAN = np.radians(95)  # from straight down
MOST_SPIN = np.radians(170)  # about its own axis from home, so that the last joint never winds up


def _behind(near: float, far: float, width: float, depth: float, aside: tuple[float, float] = (0, 0)) -> Box:
    middle, half = np.array([*aside, -(near + far) / 2]), np.array([width, depth, far - near]) / 2
    return Box(middle - half, middle + half)


# What each kind of tool fills, in its own frame.
TOOLS = {
    "suction": (_behind(0, 0.11, 0.032, 0.032), _behind(0.11, 0.26, 0.09, 0.09)),
    "fingers": (
        _behind(0.022, 0.072, 0.01, 0.016, (-0.038, 0)),  # open
        _behind(0.022, 0.072, 0.01, 0.016, (0.038, 0)),
        _behind(0.072, 0.26, 0.21, 0.09),
        _behind(0.1, 0.14, 0.09, 0.05, (0, 0.07)),  # a wrist camera
    ),
}
_RIM = [(0.016 * np.cos(turn), 0.016 * np.sin(turn)) for turn in np.arange(16) * np.pi / 8]
HOLDERS = {
    "suction": np.array([(*point, -back) for point in _RIM for back in (0, 0.03)]),
    "fingers": _behind(0.022, 0.072, 0.062, 0.016).corners,
}


@dataclass(frozen=True, eq=False)
class Body:
    """A box that moves with the tool."""

    box: Box
    tool_from_box: Pose


@dataclass(frozen=True, eq=False)
class Surroundings:
    places: Places
    parts: Sequence[tuple[Workpiece, Pose]] = ()  # each with its base_from_part

    def reaches(self, poses: Sequence[Pose]) -> bool:
        places = self.places
        tips, rotations = _stacked(poses)
        wrists = tips - WRIST * rotations[:, :, 2]
        turns = places.home.rotation.T @ rotations
        spins = np.arctan2(turns[:, 1, 0] - turns[:, 0, 1], turns[:, 0, 0] + turns[:, 1, 1])
        return bool(
            places.workspace.contains(tips).all()
            and not any(box.contains(tips).any() for box in places.keep_out)
            and np.hypot(wrists[:, 0], wrists[:, 1]).min() >= REACH[0]
            and np.linalg.norm(wrists, axis=1).max() <= REACH[1]
            and rotations[:, 2, 2].max() <= -np.cos(MOST_LEAN)
            and np.abs(spins).max() <= MOST_SPIN
        )

    def clear(self, poses: Sequence[Pose], bodies: Sequence[Body], margin: float, table: bool = True) -> bool:
        """Whether the bodies keep `margin` from the table, the keep-out boxes and the parts at each pose."""
        tips, rotations = _stacked(poses)
        for body in bodies:
            axes, half = rotations @ body.tool_from_box.rotation, body.box.size / 2 + margin
            middles = tips + rotations @ body.tool_from_box.apply(body.box.centre)
            if table and (middles[:, 2] - np.abs(axes[:, 2]) @ half).min() < self.places.table:
                return False
            if any(_overlap(middles, axes, half, box, Pose.identity()).any() for box in self.places.keep_out):
                return False
            for piece, base_from_part in self.parts:
                if (near := _overlap(middles, axes, half, piece.frame.box, base_from_part)).any():
                    within = (base_from_part.apply(piece.surface) - middles[near, None]) @ axes[near]
                    if (np.abs(within) < half).all(axis=2).any():
                        return False
        return True


def _stacked(poses: Sequence[Pose]) -> tuple[Array, Array]:
    return np.array([pose.translation for pose in poses]), np.array([pose.rotation for pose in poses])


def _overlap(middles: Array, axes: Array, half: Array, box: Box, base_from_box: Pose) -> Array:
    """Which of the boxes at `middles` (n, 3) with `axes` (n, 3, 3) meet `box`: those that no axis separates from it."""
    offsets = base_from_box.inverse().apply(middles) - box.centre
    own = (base_from_box.rotation.T @ axes).transpose(0, 2, 1)
    others = np.broadcast_to(np.eye(3), own.shape)
    ways = np.concatenate([own, others, np.cross(own[:, :, None], others[:, None]).reshape(-1, 9, 3)], axis=1)
    reach = np.abs(ways) @ box.size / 2 + np.abs(ways @ own.transpose(0, 2, 1)) @ half
    return np.all(np.abs(np.einsum("nkj,nj->nk", ways, offsets)) <= reach + 1e-12, axis=1)
