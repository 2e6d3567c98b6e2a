"""What an insertion makes of each frame. It runs on the vision thread."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from core.arrays import Array
from core.assembly.insert_step import Insert
from core.assembly.plug import PlugEdges
from core.assembly.rig import Rig
from core.devices.protocols import Frame
from core.errors import BadInput
from core.landmarks.finder import Finder, Landmarks
from core.overlays import GREEN, RED, WHITE, Dots, Lines, Overlay


@dataclass(frozen=True, eq=False)
class SocketSeen:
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


class SocketSpotter:
    def __init__(self, finder: Finder, step: Insert, rig: Rig) -> None:
        if step.missing:
            raise BadInput(step.missing)
        self.finder, self.step, self.rig = finder, step, rig
        self.landmarks = np.array(step.landmarks)
        self.plug = PlugEdges(np.array(step.plug), rig.camera, rig.tool_from_camera) if step.plug else None
        self._targets = rig.camera.project(rig.tool_from_camera.inverse().apply(self.landmarks))

    def __call__(self, frame: Frame) -> SocketSeen | None:
        if not (sockets := self.finder.find(frame.image)):
            return None
        return SocketSeen(sockets, self._targets, self.plug.strength(frame.image) if self.plug else None)
