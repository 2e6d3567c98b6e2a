"""The edges in the teaching photos, each point as the plane through it and its camera."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np
from scipy import ndimage

from core.arrays import Array
from core.geometry import packed_intrinsics, unit_vectors
from core.parts import Keyframe
from core.pose.edges import NONE, ORIENTATIONS, abrupt, channels_of, measure, orientation_map_of

MIN_STEP = 4.5  # grey levels
BEYOND_MASK = 3  # pixels


@dataclass(frozen=True, eq=False)
class Tracing:
    keyframe: Keyframe
    lines: Array  # (n, 4) a pixel on an edge, and the unit normal there
    variances: Array  # (n,) in pixels
    steps: Array  # (n,) grey levels
    nearest: Array  # (height, width): which of them is nearest to each pixel

    @staticmethod
    def of(keyframe: Keyframe, mask: Array, bend: float) -> Tracing | None:
        orientation_map = orientation_map_of(cv2.GaussianBlur(keyframe.image, (0, 0), 0.6), MIN_STEP)
        near = cv2.distanceTransform((~mask).astype(np.uint8), cv2.DIST_L2, 3) <= BEYOND_MASK
        rows, columns = np.nonzero((orientation_map != NONE) & near)
        angles = orientation_map[rows, columns] * (np.pi / ORIENTATIONS)
        lines = np.column_stack([columns, rows, np.cos(angles), np.sin(angles)])
        offsets, variances, steps = measure(channels_of(keyframe.image), bend, lines, 1).T
        lines[:, :2] += offsets[:, None] * lines[:, 2:]
        kept = (steps > 0) & abrupt(channels_of(keyframe.image), lines)
        if not kept.any():
            return None
        numbers = np.full(orientation_map.shape, -1, np.int32)
        numbers[rows[kept], columns[kept]] = np.arange(np.count_nonzero(kept))
        nearest = numbers[*ndimage.distance_transform_edt(numbers < 0, return_distances=False, return_indices=True)]
        return Tracing(keyframe, lines[kept], variances[kept], steps[kept], nearest)

    def planes(self) -> Array:
        """(n, 3) unit normals, in the board's axes."""
        pixels, ahead = self.lines[:, :2], self.lines[:, [3, 2]] * [1, -1]
        return unit_vectors(np.cross(self.keyframe.rays(pixels), self.keyframe.rays(pixels + ahead)))


class Tracings(NamedTuple):
    """As the compiled loops take them. Edge points are numbered through all the photos."""

    nearest: Array  # every photo's map, end to end
    layout: Array  # (views, 4): start in `nearest`, width, height, and the number of its first edge point
    lenses: Array
    poses: Array
    eyes: Array
    pixels: Array  # (n, 2)
    planes: Array  # (n, 3)
    variances: Array  # (n,)

    @staticmethod
    def of(tracings: Sequence[Tracing]) -> Tracings:
        keyframes = [each.keyframe for each in tracings]
        starts = np.cumsum([(0, 0), *((each.nearest.size, len(each.lines)) for each in tracings)], axis=0)[:-1]
        return Tracings(
            np.concatenate([each.nearest.ravel() for each in tracings]),
            np.column_stack([starts[:, 0], [keyframe.camera.size for keyframe in keyframes], starts[:, 1]]),
            np.array([packed_intrinsics(keyframe.camera) for keyframe in keyframes]),
            np.array([keyframe.camera_from_board.matrix for keyframe in keyframes]),
            np.array([keyframe.eye for keyframe in keyframes]),
            np.concatenate([each.lines[:, :2] for each in tracings]),
            np.concatenate([each.planes() for each in tracings]),
            np.concatenate([each.variances for each in tracings]),
        )
