"""Procedural pictures: the print on the demo parts, and the surfaces round them."""

from __future__ import annotations

from string import ascii_uppercase, digits

import cv2
import numpy as np
from numpy.random import Generator

from core.arrays import Array, Image

FONTS = (cv2.FONT_HERSHEY_SIMPLEX, cv2.FONT_HERSHEY_DUPLEX, cv2.FONT_HERSHEY_TRIPLEX)
LETTERS = list(ascii_uppercase + digits)
# Large marks first, so that the print has detail at every scale: (size in pixels, pixels of picture for each mark).
LAYERS = ((90, 14_000), (40, 2_400), (18, 900), (9, 900))


def printed(rng: Generator, size: tuple[int, int]) -> Image:
    """Packaging print of a width and height: shapes, bars and lettering in a few inks. It never repeats."""
    inks = _inks(rng)
    picture = clouds(rng, size, inks[-1], inks[-2], cell=120)
    for reach, area in LAYERS:
        for _ in range(size[0] * size[1] // area + 1):
            _mark(picture, rng, reach * rng.uniform(0.6, 1.3), inks[rng.integers(len(inks))])
    return picture


def clouds(rng: Generator, size: tuple[int, int], one: list[int], other: list[int], cell: int) -> Image:
    """Smooth noise between two colours, with blotches about `cell` pixels wide."""
    knots = rng.random((size[1] // cell + 2, size[0] // cell + 2), np.float32)
    share = cv2.resize(knots, size, interpolation=cv2.INTER_CUBIC).clip(0, 1)[..., None]
    return (share * np.array(one, np.float32) + (1 - share) * np.array(other, np.float32)).astype(np.uint8)


def backdrop(rng: Generator, size: tuple[int, int]) -> Image:
    """Any surface that a connector might be seen against: plain, mottled, grained, chequered, built up or printed."""
    one, other = (rng.uniform(20, 235, (2, 1)) + rng.uniform(-1, 1, (2, 3)) * rng.uniform(0, 70)).clip(0, 255).tolist()
    match rng.integers(7):
        case 0:
            return cv2.addWeighted(clouds(rng, size, one, other, 200), 0.8, clouds(rng, size, one, other, 3), 0.2, 0)
        case 1:
            return clouds(rng, size, one, other, int(rng.choice([2, 4, 8, 16, 40])))
        case 2:
            return cv2.resize(clouds(rng, (size[0] // 16, size[1]), one, other, int(rng.integers(2, 8))), size)
        case 3:
            squares = np.array([one, other], np.uint8)[rng.integers(2, size=(rng.integers(6, 40),) * 2)]
            return cv2.resize(squares, size, interpolation=cv2.INTER_NEAREST)
        case 4:
            picture = clouds(rng, size, one, other, 200)
            for _ in range(size[0] * size[1] // 700):
                corner, sides = rng.integers(size), np.exp(rng.uniform(0.7, 4, 2)).astype(int)
                colour = rng.uniform(0, 255) + rng.uniform(-25, 25, 3)
                cv2.rectangle(picture, corner.tolist(), (corner + sides).tolist(), colour.tolist(), cv2.FILLED)
            return picture
        case _:
            return printed(rng, size)


def _inks(rng: Generator) -> list[list[int]]:
    """From dark to light, so that the print keeps its contrast in grey."""
    lightness = np.array([20, 45, 75, 105, 140, 185, 220, 240])
    hues = (rng.uniform(0, 180) + rng.choice([0, 15, 85, 105], len(lightness))) % 180
    hls = np.column_stack([hues, lightness, rng.uniform(110, 230, len(lightness))]).astype(np.uint8)
    return cv2.cvtColor(hls[None], cv2.COLOR_HLS2BGR)[0].tolist()


def _mark(picture: Image, rng: Generator, reach: float, ink: list[int]) -> None:
    at = rng.uniform(0, picture.shape[1::-1])
    centre = (int(at[0]), int(at[1]))
    stroke = max(2, int(reach / 7))
    match rng.integers(5):
        case 0:
            corners = at + rng.uniform(-reach, reach, (rng.integers(3, 6), 2))
            cv2.fillPoly(picture, [corners.astype(np.int32)], ink, cv2.LINE_AA)
        case 1:
            cv2.circle(picture, centre, int(reach / 2), ink, stroke if rng.random() < 0.5 else -1, cv2.LINE_AA)
        case 2:
            far = at + rng.uniform(0.3, 1.2, 2) * reach
            cv2.rectangle(picture, centre, (int(far[0]), int(far[1])), ink, stroke if rng.random() < 0.4 else -1)
        case 3:
            bends = at + np.cumsum(rng.uniform(-reach, reach, (4, 2)), axis=0) / 1.5
            cv2.polylines(picture, [bends.astype(np.int32)], False, ink, stroke, cv2.LINE_AA)
        case _:
            word = "".join(rng.choice(LETTERS, rng.integers(2, 6)))
            cv2.putText(picture, word, centre, FONTS[rng.integers(len(FONTS))], reach / 24, ink, stroke, cv2.LINE_AA)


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
        angles = np.sort(rng.uniform(0, 2 * np.pi, rng.choice([3, 4, 6, 30])))
        outline = np.column_stack([np.cos(angles), np.sin(angles)]) @ (
            radius * (np.eye(2) + rng.normal(0, 0.3, (2, 2)))
        )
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
