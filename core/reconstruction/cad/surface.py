"""A taught part's surface as a mesh."""

from __future__ import annotations

from itertools import product

import numpy as np
from scipy.spatial import KDTree

from core.arrays import Array
from core.geometry import Box
from core.parts import Mesh, PartModel
from core.reconstruction.carving.votes import Grid

VOXELS = 150_000
NEIGHBOURS = 9


def surface_of(model: PartModel) -> Mesh:
    """In the part's frame: its CAD model, or else its visual hull, or else a skin over its patches."""
    part_from_board = model.frame.board_from_part.inverse()
    if model.mesh:
        return model.mesh.moved(part_from_board)
    if solid := model.solid:
        return _surface_nets(solid.distances, solid.origin, solid.step).moved(part_from_board)
    # Hoppe's signed distance to the nearest tangent planes. The box closes the sides that no photo shows.
    points, normals = part_from_board.apply(model.points), model.normals @ part_from_board.rotation.T
    box = Box.around(np.vstack([points, model.frame.box.corners]))
    grid = Grid.over(Box.around(box.corners, 0.05 * box.diagonal), VOXELS)
    places = grid.origin + grid.step * np.indices(grid.shape).reshape(3, -1).T
    near = KDTree(points).query(places, NEIGHBOURS, eps=0.5)[1]
    distances = np.median(np.sum((places[:, None] - points[near]) * normals[near], axis=2), axis=1)
    beyond_box = np.max(np.abs(places - box.centre) - box.size / 2, axis=1)
    return _surface_nets(np.maximum(distances, beyond_box).reshape(grid.shape), grid.origin, grid.step)


def _surface_nets(field: Array, origin: Array, step: float) -> Mesh:
    """Where a grid of signed distances is zero: a vertex in each crossed cell. The grid's border must lie outside."""
    inside, (x, y, z) = field < 0, np.subtract(field.shape, 1)
    corners = [inside[i : i + x, j : j + y, k : k + z] for i, j, k in product((0, 1), repeat=3)]
    crossed = np.any(corners, axis=0) & ~np.all(corners, axis=0)
    numbers = (np.cumsum(crossed, dtype=np.int32) - 1).reshape(crossed.shape)
    sums, quads, axes = np.zeros((np.count_nonzero(crossed), 4)), [], np.eye(3, dtype=int)
    for axis, ahead in enumerate(axes):
        starts = np.argwhere(np.diff(inside, axis=axis))
        here, there = field[*starts.T].astype(float), field[*(starts + ahead).T]
        crossings = np.c_[starts + np.outer(here / (here - there), ahead), np.ones(len(starts))]
        u, v = axes[axis - 2], axes[axis - 1]
        quad = np.column_stack([numbers[*(starts - back).T] for back in (u + v, v, 0, u)])
        np.add.at(sums, quad, crossings[:, None])
        quads.append(np.where(here[:, None] < 0, quad, quad[:, ::-1]))
    faces = np.vstack(quads)[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3)
    return Mesh(origin + step * sums[:, :3] / sums[:, 3:], np.ascontiguousarray(faces))
