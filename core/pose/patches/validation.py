"""Whether the pose of a textured part may be called found.

Patches that fail together are either hidden or printed otherwise. They count as hidden only if the picture shows the
occluder: it breaks the part's outline beside them, or has an outline of its own that cannot lie on the part's surface.
"""

from __future__ import annotations

from collections import Counter

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from core.arrays import Array
from core.pose.estimate import Rejection
from core.pose.locator import Picture
from core.pose.patches.alignment import SIDE
from core.pose.patches.circles import circle_round
from core.pose.patches.neighbours import nearest
from core.pose.patches.outline import outlines_in
from core.pose.patches.refinement import UNOCCLUDED_RATIO, Fit
from core.pose.validation import rejection_of_bounds, within_hull

MIN_INLIER_RATIO = 0.3
MIN_PATCHES = 15
MAX_OUTLIER_RATIO = 0.15
FLAWLESS_RATIO = 0.88  # of inliers, above which the rest are too few to form a mismatch
MIN_MISMATCH = 0.1  # of the patches, in regions that fail together
MAX_UNEXPLAINED = 0.14  # of the patches
MAX_SHOWING_THROUGH = 0.055  # of the inliers
NEIGHBOURS = 7
MIN_BROKEN = 0.45  # of the outline beside the mismatch
MIN_GAP = 0.04  # of the whole outline: shorter stretches fade against the background by chance
MIN_SHOWN = 0.4  # of the rest of it, for the patches' envelope to be taken for the outline
MIN_OVERHANG = 0.1  # of a circle's radius, beyond the part
MIN_RELIEF = 0.005  # of the diagonal: the RMS distance from a plane of patches that do not lie on one flat face


def rejection_of(picture: Picture, fit: Fit, pixels: Array, diagonal: float, surface: Array) -> Rejection | None:
    """`pixels` are where the pose puts the fit's patches. `surface` (n, 3) holds all the part's patches."""
    if fit.inlier_ratio < MIN_INLIER_RATIO or np.count_nonzero(fit.inliers) < MIN_PATCHES:
        return Rejection.LOW_CONFIDENCE
    if fit.outlier_ratio > MAX_OUTLIER_RATIO:
        return Rejection.MISMATCH
    if fit.inlier_ratio < FLAWLESS_RATIO and _differs(picture, fit, pixels, diagonal, surface):
        return Rejection.MISMATCH
    return rejection_of_bounds(fit, diagonal)


def _differs(picture: Picture, fit: Fit, pixels: Array, diagonal: float, surface: Array) -> bool:
    """Whether a region of patches fails that nothing hides."""
    inside = picture.holds(pixels, SIDE / 2) | fit.inliers
    points, pixels, inliers = fit.points[inside], pixels[inside], fit.inliers[inside]
    neighbours = nearest(pixels, pixels, NEIGHBOURS)
    fails = inliers[neighbours].sum(axis=1) < 0.4 * NEIGHBOURS  # by regions: single patches fail for many small reasons
    if np.count_nonzero(fails) < MIN_MISMATCH * len(fails) and fit.inlier_ratio >= UNOCCLUDED_RATIO:
        return False
    # A hand or a tool hides one region, wholly. A look-alike differs here and there, and matches in between.
    hidden = _behind_one_convex_occluder(pixels, neighbours, fails)
    if np.mean(hidden != fails) >= MAX_UNEXPLAINED or inliers[hidden].sum() >= MAX_SHOWING_THROUGH * inliers.sum():
        return True
    if fails.mean() < MIN_MISMATCH:
        return False
    size = np.array(picture.camera.size)  # far beyond the picture, a lens's model gives nonsense
    all_pixels = np.nan_to_num(picture.camera.project(fit.camera_from_board.apply(surface))).clip(-size, 2 * size)
    return not (
        _outline_is_broken(picture, all_pixels, pixels, hidden)
        or _has_own_outline(picture, all_pixels, pixels[hidden], points[hidden] / diagonal)
    )


def _behind_one_convex_occluder(pixels: Array, neighbours: Array, fails: Array) -> Array:
    """The patches within the convex hull that best accounts for those that fail."""
    first, second = np.repeat(np.arange(len(pixels)), NEIGHBOURS), neighbours.ravel()
    linked = fails[first] & fails[second]
    graph = coo_array((np.ones(linked.sum()), (first[linked], second[linked])), shape=(len(pixels),) * 2)
    regions = connected_components(graph, directed=False)[1]
    # Blank stretches of a part split one hidden region into several, so let the hull grow while that explains more.
    hidden = np.zeros(len(pixels), bool)
    for region, _ in Counter(regions[fails].tolist()).most_common(8):
        wider = within_hull(pixels, pixels[hidden | (regions == region)])
        if np.count_nonzero(wider != fails) < np.count_nonzero(hidden != fails):
            hidden = wider
    return hidden


def _outline_is_broken(picture: Picture, all_pixels: Array, pixels: Array, hidden: Array) -> bool:
    """Whether the outline shows where the part matches, and does not beside the `hidden` ones of the `pixels`."""
    broken = False
    for outline in outlines_in(picture.image, all_pixels):
        beside = hidden[nearest(outline.pixels, pixels, 3)].mean(axis=1) > 0.5
        visible = picture.holds(outline.pixels, SIDE / 2) & ~picture.hides(outline.pixels)
        gaps = beside & ~(outline.shown & visible)
        if gaps.sum() < MIN_BROKEN * beside.sum() or gaps.mean() < MIN_GAP:
            return False
        rest = outline.shown[visible & ~beside]
        broken |= rest.sum() >= MIN_SHOWN * len(rest)
    return broken


def _has_own_outline(picture: Picture, all_pixels: Array, pixels: Array, points_in_diagonals: Array) -> bool:
    """Whether a circle bounds the hidden patches. Print can be round too, but only on one flat face and within it."""
    if (circle := circle_round(picture.image, pixels)) is None:
        return False
    relief = np.linalg.eigvalsh(np.cov(points_in_diagonals.T))[0]
    inner = circle._replace(radius=(1 - MIN_OVERHANG) * circle.radius)
    return relief > MIN_RELIEF**2 or not within_hull(inner.points(), all_pixels).all()
