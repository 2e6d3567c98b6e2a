"""Labelled pictures of the DB-25 socket, with everything else varied (domain randomisation)."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import closing

import cv2
import mujoco
import numpy as np
from numpy.random import Generator

from core.arrays import Array, Image
from core.assembly.rig import pointing_down
from core.geometry import Pose
from core.progress import Progress
from core.sim import db25, textures
from core.sim.cameras import Painter
from core.sim.panda import SimArm
from core.sim.scene import RIG
from core.sim.world import OFF_STAGE, World

BACKDROPS = 60
HIDDEN_BY = 0.002  # something this much nearer than a landmark hides it


def socket_pictures(count: int, seed: int, progress: Progress) -> Iterator[tuple[Image, Array]]:
    """Each with the pixels (2, 2) of its landmarks, NaN where one is hidden, outside or absent."""
    rng, world = np.random.default_rng(seed), World()
    arm = SimArm(world)
    world.model.geom("table").group = 5  # backdrops show through where it was
    backdrops = [_backdrop(rng) for _ in range(min(count, BACKDROPS))]
    depth = np.empty(RIG.camera.size[::-1], np.float32)
    with closing(Painter(world.model)) as painter:
        for _ in progress.over(range(count), "Drawing pictures of the socket"):
            base_from_socket = _arrange(rng, world, arm)
            _dress(rng, world.model)
            mount = Pose.from_rotvec(rng.normal(0, 0.015, 3), rng.normal(0, 0.002, 3))
            base_from_camera = world.base_from_tool @ RIG.tool_from_camera @ mount
            image = painter.draw(world.moment(), base_from_camera, RIG.camera, depth=depth)
            cv2.copyTo(backdrops[rng.integers(len(backdrops))], (depth == 0).view(np.uint8), image)
            points = (base_from_camera.inverse() @ base_from_socket).apply(db25.LANDMARKS)
            yield cv2.GaussianBlur(image, (7, 7), rng.uniform(0.3, 1.2)), _seen(points, depth)


def _arrange(rng: Generator, world: World, arm: SimArm) -> Pose:
    """Mostly the views of an approach, which closes in sideways as it comes down. Returns `base_from_socket`."""
    world.clear()
    spot = np.array([*rng.uniform((0.35, 0.05), (0.5, 0.4)), 0.03])
    height = 0.001 + 0.14 * rng.random() ** 2
    aside = rng.uniform(-1, 1, 2) * (0.004 + height)
    arm.reset(pointing_down(spot + np.array([*aside, height])) @ Pose.from_rotvec(rng.normal(0, 0.02, 3)), rng)
    yaw = rng.uniform(-np.pi, np.pi) if rng.random() < 0.2 else rng.normal(0, 0.08)
    base_from_socket = pointing_down(spot, yaw) if rng.random() < 0.93 else OFF_STAGE
    world.put("socket", base_from_socket)
    for name in (*world.part_sizes, "glove", "chip", "loose plug"):
        bearing, turn = rng.uniform(-np.pi, np.pi, 2)
        place = spot + rng.uniform(0.06, 0.2) * np.array([np.cos(bearing), np.sin(bearing), -0.05])
        world.put(name, Pose.from_rotvec((0, 0, turn), place) if rng.random() < 0.2 else OFF_STAGE)
    world.remember()
    return base_from_socket


def _dress(rng: Generator, model: mujoco.MjModel) -> None:
    def tinted(low: float, high: float, tint: float) -> Array:
        return (rng.uniform(low, high) + rng.uniform(-tint, tint, 3)).clip(0, 1)

    for name, colour in {
        "steel": tinted(0.5, 0.9, 0.08),
        "plated": tinted(0.5, 0.9, 0.1),
        "insulator": tinted(0.25, 0.6, 0.35),
        "fixture": tinted(0.1, 0.7, 0.15),
        "hood": tinted(0.1, 0.8, 0.1),
    }.items():
        model.material(name).rgba[:3] = colour
        model.material(name).specular = rng.uniform(0, 0.8)
    model.geom("fixture").size[:2] = rng.uniform((0.03, 0.01), (0.07, 0.05))
    slant = np.array([*rng.normal(0, 0.5, 2), -1])
    model.light("lamp").dir, model.light("lamp").diffuse = slant / np.linalg.norm(slant), tinted(0.15, 0.7, 0.06)
    model.vis.headlight.ambient = tinted(0.25, 0.6, 0.03)


def _backdrop(rng: Generator) -> Image:
    if rng.random() < 0.4:
        return textures.printed(rng, RIG.camera.size)
    one, other = (rng.uniform(30, 225) + rng.uniform(-30, 30, (2, 3))).tolist()
    return textures.clouds(rng, RIG.camera.size, one, other, cell=int(rng.choice([6, 30, 300])))


def _seen(points: Array, depth: Array) -> Array:
    pixels = RIG.camera.project(points)
    for pixel, distance in zip(pixels, points[:, 2], strict=True):
        column, row = np.rint(pixel).astype(int)
        inside = 0 <= row < depth.shape[0] and 0 <= column < depth.shape[1]
        if not inside or depth[row, column] < distance - HIDDEN_BY:
            pixel[:] = np.nan
    return pixels
