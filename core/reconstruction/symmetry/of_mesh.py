"""A part's symmetry, from its mesh. Any axis is a principal axis of the surface, through its centroid."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.spatial import KDTree

from core.arrays import Array
from core.geometry import Pose, tangents
from core.parts import MAX_FOLDS, ROUND, Edgelets, Mesh, Symmetry
from core.reconstruction.symmetry.proposal import Proposal, order_of, within

SURFACE_POINTS, QUICK_POINTS, EXACT_POINTS = 80_000, 400, 8000
# The share of the surface that a rotation must lay on the surface, and within how much of the diagonal:
NEARLY, EXACTLY = (0.95, 0.015), (0.999, 0.008)
ANY_ANGLES = (1.0, 2.0)  # radians, and no fraction of a rotation: only a round part fits itself there
FLIP_STEP = np.radians(3)


def symmetry_of_mesh(mesh: Mesh, edges: Edgelets) -> Proposal:
    surface = _Surface(mesh)
    # Where principal axes are not distinct, as in a cube, the file's own are the likeliest.
    axes = [*np.eye(3)[::-1], *np.linalg.eigh(np.cov(surface.points.T))[1].T]
    outer = max((surface.about(axis) for axis in axes), key=order_of)
    orders = [n for n in range(MAX_FOLDS + 1) if outer.folds == ROUND or (n and outer.folds % n == 0)]
    folds = next(
        (n for n in sorted(orders, key=lambda n: -(n or np.inf)) if surface.fits(_spins(outer, n), EXACTLY)), 1
    )
    flips = outer.flips and surface.fits([outer.flip()], EXACTLY)
    symmetry, creases = within(outer, folds, flips), edges.points[edges.sharp]
    gaps = [surface.gaps(rotation.apply(creases)) for rotation in symmetry.look_alikes()]
    return Proposal(symmetry, creases[np.max(gaps, axis=0) > EXACTLY[1]] if gaps else creases[:0])


def _spins(symmetry: Symmetry, folds: int) -> list[Pose]:
    """The least rotation and the greatest, since a small one moves nothing far."""
    return [
        symmetry.about_axis(angle) for angle in (2 * np.pi / folds * np.array([1, folds // 2]) if folds else ANY_ANGLES)
    ]


class _Surface:
    def __init__(self, mesh: Mesh) -> None:
        self.points, self._normals = mesh.samples(SURFACE_POINTS)
        self._tree, self._diagonal = KDTree(self.points), mesh.box.diagonal

    def gaps(self, points: Array) -> Array:
        """To the surface, in diagonals, and no more than a tenth."""
        apart, nearest = self._tree.query(points, distance_upper_bound=0.1 * self._diagonal)
        nearest %= len(self.points)
        across = np.abs(np.sum((points - self.points[nearest]) * self._normals[nearest], axis=1))
        return np.minimum(np.maximum(across, apart / 2) / self._diagonal, 0.1)

    def fits(self, rotations: list[Pose], tolerance: tuple[float, float]) -> bool:
        share, gap = tolerance
        points = self.points[: QUICK_POINTS if tolerance is NEARLY else EXACT_POINTS]
        return all(np.quantile(self.gaps(rotation.apply(points)), share) < gap for rotation in rotations)

    def about(self, axis: Array) -> Symmetry:
        """The greatest symmetry that it nearly has about that axis."""
        plain = Symmetry(axis, self.points.mean(axis=0), 1, across=np.array(tangents(tuple(axis))[0]))
        folds = next((n for n in (ROUND, *range(MAX_FOLDS, 1, -1)) if self.fits(_spins(plain, n), NEARLY)), 1)

        def flipped(angle: float) -> Symmetry:
            return replace(plain, folds=folds, flips=True, across=plain.about_axis(angle).rotation @ plain.across)

        def misfit(angle: float) -> float:
            return float(self.gaps(flipped(angle).flip().apply(self.points[:QUICK_POINTS])).mean())

        rough = min(np.arange(0, np.pi / (folds or 1), FLIP_STEP), key=misfit)
        best = flipped(minimize_scalar(misfit, bounds=(rough - FLIP_STEP, rough + FLIP_STEP)).x)
        return best if self.fits([best.flip()], NEARLY) else replace(best, flips=False)
