"""The one guard round every arm. Its stop is a function of this program, not a safety-rated emergency stop."""

from __future__ import annotations

from dataclasses import dataclass, replace
from threading import RLock

import numpy as np

from core.arrays import Array
from core.devices.protocols import Abilities, Clock, Robot, RobotState
from core.geometry import Box, Pose

COMMAND_LIFETIME_S = 0.06  # of a command, and of the reading that it rests on, in seconds
JITTER = 0.03  # commands may bunch up by this many seconds' worth of travel
MOVE_OVER = 2  # readings with no command between them: the move has ended, and has not just stalled
LATE = "A command came too late. Close other programs that keep the computer busy."
SILENT = "The arm does not answer. Check its cable and controller."


@dataclass(frozen=True, eq=False)
class Limits:
    workspace: Box  # of the tool's tip, in the base's frame
    speed: float = 0.25
    turn_speed: float = 1.5
    force: float = 40.0
    lead: float = 0.03  # of a command over the arm
    stiffness: float = 5000.0
    keep_out: tuple[Box, ...] = ()  # likewise of the tool's tip

    def outside(self, points: Array) -> Array:
        """How far each point (..., 3) is out of the workspace."""
        return np.linalg.norm(points - points.clip(self.workspace.low, self.workspace.high), axis=-1)

    def intrusion(self, points: Array) -> Array:
        """How deep each point (..., 3) is in a keep-out box."""
        depths = [np.minimum(points - box.low, box.high - points).min(axis=-1) for box in self.keep_out]
        return np.max([np.zeros(points.shape[:-1]), *depths], axis=0)

    def trespass(self, points: Array) -> float:
        """How far the worst of these is from where the tool's tip may be."""
        return float(np.max(self.outside(points) + self.intrusion(points), initial=0))

    def allow(self, points: Array) -> bool:
        return self.trespass(points) == 0


class Guard:
    """A `Robot` that passes on only safe commands. Anything else stops the arm and latches until `reset`."""

    def __init__(self, robot: Robot, clock: Clock, limits: Limits) -> None:
        self._robot, self._clock = robot, clock
        self.limits = limits  # may be replaced at any time
        self.flange_from_tool = Pose.identity()  # from the point that the arm reports to the tip; set while idle
        self._lock = RLock()  # so that no command can slip in after a stop from another thread
        self._latch: str | None = None
        self._last: tuple[float, Pose] | None = None
        self._credit = JITTER
        self._ticks_unmoved = MOVE_OVER

    @property
    def latch(self) -> str | None:
        """Why the arm is stopped, or None while it may move."""
        return self._latch

    @property
    def abilities(self) -> Abilities:
        return self._robot.abilities

    def state(self) -> RobotState:
        state = self._at_tip()
        self._ticks_unmoved += 1
        force = state.newtons
        if state.fault:
            self.stop(state.fault)
        elif not np.isfinite(force) or not np.isfinite(state.base_from_tool.matrix).all():
            self.stop("The arm sent a reading that is not a number. Check its cable and controller.")
        elif force > self.limits.force:
            self.stop(f"The tool met {force:.0f} N, over the limit of {self.limits.force:.0f} N. Clear its way.")
        return replace(state, fault=self._latch)

    def command(self, base_from_tool: Pose, stiffness: Array | None, expires: float) -> None:
        with self._lock:
            if self._latch:
                return
            now = self._clock.now()
            if objection := self._objection(base_from_tool, stiffness, expires, now):
                self.stop(objection)
                return
            self._last, self._ticks_unmoved = (now, base_from_tool), 0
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
                self.stop("This arm cannot be guided by hand. Jog it instead.")
            elif self._robot.state().time + COMMAND_LIFETIME_S < now:
                self.stop(SILENT)
            else:
                self._last = None
                self._robot.hand_guide(min(now + COMMAND_LIFETIME_S, expires))

    def stop(self, reason: str = "Stop was pressed.") -> None:
        """From any thread. The first reason is kept."""
        with self._lock:
            self._latch = self._latch or reason
            self._last = None
            self._robot.stop()

    def reset(self) -> None:
        """Clear the latch. Nothing moves until the next command."""
        with self._lock:
            self._robot.acknowledge()
            self._latch = None

    def _at_tip(self) -> RobotState:
        state = self._robot.state()
        base_from_tool, wrench = state.base_from_tool @ self.flange_from_tool, state.wrench
        if wrench is not None and self.flange_from_tool.translation.any():
            lever = state.base_from_tool.translation - base_from_tool.translation
            wrench = np.concatenate([wrench[:3], wrench[3:] + np.cross(lever, wrench[:3])])
        return RobotState(state.time, base_from_tool, wrench, state.fault)

    def _objection(self, target: Pose, stiffness: Array | None, expires: float, now: float) -> str | None:
        limits = self.limits
        if not np.isfinite(target.matrix).all() or np.isnan(expires):
            return "A command was not a number."
        if stiffness is not None and not np.all((stiffness > 0) & (stiffness <= limits.stiffness)):
            return "A command asked for a stiffness that the arm does not have."
        state = self._robot.state()
        if state.time + COMMAND_LIFETIME_S < now:
            return SILENT
        stalled = self._last and now - self._last[0] > COMMAND_LIFETIME_S + 1e-9 and self._ticks_unmoved < MOVE_OVER
        if expires < now or stalled:
            return LATE
        present = state.base_from_tool @ self.flange_from_tool
        since, previous = (
            self._last if self._last and now - self._last[0] <= COMMAND_LIFETIME_S else (now - JITTER, present)
        )
        if trespass := self._trespass(previous.translation, target.translation):
            return trespass
        if np.linalg.norm(target.translation - present.translation) > limits.lead:
            return "The arm fell behind its commands. Check that the place is within reach and nothing is in the way."
        step = previous.inverse() @ target
        needed = max(step.distance / limits.speed, step.angle / limits.turn_speed)
        self._credit = min(self._credit + now - since, max(JITTER, now - since)) - needed
        if self._credit < 0:
            self._credit = 0
            return f"A move was faster than the limit of {limits.speed * 1000:.0f} mm/s."
        return None

    def _trespass(self, start: Array, end: Array) -> str | None:
        """An arm that finds itself where it should not be may still come back."""
        limits = self.limits
        if limits.outside(end) > limits.outside(start) + 1e-9:
            return "A move would have left the arm's workspace. Bring the work nearer."
        if limits.keep_out:
            depths = limits.intrusion(np.linspace(start, end, 16))  # all the way, or a thin box could be stepped over
            if depths.max() > depths[0] + 1e-9:
                return "A move would have entered a keep-out box. Jog the arm round it, or teach the box again."
        return None
