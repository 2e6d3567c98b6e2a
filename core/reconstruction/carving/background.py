"""What each photo would show without the part: the table, or a plain background."""

from __future__ import annotations

from dataclasses import dataclass

import cv2
import numpy as np

from core.arrays import Array, Image
from core.reconstruction.carving.crops import PhotoCrop
from core.reconstruction.carving.table import Table

MIN_NOISE = 2.5  # levels
OF_LIGHT, OF_CONTRAST = 0.02, 0.2  # more noise, for a share of the brightness and of the contrast to the next pixel
RIM = 0.06  # of the picture's height and width
FIT_PIXELS = 3000


@dataclass(frozen=True, eq=False)
class Backdrop:
    """One cutting as it would be without the part."""

    colours: Image
    noise: Array  # (h, w) uint8: the standard deviation of the brightness; 0 where nothing is known


def backdrop_of(crop: PhotoCrop, table: Table | None, beside: Array) -> Backdrop:
    """Without a table the background is plain. The pixels `beside` the part show this photo's exposure and glare."""
    colours, known = table.behind(crop) if table else (_uniform_colour(crop, beside), np.ones(crop.shape, bool))
    shades = np.ascontiguousarray(colours[..., 0])
    contrast = cv2.morphologyEx(shades, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8))
    few = np.s_[::3, ::3]
    usable = (beside & known)[few]
    expected, seen = shades[few][usable], crop.colours[few][usable]
    levels, offsets, noises = np.arange(256), np.zeros((256, 3)), np.zeros(256)
    if len(expected):
        flat = contrast[few][usable] <= np.median(contrast[few][usable])
        residuals = seen - colours[few][usable].astype(np.float32)
        middle = (int(expected[flat].min()) + int(expected[flat].max())) / 2
        halves = [half for half in (flat & (expected <= middle), flat & (expected > middle)) if half.any()]
        at = [np.median(expected[half]) for half in halves]
        usual = np.array([np.median(residuals[half], axis=0) for half in halves])
        spread = [1.5 * np.median(np.abs(residuals[half, 0] - mid[0])) for half, mid in zip(halves, usual, strict=True)]
        offsets = np.column_stack([np.interp(levels, at, channel) for channel in usual.T])
        noises = np.interp(levels, at, spread)
    noises = np.hypot(noises, MIN_NOISE + OF_LIGHT * levels).astype(np.float32)
    noise = cv2.convertScaleAbs(cv2.magnitude(cv2.LUT(shades, noises), np.float32(OF_CONTRAST) * contrast))
    shifted = cv2.add(colours, cv2.LUT(cv2.merge([shades] * 3), offsets.astype(np.float32)[None]), dtype=cv2.CV_8U)
    return Backdrop(shifted, noise * known)


def rim_of(crop: PhotoCrop, share: float) -> Array:
    """The pixels along the picture's edges, most of which show the background."""
    rim = np.ones(crop.shape, bool)
    down, across = np.ceil(share * np.array(crop.shape)).astype(int)
    rim[down:-down, across:-across] = False
    return rim


def _uniform_colour(crop: PhotoCrop, beside: Array) -> Image:
    """A quadratic in x and y through the commonest colours `beside` the part: a lamp and a lens shade no faster."""
    height, width = crop.shape
    rows, columns = np.nonzero(beside | rim_of(crop, RIM) if beside.mean() < RIM else beside)
    rows, columns = (each[:: len(each) // FIT_PIXELS + 1] for each in (rows, columns))
    colours, terms = crop.colours[rows, columns].astype(float), _terms(columns / width - 0.5, rows / height - 0.5)
    fit = np.vstack([np.median(colours, axis=0), np.zeros((5, 3))])
    stiffness = np.diag([0, 1, 1, 1, 1, 1]) * 1e-3 * len(colours)
    for _ in range(4):
        residuals = np.linalg.norm(colours - terms @ fit, axis=1)
        kept = residuals <= 2.5 * np.median(residuals)
        fit = np.linalg.solve(terms[kept].T @ terms[kept] + stiffness, terms[kept].T @ colours[kept])
    coarse = _terms(*np.meshgrid(*[(np.arange(32) + 0.5) / 32 - 0.5] * 2)) @ fit
    return cv2.resize(coarse.clip(0, 255).round().astype(np.uint8), (width, height))


def _terms(x: Array, y: Array) -> Array:
    return np.stack([np.ones_like(x), x, y, x * x, x * y, y * y], axis=-1)
