"""A simulated suction pad."""

from __future__ import annotations

import mujoco
import numpy as np
from numpy.random import Generator

from core.geometry import Pose
from core.sim.disturbances import GRASP_TILT_RAD, Disturbances
from core.sim.scenario import Scenario
from core.sim.scene.shapes import SOLIDS
from core.sim.world import TICK_S, Component, World, pose_numbers

SEAL_TOLERANCE = 0.001, 0.006, np.radians(4)  # of a part's top: the gap and the offset in m, and the tilt in rad
SEAL_TIME_S = 0.15
MAX_SLIP_M, MAX_SLIP_RAD = 0.0015, np.radians(5)  # by which suction moves a part as it takes it
TEAR_OFF_FORCE_N = 15.0  # while the part is clear of the table


class Suction(Component):
    """A `Gripper`: a foam pad that seals on a loose part's top face, and pulls it a little out of place as it does."""

    mishaps = {"leaking": "Let the suction leak"}  # noqa: RUF012

    def __init__(self, world: World) -> None:
        self._world, parts = world, world.spec.table.parts if world.spec.table else {}
        self._heights = {name: float(SOLIDS[name].box.size[2]) for name, part in parts.items() if part.loose}
        for name in self._heights:
            weld = world.draft.add_equality(name=name, name1="pad", name2=name, active=False, solref=(0.004, 1))
            weld.type, weld.objtype = mujoco.mjtEq.mjEQ_WELD, mujoco.mjtObj.mjOBJ_BODY
            weld.solimp[:3], weld.data[10] = (0.99, 0.99, 0.001), 0.05

    def grip(self) -> None:
        self._on = True

    def release(self) -> None:
        self._on = False

    def holding(self) -> bool:
        return self.held is not None

    def reset(self, rng: Generator, scenario: Scenario, disturbances: Disturbances) -> None:
        self._rng, self._on, self._sealed_s = rng.spawn(1)[0], False, 0.0
        self.held: str | None = None
        self.slip = Pose.identity()  # of the part that it took last

    def reload(self, scenario: Scenario) -> None:
        self._let_go()

    def tick(self, scenario: Scenario) -> None:
        world, held = self._world, self.held
        torn_off = (
            held and world.where(held).translation[2] > self._heights[held] / 2 and world.force_n > TEAR_OFF_FORCE_N
        )
        if not self._on or scenario.leaking or scenario.part_missing or torn_off:
            self._let_go()
        elif not held:
            base_from_pad = world.base_from_tool @ Pose.from_translation((0, 0, -world.data.joint("spring").qpos[0]))
            poses = {name: base_from_pad.inverse() @ world.where(name) for name in self._heights}
            sealed = next((name for name, pose in poses.items() if self._seals_on(name, pose)), None)
            self._sealed_s = self._sealed_s + TICK_S if sealed else 0.0
            if sealed and self._sealed_s > SEAL_TIME_S:
                self._take(sealed, base_from_pad, poses[sealed])

    def _seals_on(self, name: str, pad_from_part: Pose) -> bool:
        x, y, gap = pad_from_part.apply((0, 0, -self._heights[name]))
        tilt = np.arccos(pad_from_part.rotation[2, 2].clip(-1, 1))
        return bool(np.all(np.array([abs(gap), np.hypot(x, y), tilt]) < SEAL_TOLERANCE))

    def _take(self, name: str, base_from_pad: Pose, pad_from_part: Pose) -> None:
        bearings = self._rng.uniform(0, 2 * np.pi, 2)
        offset, tilt = np.sqrt(self._rng.random(2)) * (MAX_SLIP_M, GRASP_TILT_RAD) * np.exp(1j * bearings)
        roll = self._rng.uniform(-MAX_SLIP_RAD, MAX_SLIP_RAD)
        self.slip = Pose.from_rotvec((tilt.real, tilt.imag, roll), (offset.real, offset.imag, 0))
        x, y, _ = pad_from_part.apply((0, 0, -self._heights[name]))
        flush = Pose.from_rotvec((0, 0, np.arctan2(*pad_from_part.rotation[1::-1, 0])), (x, y, 0))
        welded = flush @ self.slip @ Pose.from_translation((0, 0, self._heights[name]))
        world, weld = self._world, self._world.model.equality(name)
        world.put(name, base_from_pad @ welded)
        weld.data[:10], world.data.eq_active[weld.id], self.held = (0, 0, 0, *pose_numbers(welded)), True, name

    def _let_go(self) -> None:
        if self.held:
            self._world.data.eq_active[self._world.model.equality(self.held).id] = False
        self._sealed_s, self.held = 0.0, None
