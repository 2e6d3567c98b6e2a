"""Ordering points so that any first few are spread over the part."""

import numpy as np
from scipy.spatial import KDTree

from core.arrays import Array


def spread_order(points: Array, quality: Array) -> Array:
    """By the distance to the nearest better point: the best of each neighbourhood come first."""
    rank = np.argsort(np.lexsort((np.random.default_rng(0).random(len(points)), quality)))
    distances, neighbours = KDTree(points).query(points, range(1, min(len(points), 200) + 1))
    return np.lexsort((-rank, -np.where(rank[neighbours] > rank[:, None], distances, np.inf).min(axis=1)))
