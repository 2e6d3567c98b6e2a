"""Telling the part's points from those of the table and whatever else is in sight."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

from core.arrays import Array
from core.calibration import View
from core.geometry import Box, Intrinsics, unit_vectors
from core.reconstruction.patches.sparse_points import aim_of

BOARD_UP = np.array([0.0, 0.0, -1.0])
MIN_CLEARANCE = 3.0  # pixels' worth of height, below which a point counts as the table's
MIN_IN_PICTURE = 0.6  # of the photos: what is outside most of them is background
# Shares of the viewing distance:
STRAY = 0.025  # a point with few others this near is a false match
CUBE = 0.015
MIN_ROOM = 0.06
WIDEST_PLAIN = 0.12  # print further apart than this is taken to be on different things


@dataclass(frozen=True, eq=False)
class Table:
    up: Array  # (3,) unit
    level: float  # along `up`
    clearance: float

    def height(self, points: Array) -> Array:
        return points @ self.up - self.level

    def clears(self, points: Array) -> Array:
        return self.height(points) > self.clearance


def find_table(views: Sequence[View], camera: Intrinsics, seeds: Array) -> Table | None:
    """The board's plane or, for photos posed without one, the plane that the part stands on, if any shows."""
    pixel = viewing_distance(views) / camera.focal
    residuals = [
        np.linalg.norm(camera.project(view.camera_from_board.apply(markers.points)) - markers.pixels, axis=1).mean()
        for view in views
        if (markers := view.markers)
    ]
    if residuals:  # a board that fits badly is bent, or seen through a poorly known lens
        return Table(BOARD_UP, 0.0, pixel * max(MIN_CLEARANCE, 12 * float(np.median(residuals))))
    return _supporting_plane(seeds, np.array([v.camera_from_board.inverse().translation for v in views]), pixel)


def _supporting_plane(points: Array, eyes: Array, pixel: float) -> Table | None:
    """A plane under every camera with nothing beneath it, that spreads well beyond what stands on it."""
    if len(points) < 30:
        return None
    rng, clearance = np.random.default_rng(0), 2 * MIN_CLEARANCE * pixel
    points = rng.permutation(points)[:3000]
    a, b, c = points[rng.integers(len(points), size=(3, 300))]
    ups = unit_vectors(np.cross(b - a, c - a))
    heights = np.abs(points @ ups.T - np.sum(a * ups, axis=1))
    flat = heights[:, np.argmax(np.sum(heights < clearance, axis=0) * ups.any(axis=1))] < clearance
    middle = points[flat].mean(axis=0)
    up = np.linalg.svd(points[flat] - middle, full_matrices=False)[2][2]
    up *= np.sign(np.mean((eyes - middle) @ up))
    table = Table(up, float(middle @ up), clearance)
    above = table.clears(points)
    if above.sum() < 10 or not table.clears(eyes).all() or np.mean(table.height(points) < -clearance) > 0.05:
        return None
    return table if _spread(points[flat]) > 1.5 * _spread(points[above]) else None


def _spread(points: Array) -> float:
    return float(np.quantile(np.linalg.norm(points - np.median(points, axis=0), axis=1), 0.75))


def viewing_distance(views: Sequence[View]) -> float:
    poses = [view.camera_from_board for view in views]
    aim = aim_of(poses)
    return float(np.median([np.linalg.norm(pose.apply(aim)) for pose in poses]))


def on_part(points: Array, seeds: Array, views: Sequence[View], camera: Intrinsics, table: Table | None) -> Array:
    """Which points lie on the thing that the cameras go round. `seeds` show where the table is bare."""
    distance = viewing_distance(views)
    bare = seeds[np.abs(table.height(seeds)) < table.clearance] if table else np.zeros((0, 3))
    kept = np.mean([_in_picture(points, view, camera) for view in views], axis=0) > MIN_IN_PICTURE
    kept &= table.clears(points) if table else True
    # A false match stands alone, or among points of the table.
    apart, neighbours = KDTree(np.vstack([points[kept], bare])).query(points[kept], 7)
    kept[kept] = (apart[:, 4] < STRAY * distance) & (np.mean(neighbours < kept.sum(), axis=1) > 0.8)
    if kept.any():
        bodies = _bodies(points[kept], bare, table, distance)
        off_aim = np.linalg.norm(points[kept] - aim_of([view.camera_from_board for view in views]), axis=1)
        kept[kept] = bodies == np.argmax(np.bincount(bodies, np.exp(-((off_aim / distance / 0.15) ** 2))))
    return kept


def _in_picture(points: Array, view: View, camera: Intrinsics) -> Array:
    straight = view.camera_from_board.apply(points) @ camera.matrix.T
    return np.all((straight[:, :2] > 0) & (straight[:, :2] < straight[:, 2:] * camera.size), axis=1)


def _bodies(points: Array, bare: Array, table: Table | None, distance: float) -> Array:
    """A number for each point's body. Islands of print belong together unless bare table shows between them."""
    if table:
        points, bare = (each - np.outer(table.height(each), table.up) for each in (points, bare))
    # One point for each small cube keeps the graph small, however dense the cloud.
    _, firsts, cube_of = np.unique(points // (CUBE * distance), axis=0, return_index=True, return_inverse=True)
    spots = points[firsts]
    first, second = KDTree(spots).query_pairs(WIDEST_PLAIN * distance, output_type="ndarray").T
    linked = np.linalg.norm(spots[first] - spots[second], axis=1) < 2 * CUBE * distance
    between = np.linspace(spots[first], spots[second], 7)[1:-1]
    linked |= np.isinf(KDTree(bare).query(between, distance_upper_bound=CUBE * distance)[0]).all(axis=0)
    graph = coo_array((np.ones(linked.sum()), (first[linked], second[linked])), shape=(len(spots), len(spots)))
    return connected_components(graph, directed=False)[1][cube_of]


def room_for(points: Array, views: Sequence[View], table: Table | None) -> Box:
    """Where to look for more of the part: beyond the points found so far, and down to the table."""
    if table:
        points = np.vstack([points, points - np.outer(table.height(points), table.up)])
    return Box.around(points, max(0.2 * Box.around(points).diagonal, MIN_ROOM * viewing_distance(views)))
