"""Pulling a rough pose on to a small picture's edges, cheaply enough to try hundreds."""

from __future__ import annotations

import numpy as np

from core.arrays import Array
from core.compiled import kernel
from core.geometry import Vector, row, transform
from core.parts import project_edgelet
from core.pose.edges.orientation_map import NONE, ORIENTATIONS, direction_of
from core.pose.pnp import apply_twist, invert, pixel_jacobian

REACHES = (8.0, 5.0, 3.0, 2.0, 1.3)  # pixels, round by round
ASKEW = ORIENTATIONS // 9
NO_EDGE = 99.0
ROTATION_SIGMA_RAD, TRANSLATION_SIGMA_PX, DISTANCE_SIGMA = 0.12, 4.0, 0.06  # of a step: radians, pixels, and a share
CELLS = 96
HOPELESS = 0.25  # of the features, near an edge


@kernel
def _offset(orientations: Array, x: float, y: float, nx: float, ny: float, reach: float) -> float:
    """From a pixel along its normal to the nearest edge that runs the same way."""
    if not (reach < x < orientations.shape[1] - 1 - reach and reach < y < orientations.shape[0] - 1 - reach):
        return NO_EDGE
    orientation = direction_of(nx, ny)
    sideways = int(abs(ny) > abs(nx))  # a slanting line can slip between the pixels of a thin edge
    for step in range(2 * int(reach) + 1):
        length = (step + 1) // 2 * (1 - 2 * (step & 1))
        u, v = x + length * nx + 0.5, y + length * ny + 0.5
        for aside in (-0.3, 0.3):
            j, i = int(u + aside * sideways), int(v + aside * (1 - sideways))
            other = orientations[np.uint64(i), np.uint64(j)]
            if other != NONE and not ASKEW < abs(other - orientation) < ORIENTATIONS - ASKEW:
                return (j - x) * nx + (i - y) * ny
    return NO_EDGE


@kernel
def align_coarsely(
    orientations: Array, lens: Array, pose: Array, centre: Vector, points: Array, tangents: Array
) -> float:
    """Improve `pose` in place. Returns about the share of the features that then lie on edges."""
    jacobian, matrix, gradient, pulls = np.empty((2, 6)), np.empty((6, 6)), np.empty(6), np.empty(6)
    score, claimed = 0.0, np.zeros(CELLS * CELLS, np.bool_)
    for reach in REACHES:
        count = len(tangents) // (3 if reach > 2.5 else 1)  # the first few features are spread over the part
        pivot, near = transform(pose, centre), 0
        matrix[:], gradient[:] = 0, 0
        for axis in range(3):
            matrix[axis, axis] = ROTATION_SIGMA_RAD**-2
            matrix[3 + axis, 3 + axis] = (
                pivot[2] * (DISTANCE_SIGMA if axis == 2 else TRANSLATION_SIGMA_PX / lens[0])
            ) ** -2
        for index in range(count):
            point = row(points, index)
            x, y, nx, ny = project_edgelet(lens, pose, point, row(tangents, index))
            offset = _offset(orientations, x, y, nx, ny, reach)
            if offset == NO_EDGE:
                continue
            weight, near = 1 / (1 + (2.5 * offset / reach) ** 2), near + 1
            cell = int(x) // 3 % CELLS * CELLS + int(y) // 3 % CELLS
            if reach == REACHES[-1] and not claimed[cell]:  # or a pose could gain by heaping features on one edge
                score, claimed[cell] = score + max(1 - (offset / reach) ** 2, 0.0), True
            pixel_jacobian(lens[0], transform(pose, point), pivot, jacobian)
            for i in range(6):
                pulls[i] = nx * jacobian[0, i] + ny * jacobian[1, i]
            for i in range(6):
                gradient[i] += weight * pulls[i] * offset
                for j in range(6):
                    matrix[i, j] += weight * pulls[i] * pulls[j]
        if near < HOPELESS * count:
            return 0.0
        invert(matrix)
        for i in range(6):
            pulls[i] = 0
            for j in range(6):
                pulls[i] += matrix[i, j] * gradient[j]
        apply_twist(pose, pivot, pulls)
    return score / len(tangents)
