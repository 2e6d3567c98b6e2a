"""Proposing a part's symmetry from its shape.

The solid holds all of the part, so a rotation is a candidate if it keeps the part's edges inside the solid: that holds
whatever the solid roofs over. The edges then make the axis exact, and show whether a small feature breaks it.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import numpy as np
from scipy.optimize import least_squares

from core.arrays import Array
from core.geometry import Pose, tangents
from core.parts import MAX_FOLDS, ROUND, DistanceField, Edgelets, Symmetry
from core.reconstruction.edges.reflections import firm, off_the_table, on_the_table
from core.reconstruction.symmetry.counterparts import Counterparts

UPRIGHT = np.array([0.0, 0.0, -1.0])
MIN_POINTS, POINTS = 20, 500
MIN_FIRM = 100  # edges, for them to show where the part ends
FITTING = 0.95  # of the edges must stay inside the solid
SLACK = 0.016  # of its diagonal
ANGLES = np.radians(np.arange(0, 360, 2))
FLIP_ANGLES = np.radians(np.arange(0, 180, 3))
# Which shifts and turns are free: along and about `across`, square to it, and the axis.
FREE, UNSLID, UNTILTED = np.array([(1, 1, 1, 1, 1, 1), (1, 1, 0, 1, 1, 1), (1, 1, 1, 0, 0, 1)])
LEVEL = np.radians(0.4)  # an axis so near to upright is upright: the table is flatter than edges are exact


@dataclass(frozen=True, eq=False)
class Proposal:
    symmetry: Symmetry
    symmetry_breaking: Array  # (n, 3) on the edges that break `symmetry.nearly`


def propose_symmetry(solid: DistanceField, edges: Edgelets) -> Proposal:
    outer = _outer(solid, edges)
    counterparts = Counterparts(edges, solid)
    outer = _polished(outer, counterparts)
    folds, flips, symmetry_breaking = counterparts.exact_part(outer)
    return Proposal(within(outer, folds, flips), symmetry_breaking)


def confirmed(proposal: Proposal, solid: DistanceField, edges: Edgelets, folds: int, flips: bool) -> Symmetry:
    """What the technician says it is, about the proposed axis. Any more that the shape shows is `nearly` so."""
    outer = proposal.symmetry.nearly or proposal.symmetry
    if (outer.folds == ROUND or (folds != ROUND and outer.folds % folds == 0)) and flips <= outer.flips:
        return within(outer, folds, flips)
    return _polished(replace(outer, folds=folds, flips=flips), Counterparts(edges, solid))


def within(outer: Symmetry, folds: int, flips: bool) -> Symmetry:
    same = (folds, flips) == (outer.folds, outer.flips)
    return replace(outer, folds=folds, flips=flips, nearly=None if same else outer)


def _outer(solid: DistanceField, edges: Edgelets) -> Symmetry:
    """The greatest symmetry that the solid leaves room for. Of equals, the one that stands upright."""
    slack = SLACK * solid.box.diagonal
    near = edges.on_surface[np.abs(solid.distance(edges.on_surface)) < slack]
    points = near[off_the_table(near, solid)][:POINTS]
    if len(points) < MIN_POINTS:
        return Symmetry(UPRIGHT, solid.box.centre, 1)

    def outside(rotations: list[Pose]) -> Array:
        turned = np.vstack([rotation.apply(points) for rotation in rotations])
        if on_the_table(solid):  # false edges lie on a roof, and a flip takes them under the table
            turned[:, 2] -= turned[:, 2].clip(0, 2 * slack)
        return solid.distance(turned).reshape(len(rotations), -1)

    def misfit(rotations: list[Pose]) -> Array:
        return np.quantile(outside(rotations), FITTING, axis=1) / slack

    def settled(symmetry: Symmetry) -> Symmetry:
        return _adjusted(
            symmetry, lambda each: outside(_tried(each)).ravel().clip(0) / slack, solid.box.diagonal, UNSLID
        )

    candidates = []
    for start in _axes(solid, own if len(own := firm(edges, solid).points) > MIN_FIRM else near):
        axial = [start]
        for prime in 2, 3, 5, 7:
            if misfit(_tried(each := settled(replace(start, folds=prime)))).max() < 1:
                axial.append(replace(each, folds=_folds(misfit([each.about_axis(angle) for angle in ANGLES]))))
        best = max(axial, key=order_of)
        flips = [
            replace(best, flips=True, across=best.about_axis(angle).rotation @ best.across) for angle in FLIP_ANGLES
        ]
        flipped = settled(flips[np.argmin(outside([each.flip() for each in flips]).clip(0).mean(axis=1))])
        candidates.append(flipped if misfit(_tried(flipped)).max() < 1 else replace(best, across=flipped.across))
    return max(candidates, key=order_of)


def _axes(solid: DistanceField, points: Array) -> Iterator[Symmetry]:
    """Upright, and the solid's principal axes; each with its centre half way along the `points`."""
    voxels = solid.origin + solid.step * np.argwhere(solid.filled)
    middle = voxels.mean(axis=0)
    principal = np.linalg.eigh(np.cov(voxels.T))[1].T
    for axis in [UPRIGHT, *principal[np.abs(principal @ UPRIGHT) < np.cos(np.radians(3))]]:
        ends = np.quantile((points - middle) @ axis, (0.03, 0.97))
        along = (ends[1] + middle[2]) / 2 if axis is UPRIGHT and on_the_table(solid) else ends.mean()
        yield Symmetry(axis, middle + along * axis, 1, across=np.array(tangents(tuple(axis))[0]))


def order_of(symmetry: Symmetry) -> int:
    return (symmetry.folds or 2 * MAX_FOLDS) * (1 + symmetry.flips)


def _folds(misfits: Array) -> int:
    """From the misfit at each of `ANGLES`."""
    if misfits.max() < 1:
        return ROUND
    rotations = {folds: np.arange(folds) * 2 * np.pi / folds for folds in range(1, MAX_FOLDS + 1)}
    return max(n for n, at in rotations.items() if n == 1 or np.interp(at, ANGLES, misfits, period=2 * np.pi).max() < 1)


def _tried(symmetry: Symmetry) -> list[Pose]:
    """A few rotations that stand for them all."""
    folds = symmetry.folds or 7
    steps = sorted({1, folds // 3, folds // 2, folds - 1} - {0, folds})
    return [symmetry.about_axis(2 * np.pi * step / folds) for step in steps] + (
        [symmetry.flip()] if symmetry.flips else []
    )


def _polished(symmetry: Symmetry, counterparts: Counterparts) -> Symmetry:
    """With the axis moved until the turned edges lie on their counterparts."""

    def step(symmetry: Symmetry, free: Array, closely: bool) -> Symmetry:
        residuals = counterparts.residuals(_tried(symmetry), closely)
        return _adjusted(symmetry, lambda each: residuals(_tried(each)), counterparts.size, free)

    if not symmetry.matters:
        return symmetry
    symmetry = step(step(step(symmetry, UNSLID, False), UNSLID, False), FREE, True)
    if abs(symmetry.axis @ UPRIGHT) < np.cos(LEVEL):
        return step(symmetry, FREE, True)
    level = symmetry.across * (1, 1, 0)
    return step(replace(symmetry, axis=UPRIGHT, across=level / np.linalg.norm(level)), UNTILTED, True)


def _adjusted(symmetry: Symmetry, residuals: Callable[[Symmetry], Array], size: float, free: Array) -> Symmetry:
    """Shifted and turned to make the `residuals` least. One of more than 1 counts for little."""
    axes = np.array([symmetry.across, np.cross(symmetry.axis, symmetry.across), symmetry.axis])

    def moved(steps: Array) -> Symmetry:
        rotation = Pose.from_rotvec((steps * free)[3:] @ axes).rotation
        centre = symmetry.centre + size * (steps * free)[:3] @ axes
        return replace(symmetry, axis=rotation @ symmetry.axis, centre=centre, across=rotation @ symmetry.across)

    def costs(steps: Array) -> Array:
        # What the turns leave free, such as the place along the axis, stays where it was.
        return np.concatenate([residuals(moved(steps - 1)), steps - 1])

    # The steps count from 1, since `diff_step` is relative, and a solid's distances are too coarse for the usual.
    fit = least_squares(costs, np.ones(6), loss="cauchy", diff_step=1e-4, max_nfev=12, ftol=1e-3, x_scale=0.02)
    return moved(fit.x - 1)
