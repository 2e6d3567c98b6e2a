"""Making what ships of P2HNet from synthetic pictures: the pre-trained weights, and the sockets' networks."""

from __future__ import annotations

from math import inf
from pathlib import Path

from core.landmarks.lesson import Budget, learn
from core.landmarks.scoring import Report
from core.progress import Progress
from core.sim.connectors import CONNECTORS
from core.sim.peg_pictures import peg_pictures
from core.sim.socket_pictures import socket_pictures

NAMES = "left", "right"
DRAWING = 0.15  # of the time


def pretrain(path: Path, pictures: int, steps: int, seed: int, progress: Progress) -> Report:
    photos = peg_pictures(pictures, seed, progress.stretch(0, DRAWING))
    return learn(photos, NAMES, path, progress.stretch(DRAWING, 1), budget=Budget(inf, steps), start=None)


def train_socket_network(
    path: Path, connector: str, pictures: int, steps: int, seed: int, progress: Progress
) -> Report:
    photos = socket_pictures(pictures, seed, progress.stretch(0, DRAWING), connector)
    names = NAMES if len(CONNECTORS[connector].landmarks) == len(NAMES) else ("centre",)
    return learn(photos, names, path, progress.stretch(DRAWING, 1), budget=Budget(inf, steps))
