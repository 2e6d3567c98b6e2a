"""Getting out of a pose that fits only some of the edges, by shaking the best poses and snapping them again."""

from __future__ import annotations

import numpy as np

from core.arrays import Array
from core.compiled import kernel
from core.geometry import Vector, along, row, transform, unit
from core.parts import visible_edgelets
from core.pose.edges.coarse_alignment import snap
from core.pose.pnp import apply_twist

STROKES = 160
TURN, SHIFT, DISTANCE = 0.1, 4.0, 0.04  # of a shake: radians, pixels, and a share


@kernel
def hop(
    chart: Array,
    lens: Array,
    poses: Array,
    merits: Array,
    centre: Vector,
    edges: tuple[Array, Array, Array, Array, Array],
    shakes: Array,
) -> None:
    """Improve `poses` (n, 4, 4) and their `merits` in place. `shakes` (n, tries, 7) are standard normal numbers.

    A pose with a merit below zero has not been snapped yet, and its first try is not shaken.
    """
    step = np.empty(6)
    for number, pose in enumerate(poses):
        points, tangents, _ = visible_edgelets(*edges, pose, centre, STROKES, 2)
        if len(points) == 0:
            continue
        for shake in shakes[number]:
            trial = pose.copy()
            if merits[number] >= 0:
                # About a point on an edge, so that what fits already has a chance to stay.
                pivot = transform(pose, row(points, int(abs(shake[6]) * 1e6) % len(points)))
                nearer = along((0.0, 0.0, 0.0), unit(pivot), DISTANCE * pivot[2] * shake[5])
                for axis in range(3):
                    step[axis] = TURN * shake[axis] * (0.5 if axis == 2 else 1.0)
                    step[3 + axis] = nearer[axis] + (SHIFT * pivot[2] / lens[0] * shake[3 + axis] if axis < 2 else 0.0)
                apply_twist(trial, pivot, step)
            merit = snap(chart, lens, trial, centre, points, tangents)
            if merit > merits[number]:
                pose[:], merits[number] = trial, merit
                points, tangents, _ = visible_edgelets(*edges, pose, centre, STROKES, 2)
                if len(points) == 0:
                    break
