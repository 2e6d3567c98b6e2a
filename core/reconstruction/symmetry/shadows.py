"""Whether what tells a part's sides apart is only a shadow. Among so few edges, a single line is evidence enough."""

from __future__ import annotations

import numpy as np
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

from core.arrays import Array
from core.geometry import tangents
from core.parts import DistanceField, Edgelets
from core.reconstruction.edges.shadows import possible_lamps

LAMPS_APART_RAD = np.radians(5)
# Shares of the part's diagonal:
NEAR, JOINED, MIN_THROW = 0.01, 0.025, 0.03
MOSTLY = 0.5  # of a feature's edgelets
FACING = 0.3  # the cosine between a lamp and the normal of a surface that it lights


def in_shadow_edge(edges: Edgelets, others: Edgelets, solid: DistanceField) -> Array:
    """Which of the `edges` hang together in a line that one lamp would draw from the `others`."""
    points, ways = edges.points, edges.tangents
    if not len(points) or len(others.points) < 4:
        return np.zeros(len(points), bool)
    surface, normals = solid.points()
    tree, diagonal, normals = KDTree(points), solid.box.diagonal, normals[KDTree(surface).query(points)[1]]
    groups = connected_components(tree.sparse_distance_matrix(tree, JOINED * diagonal), directed=False)[1]
    sizes, most = np.bincount(groups), np.zeros(groups.max() + 1)
    for lamp in possible_lamps(edges, solid, LAMPS_APART_RAD):
        across = np.array(tangents(tuple(lamp))).T
        apart, near = KDTree(others.on_surface @ across).query(points @ across, 4)
        mine, theirs = ways @ across, others.tangents[near] @ across
        along = np.abs(np.einsum("nki,ni->nk", theirs, mine))
        along = along > 0.95 * np.linalg.norm(theirs, axis=2) * np.linalg.norm(mine, axis=1)[:, None]
        above = (others.on_surface[near] - points[:, None]) @ lamp > MIN_THROW * diagonal
        cast = np.any((apart < NEAR * diagonal) & along & above, axis=1) & (normals @ lamp > FACING)
        most = np.maximum(most, np.bincount(groups, cast) / sizes)
    return most[groups] > MOSTLY
