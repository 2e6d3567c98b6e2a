"""A plain part as a few strokes and blank spots, from each direction in which it may be seen."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree

from core.arrays import Array
from core.geometry import Pose, fibonacci_sphere, suppression_order, tangents
from core.parts import DistanceField, Edgelets, Symmetry
from core.pose.edges.orientation_map import TURN

STROKES, BLANKS = 63, 14
APART = np.radians(14)  # between directions
BEYOND_TAUGHT = np.radians(14)
CLEAR = 0.04  # of the diagonal, from a blank spot to any edge
SURFACE_POINTS = 700


class Sketches(NamedTuple):
    rotations: Array  # (n, 3, 3) of cameras that look straight at the part's centre
    drawn: Array  # (n, STROKES + BLANKS, 3): x and y in diagonals from the centre, and a stroke's direction
    blanks: Array  # (n,) how many of the blank spots there are: an intricate part has few

    @staticmethod
    def of(edges: Edgelets, solid: DistanceField, symmetry: Symmetry | None) -> Sketches:
        centre, diagonal = solid.box.centre, solid.box.diagonal
        ways = edges.eyes - centre
        distances = np.linalg.norm(ways, axis=1, keepdims=True)
        distance = float(np.median(distances))
        surface, normals = solid.points()
        few = np.random.default_rng(0).permutation(len(surface))[:SURFACE_POINTS]
        few = few[suppression_order(surface[few], np.zeros(len(few)))]
        rows = []
        for way in _directions(ways / distances, symmetry):
            right, down = tangents(tuple(-way))
            rotation = np.array([right, down, -way])
            pose = Pose(rotation, np.array([0, 0, distance]) - rotation @ centre)
            points, along, showing = edges.in_sight(pose.matrix, tuple(centre), 2000)
            if len(points) < STROKES / 4:
                continue
            scale = distance / diagonal
            places, ahead = (_flat(pose, each, scale) for each in (points, points + 1e-5 * along))
            turns = np.arctan2(*(ahead - places).T * [[1], [-1]]) % np.pi * (TURN / np.pi)
            strokes = np.resize(np.argsort(showing < 2, kind="stable")[:STROKES], STROKES)
            front = surface[few][normals[few] @ way > 0.3]
            bare = front[KDTree(places).query(_flat(pose, front, scale))[0] > CLEAR][:BLANKS]
            spots = np.vstack([points[strokes], np.resize(bare, (BLANKS, 3)) if len(bare) else [centre] * BLANKS])
            drawn = np.column_stack([_flat(pose, spots, scale), np.pad(turns[strokes], (0, BLANKS))])
            rows.append((rotation, drawn, len(bare)))
        return Sketches(*(np.array(column) for column in zip(*rows, strict=True)))


def _flat(pose: Pose, points: Array, scale: float) -> Array:
    seen = pose.apply(points)
    return scale * seen[:, :2] / seen[:, 2:]


def _directions(taught: Array, symmetry: Symmetry | None) -> Array:
    """Evenly spread round those `taught`, with one of each set that the symmetry makes alike."""
    ways = fibonacci_sphere(APART)
    nearness = np.max(ways @ taught.T, axis=1)
    order = np.argsort(-nearness)
    turns = np.array([turn.rotation for turn in symmetry.turns()]) if symmetry else np.eye(3)[None]
    kept = np.zeros((0, 3))
    for way in ways[order[nearness[order] > np.cos(BEYOND_TAUGHT)]]:
        if np.max(turns @ way @ kept.T, initial=-1) < np.cos(0.65 * APART):
            kept = np.vstack([kept, way])
    return kept
