"""Taking the roofs off a solid: where a camera saw an edge, nothing stood between them."""

from __future__ import annotations

import numpy as np
from scipy import ndimage

from core.arrays import Array
from core.geometry import Intrinsics, Pose, evenly, tangents, unit_vectors
from core.parts import DistanceField, Edgelets
from core.reconstruction.edges.reflections import firm, off_the_table

SHORT_OF = 2.0  # voxels before the edge, at which a line of sight stops
CROSSED = 0.45  # of a voxel's surroundings: a stray edge draws too few lines to open anything
BLUR = 1.2  # voxels
CHECKED_VIEWS, CHECKED_PX, MIN_SILHOUETTE_KEPT = 6, 96, 0.88


def hollowed(solid: DistanceField, edges: Edgelets) -> DistanceField:
    """It opens a hollow as far as edges lie in it or beyond it. A bare floor keeps some of its roof."""
    edges = firm(edges, solid)
    components, views = np.nonzero(edges.seen & off_the_table(edges.points, solid)[:, None])
    places = (edges.points[components] - solid.origin) / solid.step
    ways = unit_vectors(edges.eyes[views] - edges.points[components])
    filled = solid.filled
    crossed = _crossed(places + SHORT_OF * ways, ways, filled.shape)
    # Blurred within the solid alone, or the air round it would round its corners off.
    near, crossed = (ndimage.gaussian_filter(each.astype(np.float32), BLUR) for each in (filled, crossed & filled))
    left = filled & (crossed < CROSSED * near)
    # Slivers of roof stay between the lines.
    bodies, _ = ndimage.label(ndimage.binary_opening(left, np.ones((3, 3, 3))))
    sizes = np.bincount(bodies.ravel())
    sizes[0] = 0
    body = ndimage.binary_dilation(sizes[bodies] > sizes.max() / 10, iterations=2, mask=left)
    if not body.any():
        return solid
    # A hollow shows in no silhouette. If one shrinks, false edges have cut through a limb.
    opened, before, after = DistanceField.of(body, solid.origin, solid.step), 0, 0
    for eye in evenly(list(edges.eyes), CHECKED_VIEWS):
        distance = float(np.linalg.norm(way := solid.box.centre - eye))
        camera = Intrinsics.pinhole((CHECKED_PX,) * 2, CHECKED_PX * distance / solid.box.diagonal)
        pose = Pose.looking_at(eye, solid.box.centre, tangents(tuple(way / distance))[0]).inverse()
        before, after = before + solid.mask(camera, pose).sum(), after + opened.mask(camera, pose).sum()
    return opened if after > MIN_SILHOUETTE_KEPT * before else solid


def _crossed(places: Array, ways: Array, shape: tuple[int, ...]) -> Array:
    crossed = np.zeros(shape, bool)
    while len(places):
        within = np.all((places >= 0) & (places <= np.subtract(shape, 1)), axis=1)
        places, ways = places[within], ways[within]
        crossed[*np.round(places).astype(int).T] = True
        places = places + ways
    return crossed
