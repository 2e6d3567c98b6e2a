"""A marker board that lies in the cell, with textured parts on it and a glove that can cover them."""

from __future__ import annotations

import numpy as np
from numpy.random import Generator

from core.calibration.boards import board_picture
from core.geometry import Pose
from core.sim.disturbances import Disturbances
from core.sim.meshes import add_flat, add_picture
from core.sim.scenario import Scenario
from core.sim.scene.shapes import TEXTURED
from core.sim.world import OFF_STAGE, TICK_S, Component, World

PX_PER_M, MARGIN_M = 4000, 0.014
INK, PAPER = 25, 240  # grey levels
GLOVE_TIME_S = 0.8  # that it takes to reach in


class Board(Component):
    def __init__(self, world: World) -> None:
        self._world, self._spec, draft = world, world.spec.board, world.draft
        picture = np.pad(board_picture(self._spec.pattern, PX_PER_M), round(MARGIN_M * PX_PER_M), constant_values=255)
        add_picture(draft, "board", np.dstack([INK + picture * np.float32((PAPER - INK) / 255)] * 3).astype(np.uint8))
        uv = np.array([[0, 0], [0, 1], [1, 1], [1, 0]])
        corners = np.column_stack([uv * (self._spec.size[:2] + 2 * MARGIN_M) - MARGIN_M, np.zeros(4)])
        add_flat(draft, draft.worldbody, [self._spec.base_from_board.apply(corners)], "board", [uv])
        for kind in dict.fromkeys(self._spec.parts.values()):
            add_picture(draft, kind, TEXTURED[kind]().picture)
        for name, kind in self._spec.parts.items():
            shape = TEXTURED[kind]()
            add_flat(draft, draft.worldbody.add_body(name=name, mocap=True), shape.polygons, kind, shape.uv)

    def reset(self, rng: Generator, scenario: Scenario, disturbances: Disturbances) -> None:
        self._glove_in = 0.0
        self._shown: object = None
        self.tick(scenario)

    def tick(self, scenario: Scenario) -> None:
        scenario.moved_s += TICK_S * scenario.moving
        self._glove_in = min(max(self._glove_in + (1 if scenario.covered else -1) * TICK_S / GLOVE_TIME_S, 0), 1)
        if (wanted := (scenario.parts, scenario.turned_over, scenario.moved_s, self._glove_in)) == self._shown:
            return
        self._shown, arrangement = wanted, self._spec.arrangements[wanted[0]]
        amplitudes = (0.03, 0.06, 0.9) if len(arrangement) == 1 else (0.008, 0.015, 0.3)
        x, y, yaw = amplitudes * np.sin(np.array([0.9, 0.7, 0.5]) * scenario.moved_s)
        base_from_centre = Pose.from_translation(self._spec.base_from_board.apply(self._spec.size / 2))
        base_from_group = base_from_centre @ Pose.from_rotvec((0, 0, yaw), (x, y, 0))
        flip = Pose.from_rotvec((0, np.pi * scenario.turned_over, 0))
        for name, kind in self._spec.parts.items():
            x, y, yaw = arrangement.get(name, (0, 0, 0))
            lying = base_from_group @ Pose.from_rotvec((0, 0, yaw), (x, y, TEXTURED[kind]().size[2] / 2)) @ flip
            self._world.put(name, lying if name in arrangement else OFF_STAGE)
        glove = base_from_centre @ Pose.from_translation((-0.025, -0.3 + 0.28 * self._glove_in, 0.085))
        self._world.put("glove", glove if self._glove_in else OFF_STAGE)
