"""Carving voxels by the votes of all the photos."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from core.arrays import Array
from core.compiled import kernel
from core.geometry import Box, packed_intrinsics, project
from core.reconstruction.carving.crops import PhotoCrop

COVERED = 0.88  # the chance that a photo shows the part even where a voxel near it is empty
LOUDEST = 0.07  # of the count of photos: the strongest vote against, so that no one photo carves by itself
BENEFIT = 1.0  # of the doubt, in log-odds: a face that is as dark as the ink is so in every photo, and would add up
MIN_SEEN = 0.5  # of the photos


@dataclass(frozen=True, eq=False)
class Grid:
    origin: Array  # (3,) the middle of the first voxel
    step: float
    shape: tuple[int, int, int]

    @staticmethod
    def over(box: Box, voxels: int) -> Grid:
        """About so many voxels, laid from the box's high corner, which is where the table is."""
        step = float(np.cbrt(box.size.prod() / voxels))
        counts = np.ceil(box.size / step).astype(int)
        return Grid(box.high - (counts - 0.5) * step, step, tuple(counts.tolist()))


def votes_of(odds: Array, photos: int) -> Array:
    """The log-odds that a voxel is full, from those of the pixel that it lies on.

    An empty voxel may well lie in front of the part or behind it, so the part says little and the background much.
    """
    odds = np.where(odds > 0, odds, np.minimum(odds + BENEFIT, 0))
    return np.maximum(-np.log(COVERED + (1 - COVERED) * np.exp(-odds)), -LOUDEST * photos).astype(np.float32)


def tally(
    grid: Grid, cuttings: Sequence[PhotoCrop], votes: Sequence[Array], needed: float, of_best: float = 0
) -> Array:
    """Which voxels get more than `needed` from the `votes` (h, w) of the cuttings, and a share of the best."""
    sums, unseen = np.zeros(grid.shape, np.float32), np.zeros(grid.shape, np.uint8)
    to_come = np.cumsum([max(float(each.max()), 0) for each in votes][::-1])[::-1]
    for crop, each, most in zip(cuttings, votes, to_come, strict=True):
        lens, pose = packed_intrinsics(crop.camera), crop.camera_from_board.matrix
        _add(grid.origin, grid.step, lens, pose, each, needed - most, sums, unseen)
    seen = unseen <= (1 - MIN_SEEN) * len(cuttings)
    return seen & (sums > needed) & (sums >= of_best * sums.max(where=seen, initial=0) if of_best else True)


@kernel
def _add(
    origin: Array, step: float, lens: Array, pose: Array, votes: Array, hopeless: float, sums: Array, unseen: Array
) -> None:
    height, width = votes.shape
    for i in range(sums.shape[0]):
        for j in range(sums.shape[1]):
            for k in range(sums.shape[2]):
                if sums[i, j, k] < hopeless:
                    continue
                u, v = project(lens, pose, (origin[0] + i * step, origin[1] + j * step, origin[2] + k * step))
                if -0.5 < u < width - 0.5 and -0.5 < v < height - 0.5:
                    sums[i, j, k] += votes[int(v + 0.5), int(u + 0.5)]
                elif unseen[i, j, k] < 255:
                    unseen[i, j, k] += 1


def body_near(filled: Array, grid: Grid, aim: Array, reach: float) -> Array:
    """Of all that is left, the one body that is large and near the `aim`, with pieces that all but touch it."""
    bodies, _ = ndimage.label(ndimage.maximum_filter(filled, 3))
    voxels = np.argwhere(filled)
    off_aim = np.linalg.norm(grid.origin + grid.step * voxels - aim, axis=1)
    weights = np.bincount(bodies[filled], np.exp(-((off_aim / reach) ** 2)), minlength=1)
    return filled & (bodies == np.argmax(weights))
