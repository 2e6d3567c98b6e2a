"""The simulated Panda under Cartesian impedance control, and its gripper."""

from __future__ import annotations

from dataclasses import dataclass, replace

import mujoco
import numpy as np
from numpy.random import Generator

from core.arrays import Array
from core.devices import Abilities, RobotState
from core.geometry import Pose
from core.sim.disturbances import Disturbances, Slack
from core.sim.world import OFF_STAGE, TICK, World

RIGID = np.array([40_000.0] * 3 + [1500.0] * 3)  # N/m and Nm/rad
LIMP = np.array([100.0] * 3 + [5.0] * 3)
HAND = np.array([3000.0] * 3 + [40.0] * 3)  # of a person who guides the arm
FELT_MASS = np.array([6.0] * 3 + [0.25] * 3)  # roughly, at the tool: sets the damping
POSTURE = np.array([0, -0.2, 0, -2.3, 0, 2.1, np.pi / 4])  # from which other poses are reached
ELBOW = np.eye(7)[2]  # the spare freedom goes to holding this joint at zero, which keeps the elbow up
WRENCH_NOISE = np.array([0.3] * 3 + [0.02] * 3)  # standard deviations
MAX_BIAS = np.array([2 / np.sqrt(3)] * 3 + [0.1] * 3)


@dataclass(frozen=True, eq=False)
class _Goal:
    pose: Pose
    stiffness: Array
    expires: float


class SimArm:
    """A `Robot`. Commands may come from any thread; they act from the next tick."""

    abilities = Abilities(force=True, hand_guiding=True, holds_by="fingers")
    _state: RobotState

    def __init__(self, world: World) -> None:
        self._world = world
        self._steps = round(TICK / world.model.opt.timestep)

    def reset(self, base_from_tool: Pose, rng: Generator, disturbances: Disturbances) -> None:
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
        self._rng, self._noise = rng, disturbances.noise * WRENCH_NOISE
        self.bias = disturbances.noise * rng.uniform(-MAX_BIAS, MAX_BIAS)
        self._slack = Slack(rng, disturbances.repeatability)
        self._fault: str | None = None
        self.peak_force = 0.0  # the true resultant, averaged over the worst tick-long stretch
        self._forces = np.zeros((self._steps, 3))
        self._goal: _Goal | None = None
        self._held = _Goal(self._world.base_from_tool, RIGID, np.inf)
        self._publish(np.zeros(6))

    def state(self) -> RobotState:
        return self._state

    def command(self, base_from_tool: Pose, stiffness: Array | None, expires: float) -> None:
        if not self._fault:
            self._goal = _Goal(
                self._true_from_told @ base_from_tool, RIGID if stiffness is None else stiffness, expires
            )

    def hand_guide(self, expires: float) -> None:
        """With no gravity, an arm that no hand pushes stays where it is."""
        self._goal = _Goal(self._world.base_from_tool, LIMP, expires)

    def stop(self) -> None:
        self._goal = None

    def acknowledge(self) -> None:
        self._fault = None
        self._state = replace(self._state, fault=None)

    def trip(self) -> None:
        """The arm's own protective stop."""
        self._fault, self._goal = "The arm made a protective stop. Clear its way, and press Reset.", None

    def tick(self, hand: Pose | None = None) -> None:
        """Run the physics for one tick. `hand` is where a person is pulling the tool."""
        world, model, data = self._world, self._world.model, self._world.data
        goal = _Goal(hand, HAND, world.time) if hand else self._goal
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
        reading = wrench + self.bias + self._rng.normal(0, self._noise)
        true = self._world.base_from_tool
        self._true_from_told = Pose.from_translation(self._slack.at(true.translation))
        self._state = RobotState(self._world.time, self._true_from_told.inverse() @ true, reading, self._fault)

    def _jacobian(self) -> Array:
        model, jacobian = self._world.model, np.empty((6, 7))
        mujoco.mj_jacSite(model, self._world.data, jacobian[:3], jacobian[3:], model.site("tool").id)
        return jacobian


class SimGripper:
    """A `Gripper` whose grasp is rigid. A released plug stays where it was let go, and can be gripped there.

    It may be called from any thread, and acts at the next tick.
    """

    REACH = 0.002
    OPENING = 0.012

    def __init__(self, world: World) -> None:
        self._world = world
        model = world.model
        self._fingers = [model.geom(name).id for name in ("left finger", "right finger")]
        self._closed = model.geom_pos[self._fingers, 0].copy()
        self._closing: bool | None = None
        self.loose: Pose | None = None  # base_from_plug, unless it is held
        self.tool_from_plug = Pose.identity()

    def grip(self) -> None:
        self._closing = True

    def release(self) -> None:
        self._closing = False

    def holding(self) -> bool:
        return self.loose is None

    def tick(self) -> None:
        closing, self._closing, tool = self._closing, None, self._world.base_from_tool
        if closing is False:
            self.leave(self.loose or tool @ self.tool_from_plug)
        elif closing and self.loose and (tool_from_plug := tool.inverse() @ self.loose).distance < self.REACH:
            # Closing fingers centre the plug between them and square it up, as well as they ever do.
            shift = (*self.tool_from_plug.translation[:2], tool_from_plug.translation[2])
            self.load(Pose(self.tool_from_plug.rotation, np.array(shift)))
        elif closing:
            self._world.model.geom_pos[self._fingers, 0] = self._closed

    def load(self, tool_from_plug: Pose) -> None:
        """Put a plug between the fingers."""
        self.tool_from_plug, self._closing = tool_from_plug, None
        held = self._world.model.body("held plug")
        held.pos = tool_from_plug.translation
        mujoco.mju_mat2Quat(held.quat, tool_from_plug.rotation.ravel())
        self._set(None, self._closed)

    def leave(self, base_from_plug: Pose) -> None:
        """Open the fingers, with the plug at that place."""
        self._set(base_from_plug, self._closed + np.sign(self._closed) * self.OPENING)

    def _set(self, loose: Pose | None, fingers: Array) -> None:
        self.loose = loose
        self._world.put("loose plug", loose or OFF_STAGE)
        self._world.fit(self._world.connector, held=loose is None)
        self._world.model.geom_pos[self._fingers, 0] = fingers
