"""A clicked part's masks and visual hull. The hull prompts the segmenter, whose masks then vote on the hull."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import starmap

import cv2
import numpy as np

from core.arrays import Array
from core.calibration import View
from core.errors import BadInput
from core.geometry import Intrinsics
from core.parts import DistanceField, window_round
from core.progress import Progress
from core.reconstruction.carving.correction import Corrections, MaskClick
from core.reconstruction.carving.crops import Mask
from core.reconstruction.carving.evidence import BIN, colour_density, grown
from core.reconstruction.carving.teachable import require_large_enough
from core.reconstruction.carving.visual_hull import VETO, room_round, solid_near
from core.reconstruction.carving.votes import Grid, tally
from core.reconstruction.selection.prompts import Prompt, Segmenter
from core.reconstruction.selection.seeding import (
    MAX_CLICKS,
    EncodedView,
    different_things,
    on_the_table,
    seed_volume,
    square_round,
    triangulated,
)

WIDE_VIEWS, CLOSE_VIEWS = 8, 14  # each costs the encoder a second or two
ROUNDS = 3
WIDE_CROP = 0.8  # of the photo's shorter side, while the part's size is unknown
CLOSE_CROP = 1.25  # of the part's diagonal
GROWING_QUORUM, FINAL_QUORUM = 0.7, 0.76  # of the masks; the others may show the part hidden, or be wrong
GROWTH = 0.25  # of the diagonal, in a round
ROUGH_VOXELS, FINE_VOXELS = 150_000, 800_000
PROMPT_POINTS = 3
MARGIN = 0.08  # of a silhouette's width: so near its outline, a pixel may be the part's or not
REACH = 6  # margins: so far round a silhouette lies its neighbourhood
MIN_AGREEMENT = 0.6  # IoU of the median mask with the hull
RIM = 0.01  # of the diagonal: the masks are widened by the segmenter's own error
DOING = "Outlining the clicked part"


def selecting_clicks(views: Sequence[View], corrections: Corrections) -> list[tuple[View, MaskClick]]:
    """The last in each photo."""
    last = {view: click for view in views for click in corrections.get(view.photo.name, ()) if click.selects}
    return list(last.items())


def carve_clicked(
    views: Sequence[View],
    camera: Intrinsics,
    on_board: bool,
    corrections: Corrections,
    segmenter: Segmenter,
    progress: Progress,
) -> tuple[DistanceField, dict[str, Mask]]:
    """The first `views` should lie all round the part. Raises `BadInput` if the clicks are not on one thing."""
    clicked = selecting_clicks(views, corrections)[:MAX_CLICKS]
    centre, names = triangulated(clicked, camera), [view.photo.name for view, _ in clicked]

    def encoded(view: View, pixel: Array, side_px: float) -> EncodedView:
        window = square_round(pixel, side_px, camera)
        return EncodedView.of(view, camera, window, corrections.get(view.photo.name, ()), segmenter)

    def round_about(point: Array, view: View, side_px: float) -> EncodedView:
        return encoded(view, camera.project(view.camera_from_board.apply(point))[0], side_px)

    def refined(
        solid: DistanceField, among: Sequence[EncodedView], progress: Progress
    ) -> tuple[DistanceField, list[Array]]:
        for _ in progress.over(range(ROUNDS), DOING):
            masks = _segmented(solid, among)
            try:
                solid = _voted(
                    solid,
                    among,
                    masks,
                    Grid.over(room_round(solid.box, on_board, GROWTH), ROUGH_VOXELS),
                    GROWING_QUORUM,
                )
            except BadInput:
                raise different_things(names) from None
        return solid, masks

    wide_px = WIDE_CROP * min(camera.size)
    wide = progress.stretch(0, 0.12).map(lambda each: encoded(each[0], np.array(each[1][:2]), wide_px), clicked, DOING)
    solid = seed_volume(wide, centre)
    if on_board and solid.box.low[2] > -2 * solid.step:
        raise on_the_table(names)
    showing = [view for view in views if _in_picture(centre, view, camera)]
    others = [view for view in showing if view.photo.name not in names]
    further = others[: WIDE_VIEWS - len(wide)]
    wide += progress.stretch(0.12, 0.3).map(lambda view: round_about(centre, view, wide_px), further, DOING)
    solid, _ = refined(solid, wide, progress.stretch(0.3, 0.35))

    # Photos with clicks come first, so that every correction counts; then those that have not voted yet.
    showing.sort(key=lambda view: (view.photo.name not in corrections, view in further))
    count, box = max(CLOSE_VIEWS, sum(view.photo.name in corrections for view in showing)), solid.box
    spans = {view: CLOSE_CROP * solid.span(camera, view.camera_from_board) for view in showing[:count]}
    close = progress.stretch(0.35, 0.85).map(lambda view: round_about(box.centre, view, spans[view]), spans, DOING)
    solid, masks = refined(solid, close, progress.stretch(0.85, 1))
    solid = _voted(solid, close, masks, Grid.over(room_round(solid.box, on_board), FINE_VOXELS), FINAL_QUORUM)

    if np.median([_overlap(solid, *pair) for pair in zip(close, masks, strict=True)]) < MIN_AGREEMENT:
        raise different_things(names)
    require_large_enough(solid, camera, [view.camera_from_board for view in views])
    return solid, masks_of(solid, views, camera)


def masks_of(solid: DistanceField, views: Sequence[View], camera: Intrinsics) -> dict[str, Mask]:
    """The solid's silhouette in each photo, a little widened."""

    def mask(view: View) -> Mask:
        pose = view.camera_from_board
        rim = round(RIM * min(solid.span(camera, pose), max(camera.size)))
        window = window_round(solid.box, camera, pose, rim + 2)
        return Mask(camera.size, window, grown(solid.mask(camera, pose), rim)[window])

    return {view.photo.name: mask(view) for view in views}


def _in_picture(point: Array, view: View, camera: Intrinsics) -> bool:
    x, y, z = camera.matrix @ view.camera_from_board.apply(point)
    return bool(0 < x < z * camera.size[0] and 0 < y < z * camera.size[1])


def _segmented(solid: DistanceField, views: Sequence[EncodedView]) -> list[Array]:
    """A hull is too wide, and the part may be hidden. Its colours keep the prompts off other things."""
    crops = [view.crop for view in views]
    silhouettes = [solid.mask(crop.camera, crop.camera_from_board) for crop in crops]
    margins = [max(round(MARGIN * np.sqrt(each.sum())), 1) for each in silhouettes]
    cores = [~grown(~each, margin) for each, margin in zip(silhouettes, margins, strict=True)]
    around = [
        grown(each, REACH * margin) & ~grown(each, margin) for each, margin in zip(silhouettes, margins, strict=True)
    ]
    part, others = colour_density(crops, cores), colour_density(crops, around)
    posterior = part / (part + others)

    def mask(view: EncodedView, silhouette: Array, core: Array, margin: int) -> Array:
        likely = cv2.blur(posterior[*(view.crop.colours // BIN).transpose(2, 0, 1)], (3, 3)) > 0.5
        # Where the part's colours run on beyond the hull, so may the part. The other photos will tell.
        count, regions = cv2.connectedComponents((likely & grown(silhouette, REACH * margin)).view(np.uint8))
        attached = np.bincount(regions[core & likely], minlength=count) > 0
        return _best_mask(view, attached[regions], ~silhouette & ~likely)

    return list(map(mask, views, silhouettes, cores, margins))


def _best_mask(view: EncodedView, target: Array, background: Array) -> Array:
    """Of those that points in the `target` and a box round it suggest."""
    if not target.any():
        return target
    pixels = np.vstack([view.clicks.pixels, _interior_points(target)])
    by_points = view.decode(Prompt(pixels, np.r_[view.clicks.on_part, np.ones(PROMPT_POINTS, bool)]))
    by_box = view.decode(view.clicks._replace(box=np.quantile(np.argwhere(target)[:, ::-1], (0.005, 0.995), axis=0)))
    masks, quality = map(np.concatenate, zip(by_points, by_box, strict=True))
    shared, excess = (np.count_nonzero(masks & each, axis=(1, 2)) for each in (target, background))
    return masks[np.argmax(quality * shared / (np.count_nonzero(target) + excess))]


def _voted(
    solid: DistanceField, views: Sequence[EncodedView], masks: Sequence[Array], grid: Grid, quorum: float
) -> DistanceField:
    votes = [mask - np.float32(quorum) for mask in masks]
    for view, vote in zip(views, votes, strict=True):
        off = [MaskClick(x, y, False) for x, y in starmap(view.crop.to_photo, view.clicks.pixels[~view.clicks.on_part])]
        vote[view.crop.said_by(off, solid.span(view.crop.camera, view.crop.camera_from_board)) < 0] = VETO
    filled = tally(grid, [view.crop for view in views], votes, 0)
    return solid_near(filled, grid, solid.box.centre, solid.box.diagonal / 2)


def _overlap(solid: DistanceField, view: EncodedView, mask: Array) -> float:
    silhouette = solid.mask(view.crop.camera, view.crop.camera_from_board)
    return int(np.sum(mask & silhouette)) / max(int(np.sum(mask | silhouette)), 1)


def _interior_points(silhouette: Array) -> Array:
    """The centres of the largest discs that fit into it side by side."""
    free, points = np.pad(silhouette, 1).view(np.uint8), list[Sequence[int]]()
    for _ in range(PROMPT_POINTS):
        _, radius, _, centre = cv2.minMaxLoc(cv2.distanceTransform(free, cv2.DIST_L2, 3))
        points.append(centre if radius or not points else points[0])
        cv2.circle(free, centre, round(radius), 0, cv2.FILLED)
    return np.array(points) - 1.0
