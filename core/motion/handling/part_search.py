"""Searching one frame for one taught part."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import cv2
import numpy as np

from core.arrays import Array
from core.geometry import Intrinsics, Pose
from core.imaging import BLUE, YELLOW, Frame, Label, Overlay, box_lines
from core.motion.handling.fusion import RANGE_TOLERANCE_M
from core.motion.handling.workpiece import Workpiece
from core.pose import PoseEstimate, PoseState, ScenePrior

MIN_CONTRAST = 4.0  # a picture whose grey levels have a smaller standard deviation shows nothing
MAX_BELOW_TABLE_M = 0.01  # more than errors of calibration explain


@dataclass(frozen=True, eq=False)
class PartQuery:
    """With a `start`, which is a rough `camera_from_part`, only near that. Otherwise for every copy."""

    part: int
    start: Pose | None = None
    prior: ScenePrior = field(default_factory=ScenePrior)


PartFinder = Callable[[Frame, PartQuery], Sequence[PoseEstimate]]  # one at least, and the surest first


@dataclass(frozen=True, eq=False)
class PartDetection:
    workpiece: Workpiece
    camera: Intrinsics
    estimates: Sequence[PoseEstimate]
    blank: bool

    @property
    def estimate(self) -> PoseEstimate:
        return self.estimates[0]

    @property
    def overlays(self) -> list[Overlay]:
        return [overlay for estimate in self.estimates for overlay in self._overlays(estimate)]

    def _overlays(self, estimate: PoseEstimate) -> list[Overlay]:
        if not (pose := estimate.camera_from_part):
            return []
        found, name, box = estimate.state == PoseState.FOUND, self.workpiece.name, self.workpiece.frame.box
        edges = box_lines(self.camera, pose, box, BLUE if found else YELLOW, 2.5, dashed=not found)
        highest = sorted(edges.segments.reshape(-1, 2), key=lambda pixel: pixel[1])[:1]
        return [edges, *(Label(name if found else f"{name}: uncertain", pixel) for pixel in highest)]


@dataclass(frozen=True, eq=False)
class _Search:
    """An `Analyser`."""

    find: PartFinder
    part: int
    workpiece: Workpiece
    camera: Intrinsics

    def __call__(self, frame: Frame) -> PartDetection:
        blank = bool(frame.image[::8, ::8].std() < MIN_CONTRAST)
        return PartDetection(self.workpiece, self.camera, self._estimates(frame), blank)

    def _estimates(self, frame: Frame) -> Sequence[PoseEstimate]:
        raise NotImplementedError


@dataclass(frozen=True, eq=False)
class LocalSearch(_Search):
    """Where the part should be."""

    start: Pose  # camera_from_part
    occluder: Array  # points (n, 3) in the camera's frame, whose convex hull hides some of it

    def _estimates(self, frame: Frame) -> Sequence[PoseEstimate]:
        mask = np.zeros(self.camera.size[::-1], np.uint8)
        if len(self.occluder):
            cv2.fillConvexPoly(mask, cv2.convexHull(self.camera.project(self.occluder).round().astype(np.int32)), 1)
        prior = ScenePrior(mask > 0 if mask.any() else None, RANGE_TOLERANCE_M)
        return self.find(frame, PartQuery(self.part, self.start, prior))


@dataclass(frozen=True, eq=False)
class GlobalSearch(_Search):
    """Anywhere in the picture, and by choice standing on the table."""

    base_from_camera: Pose
    table: float

    def _estimates(self, frame: Frame) -> Sequence[PoseEstimate]:
        # Off the table, the picture alone must fix its distance.
        for prior in ScenePrior(None, RANGE_TOLERANCE_M, self._stands), ScenePrior(admits=self._above_table):
            if (estimates := self.find(frame, PartQuery(self.part, prior=prior)))[0].state == PoseState.FOUND:
                break
        return estimates

    def _stands(self, camera_from_part: Pose) -> bool:
        return self.workpiece.stands_on(self.workpiece.upright(self.base_from_camera @ camera_from_part), self.table)

    def _above_table(self, camera_from_part: Pose) -> bool:
        heights = (self.base_from_camera @ camera_from_part).apply(self.workpiece.surface)[:, 2]
        return bool(heights.min() > self.table - MAX_BELOW_TABLE_M)
