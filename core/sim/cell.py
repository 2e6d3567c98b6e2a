"""The simulated cell, composed as its file says."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np

from core.arrays import Image
from core.calibration import Mount
from core.devices import Guard
from core.motion.viewing import looking_at_board
from core.sim.connectors import CONNECTORS, ConnectorPair
from core.sim.devices.fingers import Fingers
from core.sim.devices.impedance_arm import ImpedanceArm
from core.sim.devices.opengl_camera import OpenGlCamera
from core.sim.devices.position_arm import PositionArm
from core.sim.devices.signals import SimSignals
from core.sim.devices.studio_camera import StudioCamera
from core.sim.devices.suction import Suction
from core.sim.disturbances import Disturbances
from core.sim.scenario import Scenario
from core.sim.scene.board import Board
from core.sim.scene.clutter import Clutter
from core.sim.scene.fixture import Fixture, GuidingHand
from core.sim.scene.mating import MatingForces
from core.sim.scene.table import Table
from core.sim.spec import DEFAULT_CELL, CellSpec
from core.sim.truth import Truth
from core.sim.world import TICK_S, Component, World

UNDISTURBED = Disturbances()


class Cell:
    """Its own `Clock`: only `wait` moves the world on, so the same seed gives the same run at any speed.

    `robot`, `gripper`, `signals` and `camera` are the devices; `calibrated` and `board` are what a technician would
    know of them; `scenario` is what could be done by hand; `truth` is for scoring alone.
    """

    def __init__(
        self, spec: CellSpec = DEFAULT_CELL, seed: int = 0, connectors: Mapping[str, ConnectorPair] = CONNECTORS
    ) -> None:
        self.spec, self.calibrated, self.board = spec, spec.calibrated, spec.board.pattern
        self.world = world = World(spec)
        opengl = spec.camera.renderer == "opengl"
        things: list[Component | None] = [
            Fixture(world, connectors) if spec.fixture else None,
            None if spec.board.centre is None else Board(world),
            Table(world) if spec.table else None,
        ]
        self.arm = ImpedanceArm(world) if spec.abilities.yields else PositionArm(world)
        self.gripper = Fingers(world, connectors) if spec.abilities.tool.holds_by == "fingers" else Suction(world)
        self.camera, self.signals = OpenGlCamera(world) if opengl else StudioCamera(world), SimSignals()
        mating = MatingForces(world, self.arm, self.gripper, connectors) if spec.fixture else None
        self.truth = Truth(world, self.arm, self.gripper, self.camera, connectors, mating)
        hand = GuidingHand(world, self.arm, self.gripper, connectors) if spec.fixture else None
        others = self.gripper, self.camera, Clutter(world) if opengl else None, hand, mating, self.signals, self.truth
        self._components: list[Component] = [one for one in (*things, self.arm, *others) if one]
        self._before_the_arm = [one for one in self._components if one is not self.arm]
        world.compile()
        self.reset(np.random.default_rng(seed))

    def reset(self, rng: np.random.Generator, disturbances: Disturbances = UNDISTURBED, **scenario: Any) -> None:  # noqa: ANN401
        """Begin afresh, with those fields of the `Scenario`. Not while threads are using the cell.

        The arm starts where its camera sees the board, or else at home. `disturbances.fixture` moves a table of parts;
        a socket stands where the scenario says.
        """
        calibrated, fixture = self.calibrated, self.spec.fixture
        usual: dict[str, Any] = {
            "start": looking_at_board(calibrated) if calibrated.mount is Mount.WRIST else calibrated.home
        }
        if fixture:
            usual |= {"connector": fixture.connector, "base_from_socket": fixture.base_from_socket}
        mishaps = {name: title for component in self._components for name, title in component.mishaps.items()}
        self.scenario = Scenario(self.spec, mishaps, **usual | scenario)
        self.world.reset()
        self.world.model.geom_friction[:, 0] = disturbances.friction
        for component in self._components:
            component.reset(rng, self.scenario, disturbances)
        self.world.remember()
        self.robot, self.camera.wait = Guard(self.arm, self, calibrated.limits), self.wait

    def now(self) -> float:
        return self.world.time

    def wait(self, seconds: float) -> None:
        for _ in range(round(seconds / TICK_S)):
            scenario = self.scenario
            scenario.advance(TICK_S)
            reloading = scenario.reload  # another thread may set it half way through
            for component in self._before_the_arm:
                if reloading:
                    component.reload(scenario)
                component.tick(scenario)
            if reloading:
                scenario.reload = False
            self.arm.tick(scenario)
            self.world.ticks += 1
            self.arm.publish()
            self.world.remember()

    def overview(self) -> Image:
        """The whole cell, for people to look at. On the thread that reads the camera."""
        return self.camera.overview()

    def close(self) -> None:
        """On the thread that read the camera."""
        self.camera.close()
