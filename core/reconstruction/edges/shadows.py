"""The edges of shadows that a part casts on itself: they hold still in the teaching photos, and go in other light.

Such an edge lies where the surface goes on to both sides, and a ray from it to the lamp grazes an edge that runs its
way. So every such pair of edgelets votes for the lamps that it suits, as in a Hough transform.
"""

from __future__ import annotations

import numpy as np
from scipy.sparse import csr_array
from scipy.spatial import KDTree

from core.arrays import Array
from core.geometry import fibonacci_sphere, unit_vectors
from core.parts import DistanceField, Edgelets

LAMPS_APART_RAD = np.radians(2.5)
AMONG_CAMERAS = np.cos(np.radians(25))  # lamps stand where cameras can
MAX_LAMPS = 4
# Shares of the part's diagonal:
NEAR, MIN_THROW, RING, RUN = 0.01, 0.04, 0.025, 0.05
RING_POINTS = 24
MIN_INSIDE = 0.4  # of a ring round an edgelet: a half is inside the part at a face, and a quarter at a square edge
MAX_ASKEW = 0.2  # the sine between an edgelet and its caster, as the lamp sees them
IN_LINE = 0.7  # the cosine between an edgelet and the way to another of its run
MOSTLY, MIN_RUN = 0.8, 5  # of a run's edgelets, and in number
MIN_CAST = 12  # edgelets of one lamp
MIN_BENT = 0.08  # the share of their tangents' scatter off the main direction: any two parallel edges suit some lamp


def possible_lamps(edges: Edgelets, solid: DistanceField, apart_rad: float) -> Array:
    """Directions (n, 3) from the part."""
    lamps = fibonacci_sphere(apart_rad)
    return lamps[np.max(lamps @ unit_vectors(edges.eyes - solid.box.centre).T, axis=1) > AMONG_CAMERAS]


def cast_shadows(edges: Edgelets, solid: DistanceField) -> Array:
    """Which edgelets are the edges of shadows."""
    sharp, diagonal = edges.where(edges.sharp), solid.box.diagonal
    lamps = KDTree(possible_lamps(edges, solid, LAMPS_APART_RAD))
    votes = np.zeros((len(sharp.points), lamps.n), bool)
    for number in np.flatnonzero(_on_a_face(sharp, solid)):
        ways, throws = _to_casters(sharp.points[number], sharp.tangents[number], edges, solid)
        for suited in lamps.query_ball_point(ways, NEAR * diagonal / throws):
            votes[number, suited] = True
    # Two short arcs of any hole suit some lamp. Only a whole run of edgelets counts.
    runs = _runs(sharp, RUN * diagonal)
    firm = votes & (runs @ votes >= np.maximum(MOSTLY * runs.sum(axis=1), MIN_RUN)[:, None])
    scatter, cast = np.einsum("ni,nj->nij", sharp.tangents, sharp.tangents).reshape(-1, 9), np.zeros(len(votes), bool)
    for _ in range(MAX_LAMPS):
        new = firm[~cast].T
        counts = new.sum(axis=1)
        counts[np.linalg.eigvalsh((new @ scatter[~cast]).reshape(-1, 3, 3))[:, -1] > (1 - MIN_BENT) * counts] = 0
        if counts[lamp := counts.argmax()] < MIN_CAST:
            break
        cast |= votes[:, lamp] & (runs @ firm[:, lamp] > 0)
    shadows = edges.sharp
    shadows[shadows] = cast
    return shadows


def _on_a_face(edges: Edgelets, solid: DistanceField) -> Array:
    across = unit_vectors(np.cross(edges.tangents, np.eye(3)[np.abs(edges.tangents).argmin(axis=1)]))
    angles = np.linspace(0, 2 * np.pi, RING_POINTS, endpoint=False)[:, None, None]
    spokes = np.cos(angles) * across + np.sin(angles) * np.cross(edges.tangents, across)
    gaps = solid.distance((edges.points + RING * solid.box.diagonal * spokes).reshape(-1, 3))
    return np.mean(gaps.reshape(RING_POINTS, -1) < 0, axis=0) > MIN_INSIDE


def _to_casters(point: Array, tangent: Array, edges: Edgelets, solid: DistanceField) -> tuple[Array, Array]:
    """The directions and distances from an edgelet to those that could cast it, through the air."""
    offsets = edges.on_surface - point
    throws = np.linalg.norm(offsets, axis=1)
    ways = offsets / np.maximum(throws, 1e-9)[:, None]
    mine, theirs = np.cross(ways, tangent), np.cross(ways, edges.tangents)
    lengths = np.linalg.norm(mine, axis=1) * np.linalg.norm(theirs, axis=1)
    kept = np.abs(np.sum(mine * edges.tangents, axis=1)) < MAX_ASKEW * lengths
    kept &= throws > MIN_THROW * solid.box.diagonal
    kept[kept] = solid.distance(point + offsets[kept] / 2) > solid.step
    return ways[kept], throws[kept]


def _runs(edges: Edgelets, reach: float) -> csr_array:
    """(n, n): for each edgelet, those within `reach` that carry on its edge, itself included."""
    tree = KDTree(edges.points)
    pairs = tree.sparse_distance_matrix(tree, reach, output_type="ndarray")
    ends = np.array([pairs["i"], pairs["j"]])
    along = np.einsum("ni,eni->en", np.subtract(*edges.points[ends]), edges.tangents[ends])
    ends = ends[:, np.all(np.abs(along) >= IN_LINE * pairs["v"], axis=0)]
    return csr_array((np.ones(ends.shape[1], np.float32), tuple(ends)), (tree.n, tree.n))
