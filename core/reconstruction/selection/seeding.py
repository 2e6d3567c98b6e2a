"""From clicks in two or three photos to a first volume: the masks that they suggest must be of one solid."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np

from core.arrays import Array
from core.calibration import View
from core.errors import BadInput
from core.geometry import Box, Intrinsics, unit_vectors
from core.parts import DistanceField, PartCause
from core.reconstruction.carving.correction import MaskClick
from core.reconstruction.carving.crops import PhotoCrop, Window
from core.reconstruction.carving.votes import Grid
from core.reconstruction.selection.prompts import Candidates, Decoder, Prompt, Segmenter

MIN_CLICKS, MAX_CLICKS = 2, 3  # photos that seed the volume; further clicks are prompts like any other
MIN_PARALLAX = np.radians(10)
CROP_PIXELS = 448 * 448
VOXELS = 120_000
MAX_BORDER_SHARE = 0.25  # of a crop's border: a mask that covers more is of the background
MIN_CONSISTENCY = 0.4  # of each mask, that the common volume must explain
SIZE_EXPONENT = 0.15  # of two volumes that are as consistent, the larger is the part and the smaller a detail of it
CLICK_AGAIN = "Click on the part itself, near its middle, in three photos from different sides."


@dataclass(frozen=True, eq=False)
class EncodedView:
    """A crop that the segmenter has seen, with the technician's clicks in the crop's pixels."""

    crop: PhotoCrop
    decode: Decoder
    clicks: Prompt

    @staticmethod
    def of(
        view: View, camera: Intrinsics, window: Window, clicks: Sequence[MaskClick], segmenter: Segmenter
    ) -> EncodedView:
        image = view.photo.load()
        crop = PhotoCrop.of(view.photo.name, image, camera, view.camera_from_board, window, CROP_PIXELS)
        pixels = np.reshape([crop.from_photo(click.x, click.y) for click in clicks], (-1, 2))
        within = np.all((pixels > -0.5) & (pixels < np.subtract(crop.camera.size, 0.5)), axis=1)
        on_part = np.array([click.on_part for click in clicks], bool)
        return EncodedView(crop, segmenter(crop.bgr), Prompt(pixels[within], on_part[within]))


def square_round(pixel: Array, side_px: float, camera: Intrinsics) -> Window:
    """Moved, and if need be cut, to lie within the picture."""
    width, height = np.minimum(round(side_px), camera.size).tolist()
    left, top = (
        np.clip(pixel - (width / 2, height / 2), 0, np.subtract(camera.size, (width, height))).astype(int).tolist()
    )
    return slice(top, top + height), slice(left, left + width)


def triangulated(clicked: Sequence[tuple[View, MaskClick]], camera: Intrinsics) -> Array:
    """The point nearest to the clicks' rays. They need not meet, since each is anywhere on the part."""
    for view, click in clicked:
        if not (0 <= click.x < camera.size[0] and 0 <= click.y < camera.size[1]):
            raise _unusable(f"The click in {view.photo.name} lies outside the photo.")
    if len(clicked) < MIN_CLICKS:
        raise _unusable("One click does not say how far away the part is.")
    eyes = np.array([view.camera_from_board.inverse().translation for view, _ in clicked])
    rays = unit_vectors(
        np.vstack([camera.rays(click[:2]) @ view.camera_from_board.rotation for view, click in clicked])
    )
    if np.abs(rays @ rays.T).min() > np.cos(MIN_PARALLAX):
        raise _unusable("The clicked photos look along one line, which gives no distance.")
    across = np.eye(3) - rays[:, :, None] * rays[:, None]
    point = np.linalg.solve(across.sum(axis=0), np.einsum("nij,nj->i", across, eyes))
    if np.any(np.sum((point - eyes) * rays, axis=1) <= 0):
        raise different_things([view.photo.name for view, _ in clicked])
    return point


def seed_volume(views: Sequence[EncodedView], centre: Array) -> DistanceField:
    """A click may mean a detail, the part or a heap. Each photo offers a mask for each, and the photos must agree."""
    candidates = [_candidates(view) for view in views]
    pairs = list(zip(views, candidates, strict=True))
    radius = float(np.median([_radius(view.crop, each.masks.max(axis=0), centre) for view, each in pairs]))
    grid = Grid.over(Box.around(centre[None], radius), VOXELS)
    points = grid.origin + grid.step * np.indices(grid.shape).reshape(3, -1).T
    cones = [_Cones(view.crop, each.masks, points, grid.step) for view, each in pairs]

    def tried(choice: tuple[int, ...]) -> tuple[float, Array]:
        voxels = np.flatnonzero(np.all([each.inside[n] for each, n in zip(cones, choice, strict=True)], axis=0))
        consistency = min(each.explained(n, voxels) for each, n in zip(cones, choice, strict=True))
        quality = np.mean([each.quality[n] for each, n in zip(candidates, choice, strict=True)])
        return (consistency >= MIN_CONSISTENCY) * consistency * quality * len(voxels) ** SIZE_EXPONENT, voxels

    choices = product(*(range(len(each.masks)) for each in candidates))
    score, voxels = max(map(tried, choices), key=lambda each: each[0])
    if not score:
        raise different_things([view.crop.name for view in views])
    filled = np.zeros(grid.shape, bool)
    filled.flat[voxels] = True
    if not (solid := DistanceField.of(filled, grid.origin, grid.step)).filled.any():
        raise different_things([view.crop.name for view in views])
    return solid


def different_things(photos: Sequence[str]) -> BadInput:
    return _unusable(
        f"The clicks in {', '.join(photos)} are not on one thing: one is on something else, or on the table."
    )


def on_the_table(photos: Sequence[str]) -> BadInput:
    return _unusable(f"The click in {', '.join(photos)} is on the table or the background.")


def _unusable(cause: str) -> BadInput:
    return BadInput(f"{cause} {CLICK_AGAIN}", PartCause.CLICKS_UNUSABLE)


def _candidates(view: EncodedView) -> Candidates:
    masks, quality = view.decode(view.clicks)
    border = np.hstack([masks[:, 0], masks[:, -1], masks[:, :, 0], masks[:, :, -1]]).mean(axis=1)
    kept = (border < MAX_BORDER_SHARE) & masks.any(axis=(1, 2))
    if 2 * kept.sum() <= len(masks):
        raise on_the_table([view.crop.name])
    return Candidates(masks[kept], quality[kept])


def _radius(crop: PhotoCrop, mask: Array, centre: Array) -> float:
    """Of the ball round `centre` that would cover the mask, in metres."""
    reach_px = np.linalg.norm(np.argwhere(mask)[:, ::-1] - crop.project(centre), axis=1).max()
    return float(reach_px * np.linalg.norm(crop.eye - centre) / crop.camera.focal)


class _Cones:
    """The voxels within each of one photo's masks, and the cells of the picture that they project to."""

    def __init__(self, crop: PhotoCrop, masks: Array, points: Array, step: float) -> None:
        pixels = np.round(crop.project(points).clip(-1, crop.camera.size)).astype(int)
        columns, rows = pixels.T + 1
        self.inside = np.pad(masks, [(0, 0), (1, 1), (1, 1)])[:, rows, columns]
        cell_px = max(step * crop.camera.focal / float(np.linalg.norm(points.mean(axis=0) - crop.eye)), 1.0)
        self._cells = (pixels // cell_px).astype(int) @ (1, 1 << 16)
        self._counts = [len(np.unique((np.argwhere(mask) // cell_px).astype(int) @ (1 << 16, 1))) for mask in masks]

    def explained(self, mask: int, voxels: Array) -> float:
        return len(np.unique(self._cells[voxels])) / self._counts[mask]
