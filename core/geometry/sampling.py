"""Spreading points evenly."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TypeVar

import numpy as np
from scipy.spatial import KDTree

from core.arrays import Array


def suppression_order(points: Array, quality: Array) -> Array:
    """By the distance to the nearest better point: the best of each neighbourhood come first."""
    rank = np.argsort(np.lexsort((np.random.default_rng(0).random(len(points)), quality)))
    distances, neighbours = KDTree(points).query(points, range(1, min(len(points), 200) + 1))
    return np.lexsort((-rank, -np.where(rank[neighbours] > rank[:, None], distances, np.inf).min(axis=1)))


def fibonacci_sphere(apart: float) -> Array:
    """Unit vectors (n, 3) all round, about an angle `apart`: Fibonacci's lattice."""
    steps = np.arange(int(4 * np.pi / apart**2)) + 0.5
    up, angle = 1 - 2 * steps / len(steps), np.pi * (3 - np.sqrt(5)) * steps
    return np.column_stack([np.sqrt(1 - up * up) * np.cos(angle), np.sqrt(1 - up * up) * np.sin(angle), up])


Item = TypeVar("Item")


def evenly(items: Sequence[Item], max_count: int) -> list[Item]:
    """At most `max_count` of the items, from all along the sequence."""
    return [items[n] for n in np.linspace(0, len(items) - 1, min(max_count, len(items))).round().astype(int)]
