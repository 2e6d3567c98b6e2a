"""A textureless part under construction: its surface, its photos' edges, and the edgelets grown from them."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from core.arrays import Array, Image
from core.calibration import View
from core.errors import BadInput
from core.geometry import Intrinsics, Pose, packed_intrinsics
from core.parts import DistanceField, Edgelets, Keyframe, PartCause
from core.pose.edges import channels_of, lines_across, measure
from core.progress import Progress
from core.reconstruction.carving.visual_hull import Mask
from core.reconstruction.edges.growing import grow_edges
from core.reconstruction.edges.tracing import Tracing
from core.reconstruction.patches.draft import within_span
from core.reconstruction.patches.segmentation import BOARD_UP, Table

MARGIN = 16  # pixels round the part
CLEARLY_LESS = 0.97
MIN_SHOWN = 40  # edgelets in the usual photo
AIMINGS = 4
WELL_AIMED = 0.04  # pixels
EAGER = 1.4  # the edgelets have followed a photo's own error part of the way, and so understate it
NO_EDGES = (
    "Too few of the part's edges hold still from one photo to the next. Glass and mirrors cannot be taught. "
    "Otherwise check that the part did not move, that the photos are sharp, and that the calibration is this camera's."
)


@dataclass(frozen=True, eq=False)
class EdgeDraft:
    camera: Intrinsics
    solid: DistanceField
    table: Table | None
    bend: float
    views: list[View]
    tracings: list[Tracing]
    _grown: list[Edgelets] = field(default_factory=list, init=False)  # a changed copy starts without them

    @staticmethod
    def traced(
        views: Sequence[View], camera: Intrinsics, solid: DistanceField, masks: Mapping[str, Mask], progress: Progress
    ) -> EdgeDraft:
        def cut(view: View, image: Image) -> Keyframe | None:
            keyframe = Keyframe.cut(image, camera, view.camera_from_board, solid.box.corners, MARGIN, colour=True)
            keyframe = within_span(keyframe, solid.box)
            return keyframe and replace(keyframe, image=keyframe.image.copy())

        def cuts(view: View) -> tuple[View, Keyframe, Array] | None:
            keyframe, mask = cut(view, view.photo.load()), cut(view, np.uint8(255) * masks[view.photo.name].whole())
            return (view, keyframe, mask.image > 180) if keyframe and mask else None

        masked = [view for view in views if view.photo.name in masks]
        edgelets = list(filter(None, progress.stretch(0, 0.2).map(cuts, masked, "Tracing its edges")))
        table = Table(BOARD_UP, 0.0, solid.step) if any(view.markers for view in views) else None

        def with_bend(bend: float, progress: Progress) -> EdgeDraft:
            tracings = progress.map(
                lambda edgelet: Tracing.of(edgelet[1], edgelet[2], bend), edgelets, "Tracing its edges"
            )
            usable = [view for (view, _, _), tracing in zip(edgelets, tracings, strict=True) if tracing]
            return EdgeDraft(camera, solid, table, bend, usable, list(filter(None, tracings)))

        # Taken wrongly, the camera's tone curve moves an outline one way on a dark ground and the other on a light one.
        usual, linear = with_bend(1.0, progress.stretch(0.2, 0.35)), with_bend(0.0, progress.stretch(0.35, 0.5))
        usual_residual = usual._residual(progress.stretch(0.5, 0.75))
        return linear if linear._residual(progress.stretch(0.75, 1)) < CLEARLY_LESS * usual_residual else usual

    def _residual(self, progress: Progress) -> float:
        """By how much the photos' edges disagree with the edgelets grown from them."""
        edges = self.edges(progress)
        residuals = np.concatenate([_crossings(tracing.keyframe, edges, self.solid)[1] for tracing in self.tracings])
        return float(np.minimum(np.abs(residuals), 0.5).sum() / max(len(residuals), 1))

    def without(self, views: Sequence[View]) -> EdgeDraft:
        kept = [number for number, view in enumerate(self.views) if view not in views]
        return replace(self, views=[self.views[n] for n in kept], tracings=[self.tracings[n] for n in kept])

    def edges(self, progress: Progress) -> Edgelets:
        if not self._grown:
            self._grown.append(self._grow(progress))
        return self._grown[0]

    def _grow(self, progress: Progress) -> Edgelets:
        if len(self.tracings) < 5:
            raise BadInput(NO_EDGES, PartCause.PART_NOT_SEEN)
        edges = replace(grow_edges(self.tracings, self.solid, progress), bend=self.bend)
        if self.table and len(edges.points):
            # The board's own print shows beside the part's foot. The foot has the part above it.
            lifted = self.solid.distance(edges.on_surface + 3 * self.solid.step * self.table.up)
            edges = edges.where(self.table.clears(edges.on_surface) | (lifted < 0.7 * self.solid.step))
        if np.median(edges.seen.sum(axis=0)) < MIN_SHOWN:
            raise BadInput(NO_EDGES, PartCause.PART_NOT_SEEN)
        return edges

    def settled(self, progress: Progress) -> tuple[EdgeDraft, Edgelets]:
        """With its edges, and each camera turned to agree on them where a gantry or a bent board had it off."""
        draft, edges = self, self.edges(progress.stretch(0, 1 / (AIMINGS + 1)))
        for done in range(1, AIMINGS + 1):
            rotvecs = np.array([_aim(tracing.keyframe, edges, self.solid) for tracing in draft.tracings])
            focal = draft.tracings[0].keyframe.camera.focal
            if focal * np.median(np.linalg.norm(rotvecs[:, :2], axis=1)) < WELL_AIMED:
                break
            keyframes = (
                replace(each.keyframe, camera_from_board=Pose.from_rotvec(rotvec) @ each.keyframe.camera_from_board)
                for each, rotvec in zip(draft.tracings, rotvecs, strict=True)
            )
            draft = replace(
                draft, tracings=[replace(t, keyframe=s) for t, s in zip(draft.tracings, keyframes, strict=True)]
            )
            edges = draft.edges(progress.stretch(done / (AIMINGS + 1), (done + 1) / (AIMINGS + 1)))
        return draft, edges

    @property
    def poses(self) -> dict[str, Pose]:
        return {v.photo.name: t.keyframe.camera_from_board for v, t in zip(self.views, self.tracings, strict=True)}


def _crossings(keyframe: Keyframe, edges: Edgelets, solid: DistanceField) -> tuple[Array, Array]:
    """Lines across the edgelets that a keyframe shows, and the offset of its edge along each."""
    pose = keyframe.camera_from_board.matrix
    points, tangents, _ = edges.in_sight(pose, tuple(solid.box.centre), len(edges.points), 2)
    lines = lines_across(packed_intrinsics(keyframe.camera), pose, points, tangents)
    offsets, _, steps = measure(channels_of(keyframe.image), edges.bend, lines, 2).T
    return lines[steps > 0], offsets[steps > 0]


def _aim(keyframe: Keyframe, edges: Edgelets, solid: DistanceField) -> Array:
    """The rotation vector of a camera about its own x and y that best lays the edgelets on its edges."""
    lines, offsets = _crossings(keyframe, edges, solid)
    normals, offset = lines[:, 2:], np.zeros(2)
    for scale in (1.0, 0.5, 0.25, 0.25):  # Cauchy's weights, in pixels
        weighted = normals / (1 + ((offsets - normals @ offset) / scale) ** 2)[:, None]
        offset[:] = np.linalg.solve(weighted.T @ normals + np.eye(2), weighted.T @ offsets)
    return EAGER * np.array([-offset[1], offset[0], 0]) / keyframe.camera.focal
