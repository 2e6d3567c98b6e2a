"""All that is not the part in YOLO6D's training pictures: grounds, and distractors that lie beside it or on it."""

from __future__ import annotations

import cv2
import numpy as np
from numpy.random import Generator

from core.arrays import Array, Image
from core.rendering import any_surface, backdrop, clouds, fractal

GROUND = 192  # pixels a side
DISTRACTOR_PX = 64


def ground(rng: Generator) -> Image:
    """Drawn at twice the size, as a photo is larger than what the network sees."""
    size = (2 * GROUND,) * 2
    picture = (any_surface, any_surface, backdrop, _folds, _folds)[rng.integers(5)](rng, size)
    if rng.random() < 0.5:  # straight edges and flat colours become curved and shaded
        bends = np.dstack([_waves(rng, size, 50) for _ in range(2)]) * rng.uniform(2, 20)
        picture = cv2.remap(
            picture, bends, None, cv2.INTER_LINEAR | cv2.WARP_RELATIVE_MAP, borderMode=cv2.BORDER_REFLECT
        )
        shade = np.exp(rng.uniform(0.1, 0.5) * _waves(rng, size, rng.uniform(15, 80)))
        picture = cv2.multiply(picture, cv2.merge([shade] * 3), dtype=cv2.CV_8U)
    return cv2.resize(picture, (GROUND, GROUND), interpolation=cv2.INTER_AREA)


def distractor(rng: Generator, skin: Image, colours: Array) -> Image:
    """BGRA: a thing that is wrapped in `skin`, or has plain faces and holes in the part's own `colours` (n, 3)."""
    side = 2 * DISTRACTOR_PX
    mask = np.zeros((side, side), np.uint8)
    picture = cv2.resize(skin[: (reach := rng.integers(30, 150)), :reach], (side, side))
    plain = rng.random() < 0.5
    for _ in range(rng.integers(1, 4)):
        for face in _faces(rng):
            outline = np.rint(side * (0.5 + 0.45 * face)).astype(np.int32)
            cv2.fillConvexPoly(mask, outline, 255)
            if plain:
                colour = rng.choice(colours) * rng.uniform(0.6, 1.3)
                cv2.fillConvexPoly(picture, outline, colour.tolist())
    for _ in range(rng.integers(4) * plain):
        hole = (rng.uniform(0.25, 0.75, 2) * side).tolist(), rng.uniform(4, 22, 2).tolist(), rng.uniform(0, 180)
        cv2.ellipse(picture, hole, (rng.choice(colours) * rng.uniform(0.1, 0.9)).tolist(), cv2.FILLED)
    return cv2.resize(np.dstack([picture, mask]), (DISTRACTOR_PX, DISTRACTOR_PX), interpolation=cv2.INTER_AREA)


def _faces(rng: Generator) -> list[Array]:
    """The outlines of a ball, or of the sides of a block, within 1 of the origin."""
    if rng.random() < 0.35:
        angles = np.linspace(0, 2 * np.pi, 32)
        return [np.column_stack([np.cos(angles), np.sin(angles)]) * rng.uniform(0.6, 1, 2)]
    edges = np.linalg.qr(rng.normal(size=(3, 3)))[0][:, :2] * rng.uniform(0.15, 0.75, (3, 1))
    square = np.array([[1, 1], [1, -1], [-1, -1], [-1, 1]])
    return [(edges[n] + square @ edges[[n - 1, n - 2]]).clip(-1, 1) for n in range(3)]


def _folds(rng: Generator, size: tuple[int, int]) -> Image:
    """Smooth things that overlap, with shading and glints: cloth, hands, tools, moulded parts."""
    picture: Image = np.zeros((size[1], size[0], 3), np.uint8)
    for layer in range(rng.integers(2, 6)):
        tint = np.exp(rng.normal(0, rng.choice([0.04, 0.15, 0.6]), 3))
        one, other = ((rng.uniform(0, 240) * tint).clip(0, 255).tolist() for _ in range(2))
        paint = clouds(rng, size, one, other, int(rng.choice([12, 30, 80, 200])))
        covers = fractal(rng, size) if rng.random() < 0.3 else _waves(rng, size, rng.uniform(20, 120))
        covered = np.abs(covers) < rng.uniform(0.05, 0.4) if rng.random() < 0.3 else covers > rng.uniform(0, 0.8)
        picture = cv2.copyTo(paint, covered.view(np.uint8), picture) if layer else paint
    return picture


def _waves(rng: Generator, size: tuple[int, int], length: float) -> Array:
    knots = rng.standard_normal((int(size[1] / length) + 2, int(size[0] / length) + 2), np.float32)
    return cv2.resize(knots, size, interpolation=cv2.INTER_CUBIC)
