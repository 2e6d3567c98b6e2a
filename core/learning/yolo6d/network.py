"""YOLO6D: for each cell of a grid a confidence, a class and the nine projected points of the part's box."""

from __future__ import annotations

import torch
from torch import Tensor, nn
from torch.nn import functional

from core.arrays import Array
from core.learning.yolo6d.targets import NEAREST
from core.pose import ASPECTS, CENTRE, CLASSES, CONFIDENCE, CORNERS, SIZE

STEM, WIDTHS = 16, (32, 64, 128)  # channels at half the picture's size; at a quarter, an eighth and a sixteenth
CORNER_GAIN = 0.1  # lets the corners learn at the rate of the logits
CONFIDENCE_WEIGHT = 5.0  # both of the paper's alphas: with several parts to a picture, empty cells do not swamp them
CENTRE_WEIGHT, SIZE_WEIGHT, CORNER_WEIGHT = 3.0, 15.0, 5.0


class _Layer(nn.Module):
    """A 3 x 3 convolution that keeps its weights as a matrix, which the training loop gives to Muon."""

    def __init__(self, given: int, made: int, stride: int = 1) -> None:
        super().__init__()
        self.matrix = nn.Parameter(torch.randn(made, 9 * given) * 0.05)
        self.norm, self._stride = nn.BatchNorm2d(made), stride

    def forward(self, features: Tensor) -> Tensor:
        kernels = self.matrix.unflatten(1, (3, 3, -1)).permute(0, 3, 1, 2)
        return self.norm(functional.conv2d(features, kernels, None, self._stride, 1))


class _Residual(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.change = nn.Sequential(_Layer(width, width), nn.ReLU(inplace=True), _Layer(width, width))

    def forward(self, features: Tensor) -> Tensor:
        return torch.relu_(features + self.change(features))


def _step(given: int, made: int, stride: int) -> nn.Sequential:
    return nn.Sequential(_Layer(given, made, stride), nn.ReLU(inplace=True))


class Yolo6D(nn.Module):
    """From BGR pictures (n, 3, h, w) in grey levels to cells (n, h / 16, w / 16, channels)."""

    def __init__(self, corners: Array) -> None:
        """`corners` (ASPECTS, 8, 2) are where each aspect's guess starts."""
        super().__init__()
        fine, middle, coarse = WIDTHS
        self.body = nn.Sequential(
            _step(3, STEM, 2),
            _step(STEM, fine, 2),
            _step(fine, fine, 1),
            _step(fine, middle, 2),
            _Residual(middle),
            _step(middle, coarse, 2),
            _Residual(coarse),
        )
        self.head = nn.Conv2d(coarse, CORNERS.start + corners.size, 1)
        nn.init.zeros_(self.head.weight)
        gains, bias = torch.ones(self.head.out_channels), torch.zeros(self.head.out_channels)
        gains[CORNERS] = gains[SIZE] = CORNER_GAIN
        bias[CONFIDENCE], bias[CORNERS] = -2, torch.from_numpy(corners).ravel() / CORNER_GAIN
        self.head.bias = nn.Parameter(bias)
        self.gains = nn.Buffer(gains)

    def forward(self, pictures: Tensor) -> Tensor:
        weights, bias = self.head.weight * self.gains[:, None, None, None], self.head.get_parameter("bias") * self.gains
        return functional.conv2d(self.body(pictures / 64 - 2), weights, bias).permute(0, 2, 3, 1)


def yolo6d_loss(cells: Tensor, truth: Tensor) -> Tensor:
    """The paper's sum: squared errors of the points and of the confidence, and the class's cross-entropy.

    `truth` has a row for each cell that a part claims, as `yolo6d_truth.Truth` lays it out.
    """
    cells = cells.flatten(0, 2)
    numbers, claims, centres, sizes, aspects, shares, corners = truth.split(
        [1, 1, 2, 1, NEAREST, NEAREST, NEAREST * 16], dim=1
    )
    numbers, claims, aspects = numbers[:, 0].long(), claims[:, 0], aspects.long()
    own = cells[numbers]
    own_corners = own[:, CORNERS].unflatten(1, (ASPECTS, 16)).take_along_dim(aspects[..., None], 1)
    points = (
        CENTRE_WEIGHT * (own[:, CENTRE] - centres).square().sum(1)
        + SIZE_WEIGHT * (own[:, SIZE] - sizes[:, 0]).square()
        + CORNER_WEIGHT * (shares * (own_corners - corners.unflatten(1, (NEAREST, 16))).square().sum(2)).sum(1)
    )
    classes = (shares.xlogy(shares) - shares * own[:, CLASSES].log_softmax(1).gather(1, aspects)).sum(1)
    wanted = torch.zeros_like(cells[:, CONFIDENCE]).index_put((numbers,), claims)
    confidence = CONFIDENCE_WEIGHT * (cells[:, CONFIDENCE].sigmoid() - wanted).square()
    return (claims @ (points + classes) + confidence.sum()) / (claims.sum() + 1)
