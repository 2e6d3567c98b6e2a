"""A mesh's edgelets: its creases, and the occluding contours of its curved faces, with the views that show each."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree

from core.arrays import Array
from core.geometry import suppression_order, unit_vectors
from core.parts import Edgelets, Mesh
from core.progress import Progress
from core.reconstruction.cad.rasteriser import Raster

CREASE_COSINE = np.cos(np.radians(35))
# Shares of the mesh's diagonal:
SPACING, CONTOUR_SPACING = 1 / 90, 1 / 45
MIN_DEPTH_STEP = 0.04  # behind an occluding contour; less is a ripple of the surface
HIDDEN_DEPTH = 0.02
CURVATURE_REACH, MAX_RADIUS = 0.03, 0.5
SIDE_PX = 1.5  # the z-buffer is read so far to each side of an edge
SURFACE_SAMPLES, NEIGHBOURS = 20_000, 24
VIEWS_PER_CONTOUR = 5  # a contour's edgelet serves its own view and the nearest ones
MIN_FACING = 0.15  # the cosine below which a face is seen edge on


class _EdgeSamples(NamedTuple):
    points: Array  # (n, 3)
    directions: Array  # (n, 3)
    normals: Array  # (n, 2, 3) of the two faces

    def where(self, kept: Array) -> _EdgeSamples:
        return _EdgeSamples(*(each[kept] for each in self))


def edgelets_of(mesh: Mesh, rasters: Sequence[Raster], progress: Progress) -> Edgelets:
    diagonal, samples = mesh.box.diagonal, _edge_samples(mesh)
    sharp = np.sum(samples.normals[:, 0] * samples.normals[:, 1], axis=1) < CREASE_COSINE
    creases, smooth = samples.where(sharp), samples.where(~sharp)
    creases = creases.where(_thinned(creases.points, SPACING * diagonal))
    eyes = np.array([raster.camera_from_board.inverse().translation for raster in rasters])
    ways = unit_vectors(eyes - mesh.box.centre)
    surface, surface_normals = mesh.samples(SURFACE_SAMPLES)
    tree, shown, groups = KDTree(surface), [], []
    for number in progress.over(range(len(rasters)), "Finding the mesh's edges"):
        raster, eye = rasters[number], eyes[number]
        facing = np.einsum("nki,ni->nk", creases.normals, unit_vectors(eye - creases.points))
        outline, unhidden = _visibility(raster, creases.points, creases.directions, diagonal)
        shown.append(unhidden & (outline | (facing.min(axis=1) > MIN_FACING)))

        points, normals = _contour(raster, smooth, eye, diagonal)
        rays = unit_vectors(eye - points)
        near = tree.query(points, NEIGHBOURS, distance_upper_bound=CURVATURE_REACH * diagonal)[1]
        known, near = near < len(surface), near % len(surface)
        known &= np.einsum("nki,ni->nk", surface_normals[near], normals) > 0.5
        along, tilt = (np.einsum("nki,ni->nk", each, rays) for each in (surface[near], surface_normals[near]))
        bulges = normals * np.minimum(_gradients(tilt, along, known), MAX_RADIUS * diagonal)[:, None]
        seen = np.zeros((len(points), len(rasters)), bool)
        seen[:, np.argsort(-ways @ ways[number])[:VIEWS_PER_CONTOUR]] = True
        groups.append((points - bulges, np.cross(rays, normals), bulges, seen))
    groups.append((creases.points, creases.directions, np.zeros_like(creases.points), np.column_stack(shown)))
    points, tangents, bulges, seen = map(np.concatenate, zip(*groups, strict=True))
    edges = Edgelets(points, tangents, bulges, seen, eyes).where(seen.sum(axis=1) > 0)
    return edges.where(suppression_order(edges.on_surface, edges.seen.sum(axis=1)))


def _edge_samples(mesh: Mesh) -> _EdgeSamples:
    """Along each edge that is not flat, and along the rims of an open mesh, which count as creases."""
    ends = np.sort(mesh.faces[:, [0, 1, 1, 2, 2, 0]].reshape(-1, 2), axis=1)
    keys = ends @ np.array([len(mesh.vertices), 1], np.int64)
    order = np.argsort(keys)
    _, firsts, counts = np.unique(keys[order], return_index=True, return_counts=True)
    normals = mesh.normals[np.column_stack([order[firsts], order[firsts + counts - 1]]) // 3]
    normals[counts == 1, 1] *= -1
    start, end = mesh.vertices[ends[order[firsts]].T]
    per_edge = np.ceil(np.linalg.norm(end - start, axis=1) / (SPACING / 2 * mesh.box.diagonal)).astype(int)
    per_edge *= np.sum(normals[:, 0] * normals[:, 1], axis=1) < 1 - 1e-8
    edge = np.repeat(np.arange(len(start)), per_edge)
    share = (np.arange(len(edge)) - (np.cumsum(per_edge) - per_edge)[edge] + 0.5) / per_edge[edge]
    return _EdgeSamples(
        start[edge] + share[:, None] * (end - start)[edge], unit_vectors(end - start)[edge], normals[edge]
    )


def _contour(raster: Raster, smooth: _EdgeSamples, eye: Array, diagonal: float) -> tuple[Array, Array]:
    """Points where the surface turns away from the eye, and their normals, square to the line of sight."""
    facing = np.einsum("nki,ni->nk", smooth.normals, eye - smooth.points)
    points, _, normals = smooth.where(facing[:, 0] * facing[:, 1] < 0)
    rays = unit_vectors(eye - points)
    # The contour zigzags over the edges, so its direction comes from the normal.
    tangents = unit_vectors(np.cross(rays, normals.sum(axis=1)))
    kept = np.flatnonzero(np.all(_visibility(raster, points, tangents, diagonal), axis=0))
    kept = kept[_thinned(raster.project(points[kept])[0], CONTOUR_SPACING * raster.camera.size[0])]
    return points[kept], np.cross(tangents[kept], rays[kept])


def _visibility(raster: Raster, points: Array, tangents: Array, diagonal: float) -> tuple[Array, Array]:
    """Which points have open space or a far surface to one side, and which are not behind the mesh."""
    pixels, depths = raster.project(points)
    across = unit_vectors(raster.project(points + 1e-4 * diagonal * tangents)[0] - pixels)[:, ::-1] * (1, -1)
    behind = np.maximum(*(raster.depth_at(pixels + side * SIDE_PX * across) for side in (1, -1))) - depths
    return behind > MIN_DEPTH_STEP * diagonal, np.maximum(
        behind, raster.depth_at(pixels) - depths
    ) > -HIDDEN_DEPTH * diagonal


def _gradients(x: Array, y: Array, known: Array) -> Array:
    """Of y against x in each row. With x the normal's tilt and y the arc, it is the radius of curvature."""
    counts = np.maximum(known.sum(axis=1, keepdims=True), 1)
    x, y = ((each - np.sum(each * known, axis=1, keepdims=True) / counts) * known for each in (x, y))
    return np.maximum(np.sum(x * y, axis=1) / (np.sum(x * x, axis=1) + 1e-9), 1e-6)


def _thinned(points: Array, spacing: float) -> Array:
    """The number of one point in each cell of a grid."""
    return np.unique(points // spacing, axis=0, return_index=True)[1]
