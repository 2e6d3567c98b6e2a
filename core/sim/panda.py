"""The simulated Panda under Cartesian impedance control, and its gripper."""

from __future__ import annotations

from dataclasses import dataclass

import mujoco
import numpy as np
from numpy.random import Generator

from core.arrays import Array
from core.devices.protocols import RobotState
from core.geometry import Pose
from core.sim.world import OFF_STAGE, TICK, World

RIGID = np.array([40_000.0] * 3 + [1500.0] * 3)  # N/m and Nm/rad
FELT_MASS = np.array([6.0] * 3 + [0.25] * 3)  # roughly, at the tool: sets the damping
POSTURE = np.array([0, -0.2, 0, -2.3, 0, 2.1, np.pi / 4])  # from which other poses are reached
ELBOW = np.eye(7)[2]  # the spare freedom goes to holding this joint at zero, which keeps the elbow up
WRENCH_NOISE = np.array([0.3] * 3 + [0.02] * 3)  # standard deviations
MOST_BIAS = np.array([2 / np.sqrt(3)] * 3 + [0.1] * 3)


@dataclass(frozen=True, eq=False)
class _Goal:
    pose: Pose
    stiffness: Array
    expires: float


class SimArm:
    """A `Robot`. Commands may come from any thread; they act from the next tick."""

    def __init__(self, world: World) -> None:
        self._world = world
        self._steps = round(TICK / world.model.opt.timestep)

    def reset(self, base_from_tool: Pose, rng: Generator) -> None:
        """Stand the arm at a pose, at rest, with a new bias in its force reading."""
        model, data = self._world.model, self._world.data
        data.qpos[:], data.qvel[:] = POSTURE, 0
        for _ in range(25):
            mujoco.mj_kinematics(model, data)
            mujoco.mj_comPos(model, data)
            tool = self._world.base_from_tool
            turn = tool.rotation @ (tool.inverse() @ base_from_tool).rotvec
            error = np.concatenate([base_from_tool.translation - tool.translation, turn])
            jacobian = self._jacobian()
            relax = -ELBOW * data.qpos
            data.qpos[:] += (relax + np.linalg.lstsq(jacobian, error - jacobian @ relax)[0]).clip(-0.3, 0.3)
        mujoco.mj_kinematics(model, data)
        self._rng = rng
        self.bias = rng.uniform(-MOST_BIAS, MOST_BIAS)
        self.peak_force = 0.0  # the true resultant, averaged over the worst tick-long stretch
        self._forces = np.zeros((self._steps, 3))
        self._goal: _Goal | None = None
        self._held = _Goal(self._world.base_from_tool, RIGID, np.inf)
        self._publish(np.zeros(6))

    def state(self) -> RobotState:
        return self._state

    def command(self, base_from_tool: Pose, stiffness: Array | None, expires: float) -> None:
        self._goal = _Goal(base_from_tool, RIGID if stiffness is None else stiffness, expires)

    def stop(self) -> None:
        self._goal = None

    def tick(self) -> None:
        """Run the physics for one tick."""
        world, model, data = self._world, self._world.model, self._world.data
        goal = self._goal
        if goal and world.time <= goal.expires:
            self._held = goal
        elif np.isfinite(self._held.expires):
            self._held = _Goal(world.base_from_tool, self._held.stiffness, np.inf)
        world.put("target", self._held.pose)
        model.actuator_biasprm[:, 1] = -self._held.stiffness
        model.actuator_biasprm[:, 2] = -2 * np.sqrt(self._held.stiffness * FELT_MASS)
        jacobian = self._jacobian()
        elbow = -60 * ELBOW * data.qpos - 5 * data.qvel
        data.qfrc_applied[:] = elbow - np.linalg.lstsq(jacobian, jacobian @ elbow)[0]

        contacts = np.empty((self._steps, 9))  # force, torque, and the point that they act at
        for step in range(self._steps):
            mujoco.mj_step(model, data)
            contacts[step] = data.sensordata
        mujoco.mj_kinematics(model, data)
        world.ticks += 1
        self._feel(contacts)

    def _feel(self, contacts: Array) -> None:
        forces, wrench = contacts[:, :3], np.zeros(6)
        if forces.any():
            sliding = self._forces.sum(axis=0) + np.cumsum(forces - self._forces, axis=0)
            self.peak_force = max(self.peak_force, float(np.linalg.norm(sliding, axis=1).max()) / self._steps)
            levers = contacts[:, 6:] - self._world.base_from_tool.translation
            wrench = np.hstack([forces, contacts[:, 3:6] + np.cross(levers, forces)]).mean(axis=0)
        self._forces = forces
        self._publish(wrench)

    def _publish(self, wrench: Array) -> None:
        reading = wrench + self.bias + self._rng.normal(0, WRENCH_NOISE)
        self._state = RobotState(self._world.time, self._world.base_from_tool, reading)

    def _jacobian(self) -> Array:
        model, jacobian = self._world.model, np.empty((6, 7))
        mujoco.mj_jacSite(model, self._world.data, jacobian[:3], jacobian[3:], model.site("tool").id)
        return jacobian


class SimGripper:
    """A `Gripper` whose grasp is rigid. A released plug stays where it was let go, and can be gripped there."""

    REACH = 0.002
    OPENING = 0.012

    def __init__(self, world: World) -> None:
        self._world = world
        model = world.model
        self._fingers = [model.geom(name).id for name in ("left finger", "right finger")]
        self._closed = model.geom_pos[self._fingers, 0].copy()
        self._loose: Pose | None = None  # where the plug was let go
        self.reset()

    def reset(self) -> None:
        self._set(None, self._closed)

    def grip(self) -> None:
        if self._loose and (self._loose.inverse() @ self._world.base_from_tool).distance < self.REACH:
            self._loose = None
        self._set(self._loose, self._closed)

    def release(self) -> None:
        self._set(self._loose or self._world.base_from_tool, self._closed + np.sign(self._closed) * self.OPENING)

    def holding(self) -> bool:
        return self._loose is None

    def _set(self, loose: Pose | None, fingers: Array) -> None:
        model = self._world.model
        self._loose = loose
        self._world.put("loose plug", loose or OFF_STAGE)
        self._world.fit(self._world.connector, held=loose is None)
        model.geom_pos[self._fingers, 0] = fingers
