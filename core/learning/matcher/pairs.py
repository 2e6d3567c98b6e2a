"""M_R_Net's training pairs: two looks at one spot that differ in view, light, lens and surroundings.

All of it runs in torch, so that a GPU does not wait for the CPU.
"""

from collections.abc import Iterator

import torch
from torch import Tensor
from torch.nn.functional import avg_pool2d, grid_sample, interpolate

from core.arrays import Array
from core.learning.matcher.pictures import MARGIN
from core.learning.training import DEVICE
from core.pose.patches import REACH, TEMPLATE, WINDOW

ABSENT = 0.06  # the share of windows that do not show their template
BATCHES_AT_ONCE = 8
LUMA = (0.114, 0.587, 0.299)


def batches(pictures: Array, spots: Array, size: int) -> Iterator[tuple[Tensor, Tensor, Tensor]]:
    """Windows, templates and true offsets without end, from pictures (n, h, w, 3) and their spots (n, m, 2)."""
    bank, places = torch.from_numpy(pictures).to(DEVICE), torch.from_numpy(spots).to(DEVICE)
    span, count = torch.arange(-MARGIN, MARGIN + 1, device=DEVICE), size * BATCHES_AT_ONCE
    while True:
        which = torch.randint(len(bank), (count,), device=DEVICE)
        x, y = places[which, torch.randint(places.shape[1], (count,), device=DEVICE)].T[..., None, None]
        tiles = _varied(bank[which[:, None, None], y + span[:, None], x + span]).permute(0, 3, 1, 2).contiguous() / 255
        yield from zip(*(tensor.split(size) for tensor in _pairs(tiles)), strict=True)


def _pairs(tiles: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    n = len(tiles)
    spot = _uniform(-1.5, 1.5, n, 1, 1, 2)
    # Cut between its pixels, a window would always be softer than a photo.
    centre = (spot - _uniform(1 - REACH, REACH - 1, n, 1, 1, 2)).round() + 0.5
    windows = _cut(tiles, centre + _grid(WINDOW))
    seen = spot + _warped(_grid(TEMPLATE).expand(n, -1, -1, -1))
    # What lies beyond an outline shifts with the view, or is another background.
    beyond = _beyond_a_line(n, 0.2)[:, None]
    shifted = _cut(tiles, seen + _uniform(-5, 5, n, 1, 1, 2))
    templates = _cut(tiles, seen).lerp(torch.where(_chance(0.5, n, 1, 1, 1), shifted, shifted.roll(1, 0)), beyond)
    absent = _chance(ABSENT, n, 1, 1, 1)
    windows = torch.where(absent, windows.roll(2, 0), windows)
    offsets = (spot - centre).masked_fill(absent, torch.inf).reshape(n, 2)
    return _photographed(windows), _photographed(templates), offsets


def _warped(grid: Tensor) -> Tensor:
    """Turned, scaled, stretched and tilted about the centre: each only in some pairs."""
    n = len(grid)
    angle = _uniform(-0.6, 0.6, n, 1, 1) * _mostly_mild(n, 1, 1)
    zoom = _uniform(-0.28, 0.28, n, 1, 1) * _mostly_mild(n, 1, 1)
    point = torch.view_as_complex(grid.contiguous())
    stretch, tilt = (torch.view_as_complex(_uniform(-1, 1, n, 1, 1, 2) * _mostly_mild(n, 1, 1, 1)) for _ in range(2))
    point = (point + 0.13 * stretch * point.conj()) / (1 + 0.006 * (tilt * point).real)
    return torch.view_as_real(point * torch.polar(zoom.exp(), angle))


def _beyond_a_line(n: int, share: float) -> Tensor:
    angle, grid = _uniform(0, 2 * torch.pi, n, 1, 1), _grid(TEMPLATE)
    distance = grid[..., 0] * angle.cos() + grid[..., 1] * angle.sin() - _uniform(3, 14, n, 1, 1)
    return distance.clamp(0, 1) * _chance(share, n, 1, 1)


def _varied(tiles: Tensor) -> Tensor:
    """Tiles (n, h, w, 3) mirrored and recoloured, so that few pictures go a long way."""
    n = len(tiles)
    tiles = torch.where(_chance(0.5, n, 1, 1, 1), tiles.transpose(1, 2), tiles)
    tiles = torch.where(_chance(0.5, n, 1, 1, 1), tiles.flip(1, 3), tiles)
    return torch.where(_chance(0.25, n, 1, 1, 1), 255 - tiles, tiles)


def _photographed(patches: Tensor) -> Tensor:
    """Grey levels (n, h, w) of colour patches under a light and through a camera of their own."""
    n, _, side, _ = patches.shape
    one = (n, 1, 1, 1)
    light = interpolate(_uniform(-0.5, 0.5, n, 1, 3, 3), side, mode="bilinear") * _mostly_mild(*one) ** 2
    colours = (_hsv_changed(patches) * light.exp()).clamp(1e-4, 1)
    grey = (colours * colours.new_tensor(LUMA)[:, None, None]).sum(1, keepdim=True)
    grey = (grey.log() * (_uniform(-0.4, 0.4, *one) * _mostly_mild(*one)).exp()).exp()
    for share in (0.4, 0.12):
        blurred = avg_pool2d(grey, 3, 1, 1, count_include_pad=False)
        grey = torch.lerp(grey, blurred, _uniform(-0.3, 1, *one) * _chance(share, *one))
    grey = 255 * grey + 6 * _uniform(0, 1, *one) ** 3 * torch.randn_like(grey)
    return grey.clamp(0, 255).round()[:, 0]


def _hsv_changed(patches: Tensor) -> Tensor:
    one = (len(patches), 1, 1, 1)
    strength = _mostly_mild(*one)
    value, least = patches.amax(1, keepdim=True), patches.amin(1, keepdim=True)
    (blue, green, red), chroma = patches.split(1, dim=1), (value - least).clamp(min=1e-6)
    sixths = torch.where(value == green, (blue - red) / chroma + 2, (red - green) / chroma + 4)
    sixths = torch.where(value == red, (green - blue) / chroma, sixths) + _uniform(-0.7, 0.7, *one) * strength
    saturation = (chroma / value.clamp(min=1e-6) * (1 + _uniform(-0.55, 0.55, *one) * strength)).clamp(max=1)
    value = (value * (1 + _uniform(-0.6, 0.6, *one) * strength)).clamp(max=1)
    phase = (sixths + torch.arange(1, 6, 2, device=DEVICE)[:, None, None]) % 6
    return value * (1 - saturation * torch.minimum(phase, 4 - phase).clamp(0, 1))


def _cut(tiles: Tensor, pixels: Tensor) -> Tensor:
    """The tiles at `pixels` (n, h, w, 2), counted from their centres."""
    return grid_sample(tiles, pixels / MARGIN, padding_mode="border", align_corners=True)


def _grid(side: int) -> Tensor:
    steps = torch.arange(side, device=DEVICE) - (side - 1) / 2
    return torch.stack(torch.meshgrid(steps, steps, indexing="xy"), dim=-1)


def _mostly_mild(*shape: int) -> Tensor:
    """The strength of a disturbance: full in half of the pairs, slight in the rest."""
    return torch.where(_chance(0.5, *shape), 1.0, _uniform(0, 0.3, *shape))


def _uniform(low: float, high: float, *shape: int) -> Tensor:
    return torch.empty(shape, device=DEVICE).uniform_(low, high)


def _chance(share: float, *shape: int) -> Tensor:
    return _uniform(0, 1, *shape) < share
