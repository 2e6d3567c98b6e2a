"""The room that a tool fills, and whether boxes meet."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from core.arrays import Array
from core.geometry import Box, Pose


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


def stacked(poses: Sequence[Pose]) -> tuple[Array, Array]:
    return np.array([pose.translation for pose in poses]), np.array([pose.rotation for pose in poses])


def overlap(middles: Array, axes: Array, half: Array, box: Box, base_from_box: Pose) -> Array:
    """Which of the boxes at `middles` (n, 3) with `axes` (n, 3, 3) meet `box`: those that no axis separates from it."""
    offsets = base_from_box.inverse().apply(middles) - box.centre
    own = (base_from_box.rotation.T @ axes).transpose(0, 2, 1)
    others = np.broadcast_to(np.eye(3), own.shape)
    ways = np.concatenate([own, others, np.cross(own[:, :, None], others[:, None]).reshape(-1, 9, 3)], axis=1)
    reach = np.abs(ways) @ box.size / 2 + np.abs(ways @ own.transpose(0, 2, 1)) @ half
    return np.all(np.abs(np.einsum("nkj,nj->nk", ways, offsets)) <= reach + 1e-12, axis=1)
