"""Basin hopping: perturbing the best poses and aligning them again, to leave minima that fit only some of the edges."""

from __future__ import annotations

import numpy as np

from core.arrays import Array
from core.compiled import kernel
from core.geometry import Vector, along, row, transform, unit
from core.parts import visible_edgelets
from core.pose.edges.coarse_alignment import align_coarsely
from core.pose.pnp import apply_twist

FEATURES = 160
ROTATION_RAD, TRANSLATION_PX, DISTANCE = 0.1, 4.0, 0.04  # standard deviations; the last is a share


@kernel
def basin_hop(
    orientations: Array,
    lens: Array,
    poses: Array,
    scores: Array,
    centre: Vector,
    edges: tuple[Array, Array, Array, Array, Array],
    perturbations: Array,
) -> None:
    """Improve `poses` (n, 4, 4) and their `scores` in place. `perturbations` (n, tries, 7) are standard normal numbers.

    A pose with a score below zero has not been aligned yet, and its first try is not perturbed.
    """
    step = np.empty(6)
    for number, pose in enumerate(poses):
        points, tangents, _ = visible_edgelets(*edges, pose, centre, FEATURES, 2)
        if len(points) == 0:
            continue
        for perturbation in perturbations[number]:
            trial = pose.copy()
            if scores[number] >= 0:
                # About a point on an edge, so that what fits already has a chance to stay.
                pivot = transform(pose, row(points, int(abs(perturbation[6]) * 1e6) % len(points)))
                nearer = along((0.0, 0.0, 0.0), unit(pivot), DISTANCE * pivot[2] * perturbation[5])
                for axis in range(3):
                    step[axis] = ROTATION_RAD * perturbation[axis] * (0.5 if axis == 2 else 1.0)
                    step[3 + axis] = nearer[axis] + (
                        TRANSLATION_PX * pivot[2] / lens[0] * perturbation[3 + axis] if axis < 2 else 0.0
                    )
                apply_twist(trial, pivot, step)
            score = align_coarsely(orientations, lens, trial, centre, points, tangents)
            if score > scores[number]:
                pose[:], scores[number] = trial, score
                points, tangents, _ = visible_edgelets(*edges, pose, centre, FEATURES, 2)
                if len(points) == 0:
                    break
