"""A jointed arm under Cartesian impedance control, which senses force and yields: the Panda."""

from __future__ import annotations

import mujoco
import numpy as np
from numpy.random import Generator

from core.arrays import Array
from core.devices import RobotState
from core.geometry import Pose
from core.sim.devices.arm import Goal, SimArm
from core.sim.disturbances import Disturbances

# N/m and Nm/rad
RIGID_STIFFNESS = np.array([40_000.0] * 3 + [1500.0] * 3)
LIMP_STIFFNESS = np.array([100.0] * 3 + [5.0] * 3)
HAND_STIFFNESS = np.array([3000.0] * 3 + [40.0] * 3)  # of a person who guides the arm
APPARENT_MASS = np.array([6.0] * 3 + [0.25] * 3)  # kg and kg m² at the tool, roughly: it sets the damping
WRENCH_SIGMA = np.array([0.3] * 3 + [0.02] * 3)  # N and Nm
MAX_WRENCH_BIAS = np.array([2 / np.sqrt(3)] * 3 + [0.1] * 3)
IK_ITERATIONS = 25
SPRINGS = np.s_[:6]  # of the actuators. One more is the contacts of a plug.


class ImpedanceArm(SimArm):
    def stand_at(self, base_from_tool: Pose, rng: Generator, disturbances: Disturbances) -> None:
        """At rest, with a new bias in its force reading."""
        world, model, data = self._world, self._world.model, self._world.data
        self._elbow = model.numeric("elbow").data
        self._joints = np.s_[: len(self._elbow)]
        data.qpos[self._joints], data.qvel[self._joints] = model.numeric("posture").data, 0
        for _ in range(IK_ITERATIONS):
            mujoco.mj_kinematics(model, data)
            mujoco.mj_comPos(model, data)
            tool, jacobian = world.base_from_tool, self._jacobian()
            rotation = tool.rotation @ (tool.inverse() @ base_from_tool).rotvec
            error = np.concatenate([base_from_tool.translation - tool.translation, rotation])
            relax = -self._elbow * data.qpos[self._joints]
            data.qpos[self._joints] += (relax + np.linalg.lstsq(jacobian, error - jacobian @ relax)[0]).clip(-0.3, 0.3)
        mujoco.mj_kinematics(model, data)
        self._rng, self._sigma = rng, disturbances.noise * WRENCH_SIGMA
        self._bias = disturbances.noise * rng.uniform(-MAX_WRENCH_BIAS, MAX_WRENCH_BIAS)
        self.force_bias = self._bias[:3]
        super().stand_at(base_from_tool, rng, disturbances)
        self._forces, self._wrench = np.zeros((world.substeps, 3)), np.zeros(6)
        self._setpoint, self._stiffness, self._following = world.base_from_tool, RIGID_STIFFNESS, False
        self.publish()

    def command(
        self, base_from_tool: Pose, stiffness: Array | None, expires: float, wrench: Array | None = None
    ) -> None:
        super().command(self._true_from_reported @ base_from_tool, stiffness, expires, wrench)

    def hand_guide(self, expires: float) -> None:
        """With no gravity, an arm that no hand pushes stays where it is."""
        self._goal = Goal(self._world.base_from_tool, LIMP_STIFFNESS, expires)

    def run_physics(self) -> None:
        world, model, data = self._world, self._world.model, self._world.data
        goal = Goal(self.hand, HAND_STIFFNESS, world.time) if self.hand else self._goal
        data.ctrl[SPRINGS] = 0
        if goal and world.time <= goal.expires:
            self._setpoint, self._following = goal.base_from_tool, True
            self._stiffness = RIGID_STIFFNESS if goal.stiffness is None else goal.stiffness
            data.ctrl[SPRINGS] = 0 if goal.wrench is None else goal.wrench
        elif self._following:
            self._setpoint, self._following = world.base_from_tool, False
            self._stiffness = RIGID_STIFFNESS
        world.put("target", self._setpoint)
        model.actuator_biasprm[SPRINGS, 1] = -self._stiffness
        model.actuator_biasprm[SPRINGS, 2] = -2 * np.sqrt(self._stiffness * APPARENT_MASS)
        jacobian = self._jacobian()
        posture = -60 * self._elbow * data.qpos[self._joints] - 5 * data.qvel[self._joints]
        data.qfrc_applied[self._joints] = posture - np.linalg.lstsq(jacobian, jacobian @ posture)[0]  # its null space

        contacts = np.array([self.substep() for _ in range(world.substeps)])
        mujoco.mj_kinematics(model, data)
        self.sense(contacts)

    def substep(self) -> list[float]:
        """It gives the collisions' force, their torque and the point that they act at, and the mating force."""
        data = self._world.data
        mujoco.mj_step(self._world.model, data)
        return [*data.sensordata.tolist(), sum(data.actuator_force[SPRINGS.stop :].tolist())]

    def sense(self, contacts: Array) -> None:
        """From a tick's substeps."""
        world, self._wrench = self._world, np.zeros(6)
        forces = contacts[:, :3] + contacts[:, 9:] * world.mating_axis
        if forces.any():
            sliding = self._forces.sum(axis=0) + np.cumsum(forces - self._forces, axis=0)
            world.peak_force_n = max(world.peak_force_n, float(np.linalg.norm(sliding, axis=1).max()) / world.substeps)
            levers = contacts[:, 6:9] - world.base_from_tool.translation
            self._wrench = np.hstack([forces, contacts[:, 3:6] + np.cross(levers, contacts[:, :3])]).mean(axis=0)
        self._forces, world.force_n = forces, float(np.linalg.norm(self._wrench[:3]))

    def publish(self) -> None:
        reading, true = (
            self._wrench + self._world.cable + self._bias + self._rng.normal(0, self._sigma),
            self._world.base_from_tool,
        )
        self._true_from_reported = Pose.from_translation(self._error.at(true.translation))
        angles, (low, high) = self._world.data.qpos[self._joints], self._world.model.jnt_range[self._joints].T
        reported, margins = self._true_from_reported.inverse() @ true, np.minimum(angles - low, high - angles)
        self._state = RobotState(self._world.time, reported, reading, self._fault, margins)

    def _jacobian(self) -> Array:
        model = self._world.model
        jacobian = np.empty((6, model.nv))
        mujoco.mj_jacSite(model, self._world.data, jacobian[:3], jacobian[3:], model.site("tool").id)
        return jacobian[:, self._joints]
