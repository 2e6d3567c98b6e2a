"""A simulated parallel gripper with a plug."""

from __future__ import annotations

from collections.abc import Collection
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from core.arrays import Array
from core.geometry import Pose
from core.sim.disturbances import Disturbances
from core.sim.scenario import Scenario
from core.sim.world import OFF_STAGE, Component, World, pose_numbers

CAPTURE_RANGE_M = 0.002  # within which closing fingers take hold of a plug
OPENING_M = 0.012
HALF_TURN = Pose.from_rotvec((0, 0, np.pi))


class Fingers(Component):
    """A `Gripper` in which a plug can slip along its axis. One that is let go stays there, and can be gripped again.

    It may be called from any thread, and acts at the next tick.
    """

    mishaps = {  # noqa: RUF012
        "drop_plug": "Drop the plug",
        "wrong_plug": "Put a narrower plug in the fingers",
        "plug_reversed": "Turn the plug round in the fingers",
    }

    def __init__(self, world: World, connectors: Collection[str]) -> None:
        self._world, self._connectors = world, connectors
        self._closed = np.array([world.draft.geom(name).pos[0] for name in ("left finger", "right finger")])
        self.loose: Pose | None = None  # base_from_plug, unless it is held
        self._grasp = Pose.identity()  # tool_from_plug as it was put in, and the right way round

    @property
    def tool_from_plug(self) -> Pose:
        return self._placed @ Pose.from_translation((0, 0, self._world.data.joint("slip").qpos[0]))

    def grip(self) -> None:
        self._closing: bool | None = True

    def release(self) -> None:
        self._closing = False

    def holding(self) -> bool:
        return self.loose is None

    def reset(self, rng: Generator, scenario: Scenario, disturbances: Disturbances) -> None:
        self._rng, self._disturbances, self._plug = rng, disturbances, _plug_of(scenario)
        self._load(disturbances.tool_from_plug)
        self.tick(scenario)

    def reload(self, scenario: Scenario) -> None:
        drawn = self._disturbances.untidy and Disturbances.draw(self._rng.spawn(1)[0], self._disturbances.noise)
        self._load(drawn.tool_from_plug if drawn else Pose.identity())

    def tick(self, scenario: Scenario) -> None:
        closing, self._closing = self._closing, None
        if (plug := _plug_of(scenario)) != self._plug:
            self._plug = plug
            self._place()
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
            position = np.array([*self._grasp.translation[:2], offset.translation[2]])
            self._load(Pose(self._grasp.rotation, position))
        else:
            self._move_fingers(self._closed)

    def _load(self, tool_from_plug: Pose) -> None:
        self._grasp, self.loose, self._closing = tool_from_plug, None, None
        self._place()
        self._move_fingers(self._closed)
        self._show_plug()

    def _place(self) -> None:
        self._placed = self._grasp @ HALF_TURN if self._plug.reversed else self._grasp
        held, numbers = self._world.model.body("held plug"), pose_numbers(self._placed)
        held.pos, held.quat = numbers[:3], numbers[3:]
        self._world.data.joint("slip").qpos[:] = 0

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
            held = name == self._plug.connector and self.loose is None
            self._world.enable(f"{name} held plug", held and not self._plug.wrong)
            self._world.enable(f"{name} wrong plug", held and self._plug.wrong)


class _Plug(NamedTuple):
    connector: str
    wrong: bool
    reversed: bool


def _plug_of(scenario: Scenario) -> _Plug:
    return _Plug(scenario.connector, scenario.wrong_plug, scenario.plug_reversed)
