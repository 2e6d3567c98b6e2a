"""A part under construction: its keyframes, its patches and the matches between them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from core.arrays import Array
from core.calibration import View
from core.errors import BadInput
from core.geometry import Box, Intrinsics
from core.parts import DistanceField, Keyframe, PartCause
from core.progress import Progress
from core.reconstruction.isolation import require_isolated
from core.reconstruction.patches.bundle_adjustment import Anchors, adjust, steadied
from core.reconstruction.patches.segmentation import Table, find_table, on_part, room_for
from core.reconstruction.patches.sparse_points import find_seeds
from core.reconstruction.patches.surface import Surface, grow_surface, observe, well_seen, with_polished_normals

ROUGH_POSES = 0.35  # seeds that miss by more show that the poses are too rough to grow patches on
MIN_SEEDS = 6
MIN_PATCHES = 40
MAX_WIDENINGS = 3
MAX_SPAN = 640  # pixels across the part's box; larger photos are halved
MARGIN = 24  # pixels round the part
ROUGH, EXACT = 2.5, 1.2  # pixels that a match may miss by, before and after the poses are adjusted
FIRM = 0.22  # pixels: the error of a patch's place, in its weaker direction
NO_PART = (
    "No part could be made out above the board. Check that the part is in the photos and has print or texture, "
    "that it did not move between them, and that the calibration belongs to this camera."
)


@dataclass(frozen=True, eq=False)
class Draft:
    camera: Intrinsics
    names: list[str]
    keyframes: list[Keyframe]
    anchors: list[Anchors]
    surface: Surface
    matches: Array  # (patches, keyframes, 6)
    table: Table | None

    @staticmethod
    def grown(
        views: Sequence[View], camera: Intrinsics, progress: Progress, hull: DistanceField | None = None
    ) -> Draft:
        """From photos of a part that lies one way up. Without its `hull`, the part is what the cameras go round."""
        scene = find_seeds(views, camera, progress.stretch(0, 0.3))
        if not hull and scene.residual > ROUGH_POSES and len(scene.points) >= MIN_SEEDS:
            views = steadied(views, camera, scene)
            scene = find_seeds(views, camera, progress.stretch(0.3, 0.4))
        table = find_table(views, camera, scene.points)

        def belong(points: Array) -> Array:
            if not hull:
                return on_part(points, scene.points, views, camera, table)
            return (hull.distance(points) < hull.step) & (table.clears(points) if table else True)

        seeds = scene.where(belong(scene.points))
        if len(seeds.points) < MIN_SEEDS:
            raise BadInput(NO_PART, PartCause.PART_NOT_SEEN)
        if not (hull or table):
            require_isolated(seeds.points, views, camera)
        known = seeds.points
        for _ in range(MAX_WIDENINGS if table and not hull else 1):
            box, room = (hull.box,) * 2 if hull else (Box.around(known), room_for(known, views, table))
            keyframes = _cut(views, camera, box, room, progress.stretch(0.4, 0.45))
            sown = [seeds.found_in(number) for number in keyframes]
            surface = grow_surface(list(keyframes.values()), sown, room, table, progress.stretch(0.45, 0.8))
            draft = Draft(camera, [], [], [], surface, np.zeros(0), table)._with(views, keyframes, box)
            draft = draft.observed(ROUGH, progress.stretch(0.8, 0.85))
            draft = draft._keeping(belong(draft.surface.points))
            known = draft.surface.points
            if room.contains(known, -0.02 * room.diagonal).all():  # else the part may go on beyond the room
                break
        draft = draft.adjusted()
        surface = with_polished_normals(draft.keyframes, draft.surface, draft.matches, progress.stretch(0.85, 0.95))
        return replace(draft, surface=surface).observed(EXACT, progress.stretch(0.95, 1)).adjusted()

    @property
    def box(self) -> Box:
        return Box.around(self.surface.points)

    @property
    def firm_patches(self) -> float:
        """How many that hold both ways, as print does and a lone edge does not, the usual photo shows."""
        xx, xy, yy, ncc = np.moveaxis(self.matches[..., 2:], 2, 0)
        weaker = (xx + yy) / 2 - np.hypot((xx - yy) / 2, xy)
        return float(np.median(np.sum((ncc > 0) & (weaker > FIRM**-2), axis=0)))

    def with_views(self, views: Sequence[View], progress: Progress) -> Draft:
        """More photos of the same patches. Their matches are still to be observed."""
        room = Box.around(self.surface.points, 0.05 * self.box.diagonal)
        return self._with(views, _cut(views, self.camera, self.box, room, progress), self.box)

    def observed(self, tolerance: float, progress: Progress) -> Draft:
        matches = observe(self.keyframes, self.surface, tolerance, progress)
        return replace(self, matches=matches)._keeping(well_seen(self.keyframes, self.surface, matches))

    def adjusted(self) -> Draft:
        keyframes, points = adjust(self.keyframes, self.anchors, self.surface.points, self.matches)
        return replace(self, keyframes=keyframes, surface=replace(self.surface, points=points))

    def _with(self, views: Sequence[View], keyframes: dict[int, Keyframe], box: Box) -> Draft:
        return replace(
            self,
            names=self.names + [views[number].photo.name for number in keyframes],
            keyframes=self.keyframes + list(keyframes.values()),
            anchors=self.anchors + [Anchors.of(views[number], self.camera, box) for number in keyframes],
        )

    def _keeping(self, kept: Array) -> Draft:
        if np.count_nonzero(kept) < MIN_PATCHES:
            raise BadInput(NO_PART, PartCause.PART_NOT_SEEN)
        return replace(self, surface=self.surface.where(kept), matches=self.matches[kept])


def within_span(keyframe: Keyframe | None, box: Box) -> Keyframe | None:
    while keyframe and keyframe.span(box) > MAX_SPAN:
        keyframe = keyframe.halved()
    return keyframe


def _cut(views: Sequence[View], camera: Intrinsics, box: Box, room: Box, progress: Progress) -> dict[int, Keyframe]:
    """The keyframe of each view that has the room in its picture, by the view's number."""

    def cut(view: View) -> Keyframe | None:
        keyframe = within_span(
            Keyframe.cut(view.photo.load(), camera, view.camera_from_board, room.corners, MARGIN), box
        )
        return keyframe if keyframe and min(keyframe.image.shape) > 2 * MARGIN else None

    return {
        number: keyframe for number, keyframe in enumerate(progress.map(cut, views, "Cutting out the part")) if keyframe
    }
