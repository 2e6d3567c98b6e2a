"""Placing the corners where four squares of a chequered board meet."""

from __future__ import annotations

import numpy as np

from core.arrays import Array, Image
from core.imaging import MAX_REACH_PX, apply_homography, probe_edges

ALONG = np.outer([-1, 1], [0.07, 0.12, 0.17, 0.22])  # where probes cross a corner's two arms, in squares
MIN_CONTRAST = 8.0  # shades
MAX_WOBBLE = 0.3  # pixels by which an arm may leave a straight line
PASSES = 3


def fit_crossings(
    intensities: Image, homography: Array, crossings: Array, pixels: Array, black_above_left: Array, reach: float
) -> tuple[Array, Array]:
    """Better `pixels` (n, 2) for the `crossings` (n, 2), and which of them are clean corners.

    `homography` takes squares to pixels, and gives only each corner's slant. `reach` is how far from an edge, in
    squares, the print is sure to be plain. A corner's opposite arms face opposite ways, so their bias cancels.
    """
    steps = np.eye(2) * 0.01
    axes = (
        apply_homography(homography, crossings[:, None] + steps)
        - apply_homography(homography, crossings[:, None] - steps)
    ) / 0.02
    lengths = np.linalg.norm(axes, axis=2)  # (n, axis) pixels a square
    spans = np.minimum(reach * lengths, MAX_REACH_PX)
    across = axes * (spans / lengths)[..., None]
    # Indexed by corner, axis, arm and probe.
    arms = axes[:, ::-1, None, None] * ALONG[..., None]
    to_white = np.where(black_above_left, -1, 1)[:, None, None, None] * np.sign(ALONG)
    reaches = across[:, :, None, None] * to_white[..., None]

    for _ in range(PASSES):
        centres = pixels[:, None, None, None] + arms
        places, rises = (
            values.reshape(centres.shape[:-1])
            for values in probe_edges(intensities, centres.reshape(-1, 2), reaches.reshape(-1, 2))
        )
        places = places * to_white
        translations = places.mean(axis=(2, 3))
        pixels = pixels + (translations[..., None] * across).sum(axis=1)

    weakest, strongest = rises.min(axis=(1, 2, 3)), rises.max(axis=(1, 2, 3))
    wobble = (places.std(axis=3).max(axis=2) * spans).max(axis=1)
    settled = (np.abs(translations) * spans).max(axis=1) < MAX_WOBBLE
    straight = wobble < MAX_WOBBLE * np.maximum(1, lengths.min(axis=1) / 100)
    return pixels, (weakest > np.maximum(MIN_CONTRAST, strongest / 2)) & settled & straight
