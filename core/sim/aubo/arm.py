"""The simulated AUBO i5, which follows positions and feels nothing, and its suction pad."""

from __future__ import annotations

import numpy as np
from numpy.random import Generator

from core.arrays import Array
from core.devices import Abilities, RobotState
from core.geometry import Pose
from core.rendering import NUT_HEIGHT
from core.sim.aubo.scene import TOOL_LENGTH
from core.sim.aubo.world import AuboWorld
from core.sim.disturbances import GRASP_TILT, Slack
from core.sim.world import TICK

SHOULDER, UPPER_ARM, FOREARM, WRISTS = 0.122, 0.408, 0.376, (0.1215, 0.1025, 0.094)  # its Denavit-Hartenberg lengths
COLLISION = 60.0  # newtons at which its controller stops it
SEALS_WITHIN = 0.001, 0.006, np.radians(4)  # of the nut's top: the gap, the distance from its middle, and the lean
VACUUM_TIME = 0.15
MAX_SHIFT, MAX_SPIN = 0.0015, np.radians(5)  # by which suction moves the nut as it takes it
TEARS_OFF = 15.0  # newtons, while the nut is clear of the table


class SimAubo:
    """A `Robot`. Commands may come from any thread; they act from the next tick."""

    abilities = Abilities(force=False, hand_guiding=False, holds_by="suction")

    def __init__(self, world: AuboWorld) -> None:
        self._world = world

    def reset(self, base_from_tool: Pose, slack: Slack) -> None:
        self._slack, self._state = slack, RobotState(0.0, base_from_tool, None)
        self._goal: tuple[Pose, float] | None = None
        self._fault: str | None = None

    def state(self) -> RobotState:
        return self._state

    def command(self, base_from_tool: Pose, stiffness: Array | None, expires: float) -> None:
        self._goal = base_from_tool, expires

    def hand_guide(self, expires: float) -> None:
        """No hand can reach into the simulator."""

    def stop(self) -> None:
        self._goal = None

    def acknowledge(self) -> None:
        self._fault, self._state = None, RobotState(self._state.time, self._state.base_from_tool, None)

    def tick(self) -> None:
        world, goal, pose = self._world, self._goal, self._state.base_from_tool
        if goal and world.time <= goal[1] and not self._fault:
            if joints_of(goal[0]) is None:
                self._fault = "The arm cannot reach that far. Bring the work nearer."
            else:
                pose = goal[0]
        before = world.force
        world.tick(Pose(pose.rotation, pose.translation + self._slack.at(pose.translation)))
        if world.force > max(COLLISION, 1.1 * before):
            self._fault = "The arm has made a protective stop after a collision. Clear its way."
        self._state = RobotState(world.time, pose, None, self._fault)


def joints_of(base_from_tool: Pose) -> Array | None:
    """(7, 3): the corners of the arm from its foot to its flange, with the elbow up. None if it cannot reach."""
    ahead, up = base_from_tool.rotation[:, 2], np.array([0.0, 0, 1])
    flange = base_from_tool.translation - TOOL_LENGTH * ahead
    wrist = flange - WRISTS[2] * ahead
    if (out := np.hypot(*wrist[:2])) <= WRISTS[0]:
        return None
    pan = np.arctan2(wrist[1], wrist[0]) + np.arcsin(WRISTS[0] / out)
    forwards, aside = np.array([np.cos(pan), np.sin(pan), 0]), np.array([np.sin(pan), -np.cos(pan), 0])
    back = (ahead @ up) * forwards - (ahead @ forwards) * up
    bend = wrist + WRISTS[1] * back / np.linalg.norm(back)
    forearm_end, shoulder = bend - WRISTS[0] * aside, SHOULDER * up
    span = float(np.linalg.norm(way := forearm_end - shoulder))
    along = (span**2 + UPPER_ARM**2 - FOREARM**2) / (2 * span)
    if abs(along) >= UPPER_ARM:
        return None
    way = way / span
    elbow = shoulder + along * way + np.sqrt(UPPER_ARM**2 - along**2) * (way @ forwards * up - way[2] * forwards)
    return np.array([np.zeros(3), shoulder, elbow, forearm_end, bend, wrist, flange])


class SimSuction:
    """A `Gripper`: a foam pad that seals on the nut's top face, and pulls it a little out of place as it does."""

    def __init__(self, world: AuboWorld) -> None:
        self._world = world

    def reset(self, rng: Generator) -> None:
        self._rng, self._on, self._sealed_for = rng, False, 0.0
        self.shift = Pose.identity()  # of the nut, the last time that it was taken

    def grip(self) -> None:
        self._on = True

    def release(self) -> None:
        self._on = False

    def holding(self) -> bool:
        return self._world.stuck

    def tick(self, leaking: bool) -> None:
        world = self._world
        aloft = world.base_from_nut.translation[2] > NUT_HEIGHT / 2
        if not self._on or leaking or (world.stuck and aloft and world.force > TEARS_OFF):
            self._sealed_for = 0.0
            world.unstick()
        elif not world.stuck:
            pad_from_nut = world.base_from_pad.inverse() @ world.base_from_nut
            x, y, gap = pad_from_nut.apply((0, 0, -NUT_HEIGHT))
            lean = np.arccos(pad_from_nut.rotation[2, 2].clip(-1, 1))
            sealed = np.all(np.array([abs(gap), np.hypot(x, y), lean]) < SEALS_WITHIN)
            self._sealed_for = self._sealed_for + TICK if sealed else 0.0
            if self._sealed_for > VACUUM_TIME:
                yaw = np.arctan2(pad_from_nut.rotation[1, 0], pad_from_nut.rotation[0, 0])
                self.shift = self._pull()
                flush = Pose.from_rotvec((0, 0, yaw), (x, y, 0))
                world.stick(flush @ self.shift @ Pose.from_translation((0, 0, NUT_HEIGHT)))

    def _pull(self) -> Pose:
        bearings = self._rng.uniform(0, 2 * np.pi, 2)
        shift, lean = np.sqrt(self._rng.random(2)) * (MAX_SHIFT, GRASP_TILT) * np.exp(1j * bearings)
        spin = self._rng.uniform(-MAX_SPIN, MAX_SPIN)
        return Pose.from_rotvec((lean.real, lean.imag, spin), (shift.real, shift.imag, 0))
