"""The socket on its fixture, where it may stand, and a person who guides the plug into it."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

import numpy as np
from numpy.random import Generator

from core.geometry import Pose
from core.motion import MAX_SPEED_M_S, Trajectory
from core.sim.connectors import ConnectorPair
from core.sim.devices.arm import SimArm
from core.sim.devices.fingers import Fingers
from core.sim.disturbances import Disturbances
from core.sim.meshes import add_box
from core.sim.scenario import Scenario
from core.sim.spec import DEFAULT_CELL, CellSpec
from core.sim.world import OFF_STAGE, Component, World

START_RADIUS_M = 0.1  # of the socket round the plug at the start of an insertion, as in the paper

CARRYING_HEIGHT_M = 0.11
EASING_SPEED_M_S = 0.008
OVERTRAVEL_M = 0.002  # of the hand past home, which makes a few newtons
HAND_ERROR = Pose.from_rotvec((0, 0, 0.005), (0.0003, -0.0003, 0))  # it leaves the plug against the socket's walls
LIFT_M, LIFTING_SPEED_M_S = 0.04, 0.04
PAUSE_TICKS = 50


class Fixture(Component):
    """Every pair is built into the same places, and one is enabled at a time."""

    mishaps = {  # noqa: RUF012
        "socket_missing": "Take the socket away",
        "socket_blocked": "Block the socket with a chip",
        "socket_occupied": "Leave another plug in the socket",
    }

    def __init__(self, world: World, connectors: Mapping[str, ConnectorPair]) -> None:
        self._world, self._connectors, draft, spec = world, connectors, world.draft, world.spec.fixture
        assert spec
        for name, pair in connectors.items():
            places = "socket", "held plug", "loose plug", "stuck plug"
            socket, held, loose, stuck = (draft.body(place).add_body(name=f"{name} {place}") for place in places)
            for primitive in pair.socket:
                primitive.add_to(draft, socket, "conaffinity")
            block = (*-spec.size / 2, pair.height), (*spec.size / 2, spec.position[2])
            add_box(socket, *block, name=f"{name} fixture", material="fixture", conaffinity=1)
            neighbour = draft.body("neighbour").add_body(name=f"{name} neighbour")
            for primitive in pair.socket:
                primitive.add_to(draft, neighbour, "conaffinity")
            for body in (held, loose, stuck):
                for primitive in pair.plug:
                    primitive.add_to(draft, body, "contype" if body is held else None)
            stuck.geoms[-1].conaffinity = 1
            wrong = draft.body("held plug").add_body(name=f"{name} wrong plug")
            for primitive in pair.wrong_plug:
                primitive.add_to(draft, wrong, "contype")
            for body in (held, wrong):
                for geom in body.geoms:
                    geom.density *= body is held and name == spec.connector  # the arm carries the mass of one plug

    def reset(self, rng: Generator, scenario: Scenario, disturbances: Disturbances) -> None:
        self._shown: tuple[object, ...] = (None,)
        self.tick(scenario)

    def tick(self, scenario: Scenario) -> None:
        connector, socket = scenario.connector, None if scenario.socket_missing else scenario.base_from_socket
        wanted = connector, socket, scenario.socket_blocked, scenario.socket_occupied, (beside := scenario.neighbour)
        if wanted == self._shown:
            return
        world, pair = self._world, self._connectors[connector]
        if connector != self._shown[0]:
            for name in self._connectors:
                for place in ("socket", "neighbour", "loose plug", "stuck plug"):
                    world.enable(f"{name} {place}", name == connector)
        self._shown, seated = wanted, socket and socket @ Pose.from_translation((0, 0, pair.depth))
        world.put("socket", socket or OFF_STAGE)
        world.put("neighbour", socket @ Pose.from_translation((*beside, 0)) if socket and beside else OFF_STAGE)
        world.put("chip", seated @ Pose.from_translation(pair.obstruction) if seated and wanted[2] else OFF_STAGE)
        world.put("stuck plug", seated if seated and wanted[3] else OFF_STAGE)


class GuidingHand(Component):
    """It seats the plug, or frees it, by leading the arm. Like anyone in the cell, it can see where things are."""

    def __init__(self, world: World, arm: SimArm, gripper: object, connectors: Mapping[str, ConnectorPair]) -> None:
        assert isinstance(gripper, Fingers), "only fingers hold a plug"
        self._world, self._arm, self._fingers, self._connectors = world, arm, gripper, connectors

    def reset(self, rng: Generator, scenario: Scenario, disturbances: Disturbances) -> None:
        self._path: Iterator[Pose] | None = None

    def tick(self, scenario: Scenario) -> None:
        if scenario.guide_plug:
            self._path = self._path or self._leading(scenario)
            self._arm.hand = None if scenario.socket_missing else next(self._path, None)
            scenario.guide_plug = self._arm.hand is not None
        elif scenario.free_plug:
            self._path = self._path or self._lifting()
            self._arm.hand = next(self._path, None)
            scenario.free_plug = self._arm.hand is not None
        if not (scenario.guide_plug or scenario.free_plug):
            self._path = self._arm.hand = None

    def _lifting(self) -> Iterator[Pose]:
        trajectory = Trajectory(self._world.base_from_tool, LIFTING_SPEED_M_S)
        trajectory.aim(self._world.base_from_tool @ Pose.from_translation((0, 0, -LIFT_M)))
        while not trajectory.arrived:
            yield trajectory.advance()

    def _leading(self, scenario: Scenario) -> Iterator[Pose]:
        start, depth = self._world.base_from_tool, self._connectors[scenario.connector].depth
        entry = scenario.base_from_socket @ self._fingers.tool_from_plug.inverse()
        above, home = (entry @ Pose.from_translation((0, 0, z)) for z in (-0.003, depth + OVERTRAVEL_M))
        for goal in (_raised(start), _raised(above), above, home, home @ HAND_ERROR):
            trajectory = Trajectory(start, EASING_SPEED_M_S if start in (above, home) else MAX_SPEED_M_S)
            trajectory.aim(start := goal)
            while not trajectory.arrived:
                yield trajectory.advance()
            yield from [goal] * PAUSE_TICKS


def socket_in_view(
    rng: Generator, base_from_tool: Pose, error: Pose | None = None, spec: CellSpec = DEFAULT_CELL
) -> Pose:
    """`base_from_socket`, uniform over the positions in range where the wrist camera sees the whole socket.

    `error` is the fixture's height, tilt and yaw from level and square to the tool. By default one is drawn.
    """
    assert spec.fixture
    camera, camera_from_tool = spec.camera.lens, spec.camera.pose.inverse()
    flange = np.array([spec.fixture.flange * (x, y, 1) for x in (-1, 1) for y in (-1, 1)])
    (finger, _), (_, lip) = camera.project(camera_from_tool.apply(spec.fixture.occluders))
    plug_shows = 0 <= lip < camera.size[1]
    error = error or Disturbances.draw(rng).fixture
    while True:
        offset = rng.uniform(-START_RADIUS_M, START_RADIUS_M, 2)
        position = *(base_from_tool.translation[:2] + offset), spec.fixture.position[2]
        base_from_socket = Pose(base_from_tool.rotation, np.array(position)) @ error
        pixels = camera.project((camera_from_tool @ base_from_tool.inverse() @ base_from_socket).apply(flange))
        occluded = (pixels[:, 1] < lip) & (np.abs(pixels[:, 0] - camera.size[0] / 2) < finger - camera.size[0] / 2)
        in_picture = np.all((pixels >= 0) & (pixels < camera.size))
        if np.hypot(*offset) <= START_RADIUS_M and in_picture and not (plug_shows and occluded.any()):
            return base_from_socket


def _raised(pose: Pose) -> Pose:
    return Pose(pose.rotation, np.maximum(pose.translation, (-np.inf, -np.inf, CARRYING_HEIGHT_M)))
