"""The part cut out of its teaching photos, each time as a camera aimed straight at it would see it."""

from __future__ import annotations

from dataclasses import dataclass

import cv2
import numpy as np
from scipy import ndimage

from core.arrays import Array, Image
from core.geometry import Box, Intrinsics, Pose
from core.imaging import Photo, halved
from core.parts import Keyframe, PartModel
from core.pose import SPAN, Subject
from core.reconstruction.patches import outline_of

CUT_SPAN, SIDE = 176, 192  # pixels across the box's diagonal in a cut-out, and across the cut-out
GROUND_SIDE = 256  # the most that is kept of what lies round the part
PATCH_RIM = 7  # of the 8 pixels that `outline_of` adds round the patches: in a cut-out they would take in the board
_MIDDLE = (SIDE - 1) / 2


@dataclass(frozen=True, eq=False)
class Cutout:
    name: str  # of the photo
    image: Image  # (SIDE, SIDE, 3); beyond the outline the part's own colours carry on, so that none of the board shows
    mask: Image  # (SIDE, SIDE), 0 or 255
    relief: Array  # (SIDE, SIDE) float32: pixels behind the box's centre
    rotation: Array  # (3, 3) camera_from_board
    ground: Image  # the photo with the part painted out, at the network's scale


def subject_of(model: PartModel) -> Subject:
    """A tight box along the part's axes. A symmetric part's is centred where no equal pose moves it."""
    board_from_part = model.frame.board_from_part
    points = model.solid.points()[0] if model.solid else model.points
    centre = board_from_part.apply(Box.around(board_from_part.inverse().apply(points)).centre)
    if model.symmetry:
        centre = np.mean([rotation.apply(centre) for rotation in model.symmetry.rotations()], axis=0)
    reach = np.abs((points - centre) @ board_from_part.rotation).max(axis=0)
    corners = centre + Box(-reach, reach).corners @ board_from_part.rotation.T
    distance = np.median([np.linalg.norm(pose.apply(centre)) for pose in model.views.values()])
    return Subject(points=np.vstack([centre, corners]).tolist(), distance=float(distance))


def cut_out(source: Photo, model: PartModel, subject: Subject) -> Cutout | None:
    """None if the photo does not show the part."""
    name, photo = source.name, source.load()
    camera, camera_from_board = model.camera, model.views[name]
    camera.require_size(photo, name)
    centre = camera_from_board.apply(subject.points[0])
    distance = float(np.linalg.norm(centre))
    camera_from_aimed = Pose.looking_at((0, 0, 0), centre, (0, 1, 0))
    aimed = Intrinsics.pinhole((SIDE, SIDE), CUT_SPAN * distance / subject.diagonal)
    aimed_from_board = camera_from_aimed.inverse() @ camera_from_board

    small, factor = halved(photo, camera.focal / aimed.focal)
    matrix = camera.matrix.copy()
    matrix[:2, 2] -= (factor - 1) / 2
    matrix[:2] /= factor
    maps = cv2.initUndistortRectifyMap(
        matrix, camera.distortion, camera_from_aimed.rotation.T, aimed.matrix, aimed.size, cv2.CV_32FC1
    )
    image = cv2.remap(small, *maps, cv2.INTER_LINEAR)
    depth = _depth(model, aimed, aimed_from_board)
    mask = (depth > 0) & (cv2.remap(np.ones(small.shape[:2], np.uint8), *maps, cv2.INTER_NEAREST) > 0)
    if not (core := ndimage.binary_erosion(mask)).any():
        return None
    nearest = tuple(ndimage.distance_transform_edt(~core, return_distances=False, return_indices=True))
    relief = (depth[nearest] - distance) * CUT_SPAN / subject.diagonal
    ground = _ground(photo, camera, camera_from_board.apply(subject.points), camera.focal / aimed.focal)
    return Cutout(
        name, image[nearest], 255 * mask.astype(np.uint8), relief.astype(np.float32), aimed_from_board.rotation, ground
    )


def tilted(cutout: Cutout, tilt: Array) -> tuple[Image, Array]:
    """The part turned a little about the picture's x and y, by its relief: BGRA, and the new rotation."""
    rotation = Pose.from_rotvec((*tilt, 0)).rotation
    grid = np.dstack(np.meshgrid(*[np.arange(SIDE, dtype=np.float32)] * 2)) - _MIDDLE
    back = np.linalg.inv(rotation[:2, :2])
    flat, parallax = cv2.transform(grid, back) + _MIDDLE, (back @ rotation[:2, 2]).astype(np.float32)
    relief = cv2.GaussianBlur(cutout.relief, (0, 0), 1.5)
    sources = flat
    for _ in range(3):
        behind = cv2.remap(relief, sources, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
        sources = flat - behind[..., None] * parallax
    both = np.dstack([cutout.image, cutout.mask])
    return cv2.remap(both, sources, None, cv2.INTER_LINEAR), rotation @ cutout.rotation


def _depth(model: PartModel, camera: Intrinsics, camera_from_board: Pose) -> Array:
    """0 beside the part. A printed part has no solid: its patches stand in for one."""
    if model.solid:
        return model.solid.depth(camera, camera_from_board)
    keyframe = Keyframe(np.zeros((SIDE, SIDE), np.uint8), camera, camera_from_board)
    depths = np.full((SIDE, SIDE), np.inf, np.float32)
    np.minimum.at(depths, keyframe.places_of(model.points), camera_from_board.apply(model.points)[:, 2])
    nearest = ndimage.distance_transform_edt(np.isinf(depths), return_distances=False, return_indices=True)
    inside = outline_of(keyframe, model.points) > PATCH_RIM
    return ndimage.minimum_filter(depths[tuple(nearest)], 9) * inside


def _ground(photo: Image, camera: Intrinsics, points: Array, shrink: float) -> Image:
    """The board and the table, which the network must learn are not the part."""
    scale = min(SPAN / CUT_SPAN / shrink, GROUND_SIDE / min(camera.size))
    ground = cv2.resize(halved(photo, 1 / scale)[0], np.ceil(np.multiply(camera.size, scale)).astype(int).tolist())
    hull = cv2.convexHull(np.rint(scale * camera.project(points).clip(-1e5, 1e5)).astype(np.int32))
    covered = cv2.fillConvexPoly(np.zeros(ground.shape[:2], np.uint8), hull, 1)
    return cv2.inpaint(ground, cv2.dilate(covered, np.ones((3, 3), np.uint8)), 1, cv2.INPAINT_TELEA)
