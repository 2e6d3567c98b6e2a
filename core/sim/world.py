"""The physical state of a simulated cell, and the interface of what it is composed of."""

from __future__ import annotations

from collections import deque
from collections.abc import Mapping
from dataclasses import dataclass
from typing import ClassVar

import mujoco
import numpy as np
from numpy.random import Generator

from core.arrays import Array
from core.geometry import Pose
from core.sim.disturbances import Disturbances
from core.sim.scenario import Scenario
from core.sim.spec import CellSpec

TICK_S = 0.01  # the world moves on by whole ticks
HISTORY_TICKS = 300
HIDDEN_GROUP = 5  # of geoms that are not drawn
OFF_STAGE = Pose.from_translation((0, 0, -20))  # beyond the range of any camera


@dataclass(frozen=True, eq=False)
class Snapshot:
    """Enough to draw the world as it was, on another thread."""

    time: float
    qpos: Array
    mocap_pos: Array
    mocap_quat: Array
    base_from_tool: Pose


class World:
    """Components add their bodies to `draft`, which is then compiled."""

    def __init__(self, spec: CellSpec) -> None:
        scene, robot, tool = (path.read_bytes() for path in spec.model_files)
        self.spec = spec
        self.draft = mujoco.MjSpec.from_string(scene.decode(), include={"robot.xml": robot, "tool.xml": tool})
        self.ticks = 0
        self.force_n = self.peak_force_n = 0.0  # the true resultant on the tool, averaged over a tick
        self.mating_axis = np.zeros(3)  # along which a plug's contacts act
        self.cable = np.zeros(6)  # its wrench at the TCP, in the base's axes
        self._history: deque[Snapshot] = deque(maxlen=HISTORY_TICKS)

    def compile(self) -> None:
        self.model = self.draft.compile()
        self.data = mujoco.MjData(self.model)
        self.substeps = round(TICK_S / self.model.opt.timestep)
        self._contact_bits = self.model.geom_contype.copy(), self.model.geom_conaffinity.copy()
        del self.draft

    def reset(self) -> None:
        mujoco.mj_resetData(self.model, self.data)
        self.data.mocap_pos[:] = OFF_STAGE.translation
        self.ticks, self.force_n, self.peak_force_n = 0, 0.0, 0.0
        self.cable = np.zeros(6)
        self._history.clear()

    @property
    def time(self) -> float:
        return self.ticks * TICK_S

    @property
    def base_from_tool(self) -> Pose:
        return self.where("tool")

    def enable(self, body: str, on: bool) -> None:
        """Whether it is seen and felt."""
        model, geoms = self.model, self.model.geom_bodyid == self.model.body(body).id
        model.geom_group[geoms] = 0 if on else HIDDEN_GROUP
        model.geom_contype[geoms], model.geom_conaffinity[geoms] = (bits[geoms] * on for bits in self._contact_bits)

    def put(self, name: str, base_from_body: Pose) -> None:
        """A mocap body, or a free one, which is then at rest."""
        body, numbers = self.model.body(name), pose_numbers(base_from_body)
        if (index := body.mocapid[0]) >= 0:
            self.data.mocap_pos[index], self.data.mocap_quat[index] = numbers[:3], numbers[3:]
        else:
            self.data.joint(name).qpos[:], self.data.joint(name).qvel[:] = numbers, 0

    def where(self, name: str, snapshot: Snapshot | None = None) -> Pose:
        """`base_from_body`, by default now. Only of mocap and free bodies is it remembered."""
        body, state = self.model.body(name), snapshot or self.data
        if (index := body.mocapid[0]) >= 0:
            return _pose(state.mocap_pos[index], state.mocap_quat[index])
        if body.jntnum[0] and self.model.jnt_type[body.jntadr[0]] == mujoco.mjtJoint.mjJNT_FREE:
            first = self.model.jnt_qposadr[body.jntadr[0]]
            return _pose(state.qpos[first : first + 3], state.qpos[first + 3 : first + 7])
        return Pose(self.data.xmat[body.id].reshape(3, 3).copy(), self.data.xpos[body.id].copy())

    def remember(self) -> None:
        data = self.data
        copies = data.qpos.copy(), data.mocap_pos.copy(), data.mocap_quat.copy()
        self._history.append(Snapshot(self.time, *copies, self.base_from_tool))

    def snapshot(self, time: float = np.inf) -> Snapshot:
        """The one nearest to a time; by default the newest."""
        history = self._history.copy()
        return history[round(float(np.clip((time - history[0].time) / TICK_S, 0, len(history) - 1)))]


class Component:
    """A device or a thing of a simulated cell. Making it adds its bodies to the world's draft."""

    mishaps: ClassVar[Mapping[str, str]] = {}  # the titles of those that it can have, by their fields of `Scenario`

    def reset(self, rng: Generator, scenario: Scenario, disturbances: Disturbances) -> None:
        """One that draws numbers spawns a stream of its own, so that the others' draws do not depend on it."""

    def reload(self, scenario: Scenario) -> None:
        """Take the finished work away, and put in new."""

    def tick(self, scenario: Scenario) -> None:
        """Do what the scenario asks. The arm comes last, and runs the physics."""


def pose_numbers(pose: Pose) -> Array:
    """(7,) as MuJoCo writes a pose: its position, then a quaternion w, x, y, z."""
    quaternion = np.empty(4)
    mujoco.mju_mat2Quat(quaternion, pose.rotation.ravel())
    return np.concatenate([pose.translation, quaternion])


def _pose(position: Array, quaternion: Array) -> Pose:
    rotation = np.empty(9)
    mujoco.mju_quat2Mat(rotation, quaternion)
    return Pose(rotation.reshape(3, 3), position.copy())
