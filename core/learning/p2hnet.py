"""P2HNet: a residual U-Net that draws one heatmap for each landmark."""

from __future__ import annotations

from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional

WIDTHS = (16, 24, 32, 48)  # channels at a half, a quarter, an eighth and a sixteenth of the picture's size


def _layer(given: int, made: int, stride: int = 1, dilation: int = 1) -> nn.Sequential:
    return nn.Sequential(nn.Conv2d(given, made, 3, stride, dilation, dilation, bias=False), nn.BatchNorm2d(made))


class _Residual(nn.Module):
    def __init__(self, width: int, dilation: int = 1) -> None:
        super().__init__()
        self.change = nn.Sequential(_layer(width, width, dilation=dilation), nn.ReLU(), _layer(width, width))

    def forward(self, features: Tensor) -> Tensor:
        return torch.relu(features + self.change(features))


class P2HNet(nn.Module):
    """From BGR pictures (n, 3, h, w) in grey levels to logits (n, landmarks, h / 2, w / 2)."""

    def __init__(self, landmarks: int) -> None:
        super().__init__()
        self.down = nn.ModuleList(
            nn.Sequential(_layer(given, made, stride=2), nn.ReLU(), _Residual(made))
            for given, made in pairwise((3, *WIDTHS))
        )
        self.bottom = _Residual(WIDTHS[-1], dilation=2)
        self.narrow = nn.ModuleList(nn.Conv2d(given, made, 1) for given, made in pairwise(WIDTHS[::-1]))
        self.up = nn.ModuleList(nn.Sequential(_layer(width, width), nn.ReLU()) for width in WIDTHS[-2::-1])
        self.head = nn.Conv2d(WIDTHS[0], landmarks, 3, padding=1)
        self.head.bias = nn.Parameter(torch.full((landmarks,), -5.0))  # nearly every cell is empty

    def forward(self, pictures: Tensor) -> Tensor:
        features, levels = pictures / 64 - 2, []
        for down in self.down:
            features = down(features)
            levels.append(features)
        features = self.bottom(levels.pop())
        for narrow, up in zip(self.narrow, self.up, strict=True):
            features = up(functional.interpolate(narrow(features), scale_factor=2.0) + levels.pop())
        return self.head(features)
