"""Labelled photos of a socket in the cell, with everything else varied (domain randomisation)."""

from __future__ import annotations

from contextlib import closing

import mujoco
import numpy as np
from numpy.random import Generator

from core.geometry import Pose
from core.landmarks import LabelledPhoto
from core.motion import pointing_down
from core.progress import Progress
from core.sim.cell import Cell
from core.sim.connectors import CONNECTORS
from core.sim.datasets.photographer import Photographer
from core.sim.devices.arm import SimArm
from core.sim.disturbances import Disturbances
from core.sim.scene.clutter import scatter, tinted
from core.sim.world import HIDDEN_GROUP, OFF_STAGE, World

UNTIDY_SHARE = 0.6  # the share of the pictures with small things lying about
# The range of each material's grey, and how far it is tinted.
PAINTS = {
    "steel": (0.5, 0.9, 0.08),
    "plated": (0.5, 0.9, 0.1),
    "insulator": (0.25, 0.6, 0.35),
    "fixture": (0.1, 0.7, 0.15),
    "hood": (0.1, 0.8, 0.1),
}


def socket_pictures(
    count: int, seed: int, progress: Progress, connector: str = "db25", repainted: bool = True, turned: float = 0.7
) -> list[LabelledPhoto]:
    """Light, backdrop and clutter always change. If `repainted`, so do the materials and the fixture's size.

    The share `turned` has any yaw. With few of those, a network takes whichever edge is nearest for the wide one.
    """
    rng, cell, photos = np.random.default_rng(seed), Cell(), []
    cell.reset(np.random.default_rng(0), connector=connector)
    world, arm = cell.world, cell.arm
    world.model.geom("table").group = HIDDEN_GROUP  # backdrops show through where it was
    with closing(Photographer(world.model, rng)) as photographer:
        for _ in progress.over(range(count), "Drawing pictures of the socket"):
            landmarks = _arrange(rng, world, arm, turned).apply(CONNECTORS[connector].landmarks)
            if repainted:
                _repaint(rng, world.model, connector)
            mount = Pose.from_rotvec(rng.normal(0, 0.015, 3), rng.normal(0, 0.002, 3))
            base_from_camera = world.base_from_tool @ cell.calibrated.tool_from_camera @ mount
            photos.append(photographer.photo(world.snapshot(), base_from_camera, landmarks))
    return photos


def _arrange(rng: Generator, world: World, arm: SimArm, turned: float) -> Pose:
    """Mostly the views of an approach, which closes in sideways as it comes down. Returns `base_from_socket`."""
    world.reset()
    spot = np.array([*rng.uniform((0.35, 0.05), (0.5, 0.4)), 0.03])
    height = 0.001 + 0.14 * rng.random() ** 2
    aside = rng.uniform(-1, 1, 2) * (0.004 + height)
    arm.stand_at(
        pointing_down(spot + np.array([*aside, height])) @ Pose.from_rotvec(rng.normal(0, 0.02, 3)), rng, Disturbances()
    )
    yaw = rng.uniform(-np.pi, np.pi) if rng.random() < turned else rng.normal(0, 0.08)
    base_from_socket = pointing_down(spot, yaw) if rng.random() < 0.93 else OFF_STAGE
    world.put("socket", base_from_socket)
    for name in (*world.spec.board.parts, "glove", "chip", "loose plug"):
        bearing, angle = rng.uniform(-np.pi, np.pi, 2)
        position = spot + rng.uniform(0.06, 0.2) * np.array([np.cos(bearing), np.sin(bearing), -0.05])
        world.put(name, Pose.from_rotvec((0, 0, angle), position) if rng.random() < 0.2 else OFF_STAGE)
    (untidiness,) = rng.spawn(1)  # a stream of its own, so that the clutter does not change a seed's scenes
    if untidiness.random() < UNTIDY_SHARE:
        scatter(world.model, untidiness)
        world.put("clutter", Pose.from_translation((*spot[:2], 0)))
    world.remember()
    return base_from_socket


def _repaint(rng: Generator, model: mujoco.MjModel, connector: str) -> None:
    for name, paint in PAINTS.items():
        model.material(name).rgba[:3] = tinted(rng, *paint)
        model.material(name).specular = rng.uniform(0, 0.8)
    model.geom(f"{connector} fixture").size[:2] = rng.uniform((0.03, 0.01), (0.07, 0.05))
