"""Boxes that move with the tool, and how deep they are in other boxes."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from core.arrays import Array
from core.geometry import Box, Pose

PARALLEL_SINE = 1e-6  # edges that are more nearly parallel span no separating axis


@dataclass(frozen=True, eq=False)
class Body:
    box: Box
    tool_from_box: Pose


@dataclass(frozen=True, eq=False)
class OrientedBoxes:
    centres: Array  # (n, 3)
    axes: Array  # (n, 3, 3), as columns
    half_sizes: Array  # (n, 3)

    @staticmethod
    def of(bodies: Sequence[Body], poses: Sequence[Pose], margin: float = 0.0) -> OrientedBoxes:
        """The first body at each `base_from_tool`, then the second, and so on. Each is grown by `margin`."""
        tips, rotations = np.array([pose.translation for pose in poses]), np.array([pose.rotation for pose in poses])
        return OrientedBoxes(
            np.concatenate([tips + rotations @ body.tool_from_box.apply(body.box.centre) for body in bodies]),
            np.concatenate([rotations @ body.tool_from_box.rotation for body in bodies]),
            np.repeat([body.box.size / 2 + margin for body in bodies], len(poses), axis=0),
        )

    @property
    def lowest(self) -> float:
        return float((self.centres[:, 2] - (np.abs(self.axes[:, 2]) * self.half_sizes).sum(axis=1)).min())

    def penetration(self, box: Box, base_from_box: Pose) -> Array:
        """(n,) the shortest translation that frees each from `box`, by the separating axis test. Negative if apart."""
        offsets = base_from_box.inverse().apply(self.centres) - box.centre
        own = (base_from_box.rotation.T @ self.axes).transpose(0, 2, 1)
        others = np.broadcast_to(np.eye(3), own.shape)
        normals = np.concatenate([own, others, np.cross(own[:, :, None], others[:, None]).reshape(-1, 9, 3)], axis=1)
        extents = np.abs(normals) @ box.size / 2
        extents += np.einsum("nkj,nj->nk", np.abs(normals @ own.transpose(0, 2, 1)), self.half_sizes)
        overlaps, lengths = extents - np.abs(np.einsum("nkj,nj->nk", normals, offsets)), np.linalg.norm(normals, axis=2)
        return np.where(lengths > PARALLEL_SINE, overlaps / lengths.clip(PARALLEL_SINE), np.inf).min(axis=1)
