"""The shapes that a cell's file can name.

A textured one is only seen, and has its origin at its centre and z up. A solid one is also felt, and has its origin in
its underside and z down.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cache
from itertools import pairwise

import mujoco
import numpy as np

from core.arrays import Array, Image
from core.rendering import (
    ACROSS_FLATS,
    HEAD_HEIGHT,
    NUT_BORE,
    NUT_HEIGHT,
    SHANK_LENGTH,
    CsgShape,
    bolt,
    housing,
    nut,
    printed,
)
from core.rendering.sample_parts import SHANK_DIAMETER
from core.sim.meshes import add_box, add_hull

PX_PER_M = 3200  # half as fine again as the wrist camera sees it
NUT_MASS_KG = 0.1
WEDGES = 24  # that the nut is cut into, for its bore; their corners lie on it, so it is never wider than it should be
# What meets what, as bits of MuJoCo's contype: a loose part's outside, the tool, and the nut's wedges.
PART_BIT, TOOL_BIT, WEDGE_BIT = 1, 2, 4


@dataclass(frozen=True, eq=False)
class TexturedShape:
    size: Array  # (3,)
    polygons: list[Array]
    uv: list[Array]  # of each polygon's corners in the picture
    picture: Image


@cache
def carton() -> TexturedShape:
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
def tin() -> TexturedShape:
    radius, height, sides = 0.04, 0.056, 48
    angles = np.linspace(0, 2 * np.pi, sides + 1)
    rim = radius * np.column_stack([np.cos(angles), np.sin(angles)])
    levels = np.array([-1, -1, 1, 1]) * height / 2
    strips = [[side, side + 1, side + 1, side] for side in range(sides)]
    polygons = [np.column_stack([rim[strip], levels]) for strip in strips]
    flats = [np.column_stack([radius * angles[strip], levels]) for strip in strips]
    for side in (1, -1):
        polygons.append(np.column_stack([rim[:-1] * [1, side], np.full(sides, side * height / 2)]))
        flats.append(rim[:-1] + np.array([0.12 + 0.05 * side, height / 2 + radius]))
    return _printed_on(np.array([2 * radius, 2 * radius, height]), polygons, flats, seed=8)


def _printed_on(size: Array, polygons: list[Array], flats: list[Array], seed: int) -> TexturedShape:
    """`flats` are the polygons laid out side by side on one sheet, in metres."""
    low, high = np.vstack(flats).min(axis=0), np.vstack(flats).max(axis=0)
    width, height = np.ceil((high - low) * PX_PER_M / 4).astype(int) * 4
    uv = [np.abs((flat - low) / (high - low) - [0, 1]) for flat in flats]
    return TexturedShape(size, polygons, uv, printed(np.random.default_rng(seed), (int(width), int(height))))


def _nut_contact(model: mujoco.MjSpec, body: mujoco.MjsBody) -> None:
    """Neither its bore nor the bolt's tip has a chamfer, so nothing guides it on."""
    add_hull(model, body, nut().corners, mass=NUT_MASS_KG, contype=PART_BIT, conaffinity=TOOL_BIT)
    for angles in pairwise(np.linspace(0, 2 * np.pi, WEDGES + 1)):
        corners = [
            (width / 2 * np.cos(angle), width / 2 * np.sin(angle), -height)
            for angle in angles
            for width in (NUT_BORE, ACROSS_FLATS)
            for height in (0, NUT_HEIGHT)
        ]
        add_hull(model, body, np.array(corners), mass=0, contype=WEDGE_BIT)


def _bolt_contact(model: mujoco.MjSpec, body: mujoco.MjsBody) -> None:
    add_hull(model, body, bolt().primitives[0].corners, conaffinity=PART_BIT | TOOL_BIT)
    shank = {"fromto": (0, 0, 0, 0, 0, -HEAD_HEIGHT - SHANK_LENGTH), "size": (SHANK_DIAMETER / 2, 0, 0)}
    body.add_geom(type=mujoco.mjtGeom.mjGEOM_CYLINDER, conaffinity=WEDGE_BIT | TOOL_BIT, **shank)


def _housing_contact(model: mujoco.MjSpec, body: mujoco.MjsBody) -> None:
    add_box(body, *housing().box.corners[[0, -1]], conaffinity=PART_BIT | TOOL_BIT)


TEXTURED = {"carton": carton, "tin": tin}
SOLIDS: dict[str, CsgShape] = {"nut": nut(), "bolt": bolt(), "housing": housing()}
CONTACT_MODELS = {"nut": _nut_contact, "bolt": _bolt_contact, "housing": _housing_contact}
