"""What a person would do to the cell by hand. Set these from any thread; they show from the next tick."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

import numpy as np

from core.geometry import Pose
from core.sim.connectors import CONNECTORS
from core.sim.scene import BASE_FROM_SOCKET, BOARD_CENTRE
from core.sim.world import OFF_STAGE, TICK, World

# Where each part lies about the middle of the board: x, y and yaw.
LAYOUTS = {
    "carton": {"carton": (0.0, 0.0, 0.0)},
    "tin": {"tin": (0.0, 0.0, 0.0)},
    "several": {"carton": (-0.062, 0.0, 0.1), "second carton": (0.042, 0.075, 0.5), "tin": (0.035, -0.08, 0.0)},
    "nothing": {},
}
GLOVE_SECONDS = 0.8  # that it takes to reach in
# Where a chip lies, from the seated plug's tip: beside the DB-25's shell, and inside the other sockets.
CHIPS = {name: Pose.from_translation((0, -0.0052 * (name == "db25"), -0.0009)) for name in CONNECTORS}


@dataclass
class Scenario:
    parts: Literal["carton", "tin", "several", "nothing"] = "carton"  # several: two cartons and a tin
    moving: bool = False  # the parts slide and turn; once stopped, they stay where they are
    covered: bool = False  # a glove reaches in over the middle of the board
    turned_over: bool = False
    lens_covered: bool = False
    base_from_socket: Pose | None = BASE_FROM_SOCKET  # None takes it off the table
    connector: str = "db25"  # of CONNECTORS: the socket on the fixture, and the plug in the hand
    socket_blocked: bool = False  # by a chip that keeps the plug 2 mm from home
    socket_occupied: bool = False  # by another plug
    # Each of these is done once, and is then cleared.
    reload: bool = False  # take the last plug away, and put a new one between the fingers
    drop_plug: bool = False
    stand_plug: Pose | None = None  # base_from_plug: open the fingers, and leave the plug standing there
    protective_stop: bool = False
    show_plug: bool = False  # guide the arm until the plug is seated, and let go
    _moved_for: float = 0.0
    _glove_in: float = 0.0
    _shown: tuple[object, ...] = ()

    def centre_parts(self) -> None:
        self.moving, self._moved_for = False, 0.0

    def tick(self, world: World) -> None:
        if self.connector != world.connector:
            world.fit(self.connector, world.held)
            self._shown = ()
        self._moved_for += TICK * self.moving
        self._glove_in = min(max(self._glove_in + (1 if self.covered else -1) * TICK / GLOVE_SECONDS, 0), 1)
        socket, blocked = self.base_from_socket, self.socket_blocked
        wanted = self.parts, self.turned_over, self._moved_for, self._glove_in, socket, blocked, self.socket_occupied
        if wanted == self._shown:
            return
        self._shown = wanted
        self._lay_parts(world)
        world.put("socket", socket or OFF_STAGE)
        home = Pose.from_translation((0, 0, CONNECTORS[self.connector].depth))
        world.put("chip", socket @ home @ CHIPS[self.connector] if socket and blocked else OFF_STAGE)
        world.put("stuck plug", socket @ home if socket and self.socket_occupied else OFF_STAGE)
        glove = Pose.from_translation(BOARD_CENTRE + np.array([-0.025, -0.3 + 0.28 * self._glove_in, 0.085]))
        world.put("glove", glove if self._glove_in else OFF_STAGE)

    def _lay_parts(self, world: World) -> None:
        layout = LAYOUTS[self.parts]
        reach = (0.03, 0.06, 0.9) if len(layout) == 1 else (0.008, 0.015, 0.3)
        x, y, yaw = reach * np.sin(np.array([0.9, 0.7, 0.5]) * self._moved_for)
        base_from_tray = Pose.from_rotvec((0, 0, yaw), BOARD_CENTRE + np.array([x, y, 0]))
        flip = Pose.from_rotvec((0, np.pi * self.turned_over, 0))
        for name, size in world.part_sizes.items():
            if name in layout:
                x, y, yaw = layout[name]
                world.put(name, base_from_tray @ Pose.from_rotvec((0, 0, yaw), (x, y, size[2] / 2)) @ flip)
            else:
                world.put(name, OFF_STAGE)
