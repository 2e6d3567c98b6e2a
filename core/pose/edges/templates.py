"""A textureless part as a few oriented features and blank spots, from each direction in which it may be seen."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree

from core.arrays import Array
from core.geometry import Pose, fibonacci_sphere, suppression_order, tangents
from core.parts import DistanceField, Edgelets, Symmetry
from core.pose.edges.orientation_map import ORIENTATIONS

FEATURES, BLANKS = 63, 14
APART_RAD = np.radians(14)  # between directions
BEYOND_TAUGHT_RAD = np.radians(14)
CLEAR = 0.04  # of the diagonal, from a blank spot to any edge
SURFACE_POINTS = 700


class Templates(NamedTuple):
    rotations: Array  # (n, 3, 3) of cameras that look straight at the part's centre
    drawn: Array  # (n, FEATURES + BLANKS, 3): x and y in diagonals from the centre, and a feature's orientation
    blanks: Array  # (n,) how many of the blank spots there are: an intricate part has few

    @staticmethod
    def of(edges: Edgelets, solid: DistanceField, symmetry: Symmetry | None) -> Templates:
        centre, diagonal = solid.box.centre, solid.box.diagonal
        directions = edges.eyes - centre
        distances = np.linalg.norm(directions, axis=1, keepdims=True)
        distance = float(np.median(distances))
        surface, normals = solid.points()
        few = np.random.default_rng(0).permutation(len(surface))[:SURFACE_POINTS]
        few = few[suppression_order(surface[few], np.zeros(len(few)))]
        rows = []
        for direction in _directions(directions / distances, symmetry):
            right, down = tangents(tuple(-direction))
            rotation = np.array([right, down, -direction])
            pose = Pose(rotation, np.array([0, 0, distance]) - rotation @ centre)
            points, along, view_counts = edges.in_sight(pose.matrix, tuple(centre), 2000)
            if len(points) < FEATURES / 4:
                continue
            scale = distance / diagonal
            places, ahead = (_flat(pose, each, scale) for each in (points, points + 1e-5 * along))
            angles = np.arctan2(*(ahead - places).T * [[1], [-1]]) % np.pi * (ORIENTATIONS / np.pi)
            features = np.resize(np.argsort(view_counts < 2, kind="stable")[:FEATURES], FEATURES)
            front = surface[few][normals[few] @ direction > 0.3]
            bare = front[KDTree(places).query(_flat(pose, front, scale))[0] > CLEAR][:BLANKS]
            spots = np.vstack([points[features], np.resize(bare, (BLANKS, 3)) if len(bare) else [centre] * BLANKS])
            drawn = np.column_stack([_flat(pose, spots, scale), np.pad(angles[features], (0, BLANKS))])
            rows.append((rotation, drawn, len(bare)))
        return Templates(*(np.array(column) for column in zip(*rows, strict=True)))


def _flat(pose: Pose, points: Array, scale: float) -> Array:
    seen = pose.apply(points)
    return scale * seen[:, :2] / seen[:, 2:]


def _directions(taught: Array, symmetry: Symmetry | None) -> Array:
    """Evenly spread round those `taught`, with one of each set that the symmetry makes alike."""
    directions = fibonacci_sphere(APART_RAD)
    nearness = np.max(directions @ taught.T, axis=1)
    order = np.argsort(-nearness)
    rotations = np.array([each.rotation for each in symmetry.rotations()]) if symmetry else np.eye(3)[None]
    kept = np.zeros((0, 3))
    for direction in directions[order[nearness[order] > np.cos(BEYOND_TAUGHT_RAD)]]:
        if np.max(rotations @ direction @ kept.T, initial=-1) < np.cos(0.65 * APART_RAD):
            kept = np.vstack([kept, direction])
    return kept
