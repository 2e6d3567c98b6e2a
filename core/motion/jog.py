"""Hold-to-run moves, which last only as long as a hand holds them down."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from core.arrays import Array
from core.devices import Body, Limits, RobotState
from core.geometry import Pose
from core.motion.activity import PERIOD_S, Activity, Command, Failed, Needs, Observation
from core.motion.causes import MotionCause
from core.motion.cell_layout import CalibratedCell, free_distance, pointing_down, yaw_of
from core.motion.paths import interpolate
from core.motion.trajectory import Trajectory
from core.motion.travel import COMPLIANT, MAX_FORCE_N

HOLD_TIMEOUT_S = 0.3  # without a call of `hold`, after which the hand counts as gone
MAX_JOG_SPEED_M_S = 0.1
MAX_COMPLIANT_SPEED_M_S = 0.025  # up to this, an arm that can yield does
MAX_JOG_M, MAX_JOG_RAD = 1.0, np.pi / 2  # in one press
MAX_TORQUE_NM = 1.5
FORCE_MARGIN_N, TORQUE_MARGIN_NM = 3.0, 0.5  # a tool that already presses on something may back off
ROTATION_RAMP_S = 1.5  # to the highest speed: a blocked arm's torque grows with the speed that is asked of it
EDGE_MARGIN_M, EDGE_MARGIN_RAD = 0.001, 0.005
EDGE_STEPS = 17  # into which the step that meets a box is divided
AT_THE_EDGE = "The tool is at the edge of the workspace or of a keep-out box. To go on, jog past the limits."

BALANCE_TIME_S = 0.5  # for which a released arm must stay where it is
BALANCE_TOLERANCE = 0.002, 0.02  # m and rad

GUIDE_RANGE_M = 0.1  # to each side of the socket, as in the paper
GUIDE_MIN_HEIGHT_M, GUIDE_MAX_HEIGHT_M = 0.005, 0.17  # of the plug's tip, above the height at which it is free
GUIDE_MAX_YAW_RAD = np.radians(60)
GUIDE_SPEED_M_S = 0.08


class HoldToRun(Activity):
    """Call `hold` again and again, from any thread, so that the arm stops should the window freeze."""

    def __init__(self) -> None:
        self.held = True
        self._heartbeats, self._last_heartbeat = 0, (-1, 0.0)

    def hold(self) -> None:
        self._heartbeats += 1

    def let_go(self) -> None:
        self.held = False

    def _still_held(self, time: float) -> bool:
        """Once it is not, it never is again."""
        if self._heartbeats != self._last_heartbeat[0]:
            self._last_heartbeat = self._heartbeats, time
        if time - self._last_heartbeat[1] >= HOLD_TIMEOUT_S:
            self.held = False
        return self.held


class Jog(HoldToRun):
    """Along or about one direction, up to the edge of `limits`. With none, it may go anywhere."""

    doing = "Jogging"

    def __init__(self, direction: Array, speed: float, limits: Limits | None, *, rotating: bool = False) -> None:
        """`direction` is a unit vector in the base's frame. A rotation is about the TCP."""
        super().__init__()
        self.needs = Needs(layout=False, calibration=False, within_limits=limits is not None)
        self._direction, self._limits, self._rotating = direction, limits, rotating
        self._speed = min(speed, MAX_JOG_SPEED_M_S)
        self._trajectory: Trajectory | None = None
        self._goal, self._began = Pose.identity(), 0.0
        self._max_force, self._max_torque = MAX_FORCE_N, MAX_TORQUE_NM
        self._limited = self._braking = False

    def step(self, seen: Observation) -> Command | None:
        arm, force = seen.arm, seen.arm.force_n
        if self._trajectory is None:
            self._max_force = max(MAX_FORCE_N, force + FORCE_MARGIN_N)
            self._max_torque = max(MAX_TORQUE_NM, arm.torque_nm + TORQUE_MARGIN_NM)
            self._trajectory, self._began = self._plan(arm.base_from_tool, seen.bodies), arm.time
        elif self._trajectory.arrived:
            if self._limited and not self._braking:
                raise Failed(AT_THE_EDGE, MotionCause.OUT_OF_BOUNDS)
            return None
        if force > self._max_force or arm.torque_nm > self._max_torque:
            raise Failed(
                "The tool has met something, so the arm has stopped. Jog it the other way.", MotionCause.COLLISION
            )
        if not self._still_held(arm.time) and not self._braking:
            self._trajectory.brake()
            self._braking = True
        ramp = MAX_JOG_SPEED_M_S * (arm.time - self._began + PERIOD_S) / ROTATION_RAMP_S if self._rotating else np.inf
        if not self._braking:
            self._trajectory.limit_speed(min(self._speed, ramp) * np.abs(self._direction).max())  # that of each axis
        pose = self._trajectory.advance()
        past = (pose @ self._goal.inverse()).rotvec if self._rotating else pose.translation - self._goal.translation
        if past @ self._direction > 0:
            pose = self._goal  # braking near the edge aims past it
        return Command(pose, COMPLIANT if seen.yields and self._speed <= MAX_COMPLIANT_SPEED_M_S else None)

    def _plan(self, start: Pose, bodies: Sequence[Body]) -> Trajectory:
        room, margin = (MAX_JOG_RAD, EDGE_MARGIN_RAD) if self._rotating else (MAX_JOG_M, EDGE_MARGIN_M)
        if self._limits and (free := self._free_travel(self._limits, bodies, start, room)) < room:
            room, self._limited = max(free - margin, 0), True
        self._goal, trajectory = self._moved(start, room), Trajectory(start)
        trajectory.aim(self._goal)
        return trajectory

    def _moved(self, start: Pose, by: float) -> Pose:
        if self._rotating:
            return Pose((Pose.from_rotvec(by * self._direction) @ start).rotation, start.translation)
        return Pose.from_translation(by * self._direction) @ start

    def _free_travel(self, limits: Limits, bodies: Sequence[Body], start: Pose, room: float) -> float:
        """The length or the angle after which the guard would stop it: coarsely, and then finely."""
        if not self._rotating:
            room = min(room, free_distance(limits, start.translation, self._moved(start, room).translation))
        low, high = 0.0, room
        for count in (len(interpolate(start, self._moved(start, room))), EDGE_STEPS) if limits.keep_out else ():
            steps = np.linspace(low, high, count)
            excess = limits.excess([self._moved(start, step) for step in steps], bodies)
            if not (worse := (np.diff(excess, axis=0) > 1e-9).any(axis=1)).any():
                return high
            low, high = steps[worse.argmax() : worse.argmax() + 2]
        return low if limits.keep_out else room


class Freedrive(HoldToRun):
    """The arm carries its own weight, and goes where a hand pushes it.

    With a wrong payload it would rise or sink by itself, so it must first stay where it is for a moment.
    """

    doing = "Guided by hand"

    def __init__(self, *, within_limits: bool = True) -> None:
        super().__init__()
        self.needs = Needs(layout=False, calibration=False, within_limits=within_limits)
        self._released: RobotState | None = None

    def step(self, seen: Observation) -> Command | None:
        arm = seen.arm
        self._released = released = self._released or arm
        testing = arm.time - released.time < BALANCE_TIME_S
        if testing and not arm.base_from_tool.near(released.base_from_tool, BALANCE_TOLERANCE):
            raise Failed(
                "The arm moved as soon as it was released. Take hold of it only afterwards. If nobody touched it, "
                "its payload is wrong: check that no mass is left out or counted twice.",
                MotionCause.UNBALANCED,
            )
        return Command(arm.base_from_tool, by_hand=True) if self._still_held(arm.time) else None


class HandGuide(HoldToRun):
    """Follows the mouse over the socket. Call `pull` again and again, from any thread, while it is held."""

    doing = "Following your hand"

    def __init__(self, calibrated: CalibratedCell, spot: Array, base_from_tool: Pose) -> None:
        super().__init__()
        self._low = np.array(
            [*(spot[:2] - GUIDE_RANGE_M), calibrated.free_height + GUIDE_MIN_HEIGHT_M, -GUIDE_MAX_YAW_RAD]
        )
        self._high = np.array(
            [*(spot[:2] + GUIDE_RANGE_M), calibrated.free_height + GUIDE_MAX_HEIGHT_M, GUIDE_MAX_YAW_RAD]
        )
        self._goal = np.append(base_from_tool.translation, yaw_of(base_from_tool))
        self._trajectory: Trajectory | None = None
        self._braking = False

    @property
    def within_reach(self) -> bool:
        """Whether the arm starts where it may be guided. From anywhere else, it might cross the table too low."""
        return bool(np.abs(self._goal.clip(self._low, self._high) - self._goal).max() < GUIDE_MIN_HEIGHT_M / 2)

    def pull(self, by: Array) -> None:
        """Move the goal in x, y, z and yaw, but no further than the edge of its range."""
        self._goal = (self._goal + by).clip(self._low, self._high)
        self.hold()

    def step(self, seen: Observation) -> Command | None:
        arm = seen.arm
        if arm.force_n > MAX_FORCE_N:
            raise Failed("The tool has met something, so the arm has stopped. Clear its way.", MotionCause.COLLISION)
        self._trajectory = self._trajectory or Trajectory(arm.base_from_tool, GUIDE_SPEED_M_S, straight=False)
        if self._braking and self._trajectory.arrived:
            return None
        if self._still_held(arm.time):
            self._trajectory.aim(pointing_down(self._goal[:3], self._goal[3]))
        elif not self._braking:
            self._trajectory.brake()
            self._braking = True
        return Command(self._trajectory.advance())
