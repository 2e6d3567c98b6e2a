"""The demo parts, printed all round. Each has its origin in its middle and z up."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cache

import numpy as np

from core.arrays import Array, Image
from core.rendering import printed

PX_PER_M = 3200  # half as fine again as the wrist camera sees it


@dataclass(frozen=True, eq=False)
class Shape:
    size: Array  # (3,)
    polygons: list[Array]
    places: list[Array]  # of each polygon's corners in the picture
    picture: Image


@cache
def carton() -> Shape:
    size = np.array([0.072, 0.108, 0.046])
    square = np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]]) / 2
    polygons, flats = [], []
    for normal in range(3):
        across, up = (normal + 1) % 3, (normal + 2) % 3
        for side in (1, -1):
            polygon = np.zeros((4, 3))
            polygon[:, across], polygon[:, up], polygon[:, normal] = side * square[:, 0], square[:, 1], side / 2
            polygons.append(polygon * size)
            flats.append(square * size[[across, up]] + [0.11 * normal, 0.055 * side])
    return _printed_on(size, polygons, flats, seed=3)


@cache
def tin() -> Shape:
    radius, height, sides = 0.04, 0.056, 48
    turn = np.linspace(0, 2 * np.pi, sides + 1)
    rim = radius * np.column_stack([np.cos(turn), np.sin(turn)])
    levels = np.array([-1, -1, 1, 1]) * height / 2
    strips = [[side, side + 1, side + 1, side] for side in range(sides)]
    polygons = [np.column_stack([rim[strip], levels]) for strip in strips]
    flats = [np.column_stack([radius * turn[strip], levels]) for strip in strips]
    for side in (1, -1):
        polygons.append(np.column_stack([rim[:-1] * [1, side], np.full(sides, side * height / 2)]))
        flats.append(rim[:-1] + np.array([0.12 + 0.05 * side, height / 2 + radius]))
    return _printed_on(np.array([2 * radius, 2 * radius, height]), polygons, flats, seed=8)


def _printed_on(size: Array, polygons: list[Array], flats: list[Array], seed: int) -> Shape:
    """`flats` are the polygons laid out side by side on one sheet, in metres."""
    low, high = np.vstack(flats).min(axis=0), np.vstack(flats).max(axis=0)
    width, height = np.ceil((high - low) * PX_PER_M / 4).astype(int) * 4
    places = [np.abs((flat - low) / (high - low) - [0, 1]) for flat in flats]
    return Shape(size, polygons, places, printed(np.random.default_rng(seed), (int(width), int(height))))
