"""The simulated cell: a Panda with a wrist camera and a plug, its socket, and parts on a marker board."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from core.arrays import Image
from core.devices import Guard
from core.geometry import Pose
from core.motion.viewing import looking_at_board
from core.sim.cameras import Painter, WristCamera
from core.sim.clutter import relight, scatter
from core.sim.connectors import CONNECTORS
from core.sim.disturbances import Disturbances
from core.sim.panda import SimArm, SimGripper
from core.sim.scenario import Scenario
from core.sim.scene import BASE_FROM_OVERVIEW, BASE_FROM_SOCKET, BOARD, LIMITS, OVERVIEW, RIG
from core.sim.technician import guiding_home
from core.sim.truth import Truth
from core.sim.world import OFF_STAGE, TICK, World

UNDISTURBED = Disturbances()


class Cell:
    """Its own `Clock`: only `wait` moves the world on, so the same seed gives the same run at any speed.

    `robot`, `camera` and `gripper` are the devices; `rig` and `board` are what a technician would know of them;
    `stage` is what could be done by hand; `truth` is for scoring alone.
    """

    calibrated = RIG
    board = BOARD

    def __init__(self, seed: int = 0, mount: Pose = RIG.tool_from_camera) -> None:
        self.calibrated = replace(RIG, mount_from_camera=mount)
        self._world = World()
        self._arm = SimArm(self._world)
        model = self._world.model
        self._painter = Painter(model)
        self._lights = model.light_dir, model.light_diffuse, model.vis.headlight.ambient
        self._steady_light = [values.copy() for values in self._lights]
        self.gripper = SimGripper(self._world)
        self.camera = WristCamera(self._world, self._painter, mount, lambda: self.scenario.lens_covered)
        self.truth = Truth(self._world, self._arm, self.gripper, self.camera)
        self.reset(np.random.default_rng(seed), looking_at_board(RIG), Scenario())

    def reset(
        self,
        rng: np.random.Generator,
        base_from_tool: Pose,
        scenario: Scenario,
        disturbances: Disturbances = UNDISTURBED,
    ) -> None:
        """Begin afresh, with the arm at rest at a pose. Not while threads are using the cell.

        The stage places the socket, so `disturbances.fixture` is for whoever makes that.
        """
        for_arm, for_camera, self._rng = rng.spawn(3)
        self._world.clear()
        self.scenario, self._disturbances = scenario, disturbances
        self._hand: Iterator[Pose] | None = None
        self.scenario.tick(self._world)
        self._dress()
        self.gripper.load(disturbances.tool_from_plug)
        self._arm.reset(base_from_tool, for_arm, disturbances)
        self.robot = Guard(self._arm, self, LIMITS)
        self.camera.reset(for_camera, self.wait, disturbances)
        self._obey_stage()
        self._world.remember()

    def now(self) -> float:
        return self._world.time

    def wait(self, seconds: float) -> None:
        for _ in range(round(seconds / TICK)):
            self.scenario.tick(self._world)
            self.gripper.tick()
            self._obey_stage()
            self._arm.tick(self._guiding_hand())
            self._world.remember()

    def overview(self) -> Image:
        """The whole cell, for people to look at. On the thread that reads the camera."""
        return self._painter.draw(self._world.moment(), BASE_FROM_OVERVIEW, OVERVIEW, arm=True)

    def close(self) -> None:
        """On the thread that read the camera."""
        self.camera.close()

    def _dress(self) -> None:
        model = self._world.model
        model.geom_friction[:, 0] = self._disturbances.friction
        for values, steady in zip(self._lights, self._steady_light, strict=True):
            values[:] = steady
        if self._disturbances.untidy:
            relight(model, self._rng)
            scatter(model, self._rng)
            socket = self.scenario.base_from_socket or BASE_FROM_SOCKET
            self._world.put("clutter", Pose.from_translation((*socket.translation[:2], 0)))

    def _obey_stage(self) -> None:
        scenario = self.scenario
        if scenario.reload:
            anew = Disturbances.draw(self._rng, self._disturbances.noise) if self._disturbances.untidy else UNDISTURBED
            self.gripper.load(anew.tool_from_plug)
            scenario.reload = False
        if scenario.drop_plug or scenario.stand_plug:
            self.gripper.leave(scenario.stand_plug or OFF_STAGE)
            scenario.drop_plug, scenario.stand_plug = False, None
        if scenario.protective_stop:
            self._arm.trip()
            scenario.protective_stop = False

    def _guiding_hand(self) -> Pose | None:
        scenario = self.scenario
        if not scenario.show_plug:
            self._hand = None
            return None
        if self._hand is None and scenario.base_from_socket:
            entry = scenario.base_from_socket @ self.gripper.tool_from_plug.inverse()
            self._hand = guiding_home(self._world.base_from_tool, entry, CONNECTORS[scenario.connector].depth)
        hand = next(self._hand, None) if self._hand else None
        scenario.show_plug = hand is not None
        return hand
