"""A simulated parallel gripper with a plug."""

from __future__ import annotations

from collections.abc import Collection

import numpy as np
from numpy.random import Generator

from core.arrays import Array
from core.geometry import Pose
from core.sim.disturbances import Disturbances
from core.sim.scenario import Scenario
from core.sim.world import OFF_STAGE, Component, World, pose_numbers

CAPTURE_RANGE_M = 0.002  # within which closing fingers take hold of a plug
OPENING_M = 0.012


class Fingers(Component):
    """A `Gripper` whose grasp is rigid. A released plug stays where it was let go, and can be gripped there.

    It may be called from any thread, and acts at the next tick.
    """

    mishaps = {"drop_plug": "Drop the plug"}  # noqa: RUF012

    def __init__(self, world: World, connectors: Collection[str]) -> None:
        self._world, self._connectors = world, connectors
        self._closed = np.array([world.draft.geom(name).pos[0] for name in ("left finger", "right finger")])
        self.loose: Pose | None = None  # base_from_plug, unless it is held
        self.tool_from_plug = Pose.identity()

    def grip(self) -> None:
        self._closing: bool | None = True

    def release(self) -> None:
        self._closing = False

    def holding(self) -> bool:
        return self.loose is None

    def reset(self, rng: Generator, scenario: Scenario, disturbances: Disturbances) -> None:
        self._rng, self._disturbances, self._connector = rng, disturbances, scenario.connector
        self._load(disturbances.tool_from_plug)
        self.tick(scenario)

    def reload(self, scenario: Scenario) -> None:
        drawn = self._disturbances.untidy and Disturbances.draw(self._rng.spawn(1)[0], self._disturbances.noise)
        self._load(drawn.tool_from_plug if drawn else Pose.identity())

    def tick(self, scenario: Scenario) -> None:
        closing, self._closing = self._closing, None
        if scenario.connector != self._connector:
            self._connector = scenario.connector
            self._show_plug()
        if closing is False:
            self._leave(self.loose or self._world.base_from_tool @ self.tool_from_plug)
        elif closing:
            self._close()
        if scenario.drop_plug or scenario.stand_plug:
            self._leave(scenario.stand_plug or OFF_STAGE)
            scenario.drop_plug, scenario.stand_plug = False, None

    def _close(self) -> None:
        offset = self.loose and self._world.base_from_tool.inverse() @ self.loose
        if offset and offset.distance < CAPTURE_RANGE_M:
            # Closing fingers centre and align the plug, as well as they ever do.
            position = np.array([*self.tool_from_plug.translation[:2], offset.translation[2]])
            self._load(Pose(self.tool_from_plug.rotation, position))
        else:
            self._move_fingers(self._closed)

    def _load(self, tool_from_plug: Pose) -> None:
        self.tool_from_plug, self.loose, self._closing = tool_from_plug, None, None
        held, numbers = self._world.model.body("held plug"), pose_numbers(tool_from_plug)
        held.pos, held.quat = numbers[:3], numbers[3:]
        self._move_fingers(self._closed)
        self._show_plug()

    def _leave(self, base_from_plug: Pose) -> None:
        self.loose = base_from_plug
        self._move_fingers(self._closed + np.sign(self._closed) * OPENING_M)
        self._show_plug()

    def _move_fingers(self, positions: Array) -> None:
        for name, x in zip(("left finger", "right finger"), positions, strict=True):
            self._world.model.geom(name).pos[0] = x

    def _show_plug(self) -> None:
        self._world.put("loose plug", self.loose or OFF_STAGE)
        for name in self._connectors:
            self._world.enable(f"{name} held plug", name == self._connector and self.loose is None)
