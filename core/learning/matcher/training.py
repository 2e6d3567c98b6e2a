"""Training M_R_Net from nothing."""

from pathlib import Path

import numpy as np
import torch

from core.learning.matcher.network import MRNet, logistic_loss
from core.learning.matcher.pairs import batches
from core.learning.matcher.pictures import picture_with_spots
from core.learning.training import export_onnx, train
from core.pose.patches import TEMPLATE, WINDOW
from core.progress import Progress

PAIRS_PER_PICTURE = 400
MAX_PICTURES = 1500
RATE = 1e-2


def train_matcher(path: Path, steps: int, batch: int, seed: int, progress: Progress) -> list[float]:
    """Write a network for `Matcher` to `path`. Returns the losses on the way."""
    count = min(steps * batch // PAIRS_PER_PICTURE + 1, MAX_PICTURES)
    seeds = range(seed * MAX_PICTURES, seed * MAX_PICTURES + count)
    drawn = progress.stretch(0, 0.1).map(picture_with_spots, seeds, "Drawing pictures")
    pictures, spots = (np.array(column) for column in zip(*drawn, strict=True))
    torch.manual_seed(seed)
    network = MRNet()
    losses = train(network, batches(pictures, spots, batch), logistic_loss, steps, progress.stretch(0.1, 1), RATE)
    examples = {"windows": torch.zeros(2, WINDOW, WINDOW), "templates": torch.zeros(2, TEMPLATE, TEMPLATE)}
    export_onnx(network, examples, path)
    return losses
