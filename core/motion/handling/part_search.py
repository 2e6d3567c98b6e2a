"""One look for one taught part."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import cv2
import numpy as np

from core.arrays import Array
from core.geometry import Intrinsics, Pose
from core.imaging import BLUE, YELLOW, Frame, Label, Overlay, box_lines
from core.motion.workpiece import Workpiece
from core.pose import PoseEstimate, PoseState, ScenePrior

BLANK = 4.0  # a picture whose grey levels spread less than this shows nothing
SLACK = 0.003  # of distance, which a picture need not fix once the table or the tool does
MAX_SUNK = 0.01  # below the table: more than errors of calibration explain


@dataclass(frozen=True, eq=False)
class PartQuery:
    """With a `start`, which is a rough `camera_from_part`, only near that."""

    part: int
    start: Pose | None = None
    prior: ScenePrior = field(default_factory=ScenePrior)


PartFinder = Callable[[Frame, PartQuery], PoseEstimate]


@dataclass(frozen=True, eq=False)
class PartSeen:
    piece: Workpiece
    camera: Intrinsics
    estimate: PoseEstimate
    blank: bool

    @property
    def overlays(self) -> list[Overlay]:
        if not (pose := self.estimate.camera_from_part):
            return []
        found, name = self.estimate.state == PoseState.FOUND, self.piece.name
        edges = box_lines(self.camera, pose, self.piece.frame.box, BLUE if found else YELLOW, 2.5, dashed=not found)
        highest = sorted(edges.segments.reshape(-1, 2), key=lambda pixel: pixel[1])[:1]
        return [edges, *(Label(name if found else f"{name}: uncertain", pixel) for pixel in highest)]


@dataclass(frozen=True, eq=False)
class _Look:
    """An `Analysis`."""

    find: PartFinder
    part: int
    piece: Workpiece
    camera: Intrinsics

    def __call__(self, frame: Frame) -> PartSeen:
        return PartSeen(self.piece, self.camera, self._sighting(frame), bool(frame.image[::8, ::8].std() < BLANK))

    def _sighting(self, frame: Frame) -> PoseEstimate:
        raise NotImplementedError


@dataclass(frozen=True, eq=False)
class LocalSearch(_Look):
    """Where the part should be."""

    start: Pose  # camera_from_part
    holder: Array | None  # the corners (n, 3) of something convex that hides some of it, in the camera's frame

    def _sighting(self, frame: Frame) -> PoseEstimate:
        hidden = np.zeros(self.camera.size[::-1], np.uint8)
        if self.holder is not None:
            cv2.fillConvexPoly(hidden, cv2.convexHull(self.camera.project(self.holder).round().astype(np.int32)), 1)
        return self.find(
            frame, PartQuery(self.part, self.start, ScenePrior(hidden > 0 if hidden.any() else None, SLACK))
        )


@dataclass(frozen=True, eq=False)
class GlobalSearch(_Look):
    """Anywhere in the picture, and by choice standing on the table."""

    base_from_camera: Pose
    table: float
    others: Sequence[int]  # parts that might be taken for it: from above, a bolt is much like its nut

    def _sighting(self, frame: Frame) -> PoseEstimate:
        # Off the table, the picture alone must fix its distance.
        for prior in ScenePrior(None, SLACK, self._stands), ScenePrior(admits=self._above_table):
            if (seen := self.find(frame, PartQuery(self.part, prior=prior))).state == PoseState.FOUND:
                break
        return seen

    def _stands(self, camera_from_part: Pose) -> bool:
        return self.piece.stands_on(self.piece.upright(self.base_from_camera @ camera_from_part), self.table)

    def _above_table(self, camera_from_part: Pose) -> bool:
        heights = (self.base_from_camera @ camera_from_part).apply(self.piece.surface)[:, 2]
        return bool(heights.min() > self.table - MAX_SUNK)
