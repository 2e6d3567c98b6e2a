"""What an insertion makes of each frame. It runs on the vision thread."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from core.arrays import Array
from core.imaging import GREEN, RED, WHITE, Dots, Frame, Lines, Overlay
from core.landmarks import LandmarkFinder, Landmarks
from core.motion.cell_layout import CalibratedCell
from core.motion.insertion.parameters import InsertionParameters
from core.motion.insertion.plug_edges import PlugEdges


@dataclass(frozen=True, eq=False)
class SocketDetection:
    sockets: list[Landmarks]  # the surest first
    targets: Array  # (n, 2) pixels of the landmarks as the plug enters
    plug: Array | None  # the strength of the edges round its tip

    @property
    def overlays(self) -> list[Overlay]:
        """The landmarks as dots, each joined to the ring that is its target."""
        pairs = np.stack([self.sockets[0].pixels, self.targets], axis=1)
        overlays: list[Overlay] = [Lines(pairs, WHITE, 1, dashed=True)]
        for number, pair in enumerate(pairs):
            colour = GREEN if number else RED
            overlays += [Dots(pair[:1], colour, 4), Dots(pair[1:], colour, 8, filled=False)]
        return overlays


class SocketDetector:
    def __init__(self, finder: LandmarkFinder, parameters: InsertionParameters, calibrated: CalibratedCell) -> None:
        self.finder, self.parameters, self.calibrated = finder, parameters, calibrated
        self.landmarks, self.mouth = np.array(parameters.landmarks), np.reshape(parameters.mouth, (-1, 4))
        self.plug, self.exposed = (
            PlugEdges(np.array(edges), calibrated.camera, calibrated.tool_from_camera) if edges else None
            for edges in (parameters.plug, parameters.exposed)
        )
        self._targets = calibrated.camera.project(calibrated.tool_from_camera.inverse().apply(self.landmarks))

    def __call__(self, frame: Frame) -> SocketDetection | None:
        if not (sockets := self.finder.find(frame.image)):
            return None
        return SocketDetection(sockets, self._targets, self.plug.strength(frame.image) if self.plug else None)
