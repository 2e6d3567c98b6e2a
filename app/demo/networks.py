"""Making what ships of P2HNet from synthetic pictures: the pre-trained weights, and the sockets' networks."""

from __future__ import annotations

from math import inf
from pathlib import Path

from core.landmarks import LandmarkReport
from core.learning.p2hnet import Budget, learn_landmarks
from core.progress import Progress
from core.sim import CONNECTORS
from core.sim.datasets import peg_pictures, socket_pictures

NAMES = "left", "right"
DRAWING = 0.15  # of the time


def pretrain(path: Path, pictures: int, steps: int, seed: int, progress: Progress) -> LandmarkReport:
    photos = peg_pictures(pictures, seed, progress.stretch(0, DRAWING))
    return learn_landmarks(photos, NAMES, path, progress.stretch(DRAWING, 1), budget=Budget(inf, steps), start=None)


def train_socket_network(
    path: Path, connector: str, pictures: int, steps: int, seed: int, progress: Progress
) -> LandmarkReport:
    photos = socket_pictures(pictures, seed, progress.stretch(0, DRAWING), connector)
    names = NAMES if len(CONNECTORS[connector].landmarks) == len(NAMES) else ("centre",)
    return learn_landmarks(photos, names, path, progress.stretch(DRAWING, 1), budget=Budget(inf, steps))
