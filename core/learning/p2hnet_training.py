"""Training P2HNet on crops of labelled pictures."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor, nn
from torch.nn import functional

from core.arrays import Array, Image
from core.landmarks.finder import CROP, STRIDE, crop_round, halved
from core.learning.p2hnet import P2HNet
from core.learning.training import DEVICE, export_onnx, train
from core.progress import Progress

SIGMA = 3.0  # pixels, as in the paper
BATCH = 64
NOWHERE = -1000.0  # the place of a hidden landmark, whose heatmap is then empty


def train_p2hnet(
    pictures: Iterable[tuple[Image, Array]], path: Path, steps: int, seed: int, progress: Progress
) -> list[float]:
    """Each picture comes with its landmarks' pixels (n, 2), NaN where hidden. Writes ONNX and returns the losses."""
    torch.manual_seed(seed)
    rng = np.random.default_rng(seed)
    crops, labels = zip(*(sample for picture in pictures for sample in _samples(rng, *picture)), strict=True)
    network = P2HNet(len(labels[0]))
    batches = _batches(torch.from_numpy(np.stack(crops)), torch.from_numpy(np.stack(labels)).float())
    losses = train(network, batches, functional.binary_cross_entropy_with_logits, steps, progress)
    examples = {"pictures": torch.zeros(2, 3, CROP, CROP)}
    export_onnx(nn.Sequential(network, nn.Sigmoid()).eval(), examples, path, free_axes=(0, 2, 3))
    return losses


def heatmaps(pixels: Tensor) -> Tensor:
    """The paper's equation 2 for landmarks (..., 2) in a crop."""
    cells = torch.arange(0, CROP, STRIDE, device=pixels.device)
    across, down = torch.exp(-((cells - pixels[..., None]) ** 2) / (2 * SIGMA**2)).unbind(-2)
    return down[..., :, None] * across[..., None, :]


def _samples(rng: Generator, image: Image, pixels: Array) -> Iterator[tuple[Image, Array]]:
    """Crops such as the finder looks at: one close up, one at half size, and one from anywhere."""
    close, far = (image, pixels), (halved(image), (pixels - 0.5) / 2)
    for (picture, marks), aimed in ((close, True), (far, True), (far if rng.random() < 0.7 else close, False)):
        centre = rng.choice(marks) + rng.uniform(-0.3, 0.3, 2) * CROP
        if not aimed or np.isnan(centre).any():
            centre = rng.uniform(0, picture.shape[1::-1])
        crop, corner = crop_round(picture, centre)
        yield crop.copy(), np.nan_to_num(marks - corner, nan=NOWHERE)


def _batches(crops: Tensor, labels: Tensor) -> Iterator[tuple[Tensor, Tensor]]:
    """With fresh exposure, colour balance and noise each time."""
    crops, labels = crops.to(DEVICE), labels.to(DEVICE)

    def between(low: float, high: float, channels: int = 1) -> Tensor:
        return torch.empty(BATCH, channels, 1, 1, device=DEVICE).uniform_(low, high)

    while True:
        chosen = torch.randint(len(crops), (BATCH,), device=DEVICE)
        pictures = crops[chosen].permute(0, 3, 1, 2) * (between(0.5, 1.3) * between(0.85, 1.15, 3)) + between(-15, 20)
        pictures += between(0, 6) * torch.randn_like(pictures)
        yield pictures.clamp(0, 255), heatmaps(labels[chosen])
