"""The simulated cell: a Panda with a wrist camera and a DB-25 plug, the socket, and parts on a marker board."""

from __future__ import annotations

import numpy as np

from core.arrays import Image
from core.assembly.dome import looking_at_board
from core.devices.guard import Guard
from core.geometry import Pose
from core.sim.cameras import Painter, WristCamera
from core.sim.panda import SimArm, SimGripper
from core.sim.scene import BASE_FROM_OVERVIEW, BOARD, LIMITS, OVERVIEW, RIG
from core.sim.stage import Stage
from core.sim.truth import Truth
from core.sim.world import TICK, World


class Cell:
    """Its own `Clock`: only `wait` moves the world on, so the same seed gives the same run at any speed.

    `robot`, `camera` and `gripper` are the devices; `rig` and `board` are what a technician would know of them;
    `stage` is what could be done by hand; `truth` is for scoring alone.
    """

    rig = RIG
    board = BOARD

    def __init__(self, seed: int = 0) -> None:
        self._world = World()
        self._arm = SimArm(self._world)
        self._painter = Painter(self._world.model)
        self.gripper = SimGripper(self._world)
        self.camera = WristCamera(self._world, self._painter, lambda: self.stage.lens_covered)
        self.truth = Truth(self._world, self._arm, self.gripper, self.camera)
        self.reset(np.random.default_rng(seed), looking_at_board(RIG), Stage())

    def reset(self, rng: np.random.Generator, base_from_tool: Pose, stage: Stage) -> None:
        """Begin afresh, with the arm at rest at a pose. Not while threads are using the cell."""
        for_arm, for_camera = rng.spawn(2)
        self._world.clear()
        self.stage = stage
        self.stage.tick(self._world)
        self._arm.reset(base_from_tool, for_arm)
        self.robot = Guard(self._arm, self, LIMITS)
        self.gripper.reset()
        self.camera.reset(for_camera, self.wait)
        self._world.remember()

    def now(self) -> float:
        return self._world.time

    def wait(self, seconds: float) -> None:
        for _ in range(round(seconds / TICK)):
            self.stage.tick(self._world)
            self._arm.tick()
            self._world.remember()

    def overview(self) -> Image:
        """The whole cell, for people to look at. On the thread that reads the camera."""
        return self._painter.draw(self._world.moment(), BASE_FROM_OVERVIEW, OVERVIEW, arm=True)

    def close(self) -> None:
        """On the thread that read the camera."""
        self.camera.close()
