"""Drawn surfaces for the networks to learn from. Each kind stands for a kind of real one."""

import cv2
import numpy as np
from numpy.random import Generator

from core.arrays import Array, Image
from core.textures import FONTS, LETTERS, printed


def any_surface(rng: Generator, size: tuple[int, int]) -> Image:
    kinds = (printed, _heap, _heap, _relief, _label)
    surface = kinds[rng.integers(len(kinds))](rng, size)
    grain = 1 + rng.choice([0, 0.02, 0.06, 0.15]) * fractal(rng, size)[..., None]
    return (surface * grain).clip(0, 255).astype(np.uint8)


def _heap(rng: Generator, size: tuple[int, int]) -> Image:
    """Shapes of all sizes that hide each other, which gives the statistics of natural photos."""
    inks = rng.uniform(0, 255, (rng.integers(3, 30), 3))
    inks += rng.random() ** 2 * (inks.mean(axis=1, keepdims=True) - inks)
    picture = np.full((size[1], size[0], 3), inks[0], np.uint8)
    least = rng.uniform(3, 14)
    for radius in np.minimum(least / np.sqrt(rng.uniform(1e-4, 1, int(size[0] * size[1] / 14 / least**2))), 90):
        turns = np.sort(rng.uniform(0, 2 * np.pi, rng.choice([3, 4, 6, 30])))
        outline = np.column_stack([np.cos(turns), np.sin(turns)]) @ (radius * (np.eye(2) + rng.normal(0, 0.3, (2, 2))))
        corners = (outline + rng.uniform(0, size)).astype(np.int32)
        cv2.fillPoly(picture, [corners], inks[rng.integers(len(inks))].tolist(), cv2.LINE_AA)
    return picture


def _relief(rng: Generator, size: tuple[int, int]) -> Image:
    """One colour with a rough shape under a slanting light: castings, plaster, cloth."""
    height = np.tanh(rng.uniform(0.3, 4) * fractal(rng, size)) + rng.uniform(0, 0.3) * fractal(rng, size)
    slope = cv2.Sobel(cv2.GaussianBlur(height, (0, 0), rng.uniform(0.8, 3)), cv2.CV_32F, 1, 0)
    shade = 1 + rng.uniform(0.1, 0.5) * np.tanh(slope / slope.std() / 1.5) + rng.uniform(0, 0.4) * height
    return (shade[..., None] * rng.uniform(70, 180, 3)).clip(0, 255).astype(np.uint8)


def _label(rng: Generator, size: tuple[int, int]) -> Image:
    """Lines of text, bar codes and blocks of cells, where neighbours look alike."""
    picture = np.empty((size[1], size[0], 3), np.uint8)
    top = 0
    while top < size[1]:
        height = int(rng.integers(14, 60))
        band, top = picture[top : top + height], top + height
        paper, ink = rng.permutation([rng.uniform(130, 255, 3), rng.uniform(0, 120, 3)])
        band[:] = paper
        if rng.random() < 0.7:
            text = "".join(rng.choice([*LETTERS, *"aeiounrstlhdg      "], 90))
            font, stroke = FONTS[rng.integers(len(FONTS))], int(rng.integers(1, 2 + height // 14))
            cv2.putText(band, text, (0, int(0.8 * height)), font, height / 36, ink.tolist(), stroke, cv2.LINE_AA)
        else:
            cells = rng.random((rng.integers(1, 5), size[0] // rng.integers(3, 14))).round()
            band[cv2.resize(cells, band.shape[1::-1], interpolation=cv2.INTER_NEAREST) > 0] = ink
    return picture


def fractal(rng: Generator, size: tuple[int, int]) -> Array:
    """Noise at every scale, with a standard deviation of 1."""
    noise, fall = np.zeros((4, 4), np.float32), rng.uniform(1.0, 1.9)
    for shrink in (64, 32, 16, 8, 4, 2):
        noise = fall * cv2.resize(noise, (size[0] // shrink, size[1] // shrink), interpolation=cv2.INTER_CUBIC)
        noise += rng.standard_normal(noise.shape, np.float32)
    return cv2.resize((noise - noise.mean()) / noise.std(), size, interpolation=cv2.INTER_CUBIC)
