"""A part's model from its mesh alone."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from core.geometry import Box, Intrinsics, Pose, fibonacci_sphere
from core.parts import DistanceField, Keyframe, Mesh, PartFrame, PartModel
from core.progress import Progress
from core.reconstruction.cad.contours import edgelets_of
from core.reconstruction.cad.rasteriser import Raster
from core.reconstruction.cad.renders import orbit, rendered_views
from core.reconstruction.carving.votes import Grid
from core.reconstruction.edges.packing import SURFACE_POINTS

VIEWS_APART = np.radians(17)  # 142 views, all round
RASTER_PX = 256
CARVING_VIEWS = slice(None, None, 5)
VOXELS, MAX_VOXELS_ACROSS = 300_000, 150
SHEET_SAMPLES = 150_000
SIZE_PX, SPAN_PX = (640, 480), 240  # of the rendered views, and of the part's diagonal in them
SHADE = 160


def model_of_mesh(mesh: Mesh, distance: float, progress: Progress) -> PartModel:
    """In the mesh's own frame, to be seen from any side at about `distance`. It has no verdict or symmetry yet."""
    box = mesh.box
    poses = orbit(box.centre, fibonacci_sphere(VIEWS_APART), distance)
    filling = Intrinsics.pinhole((RASTER_PX,) * 2, 0.98 * RASTER_PX * np.sqrt((distance / box.diagonal) ** 2 - 0.25))
    rasters = progress.stretch(0, 0.2).map(lambda pose: Raster.of(mesh, filling, pose), poses, "Drawing the mesh")
    edges = edgelets_of(mesh, rasters, progress.stretch(0.2, 0.8))
    solid = _solid(mesh, rasters[CARVING_VIEWS])
    camera = Intrinsics.pinhole(SIZE_PX, SPAN_PX * distance / box.diagonal)
    views = {f"render {number + 1}": pose for number, pose in enumerate(poses)}
    first = rendered_views(mesh, camera, views)[0]
    keyframe = Keyframe.cut(first.photo.load(), camera, first.camera_from_board, box.corners, 4)
    assert keyframe
    points, normals = mesh.samples(SURFACE_POINTS)
    shades, reach = np.full(len(points), SHADE, np.uint8), np.zeros((len(points), 1), np.uint8)
    frame = PartFrame(Pose.identity(), box)
    model = PartModel(frame, camera, views, points, normals, shades, [keyframe], reach, None, edges=edges, solid=solid)
    return replace(model, mesh=mesh, photographed=False)


def _solid(mesh: Mesh, rasters: Sequence[Raster]) -> DistanceField:
    """What lies behind the surface from every side, which an open or self-crossing mesh has too."""
    room = Box.around(mesh.vertices, 2 * mesh.box.diagonal / MAX_VOXELS_ACROSS)
    grid = Grid.over(room, min(VOXELS, int(room.size.prod() * (MAX_VOXELS_ACROSS / mesh.box.diagonal) ** 3)))
    voxels = np.indices(grid.shape).reshape(3, -1).T
    for raster in rasters:
        pixels, depths = raster.project(grid.origin + grid.step * voxels)
        voxels = voxels[depths > raster.depth_at(pixels)]
    # A wall that is thinner than a voxel is thickened inwards.
    points, normals = mesh.samples(SHEET_SAMPLES)
    within = (np.round((points - grid.origin) / grid.step - inwards * normals) for inwards in (0.7, 1.5))
    filled = np.zeros(grid.shape, bool)
    filled[*np.vstack([voxels, *within]).astype(int).clip(0, np.subtract(grid.shape, 1)).T] = True
    return DistanceField.of(filled, grid.origin, grid.step)
