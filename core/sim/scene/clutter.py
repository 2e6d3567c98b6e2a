"""What lies about on an untidy table, and the light that falls on it."""

from __future__ import annotations

import mujoco
import numpy as np
from numpy.random import Generator

from core.arrays import Array
from core.geometry import Pose
from core.sim.disturbances import Disturbances
from core.sim.meshes import add_flat
from core.sim.scenario import Scenario
from core.sim.world import Component, World

SHAPES = (mujoco.mjtGeom.mjGEOM_BOX, mujoco.mjtGeom.mjGEOM_CYLINDER, mujoco.mjtGeom.mjGEOM_CAPSULE) * 5
SHEET_CORNERS_M = np.array([[-1, -1, 0], [1, -1, 0], [1, 1, 0], [-1, 1, 0]]) * [0.06, 0.045, 0]
SPREAD_M = 0.13  # to each side of the socket
MAX_HALF_HEIGHT_M = 0.006  # of an item, which keeps it clear of the plug


class Clutter(Component):
    """Blocks, washers, lengths of wire and a printed sheet round the socket, which are seen but not felt."""

    def __init__(self, world: World) -> None:
        self._world, body = world, world.draft.body("clutter")
        self._tidy_light: list[Array] = []
        for shape in SHAPES:
            body.add_geom(type=shape, size=(0.01, 0.01, 0.01), pos=(0, 0, 0.01), quat=(1, 1, 0, 0))
        texture, uv = next(iter(world.spec.board.parts.values())), (np.sign(SHEET_CORNERS_M[:, :2]) * [1, -1] + 1) / 4
        add_flat(world.draft, body.add_body(name="sheet"), [SHEET_CORNERS_M], texture, [uv])

    def reset(self, rng: Generator, scenario: Scenario, disturbances: Disturbances) -> None:
        model, own = self._world.model, rng.spawn(1)[0]
        light = model.light_dir, model.light_diffuse, model.vis.headlight.ambient
        self._tidy_light = self._tidy_light or [values.copy() for values in light]
        for values, tidy in zip(light, self._tidy_light, strict=True):
            values[:] = tidy
        if disturbances.untidy:
            relight(model, own)
            scatter(model, own)
            self._world.put("clutter", Pose.from_translation((*scenario.base_from_socket.translation[:2], 0)))


def scatter(model: mujoco.MjModel, rng: Generator) -> None:
    """Give each item another size, colour and place about the body "clutter"."""
    for shape, geom in zip(SHAPES, np.flatnonzero(model.geom_bodyid == model.body("clutter").id), strict=True):
        size = rng.uniform((0.002, 0.002, 0.0005), (0.02, 0.012, MAX_HALF_HEIGHT_M))
        quaternion, up = _yawed(rng), size[2]
        if shape == mujoco.mjtGeom.mjGEOM_CYLINDER:
            size[:2] = size[1:]
        elif shape == mujoco.mjtGeom.mjGEOM_CAPSULE:
            size[:2] = up / 2, 3 * size[0]
            mujoco.mju_mulQuat(quaternion, quaternion.copy(), np.sqrt([0.5, 0.5, 0, 0]))
        model.geom_size[geom], model.geom_quat[geom] = size, quaternion
        model.geom_sameframe[geom] = 0  # or MuJoCo would go on taking its pose from the body's
        model.geom_pos[geom] = *rng.uniform(-SPREAD_M, SPREAD_M, 2), up
        model.geom_rgba[geom, :3] = tinted(rng, 0.05, 0.95, 0.3)
    sheet = model.body("sheet")
    sheet.pos, sheet.quat = (*rng.uniform(-SPREAD_M, SPREAD_M, 2) / 2, 0.0004), _yawed(rng)


def relight(model: mujoco.MjModel, rng: Generator) -> None:
    """The model needs a light named "lamp"."""
    lamp, slant = model.light("lamp"), np.array([*rng.normal(0, 0.5, 2), -1])
    lamp.dir, lamp.diffuse = slant / np.linalg.norm(slant), tinted(rng, 0.15, 0.7, 0.06)
    model.vis.headlight.ambient = tinted(rng, 0.25, 0.6, 0.03)


def tinted(rng: Generator, low: float, high: float, tint: float) -> Array:
    """A grey between two levels, with each of its colours moved by up to `tint`."""
    return (rng.uniform(low, high) + rng.uniform(-tint, tint, 3)).clip(0, 1)


def _yawed(rng: Generator) -> Array:
    half = rng.uniform(0, np.pi)
    return np.array([np.cos(half), 0, 0, np.sin(half)])
