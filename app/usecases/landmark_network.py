"""Making the shipped P2HNet from the simulated cell's pictures, and testing it on others."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from core.landmarks.finder import LandmarkFinder
from core.progress import Progress
from core.sim.socket_pictures import socket_pictures

TEST_PICTURES = 500
FALSE_BEYOND = 5.0  # pixels


@dataclass(frozen=True)
class LandmarkScore:
    in_view: int  # pictures that show both landmarks
    found: int  # of those
    false: int  # answers that were far out, or about a socket that was not in view
    median_px: float | None
    worst_px: float | None


def train_socket_network(path: Path, pictures: int, steps: int, seed: int, progress: Progress) -> None:
    from core.learning.p2hnet_training import train_p2hnet  # torch is an extra

    labelled = socket_pictures(pictures, seed, progress.stretch(0, 0.3))
    train_p2hnet(labelled, path, steps, seed, progress.stretch(0.3, 1))


def score_socket_network(path: Path, seed: int, progress: Progress, pictures: int = TEST_PICTURES) -> LandmarkScore:
    """Give it another seed than the one that it was trained with."""
    finder, in_view, answers = LandmarkFinder(path), 0, 0
    errors: list[float] = []
    for image, true in socket_pictures(pictures, seed, progress):
        in_view += bool(np.isfinite(true).all())
        if landmarks := finder.find(image):
            answers += 1
            misses = np.linalg.norm(landmarks.pixels - true, axis=1)
            errors += misses.tolist() if (misses < FALSE_BEYOND).all() else []
    found = len(errors) // 2
    median = float(np.median(errors)) if errors else None
    return LandmarkScore(in_view, found, answers - found, median, max(errors, default=None))
