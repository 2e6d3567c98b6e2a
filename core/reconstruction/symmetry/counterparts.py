"""Whether a rotation lays a part's edges on its edges, and which edges it does not."""

from __future__ import annotations

from collections.abc import Callable, Sequence

import numpy as np
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

from core.arrays import Array
from core.geometry import Pose, unit_vectors
from core.parts import ROUND, DistanceField, Edgelets, Symmetry
from core.reconstruction.edges.reflections import firm, off_the_table
from core.reconstruction.symmetry.shadows import in_shadow_edge

# Shares of the part's diagonal:
NEAR, CLOSE, EXACT, JOINED = 0.015, 0.006, 0.0015, 0.025
PARALLEL = np.cos(np.radians(30))
SEEN_FROM = np.cos(np.radians(25))  # an edge would have been found where a photo looks from so nearly its direction
MIN_FEATURE = 0.012  # of the edges, hanging together
ROUND_FOLDS = 12  # the turns by which a round part is tried
MIN_BENT = 0.15  # the share of a feature that runs across the rest; the edge of a shadow runs one way
NEIGHBOURS = 6


class Counterparts:
    def __init__(self, edges: Edgelets, solid: DistanceField) -> None:
        sharp = firm(edges, solid)
        self._sharp, self._curved, self._solid = sharp, edges.where(~edges.sharp), solid
        self.size = solid.box.diagonal
        self._points, self._tangents, self._tree = sharp.points, sharp.tangents, KDTree(sharp.points)
        self._all = KDTree(edges.on_surface)
        self._own = off_the_table(sharp.points, solid)
        self._eyes = unit_vectors(edges.eyes - solid.box.centre)
        self._seen_from = unit_vectors(sharp.seen @ self._eyes)

    def residuals(self, rotations: Sequence[Pose], closely: bool) -> Callable[[Sequence[Pose]], Array]:
        """Pairs the edges under these rotations. The function gives the pairs' residuals under similar ones."""
        pairs = [
            (np.flatnonzero(partners >= 0), partners[partners >= 0]) for partners in map(self._partners, rotations)
        ]

        def under(rotations: Sequence[Pose]) -> Array:
            across = [
                np.cross(rotation.apply(self._points[own]) - self._points[other], self._tangents[other])
                for rotation, (own, other) in zip(rotations, pairs, strict=True)
            ]
            return np.concatenate(across) / (EXACT * self.size)

        kept = np.linalg.norm(under(rotations), axis=1) < (CLOSE if closely else NEAR) / EXACT
        return lambda rotations: under(rotations)[kept].ravel()

    def exact_part(self, outer: Symmetry) -> tuple[int, bool, Array]:
        """The folds and the flip that the edges bear out, and the points (n, 3) of the features that break the rest."""
        folds = outer.folds or ROUND_FOLDS
        about_axis = [outer.about_axis(2 * np.pi * step / folds) for step in range(folds)]
        found = np.array([self._partners(rotation) >= 0 for rotation in about_axis])
        shown = np.array(
            [
                np.max(self._seen_from @ rotation.rotation.T @ self._eyes.T, axis=1) > SEEN_FROM
                for rotation in about_axis
            ]
        )
        shown |= folds == 2  # a half turn may show only the underside, and what no photo shows is not the same
        # An edge that most turns find again is missing from the others only for want of contrast.
        odd = self._not_shadows(2 * found[1:].sum(axis=0) < shown[1:].sum(axis=0))
        symmetry_breaking = [self._features(odd & ~found[step] & shown[step]) for step in range(folds)]
        period = min(n for n in range(1, folds + 1) if folds % n == 0 and not np.any(symmetry_breaking[::n]))
        breaks, flips = np.any(symmetry_breaking, axis=0), outer.flips
        if flips:
            unmatched = np.all([self._apart(each @ outer.flip()) for each in about_axis], axis=0)
            sided = self._features(self._not_shadows(unmatched))
            breaks, flips = breaks | sided, not sided.any() and period == 1
        return ROUND if outer.folds == ROUND and period == 1 else folds // period, flips, self._points[breaks]

    def _partners(self, rotation: Pose) -> Array:
        """For each edge, the nearest that runs its way once it is turned, or -1."""
        if not len(self._points):
            return np.zeros(0, int)
        apart, near = self._tree.query(rotation.apply(self._points), NEIGHBOURS, distance_upper_bound=NEAR * self.size)
        near %= len(self._points)
        along = np.abs(np.einsum("nki,ni->nk", self._tangents[near], self._tangents @ rotation.rotation.T))
        fits = np.isfinite(apart) & (along > PARALLEL)
        return np.where(fits.any(axis=1), near[np.arange(len(near)), fits.argmax(axis=1)], -1)

    def _apart(self, rotation: Pose) -> Array:
        """Which edges a rotation takes far from any, firm or not: few photos show the lower end of a hole."""
        return np.isinf(self._all.query(rotation.apply(self._points), distance_upper_bound=NEAR * self.size)[0])

    def _not_shadows(self, chosen: Array) -> Array:
        """Or the lamp would seem to tell the part's sides apart."""
        chosen = self._features(chosen)
        chosen[chosen] = ~in_shadow_edge(
            self._sharp.where(chosen), self._sharp.where(~chosen) + self._curved, self._solid
        )
        return chosen

    def _features(self, chosen: Array) -> Array:
        """Of the chosen edges, those that hang together with many and turn a corner."""
        (numbers,) = np.nonzero(chosen & self._own)
        tree, features = KDTree(self._points[numbers]), np.zeros_like(chosen)
        _, groups = connected_components(tree.sparse_distance_matrix(tree, JOINED * self.size), directed=False)
        for group in np.flatnonzero(np.bincount(groups) > MIN_FEATURE * len(chosen)):
            ways = self._tangents[members := numbers[groups == group]]
            features[members] = np.linalg.eigvalsh(ways.T @ ways / len(ways))[-1] < 1 - MIN_BENT
        return features
