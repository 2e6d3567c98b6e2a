"""Telling a part's own edges from those of what is mirrored in it."""

from __future__ import annotations

import numpy as np
from scipy.spatial import KDTree

from core.arrays import Array
from core.parts import DistanceField, Edgelets

NEIGHBOURS = 6
REACH = 0.04  # of the part's diagonal
IN_LINE = np.cos(np.radians(22))
MIN_IN_LINE = 2
OF_USUAL = 0.3  # the photos that show an edge, against those that show the best tenth


def firm(edges: Edgelets, solid: DistanceField) -> Edgelets:
    """The sharp edges that many photos show and that run on in their neighbours. A reflection comes in crumbs."""
    shown = edges.seen.sum(axis=1)
    edges = edges.where(edges.sharp & (shown >= OF_USUAL * np.quantile(shown, 0.9)))
    if len(edges.points) <= NEIGHBOURS:
        return edges
    apart, near = (each[:, 1:] for each in KDTree(edges.points).query(edges.points, NEIGHBOURS + 1))
    ahead = np.abs(np.einsum("nki,ni->nk", edges.points[near] - edges.points[:, None], edges.tangents))
    in_line = (ahead > IN_LINE * apart) & (apart < REACH * solid.box.diagonal)
    return edges.where(in_line.sum(axis=1) >= MIN_IN_LINE)


def on_the_table(solid: DistanceField) -> bool:
    return abs(solid.box.high[2]) < solid.step


def off_the_table(points: Array, solid: DistanceField) -> Array:
    """Which points (n, 3) cannot be the board's print, seen through a hole or mirrored in a wall."""
    off = (points[:, 2] < -3 * solid.step) | (not on_the_table(solid))
    return off | (3 * off.sum() < len(off))  # all of a thin sheet lies so low
