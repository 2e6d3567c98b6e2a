"""M_R_Net: the fully convolutional Siamese network that scores each place of a template in a window."""

import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits

from core.pose.patches import OFFSETS, REACH

FEATURES = 11  # a side of the template's features, which lie 2 pixels apart
PLACES = REACH + 1  # a side of the places that they can take in the window's
TAPS = torch.arange(0, FEATURES, 2)  # the rows and columns of the template's features that are compared
RADIUS = 1.0  # pixels round the truth that count as a match


class MRNet(nn.Module):
    """The paper sums the correlation over the template, which blurs the peak once the template is turned or scaled.

    Here each of 6 x 6 pieces of the template keeps its own correlation map, and convolutions add these up. They learn
    the patterns in which the pieces' peaks drift apart under a warp, and where the centre then lies.
    """

    def __init__(self) -> None:
        super().__init__()
        self.encoder = nn.Sequential(
            _layer(1, 16, size=4, stride=2), _layer(16, 16), _layer(16, 32), nn.Conv2d(32, 32, 1)
        )
        scores = nn.Conv2d(16, 4, 3, padding=1)
        scores.bias = nn.Parameter(torch.full((4,), -6.0))  # nearly every place is a miss
        self.head = nn.Sequential(
            _layer(len(TAPS) ** 2, 32, padding=1),
            _layer(32, 32, padding=1),
            _layer(32, 16, padding=1),
            scores,
            nn.PixelShuffle(2),
        )
        side = FEATURES + REACH
        starts = torch.arange(len(TAPS) ** 2) * side**2 + _square(TAPS, side)
        self.templates_features = nn.Buffer(_square(TAPS, FEATURES))
        self.aligned = nn.Buffer((starts[:, None] + _square(torch.arange(PLACES), side)).flatten())

    def forward(self, windows: Tensor, templates: Tensor) -> Tensor:
        """Logits (n, 34, 34) at `OFFSETS`, from grey levels (n, 64, 64) and (n, 32, 32)."""
        templates_features = self._features(templates).index_select(2, self.templates_features)
        correlation = templates_features.transpose(1, 2) @ self._features(windows)
        # Shift each piece's map by the piece's place in the template, so that all speak of the template's centre.
        maps = correlation.flatten(1).index_select(1, self.aligned).unflatten(1, (-1, PLACES, PLACES))
        return self.head(maps)[:, 0]

    def _features(self, patches: Tensor) -> Tensor:
        """(n, channels, places), each of unit length."""
        patches = patches[:, None] - patches[:, None].mean((2, 3), keepdim=True)
        features = self.encoder(patches * (patches.square().mean((2, 3), keepdim=True) + 4).rsqrt()).flatten(2)
        return features * (features.square().sum(1, keepdim=True) + 1e-3).rsqrt()


def logistic_loss(scores: Tensor, offsets: Tensor) -> Tensor:
    """The mean of log(1 + exp(-y v)) over the scores v, with y = 1 within `RADIUS` of the offset and -1 elsewhere."""
    x, y = (torch.arange(len(OFFSETS), device=scores.device) + OFFSETS[0] - offsets[..., None]).square().unbind(1)
    return binary_cross_entropy_with_logits(scores, (y[:, :, None] + x[:, None, :] <= RADIUS**2).float())


def _layer(inputs: int, outputs: int, size: int = 3, stride: int = 1, padding: int = 0) -> nn.Module:
    convolution = nn.Conv2d(inputs, outputs, size, stride, padding, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), nn.ReLU())


def _square(steps: Tensor, side: int) -> Tensor:
    """Where the rows and columns `steps` cross in a flattened square."""
    return (steps[:, None] * side + steps).flatten()
