"""Telling the part's points from those of the table and whatever else is in sight."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

from core.arrays import Array
from core.calibration.views import View
from core.geometry import Box, Intrinsics
from core.pose.seeds import aim_of

BOARD_UP = np.array([0.0, 0.0, -1.0])
LEAST_CLEARANCE = 3.0  # pixels' worth of height, below which a point counts as the table's
SEED_GAP = 0.04  # of the viewing distance: seeds further apart than this belong to different things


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
    pixel = _viewing_distance(views) / camera.focal
    misses = [
        np.linalg.norm(camera.project(view.camera_from_board.apply(markers.points)) - markers.pixels, axis=1).mean()
        for view in views
        if (markers := view.markers)
    ]
    if misses:  # a board that fits badly is bent, or seen through a poorly known lens
        return Table(BOARD_UP, 0.0, pixel * max(LEAST_CLEARANCE, 12 * float(np.median(misses))))
    return _supporting_plane(seeds, np.array([v.camera_from_board.inverse().translation for v in views]), pixel)


def _supporting_plane(points: Array, eyes: Array, pixel: float) -> Table | None:
    """A plane under every camera with nothing beneath it, that spreads well beyond what stands on it."""
    if len(points) < 30:
        return None
    rng, clearance = np.random.default_rng(0), 2 * LEAST_CLEARANCE * pixel
    points = rng.permutation(points)[:3000]
    a, b, c = points[rng.integers(len(points), size=(3, 300))]
    ups = np.cross(b - a, c - a)
    ups /= np.linalg.norm(ups, axis=1, keepdims=True) + 1e-18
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


def _viewing_distance(views: Sequence[View]) -> float:
    poses = [view.camera_from_board for view in views]
    aim = aim_of(poses)
    return float(np.median([np.linalg.norm(pose.apply(aim)) for pose in poses]))


def seeds_on_part(seeds: Array, views: Sequence[View], table: Table | None) -> Array:
    """Which seeds belong to the thing that the cameras go round."""
    distance = _viewing_distance(views)
    off_aim = np.linalg.norm(seeds - aim_of([view.camera_from_board for view in views]), axis=1) / distance
    kept = (off_aim < 0.6) & (table.clears(seeds) if table else True)
    kept[kept] = main_body(seeds[kept], SEED_GAP * distance, np.exp(-((off_aim[kept] / 0.15) ** 2)))
    return kept


def main_body(points: Array, gap: float, weights: Array) -> Array:
    """Which points form the heaviest body, once strays are dropped. Bodies lie more than `gap` apart."""
    if not len(points):
        return np.zeros(0, bool)
    crowded = KDTree(points).query(points, [4])[0][:, 0] < gap / 2
    # One point for each small cube keeps the graph small, however dense the cloud.
    cubes, cube_of = np.unique(np.floor(points[crowded] / (gap / 4)), axis=0, return_inverse=True)
    if not len(cubes):
        return crowded
    first, second = KDTree(cubes).query_pairs(4, output_type="ndarray").T
    graph = coo_array((np.ones(len(first)), (first, second)), shape=(len(cubes), len(cubes)))
    bodies = connected_components(graph, directed=False)[1][cube_of]
    crowded[crowded] = bodies == np.argmax(np.bincount(bodies, weights[crowded]))
    return crowded


def room_for(seeds: Array) -> Box:
    """Where to look for more of the part: seeds miss its plainer ends."""
    return Box.around(seeds, 0.2 * Box.around(seeds).diagonal)
