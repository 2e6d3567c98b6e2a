"""A part's outline in each photo and its coarse surface, with no texture to go by.

Each round learns the part's colours and the table's look from the last round's outlines, lets the photos vote on
voxels, and draws the winners back into the photos. The first rounds search all that the cameras see.
"""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import nullcontext, suppress
from dataclasses import replace

import cv2
import numpy as np
from scipy import ndimage
from scipy.spatial import ConvexHull

from core.arrays import Array
from core.calibration import View
from core.calibration.boards import Board
from core.errors import BadInput
from core.geometry import Box, Intrinsics
from core.parts import DistanceField, PartCause, window_round
from core.progress import Progress
from core.reconstruction.carving.contact_shadows import contact_shadows
from core.reconstruction.carving.correction import Corrections
from core.reconstruction.carving.crops import Mask, PhotoCrop, whole_of
from core.reconstruction.carving.evidence import SUREST, Witnesses, grown
from core.reconstruction.carving.table import table_of
from core.reconstruction.carving.teachable import NOTHING_STANDS_OUT, require_large_enough, require_opaque
from core.reconstruction.carving.votes import Grid, body_near, tally, votes_of
from core.reconstruction.isolation import require_isolated
from core.reconstruction.patches.sparse_points import aim_of

SEARCH_PIXELS, CLOSE_PIXELS = 80_000, 200_000
SEARCH_VOXELS, ROUGH_VOXELS, FINE_VOXELS = 600_000, 100_000, 800_000
SEARCH_TEXELS, CLOSE_TEXELS = 300, 440
ROOM = 0.08  # of the part's diagonal, left round it for the next round
TABLE_ROOM = 2.2  # times the part's height: how far behind it a low camera sees the table
MIN_SUPPORT = 0.025  # log-odds a photo: a fifth of the photos must show the part at a voxel
CORE = 0.6  # of the best voxel's votes: with no board, the colours are first learnt from the surest alone
WELL_LIT, DARK = 0.01, 0.25  # shares of a part that are lost in shadow against a plain background
COLLAPSED = 0.6  # of the outlines' area: if less is left of it, the shadows have been carved
VETO = -1e3  # a technician's click outvotes all the photos
# In pixels of a close cutting:
BLUR = 0.8
SNAP = 0.8  # log-odds for each pixel inside the solid's outline
BAND = 6  # within which a pixel that looks like the table is taken off the mask
CLEAR = 5.0  # log-odds
MIN_HOLE = 0.01  # of the mask's area
DOING = "Finding the part's outline"


def carve(
    views: Sequence[View], camera: Intrinsics, board: Board | None, corrections: Corrections, progress: Progress
) -> tuple[DistanceField, dict[str, Mask]]:
    """Without a `board` the background must be plain. Raises `BadInput` for a part that cannot be taught."""
    solid, in_the_dark = _searched(views, camera, board, corrections, progress.stretch(0, 0.35))
    if not board:
        require_isolated(solid.points()[0], views, camera)
    room = room_round(solid.box, bool(board))
    side = float(room.size[:2].max() + 2 * TABLE_ROOM * room.size[2])
    around = Box(np.array([*(room.centre[:2] - side / 2), 0]), np.array([*(room.centre[:2] + side / 2), 0]))
    close, wide = _cuttings(views, camera, [room, around if board else room], CLOSE_PIXELS, progress.stretch(0.35, 0.4))
    witnesses = Witnesses.of(close, corrections, solid, in_the_dark)

    def weighed(solid: DistanceField, margin: int, progress: Progress) -> list[Array]:
        outlines = witnesses.outlines(solid)
        if not board:
            return witnesses.odds(None, outlines, progress)
        hidden = [grown(solid.mask(each.camera, each.camera_from_board), margin) for each in wide]
        table = table_of(wide, hidden, board, room.centre, side, CLOSE_TEXELS)
        shadows = contact_shadows(solid, close)
        odds = witnesses.odds(table, [a & ~b for a, b in zip(outlines, shadows, strict=True)], progress)
        for each, shadow, said in zip(odds, shadows, witnesses.said, strict=True):
            each[shadow & (said == 0)] = -SUREST
        return odds

    odds = weighed(solid, 1, progress.stretch(0.4, 0.55))
    solid = _voted(witnesses, odds, Grid.over(room, ROUGH_VOXELS), room.centre, room.diagonal)
    odds = weighed(solid, 2, progress.stretch(0.55, 0.7))
    grid = Grid.over(room_round(solid.box, bool(board), ROOM / 3), FINE_VOXELS)
    solid = _voted(witnesses, odds, grid, room.centre, room.diagonal)

    rows = list(zip(witnesses.outlines(solid), odds, witnesses.said, strict=True))
    snapped = progress.stretch(0.8, 0.9).map(lambda row: _snapped(*row, bare_table=not board), rows, DOING)
    solid = solid_near(_within(close, snapped, grid), grid, room.centre, room.diagonal)
    require_large_enough(solid, camera, [view.camera_from_board for view in views])
    require_opaque(solid, close)
    return solid, {each.name: each.mask(inside, camera.size) for each, inside in zip(close, snapped, strict=True)}


def _searched(
    views: Sequence[View], camera: Intrinsics, board: Board | None, corrections: Corrections, progress: Progress
) -> tuple[DistanceField, float]:
    """The part, roughly, in all the space round the point that the cameras look at, and how much of it is dark."""
    poses = [view.camera_from_board for view in views]
    aim = aim_of(poses)
    reach = float(np.median([np.linalg.norm(pose.apply(aim)) for pose in poses])) * max(camera.size) / camera.focal / 2
    room = Box(aim - 1.2 * reach, aim + 1.2 * reach)
    if board:
        room = Box(np.array([*room.low[:2], -reach - abs(aim[2])]), np.array([*room.high[:2], 0]))
    (whole,) = _cuttings(views, camera, [None], SEARCH_PIXELS, progress.stretch(0, 0.3))
    witnesses = Witnesses.of(whole, corrections, None, DARK)
    table = table_of(whole, None, board, aim, 3 * reach, SEARCH_TEXELS) if board else None
    odds = witnesses.odds(table, None, progress.stretch(0.3, 0.6))
    grid = Grid.over(room, SEARCH_VOXELS)
    solid = _voted(witnesses, odds, grid, aim, reach / 3)

    outlines = witnesses.outlines(solid)
    cores = [] if board else witnesses.outlines(_voted(witnesses, odds, grid, aim, reach / 3, CORE))
    if board:
        # Between loose codes the footprint passes for table, so only the part's top and rim may have been found.
        points = solid.points()[0]
        points = np.vstack([points, points * (1, 1, 0)])
        points = points[ConvexHull(points, qhull_options="QJ").vertices]
        outlines = [_convex_round(points, each) for each in whole]
        table = table_of(whole, outlines, board, aim, 3 * reach, SEARCH_TEXELS)
    odds = replace(witnesses, in_the_dark=WELL_LIT).odds(table, outlines, progress.stretch(0.7, 1), cores)
    room = room_round(Box.around(solid.box.corners, 2 * solid.step), bool(board), 4 * ROOM)
    with nullcontext() if board else suppress(BadInput):
        closer = _voted(witnesses, odds, Grid.over(room, 2 * ROUGH_VOXELS), solid.box.centre, room.diagonal / 3)
        if board or np.sum(witnesses.outlines(closer)) > COLLAPSED * np.sum(outlines):
            return closer, WELL_LIT
    return solid, DARK


def _convex_round(points: Array, crop: PhotoCrop) -> Array:
    corners = cv2.convexHull(np.round(crop.project(points)).astype(np.int32))
    return cv2.fillConvexPoly(np.zeros(crop.shape, np.uint8), corners, 1).view(bool)


def _cuttings(
    views: Sequence[View], camera: Intrinsics, boxes: Sequence[Box | None], max_pixels: int, progress: Progress
) -> list[list[PhotoCrop]]:
    """For each box, a cutting of every photo that shows the first. None stands for the whole photo."""

    def cut(view: View) -> list[PhotoCrop]:
        pose = view.camera_from_board
        windows = [window_round(box, camera, pose, 4) if box else whole_of(camera) for box in boxes]
        if any(span.stop - span.start < 8 for window in windows for span in window):
            return []
        image = view.photo.load()
        return [PhotoCrop.of(view.photo.name, image, camera, pose, window, max_pixels) for window in windows]

    return [list(each) for each in zip(*filter(None, progress.map(cut, views, DOING)), strict=True)]


def room_round(box: Box, on_board: bool, share: float = ROOM) -> Box:
    room = Box.around(box.corners, share * box.diagonal)
    return replace(room, high=np.array([*room.high[:2], 0])) if on_board else room


def _voted(
    witnesses: Witnesses, odds: Sequence[Array], grid: Grid, aim: Array, reach: float, of_best: float = 0
) -> DistanceField:
    votes = [votes_of(cv2.GaussianBlur(each, (3, 3), 0.6), len(odds)) for each in odds]
    for vote, said in zip(votes, witnesses.said, strict=True):
        vote[said < 0] = VETO
    return solid_near(tally(grid, witnesses.cuttings, votes, MIN_SUPPORT * len(odds), of_best), grid, aim, reach)


def solid_near(filled: Array, grid: Grid, aim: Array, reach: float) -> DistanceField:
    if filled.any():
        solid = DistanceField.of(body_near(filled, grid, aim, reach), grid.origin, grid.step)
        if len(solid.points()[0]):
            return solid
    raise BadInput(NOTHING_STANDS_OUT, PartCause.PART_NOT_SEEN)


def _snapped(outline: Array, odds: Array, said: Array, bare_table: bool) -> Array:
    """(h, w), above zero on the part: the solid's outline, moved to where the pixels beside it say."""
    if bare_table:  # a limb that is lost in shadow in some photos is carved away, but the others show it clearly
        patches, _ = ndimage.label(odds > CLEAR)
        outline = outline | (np.bincount(patches[outline], minlength=patches.max() + 1) > 0)[patches] & (patches > 0)
    inside, outside = (cv2.distanceTransform(each.view(np.uint8), cv2.DIST_L2, 3) for each in (outline, ~outline))
    depth = np.minimum(inside, 2 * BAND) - np.minimum(outside, 2 * BAND)
    scores = cv2.GaussianBlur(np.clip(odds, -SNAP * BAND, SNAP * BAND / 2), (0, 0), BLUR) + SNAP * depth
    # A dark hole that happens to lie over a black square is not cut out. The solid must have it, and it must be large.
    _, regions = cv2.connectedComponents((scores <= 0).view(np.uint8), connectivity=4)
    enclosed = np.bincount(regions[~outline], minlength=regions.max() + 1)[regions] < MIN_HOLE * outline.sum()
    return np.where(said != 0, said, np.where(enclosed, np.abs(scores), scores)).astype(np.float32)


def _within(cuttings: Sequence[PhotoCrop], snapped: Sequence[Array], grid: Grid) -> Array:
    """The voxels that lie inside the masks, give or take a pixel in a photo or two."""
    residuals = [cv2.distanceTransform((each <= 0).view(np.uint8), cv2.DIST_L2, 3) for each in snapped]
    return tally(grid, cuttings, [-np.minimum(residual, 2) for residual in residuals], -2.5)
