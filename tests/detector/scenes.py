"""A model with a known solid, which needs no teaching."""

from functools import cache

import numpy as np

from core.geometry import Intrinsics
from core.imaging import Photo
from core.parts import DistanceField, PartModel
from core.reconstruction.patches.packing import propose_frame
from core.rendering import CsgShape, Finish, RenderSettings, Studio, block, dome, sheet

CAMERA = Intrinsics((400, 300), Intrinsics.pinhole((400, 300), 500).matrix, np.array([-0.1, 0.05, 0, 0, 0]))
DISTANCE, VOXEL = 0.35, 0.001
BLOCKS = (((0.08, 0.05, 0.01), (0, 0, 0)), ((0.01, 0.05, 0.04), (-0.035, 0, 0)), ((0.02, 0.02, 0.02), (0.02, 0.01, 0)))
ANGLE = CsgShape(tuple(block(size, foot) for size, foot in BLOCKS), Finish((60, 60, 220)))
GREEN_BOARD = sheet(np.full((8, 8, 3), (0, 200, 0), np.uint8), 4, (-1, -1, 0))


@cache
def studio():
    return Studio(CAMERA)


def photo(pose, *solids):
    return studio().photo(pose, solids, RenderSettings(noise=0.5, shadows=False)).image


@cache
def angle():
    """The model of a red angle primitive, and its photos on a green board."""
    origin = ANGLE.box.low + VOXEL / 2
    places = origin + VOXEL * np.moveaxis(np.indices(np.rint(ANGLE.box.size / VOXEL).astype(int)), 0, -1)
    filled = np.any(
        [CsgShape((primitive,), ANGLE.finish).box.contains(places) for primitive in ANGLE.primitives], axis=0
    )
    solid = DistanceField.of(filled, origin, VOXEL)
    points, normals = solid.points()
    views = {f"{number}.png": pose for number, pose in enumerate(dome(24, DISTANCE, ANGLE.box.centre))}
    nothing = np.zeros((len(points), 0), np.uint8)
    model = PartModel(
        propose_frame(points, None), CAMERA, views, points, normals, nothing, [], nothing, None, solid=solid
    )
    return model, [Photo(name, photo(pose, GREEN_BOARD, ANGLE).copy) for name, pose in views.items()]
