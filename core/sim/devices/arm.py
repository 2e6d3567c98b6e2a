"""What the simulated arms share."""

from __future__ import annotations

from dataclasses import replace
from typing import NamedTuple

from numpy.random import Generator

from core.arrays import Array
from core.devices import DeviceCause, RobotState
from core.errors import DeviceError
from core.geometry import Pose
from core.sim.disturbances import Disturbances, PositionError
from core.sim.scenario import Scenario
from core.sim.world import Component, World


class Goal(NamedTuple):
    base_from_tool: Pose
    stiffness: Array | None
    expires: float
    wrench: Array | None = None


class SimArm(Component):
    """A `Robot`. Commands may come from any thread; they act from the next tick."""

    mishaps = {"protective_stop": "Trip a protective stop"}  # noqa: RUF012
    _state: RobotState

    def __init__(self, world: World) -> None:
        self._world, self.abilities = world, world.spec.abilities
        self.hand: Pose | None = None  # where a person is pulling the tool
        self.force_bias: Array | None = None

    def reset(self, rng: Generator, scenario: Scenario, disturbances: Disturbances) -> None:
        self.stand_at(scenario.start, rng.spawn(1)[0], disturbances)

    def stand_at(self, base_from_tool: Pose, rng: Generator, disturbances: Disturbances) -> None:
        self._goal: Goal | None = None
        self._fault: DeviceError | None = None
        self._error = PositionError(rng, disturbances.repeatability)
        self.hand = None

    def state(self) -> RobotState:
        return self._state

    def command(
        self, base_from_tool: Pose, stiffness: Array | None, expires: float, wrench: Array | None = None
    ) -> None:
        if not self._fault:
            self._goal = Goal(base_from_tool, stiffness, expires, wrench)

    def hand_guide(self, expires: float) -> None:
        """No hand can reach into the simulator."""

    def stop(self) -> None:
        self._goal = None

    def acknowledge(self) -> None:
        self._fault = None
        self._state = replace(self._state, fault=None)

    def trip(
        self,
        message: str = "The arm made a protective stop. Clear its way.",
        cause: DeviceCause = DeviceCause.PROTECTIVE_STOP,
    ) -> None:
        self._fault, self._goal = DeviceError(message, cause), None

    def tick(self, scenario: Scenario) -> None:
        if scenario.protective_stop:
            self.trip()
            scenario.protective_stop = False
        self.run_physics()

    def run_physics(self) -> None:
        """For one tick."""
        raise NotImplementedError

    def publish(self) -> None:
        """Take the reading at the end of a tick."""
        raise NotImplementedError
