"""A teaching photo with its background replaced, and with its part removed, to test what a model has learnt."""

from __future__ import annotations

import cv2
import numpy as np

from core.arrays import Array, Image
from core.geometry import Pose
from core.parts import Keyframe, PartModel

RIM = 0.04  # of the part's diagonal, kept round it: its outline is measured against what lies just behind it
MIN_RIM_PX = 8
FILL_SIDE_PX = 96  # the hole is filled at this size, which leaves no edges in it


def without_part(image: Image, model: PartModel, camera_from_board: Pose) -> Image:
    return _filled(image, _cover(model, camera_from_board))


def on_other_background(image: Image, model: PartModel, camera_from_board: Pose) -> Image:
    """The scene's mirror image: as cluttered as the scene, and no pose of anything learnt from it."""
    cover = _cover(model, camera_from_board)
    return cv2.blendLinear(image, cv2.flip(_filled(image, cover), 1), cover, 1 - cover)


def _cover(model: PartModel, camera_from_board: Pose) -> Array:
    """(height, width) float32: 1 over the part's convex hull and a rim, fading to 0."""
    view = Keyframe(np.zeros((0, 0)), model.camera, camera_from_board)
    rim = int(max(MIN_RIM_PX, RIM * min(view.span(model.frame.box), max(model.camera.size))))
    rows, columns = view.places_of(model.points)
    hull = cv2.convexHull(np.column_stack([columns, rows]).astype(np.int32))
    cover = cv2.fillConvexPoly(np.zeros(model.camera.size[::-1], np.float32), hull, 1)
    return cv2.blur(cv2.polylines(cover, [hull], True, 1, 3 * rim), (rim, rim))


def _filled(image: Image, cover: Array) -> Image:
    side = (FILL_SIDE_PX,) * 2
    hole = cv2.dilate((cv2.resize(cover, side) > 0).view(np.uint8), np.ones((3, 3), np.uint8))
    smooth = cv2.inpaint(cv2.resize(image, side), hole, 2, cv2.INPAINT_TELEA)
    return cv2.blendLinear(cv2.resize(cv2.blur(smooth, (3, 3)), image.shape[1::-1]), image, cover, 1 - cover)
