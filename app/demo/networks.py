"""Making what ships of P2HNet from synthetic pictures: the pre-trained weights, and the sockets' networks."""

from __future__ import annotations

from pathlib import Path

from core.files import save
from core.landmarks import LandmarkReport
from core.learning.p2hnet import learn_landmarks
from core.progress import Progress
from core.sim import CONNECTORS
from core.sim.datasets import peg_pictures, socket_pictures

NAMES = "left", "right"
RENDERING_SHARE = 0.15  # of the time


def pretrain(path: Path, pictures: int, steps: int, seed: int, progress: Progress) -> LandmarkReport:
    photos = peg_pictures(pictures, seed, progress.stretch(0, RENDERING_SHARE))
    trained = learn_landmarks(photos, NAMES, progress.stretch(RENDERING_SHARE, 1), steps=steps, start=None)
    save(path, trained.weights)
    return trained.report


def train_socket_network(
    path: Path, connector: str, pictures: int, steps: int, seed: int, progress: Progress
) -> LandmarkReport:
    photos = socket_pictures(pictures, seed, progress.stretch(0, RENDERING_SHARE), connector)
    names = NAMES if len(CONNECTORS[connector].landmarks) == len(NAMES) else ("centre",)
    trained = learn_landmarks(photos, names, progress.stretch(RENDERING_SHARE, 1), steps=steps)
    save(path, trained.onnx)
    return trained.report
