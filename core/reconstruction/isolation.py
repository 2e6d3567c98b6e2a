"""Whether what was found unaided is a part, or a piece of a cluttered scene."""

from __future__ import annotations

from collections.abc import Sequence

import cv2
import numpy as np

from core.arrays import Array
from core.calibration import View
from core.errors import BadInput
from core.geometry import Intrinsics, evenly
from core.imaging import grey
from core.parts import Keyframe, PartCause

PHOTOS, SIDE_PX = 9, 400  # photos are shrunk to this, which takes out grain and weave
RING_PX = (10, 45)  # beyond the convex hull of the points
EDGE_LEVELS = 30  # over three pixels
MAX_EDGE_SHARE = 0.12  # of the ring. A stand or a table's rim gives a few hundredths, and a crowded desk a quarter


def which_part(cause: str) -> BadInput:
    return BadInput(f"{cause} Say which thing is the part: click on it in three photos.", PartCause.WHICH_PART)


def require_isolated(points: Array, views: Sequence[View], camera: Intrinsics) -> None:
    """With no table known, only a quiet surrounding shows where the thing that the `points` lie on ends."""
    if np.median([_edge_share(points, view, camera) for view in evenly(views, PHOTOS)]) > MAX_EDGE_SHARE:
        raise which_part("The photos show other things close round the part.")


def _edge_share(points: Array, view: View, camera: Intrinsics) -> float:
    photo, scale = Keyframe(grey(view.photo.load()), camera, view.camera_from_board), SIDE_PX / max(camera.size)
    small = cv2.resize(photo.image, None, None, scale, scale, cv2.INTER_AREA)
    hull = cv2.convexHull((scale * np.column_stack(photo.places_of(points)[::-1])).astype(np.int32))
    beyond = cv2.distanceTransform(cv2.fillConvexPoly(np.ones_like(small), hull, 0), cv2.DIST_L2, 3)
    ring = (beyond > RING_PX[0]) & (beyond < RING_PX[1])
    edges = cv2.morphologyEx(small, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8)) > EDGE_LEVELS
    return float(edges[ring].mean()) if ring.any() else 1.0
