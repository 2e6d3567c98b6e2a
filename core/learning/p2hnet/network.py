"""P2HNet: a residual U-Net that draws a heatmap and a field of vectors for each landmark, for each of two looks."""

from __future__ import annotations

from io import BytesIO
from itertools import pairwise
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from core.arrays import Array
from core.landmarks import FINE

STEM = 16  # channels at half the picture's size
WIDTHS = (32, 48, 64)  # at a quarter, an eighth and a sixteenth
CELLS = 4  # of the output to one of the last layer


def _layer(given: int, made: int, stride: int = 1) -> nn.Sequential:
    return nn.Sequential(nn.Conv2d(given, made, 3, stride, 1, bias=False), nn.BatchNorm2d(made))


class _Residual(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.change = nn.Sequential(_layer(width, width), nn.ReLU(inplace=True), _layer(width, width))

    def forward(self, features: Tensor) -> Tensor:
        return torch.relu_(features + self.change(features))


class P2HNet(nn.Module):
    """From BGR pictures (n, 3, h, w) in grey levels to maps (n, 2 * 3 * landmarks, h / 2, w / 2).

    For the coarse stage and then for the fine crop come the heatmaps' logits, the vectors' x and their y. Near a
    landmark, the coarse stage's vector is the similarity of its instance, and the fine crop's leads to the landmark.
    """

    def __init__(self, landmarks: int) -> None:
        super().__init__()
        self.stem = nn.Sequential(_layer(3, STEM, stride=2), nn.ReLU(inplace=True))
        self.down = nn.ModuleList(
            nn.Sequential(_layer(given, made, stride=2), nn.ReLU(inplace=True), _Residual(made))
            for given, made in pairwise((STEM, *WIDTHS))
        )
        self.narrow = nn.ModuleList(nn.Conv2d(given, made, 1) for given, made in pairwise(WIDTHS[::-1]))
        self.up = nn.ModuleList(nn.Sequential(_layer(width, width), nn.ReLU(inplace=True)) for width in WIDTHS[-2::-1])
        self.head = nn.Conv2d(WIDTHS[0], 2 * 3 * landmarks * CELLS, 1)
        bias = torch.zeros(2, 3, landmarks * CELLS)
        bias[:, 0] = -5  # nearly every cell is empty
        self.head.bias = nn.Parameter(bias.ravel())

    def forward(self, pictures: Tensor) -> Tensor:
        features, levels = self.stem(pictures / 64 - 2), []
        for down in self.down:
            features = down(features)
            levels.append(features)
        features = levels.pop()
        for narrow, up in zip(self.narrow, self.up, strict=True):
            features = up(functional.interpolate(narrow(features), scale_factor=2.0) + levels.pop())
        return functional.pixel_shuffle(self.head(features), 2)

    def move_landmarks(self, offsets: Array) -> None:
        """Add a point for each landmark to all of the fine crop's vectors."""
        vectors = self.head.get_parameter("bias").data.view(2, 3, -1, CELLS)[FINE, 1:]
        vectors += torch.from_numpy(np.stack([offsets.real, offsets.imag]))[..., None].to(vectors)

    def weights(self) -> bytes:
        """As NumPy's archive of plain arrays, in half precision."""
        arrays = {name: value.half().numpy() for name, value in self.state_dict().items() if value.is_floating_point()}
        archive = BytesIO()
        np.savez_compressed(archive, **arrays)
        return archive.getvalue()

    def start_from(self, weights: Path) -> None:
        """The landmarks take turns at the heads of those that the weights were trained for."""
        with np.load(weights, allow_pickle=False) as archive:
            state = {name: torch.from_numpy(archive[name]) for name in archive}
        for name in ("head.weight", "head.bias"):
            heads = state[name].unflatten(0, (2 * 3, -1, CELLS))
            assigned = torch.arange(self.head.out_channels // (2 * 3 * CELLS)) % heads.shape[1]
            state[name] = heads[:, assigned].flatten(0, 2)
        self.load_state_dict(self.state_dict() | state)
