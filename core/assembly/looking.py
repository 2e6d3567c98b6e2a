"""One look for one taught part."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from core.arrays import Array
from core.assembly.workpiece import Workpiece
from core.devices.protocols import Frame
from core.geometry import Intrinsics, Pose
from core.overlays import BLUE, YELLOW, Label, Overlay, box_lines
from core.pose.sighting import Sighting, State

BLANK = 4.0  # a picture whose grey levels spread less than this shows nothing
SLACK = 0.003  # of distance, which a picture need not fix once the table or the tool does


@dataclass(frozen=True, eq=False)
class Search:
    """With a `start`, which is a rough `camera_from_part`, only near that. `Picture` explains the rest."""

    part: int
    start: Pose | None = None
    hidden: Array | None = None
    slack: float = 0.0


Finder = Callable[[Frame, Search], Sighting]


@dataclass(frozen=True, eq=False)
class Table:
    base_from_camera: Pose
    height: float


@dataclass(frozen=True, eq=False)
class PartSeen:
    piece: Workpiece
    camera: Intrinsics
    sighting: Sighting
    blank: bool

    @property
    def overlays(self) -> list[Overlay]:
        if not (pose := self.sighting.camera_from_part):
            return []
        found, name = self.sighting.state == State.FOUND, self.piece.name
        edges = box_lines(self.camera, pose, self.piece.frame.box, BLUE if found else YELLOW, 2.5, dashed=not found)
        highest = sorted(edges.segments.reshape(-1, 2), key=lambda pixel: pixel[1])[:1]
        return [edges, *(Label(name if found else f"{name}: uncertain", pixel) for pixel in highest)]


@dataclass(frozen=True, eq=False)
class LookFor:
    """An `Analysis`."""

    find: Finder
    part: int
    piece: Workpiece
    camera: Intrinsics
    table: Table
    start: Pose | None
    in_front: Sequence[Array] = ()  # the corners (n, 3) of convex things, in the camera's frame

    def __call__(self, frame: Frame) -> PartSeen:
        sighting = self.find(frame, Search(self.part, self.start, self._hidden() if self.in_front else None, SLACK))
        if not self.start and sighting.state == State.FOUND and not self._stands(sighting):
            sighting = self.find(frame, Search(self.part))  # nothing else tells its distance
        return PartSeen(self.piece, self.camera, sighting, bool(frame.image[::8, ::8].std() < BLANK))

    def _stands(self, sighting: Sighting) -> bool:
        assert sighting.camera_from_part
        base_from_part = self.piece.upright(self.table.base_from_camera @ sighting.camera_from_part)
        return self.piece.stands_on(base_from_part, self.table.height)

    def _hidden(self) -> Array:
        mask = np.zeros(self.camera.size[::-1], np.uint8)
        for corners in self.in_front:
            cv2.fillConvexPoly(mask, cv2.convexHull(self.camera.project(corners).round().astype(np.int32)), 1)
        return mask.astype(bool)
