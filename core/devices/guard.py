"""The one guard round every arm. Its stop is a function of this program, not a safety-rated emergency stop."""

from __future__ import annotations

from dataclasses import dataclass, replace
from threading import RLock

import numpy as np

from core.arrays import Array
from core.devices.abilities import Abilities
from core.devices.causes import DeviceCause
from core.devices.protocols import Clock, Robot, RobotState
from core.errors import Cause, DeviceError
from core.geometry import Box, Pose

COMMAND_LIFETIME_S = 0.06  # of a command, and of the reading that it rests on
MAX_JITTER_S = 0.03  # commands may bunch up by this long a stretch of travel
IDLE_TICKS = 2  # readings with no command between them: the move has ended, and has not just stalled
SILENT = "The arm does not answer. Check its cable and controller.", DeviceCause.ARM_SILENT

Breach = tuple[str, Cause]


class Stopped(DeviceError):
    """The guard has latched."""


@dataclass(frozen=True, eq=False)
class Limits:
    """The boxes are for the TCP, in the base's frame."""

    workspace: Box
    keep_out: tuple[Box, ...] = ()
    speed_m_s: float = 0.25
    angular_speed_rad_s: float = 1.5
    force_n: float = 40.0
    following_error_m: float = 0.03
    stiffness_n_m: float = 5000.0

    def distance_outside(self, points: Array) -> Array:
        """How far each point (..., 3) is out of the workspace."""
        return np.linalg.norm(points - points.clip(self.workspace.low, self.workspace.high), axis=-1)

    def penetration(self, points: Array) -> Array:
        """How deep each point (..., 3) is in a keep-out box."""
        depths = [np.minimum(points - box.low, box.high - points).min(axis=-1) for box in self.keep_out]
        return np.max([np.zeros(points.shape[:-1]), *depths], axis=0)

    def allow(self, points: Array) -> bool:
        return not (self.distance_outside(points).any() or self.penetration(points).any())


class Guard:
    """A `Robot` that passes on only safe commands. Anything else stops the arm and latches until `reset`."""

    def __init__(self, robot: Robot, clock: Clock, limits: Limits) -> None:
        self._robot, self._clock = robot, clock
        self.limits = limits  # may be replaced at any time
        self.flange_from_tool = Pose.identity()  # from the frame that the arm reports to the TCP; set while idle
        self._lock = RLock()  # so that no command can slip in after a stop from another thread
        self._latch: Breach | None = None
        self._last: tuple[float, Pose] | None = None
        self._slack_s = MAX_JITTER_S  # travel time in hand, at the speed limit
        self._ticks_without_command = IDLE_TICKS

    @property
    def latch(self) -> Stopped | None:
        """Why the arm is stopped, or None while it may move."""
        return Stopped(*latch) if (latch := self._latch) else None

    @property
    def abilities(self) -> Abilities:
        return self._robot.abilities

    def state(self) -> RobotState:
        state = self._at_tcp()
        self._ticks_without_command += 1
        force, limit = state.force_n, self.limits.force_n
        if state.fault:
            self.stop(str(state.fault), state.fault.cause)
        elif not np.isfinite(force) or not np.isfinite(state.base_from_tool.matrix).all():
            message = "The arm sent a reading that is not a number. Check its cable and controller."
            self.stop(message, DeviceCause.ARM_SILENT)
        elif force > limit:
            message = f"The tool met {force:.0f} N, over the limit of {limit:.0f} N. Clear its way."
            self.stop(message, DeviceCause.FORCE_LIMIT)
        return replace(state, fault=self.latch)

    def command(self, base_from_tool: Pose, stiffness: Array | None, expires: float) -> None:
        with self._lock:
            if self._latch:
                return
            now = self._clock.now()
            if breach := self._breach(base_from_tool, stiffness, expires, now):
                self.stop(*breach)
                return
            self._last, self._ticks_without_command = (now, base_from_tool), 0
            self._robot.command(
                base_from_tool @ self.flange_from_tool.inverse(), stiffness, min(expires, now + COMMAND_LIFETIME_S)
            )

    def hand_guide(self, expires: float) -> None:
        """The hand chooses the way, so of the limits only the force holds."""
        with self._lock:
            if self._latch:
                return
            now = self._clock.now()
            if not self.abilities.hand_guiding:
                self.stop("This arm cannot be guided by hand. Jog it instead.", DeviceCause.COMMAND_INVALID)
            elif self._robot.state().time + COMMAND_LIFETIME_S < now:
                self.stop(*SILENT)
            else:
                self._last = None
                self._robot.hand_guide(min(now + COMMAND_LIFETIME_S, expires))

    def stop(self, reason: str = "Stop was pressed.", cause: Cause = DeviceCause.STOP_REQUESTED) -> None:
        """From any thread. The first reason is kept."""
        with self._lock:
            self._latch = self._latch or (reason, cause)
            self._last = None
            self._robot.stop()

    def reset(self) -> None:
        """Clear the latch. Nothing moves until the next command."""
        with self._lock:
            self._robot.acknowledge()
            self._latch = None

    def _at_tcp(self) -> RobotState:
        state = self._robot.state()
        base_from_tool, wrench = state.base_from_tool @ self.flange_from_tool, state.wrench
        if wrench is not None and self.flange_from_tool.translation.any():
            lever = state.base_from_tool.translation - base_from_tool.translation
            wrench = np.concatenate([wrench[:3], wrench[3:] + np.cross(lever, wrench[:3])])
        return RobotState(state.time, base_from_tool, wrench, state.fault)

    def _breach(self, target: Pose, stiffness: Array | None, expires: float, now: float) -> Breach | None:
        limits, last = self.limits, self._last
        if not np.isfinite(target.matrix).all() or np.isnan(expires):
            return "A command was not a number.", DeviceCause.COMMAND_INVALID
        if stiffness is not None and not (
            self.abilities.yields and np.all((stiffness > 0) & (stiffness <= limits.stiffness_n_m))
        ):
            return "A command asked for a stiffness that the arm does not have.", DeviceCause.COMMAND_INVALID
        state = self._robot.state()
        if state.time + COMMAND_LIFETIME_S < now:
            return SILENT
        stalled = last and now - last[0] > COMMAND_LIFETIME_S + 1e-9 and self._ticks_without_command < IDLE_TICKS
        if expires < now or stalled:
            message = "A command came too late. Close other programs that keep the computer busy."
            return message, DeviceCause.COMMAND_LATE
        present = state.base_from_tool @ self.flange_from_tool
        since, previous = last if last and now - last[0] <= COMMAND_LIFETIME_S else (now - MAX_JITTER_S, present)
        if violation := self._box_violation(previous.translation, target.translation):
            return violation, DeviceCause.WORKSPACE_LIMIT
        if np.linalg.norm(target.translation - present.translation) > limits.following_error_m:
            message = "The arm fell behind its commands. Check that the goal is within reach and nothing is in the way."
            return message, DeviceCause.FOLLOWING_ERROR
        step = previous.inverse() @ target
        needed_s = max(step.distance / limits.speed_m_s, step.angle / limits.angular_speed_rad_s)
        self._slack_s = min(self._slack_s + now - since, max(MAX_JITTER_S, now - since)) - needed_s
        if self._slack_s < 0:
            self._slack_s = 0
            return f"A move was faster than the limit of {limits.speed_m_s * 1000:.0f} mm/s.", DeviceCause.SPEED_LIMIT
        return None

    def _box_violation(self, start: Array, end: Array) -> str:
        """An arm that finds itself where it should not be may still come back."""
        limits = self.limits
        if limits.distance_outside(end) > limits.distance_outside(start) + 1e-9:
            return "A move would have left the arm's workspace. Bring the work nearer."
        if limits.keep_out:
            depths = limits.penetration(np.linspace(start, end, 16))  # all the way, or a thin box could be stepped over
            if depths.max() > depths[0] + 1e-9:
                return "A move would have entered a keep-out box. Jog the arm round it, or teach the box again."
        return ""
