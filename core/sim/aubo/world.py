"""The physical state of the AUBO cell: gravity, a loose nut, and a sprung suction pad on a rigid arm."""

from __future__ import annotations

from collections import deque
from dataclasses import dataclass
from itertools import pairwise

import mujoco
import numpy as np

from core.arrays import Array
from core.geometry import Pose
from core.rendering import sample_parts
from core.sim.aubo.scene import BASE_FROM_TABLE, FENCE, PAD_DIAMETER, TOOL_LENGTH, Layout
from core.sim.disturbances import Disturbances
from core.sim.meshes import add_box, add_hull
from core.sim.world import REMEMBERED, TICK
from resources import RESOURCES

NUT_MASS = 0.1
WEDGES = 24  # that the nut is cut into, for its bore; their corners lie on it, so it is never wider than it should be
# What meets what, as bits of MuJoCo's contype: the nut's outside, the tool, and the nut's wedges.
OUTSIDE, TOOL, WEDGE = 1, 2, 4
_CYLINDER = mujoco.mjtGeom.mjGEOM_CYLINDER


@dataclass(frozen=True, eq=False)
class Moment:
    """Enough to draw the cell as it was. Each pose is in the base's frame."""

    time: float
    tool: Pose
    squeeze: float  # of the pad's spring
    nut: Pose
    layout: Layout


class AuboWorld:
    def __init__(self) -> None:
        self._model = _build()
        self._data = mujoco.MjData(self._model)
        self._steps = round(TICK / self._model.opt.timestep)
        self._moments: deque[Moment] = deque(maxlen=REMEMBERED)
        self._nut = self._data.joint("nut")

    def reset(self, base_from_tool: Pose, layout: Layout, disturbances: Disturbances) -> None:
        mujoco.mj_resetData(self._model, self._data)
        self._model.geom_friction[:, 0] = disturbances.friction
        self.ticks, self.force, self.peak_force = 0, 0.0, 0.0
        self.base_from_table, self._tool = BASE_FROM_TABLE @ disturbances.fixture, base_from_tool
        self._put("tool", base_from_tool)
        self._put("table", self.base_from_table)
        self.lay_out(layout)
        self._moments.clear()
        self._remember()

    @property
    def time(self) -> float:
        return self.ticks * TICK

    @property
    def base_from_nut(self) -> Pose:
        rotation = np.empty(9)
        mujoco.mju_quat2Mat(rotation, self._nut.qpos[3:])
        return Pose(rotation.reshape(3, 3), self._nut.qpos[:3].copy())

    @property
    def base_from_pad(self) -> Pose:
        return self._tool @ Pose.from_translation((0, 0, -self._data.joint("spring").qpos[0]))

    @property
    def nut_speed(self) -> float:
        return float(np.linalg.norm(self._nut.qvel[:3]))

    @property
    def stuck(self) -> bool:
        """Whether the nut hangs on the pad."""
        return bool(self._data.eq_active[0])

    def lay_out(self, layout: Layout) -> None:
        self.layout = layout
        self.unstick()
        self._put("bolt", self.base_from_table @ layout.bolt)
        self._put("housing", self.base_from_table @ layout.housing)
        self.put_nut(self.base_from_table @ layout.nut)

    def put_nut(self, base_from_nut: Pose) -> None:
        self._nut.qpos[:], self._nut.qvel[:] = _numbers(base_from_nut), 0

    def take_nut_away(self) -> None:
        self.unstick()
        self.put_nut(self.base_from_table @ Pose.from_translation((0, 5, 0)))

    def stick(self, pad_from_nut: Pose) -> None:
        self.put_nut(self.base_from_pad @ pad_from_nut)
        self._model.eq_data[0, :10] = 0, 0, 0, *_numbers(pad_from_nut)
        self._data.eq_active[0] = True

    def unstick(self) -> None:
        self._data.eq_active[0] = False

    def tick(self, base_from_tool: Pose) -> None:
        """Run the physics while the tool goes to a pose."""
        data, index = self._data, self._model.body("tool").mocapid[0]
        before, force = data.mocap_pos[index].copy(), np.zeros(3)
        self._put("tool", base_from_tool)
        for place in np.linspace(before, base_from_tool.translation, self._steps + 1)[1:]:
            data.mocap_pos[index] = place
            mujoco.mj_step(self._model, data)
            force += data.sensordata
        self._tool, self.ticks, self.force = base_from_tool, self.ticks + 1, float(np.linalg.norm(force)) / self._steps
        self.peak_force = max(self.peak_force, self.force)
        self._remember()

    def moment(self, time: float = np.inf) -> Moment:
        """The remembered moment nearest to a time; by default the newest."""
        moments = self._moments.copy()
        return moments[round(float(np.clip((time - moments[0].time) / TICK, 0, len(moments) - 1)))]

    def _remember(self) -> None:
        squeeze = float(self._data.joint("spring").qpos[0])
        self._moments.append(Moment(self.time, self._tool, squeeze, self.base_from_nut, self.layout))

    def _put(self, body: str, base_from_body: Pose) -> None:
        index, numbers = self._model.body(body).mocapid[0], _numbers(base_from_body)
        self._data.mocap_pos[index], self._data.mocap_quat[index] = numbers[:3], numbers[3:]


def _numbers(pose: Pose) -> Array:
    turn = np.empty(4)
    mujoco.mju_mat2Quat(turn, pose.rotation.ravel())
    return np.concatenate([pose.translation, turn])


def _build() -> mujoco.MjModel:
    """The parts have no chamfer at the bore or the tip, so nothing guides the nut on."""
    spec = mujoco.MjSpec.from_string((RESOURCES / "scenes" / "aubo.xml").read_text(encoding="utf-8"))
    add_box(spec.body("fence"), FENCE.low, FENCE.high, conaffinity=OUTSIDE | TOOL)
    add_box(spec.body("housing"), *sample_parts.housing().box.corners[[0, -1]], conaffinity=OUTSIDE | TOOL)
    for low, high, diameter in (0, TOOL_LENGTH, PAD_DIAMETER), (TOOL_LENGTH, 0.25, 0.08):
        ends = 0, 0, -low, 0, 0, -high
        spec.body("pad").add_geom(type=_CYLINDER, fromto=ends, size=(diameter / 2, 0, 0), mass=0.05, contype=TOOL)

    bolt, nut, tip = spec.body("bolt"), spec.body("nut"), sample_parts.HEAD_HEIGHT + sample_parts.SHANK_LENGTH
    add_hull(spec, bolt, sample_parts.bolt().pieces[0].corners, conaffinity=OUTSIDE | TOOL)
    shank = {"fromto": (0, 0, 0, 0, 0, -tip), "size": (sample_parts.SHANK_DIAMETER / 2, 0, 0)}
    bolt.add_geom(type=_CYLINDER, conaffinity=WEDGE | TOOL, **shank)
    add_hull(spec, nut, sample_parts.nut().corners, mass=NUT_MASS, contype=OUTSIDE, conaffinity=TOOL)
    for turns in pairwise(np.linspace(0, 2 * np.pi, WEDGES + 1)):
        corners = [
            (width / 2 * np.cos(turn), width / 2 * np.sin(turn), -height)
            for turn in turns
            for width in (sample_parts.NUT_BORE, sample_parts.ACROSS_FLATS)
            for height in (0, sample_parts.NUT_HEIGHT)
        ]
        add_hull(spec, nut, np.array(corners), mass=0, contype=WEDGE)
    return spec.compile()
