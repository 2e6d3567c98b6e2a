"""The physical state that the simulated devices share."""

from __future__ import annotations

from collections import deque
from dataclasses import dataclass

import mujoco
import numpy as np

from core.arrays import Array
from core.geometry import Pose
from core.sim.connectors import CONNECTORS
from core.sim.scene import CONNECTOR_PLACES, build_model

TICK = 0.01  # the world moves on by whole ticks
REMEMBERED = 300  # ticks
UNSEEN = 5  # a group of geoms that is not drawn
OFF_STAGE = Pose.from_translation((0, 0, -20))  # beyond the reach of any camera


@dataclass(frozen=True, eq=False)
class Moment:
    """Enough to draw the world as it was, on another thread."""

    time: float
    joints: Array
    places: Array
    turns: Array
    base_from_tool: Pose


class World:
    def __init__(self) -> None:
        self.model, self.part_sizes = build_model()
        self.data = mujoco.MjData(self.model)
        self.ticks = 0
        self._moments: deque[Moment] = deque(maxlen=REMEMBERED)
        self._contacts = self.model.geom_contype.copy(), self.model.geom_conaffinity.copy()
        self.fit("db25", held=True)
        self.clear()

    @property
    def time(self) -> float:
        return self.ticks * TICK

    @property
    def base_from_tool(self) -> Pose:
        site = self.data.site("tool")
        return Pose(site.xmat.reshape(3, 3).copy(), site.xpos.copy())

    def clear(self) -> None:
        mujoco.mj_resetData(self.model, self.data)
        self.ticks = 0
        self._moments.clear()
        for body in ("loose plug", "stuck plug", "clutter"):
            self.put(body, OFF_STAGE)

    def fit(self, connector: str, held: bool) -> None:
        """Make one pair of connectors seen and felt, and its plug in the hand only if it is held."""
        self.connector, self.held, model = connector, held, self.model
        for name in CONNECTORS:
            for place in CONNECTOR_PLACES:
                geoms = model.geom_bodyid == model.body(f"{name} {place}").id
                there = name == connector and (held or place != "held plug")
                model.geom_group[geoms] = 0 if there else UNSEEN
                model.geom_contype[geoms], model.geom_conaffinity[geoms] = (
                    bits[geoms] * there for bits in self._contacts
                )

    def put(self, body: str, base_from_body: Pose) -> None:
        index = self.model.body(body).mocapid[0]
        self.data.mocap_pos[index] = base_from_body.translation
        mujoco.mju_mat2Quat(self.data.mocap_quat[index], base_from_body.rotation.ravel())

    def where(self, body: str, moment: Moment) -> Pose:
        index, rotation = self.model.body(body).mocapid[0], np.empty(9)
        mujoco.mju_quat2Mat(rotation, moment.turns[index])
        return Pose(rotation.reshape(3, 3), moment.places[index])

    def remember(self) -> None:
        data = self.data
        moment = Moment(self.time, data.qpos.copy(), data.mocap_pos.copy(), data.mocap_quat.copy(), self.base_from_tool)
        self._moments.append(moment)

    def moment(self, time: float = np.inf) -> Moment:
        """The remembered moment nearest to a time; by default the newest."""
        moments = self._moments.copy()
        return moments[round(float(np.clip((time - moments[0].time) / TICK, 0, len(moments) - 1)))]
