"""Which of several poses at one place is the part's.

The poses of a nearly symmetric part differ in a few edgelets, which hardly change the inlier ratio. So a hypothesis
wins only by inliers that lie where the other predicts no edge.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache, partial

import numpy as np
from scipy.spatial import KDTree

from core.arrays import Array
from core.geometry import Intrinsics, add_error
from core.parts import Edgelets
from core.pose.hypotheses import Hypothesis

MIN_DISTINCT_EDGELETS = 8
BESIDE = 0.15  # of the diagonal
OUTWEIGHS = 2  # times as many as the other pose has in return
FAR_BEHIND = 0.2, 0.04  # in inlier ratio, for a pose that passed its checks and for one that did not
APART = 1 / 60  # of the part's width: a little more than the gap between edgelets


def symmetry_breaking_inliers(edges: Edgelets, candidate: Hypothesis) -> Array:
    """The pixels at which the part's symmetry-breaking features are inliers."""
    apart = KDTree(edges.symmetry_breaking).query(candidate.fit.points[candidate.fit.inliers])[0]
    return candidate.pixels[apart < APART / 2 * candidate.diagonal]


def verified(
    candidates: Sequence[Hypothesis], edges: Edgelets, camera: Intrinsics, look_alikes: bool, all_sides: bool
) -> list[Hypothesis]:
    """The best candidate, ambiguous unless it beats each competitor for its pixels; and those that lie elsewhere.

    Where the part has `look_alikes`, only symmetry-breaking features count between sound poses, not taught shadows.
    Where it is known from `all_sides`, a blank one has few edges to miss, so a competitor with more inliers counts too.
    """
    ranked = sorted(candidates, key=lambda each: (bool(each.rejection), -each.fit.inlier_ratio))
    if not ranked:
        return []
    first, sharp = ranked[0], edges.points[edges.sharp]
    here = [each for each in ranked if each is first or each.overlaps(first)]
    close = [each for each in here if each.fit.inlier_ratio > first.fit.inlier_ratio - FAR_BEHIND[bool(each.rejection)]]
    close += [each for each in here if all_sides and each not in close and len(each.pixels) > len(first.pixels)]
    apart = max(APART * np.ptp(first.pixels, axis=0).max(), 2.5)
    features = cache(partial(symmetry_breaking_inliers, edges))
    centre = tuple(edges.points.mean(axis=0))

    @cache
    def drawn(candidate: Hypothesis) -> KDTree:
        pose = candidate.fit.camera_from_board
        outlines = edges.in_sight(pose.matrix, centre, len(edges.points))[0]
        return KDTree(camera.project(pose.apply(np.vstack([sharp, outlines]))))

    def distinct(one: Hypothesis, other: Hypothesis) -> int:
        pixels = features(one) if look_alikes and not other.rejection else one.pixels
        return int(np.isinf(drawn(other).query(pixels, distance_upper_bound=apart)[0]).sum())

    def beats(one: Hypothesis, other: Hypothesis) -> bool:
        mine, theirs = distinct(one, other), distinct(other, one)
        gap = add_error(one.nearest_to(other.fit.camera_from_board), other.fit.camera_from_board, one.fit.points)
        # A pose just beside another shares most of its edges, even the symmetry-breaking ones.
        min_count = MIN_DISTINCT_EDGELETS * min(gap / (BESIDE * one.diagonal), 1)
        return mine - theirs >= min_count and (bool(other.rejection) or mine >= OUTWEIGHS * theirs)

    best = max((each for each in close if beats(each, first)), key=lambda each: distinct(each, first), default=first)
    competitors = (each for each in close if not best.lies_at(each.part, each.fit.camera_from_board))
    if not best.rejection and not all(beats(best, competitor) for competitor in competitors):
        best = best.ambiguous_with(best.part)
    return [best, *(each for each in ranked if each not in here)]
