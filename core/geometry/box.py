"""A box along the axes of some frame."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import combinations, product

import numpy as np

from core.arrays import Array

# Two corners share an edge when their numbers differ in one bit.
BOX_EDGES = tuple((a, b) for a, b in combinations(range(8), 2) if (a ^ b).bit_count() == 1)


@dataclass(frozen=True, eq=False)
class Box:
    low: Array  # (3,)
    high: Array  # (3,)

    @staticmethod
    def around(points: Array, margin: float = 0.0) -> Box:
        return Box(points.min(axis=0) - margin, points.max(axis=0) + margin)

    @property
    def size(self) -> Array:
        return self.high - self.low

    @property
    def centre(self) -> Array:
        return (self.low + self.high) / 2

    @property
    def diagonal(self) -> float:
        return float(np.linalg.norm(self.size))

    @property
    def corners(self) -> Array:
        """(8, 3), numbered as `BOX_EDGES` expects."""
        return np.array(list(product(*zip(self.low, self.high, strict=True))))

    def contains(self, points: Array, margin: float = 0.0) -> Array:
        return np.all((points >= self.low - margin) & (points <= self.high + margin), axis=-1)
