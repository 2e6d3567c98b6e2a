"""A position-controlled arm with three parallel joints and an offset wrist, which senses nothing: the AUBO i5."""

from __future__ import annotations

import mujoco
import numpy as np
from numpy.random import Generator

from core.arrays import Array
from core.devices import DeviceCause, RobotState
from core.geometry import Pose
from core.sim.devices.arm import SimArm
from core.sim.disturbances import Disturbances

COLLISION_FORCE_N = 60.0  # at which its controller stops it


class PositionArm(SimArm):
    def stand_at(self, base_from_tool: Pose, rng: Generator, disturbances: Disturbances) -> None:
        super().stand_at(base_from_tool, rng, disturbances)
        self._pose = base_from_tool
        self._world.put("tool", base_from_tool)
        self.publish()

    def run_physics(self) -> None:
        world, model, data, goal = self._world, self._world.model, self._world.data, self._goal
        if goal and world.time <= goal.expires:
            if joint_positions(model, goal.base_from_tool) is None:
                self.trip("The arm cannot reach that far. Bring the work nearer.", DeviceCause.OUT_OF_REACH)
            else:
                self._pose = goal.base_from_tool
        index, force, before = model.body("tool").mocapid[0], np.zeros(3), world.force_n
        start, end = data.mocap_pos[index].copy(), self._pose.translation + self._error.at(self._pose.translation)
        world.put("tool", Pose(self._pose.rotation, end))
        for position in np.linspace(start, end, world.substeps + 1)[1:]:
            data.mocap_pos[index] = position
            mujoco.mj_step(model, data)
            force += data.sensordata
        world.force_n = float(np.linalg.norm(force)) / world.substeps
        world.peak_force_n = max(world.peak_force_n, world.force_n)
        if world.force_n > max(COLLISION_FORCE_N, 1.1 * before):
            self.trip("The arm has made a protective stop after a collision. Clear its way.")

    def publish(self) -> None:
        self._state = RobotState(self._world.time, self._pose, None, self._fault)


def joint_positions(model: mujoco.MjModel, base_from_tool: Pose) -> Array | None:
    """(7, 3) from the arm's foot to its flange, by inverse kinematics with the elbow up. None out of reach."""
    shoulder_height, upper_arm, forearm, *wrists = model.numeric("links").data
    ahead, up = base_from_tool.rotation[:, 2], np.array([0.0, 0, 1])
    flange = base_from_tool.apply(model.site("flange").pos)
    wrist = flange - wrists[2] * ahead
    if (radius := np.hypot(*wrist[:2])) <= wrists[0]:
        return None
    pan = np.arctan2(wrist[1], wrist[0]) + np.arcsin(wrists[0] / radius)
    forwards, aside = np.array([np.cos(pan), np.sin(pan), 0]), np.array([np.sin(pan), -np.cos(pan), 0])
    back = (ahead @ up) * forwards - (ahead @ forwards) * up
    bend = wrist + wrists[1] * back / np.linalg.norm(back)
    forearm_end, shoulder = bend - wrists[0] * aside, shoulder_height * up
    span = float(np.linalg.norm(forearm_end - shoulder))
    along, direction = (span**2 + upper_arm**2 - forearm**2) / (2 * span), (forearm_end - shoulder) / span
    if abs(along) >= upper_arm:
        return None
    across = direction @ forwards * up - direction[2] * forwards
    elbow = shoulder + along * direction + np.sqrt(upper_arm**2 - along**2) * across
    return np.array([np.zeros(3), shoulder, elbow, forearm_end, bend, wrist, flange])
