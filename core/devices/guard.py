"""The one guard round every arm. Its stop is a function of this program, not a safety-rated emergency stop."""

from __future__ import annotations

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, replace
from threading import RLock

import numpy as np

from core.arrays import Array
from core.devices.abilities import Abilities
from core.devices.bodies import Body, OrientedBoxes
from core.devices.causes import DeviceCause
from core.devices.protocols import COMMAND_LIFETIME_S, Clock, Robot, RobotState
from core.errors import Cause, DeviceError
from core.geometry import Box, Pose

MAX_JITTER_S = 0.03  # commands may bunch up by this long a stretch of travel
IDLE_TICKS = 2  # readings with no command between them: the move has ended, and has not just stalled
SPEED_WINDOW_S = 0.04  # over which the arm's own speed is measured
OVERSPEED_RATIO = 1.4  # of that speed to the limit of a command's: a spring overshoots, and readings' times jitter
RETREAT_TOLERANCE_M, RETREAT_TOLERANCE_RAD = 0.001, 0.005  # by which an arm that is past a limit may stray further
PUSH_MARGIN_N, PUSH_MEMORY_S = 20.0, 0.5  # a force outlasts the command that made it
SILENT = "The arm does not answer. Check its cable and controller.", DeviceCause.ARM_SILENT

Breach = tuple[str, Cause]


class Stopped(DeviceError):
    """The guard has latched."""


@dataclass(frozen=True, eq=False)
class Limits:
    """In the base's frame. The TCP stays in the workspace, and all that moves with it stays out of the other boxes."""

    workspace: Box
    keep_out: tuple[Box, ...] = ()
    guarded: bool = False  # nobody can reach the moving arm
    speed_m_s: float = 0.25
    guarded_speeds: tuple[float, float] = 0.5, 2.0  # m/s and rad/s, for a planned move through free space
    angular_speed_rad_s: float = 1.5
    force_n: float = 40.0
    push_n: float = 100.0  # that a command may ask for; the arm may then read `PUSH_MARGIN_N` more
    torque_nm: float = 6.0
    following_error_m: float = 0.03
    following_error_rad: float = 0.12
    joint_margin_rad: float = 0.14
    stiffness_n_m: float = 3000.0

    def distance_outside(self, points: Array) -> Array:
        """How far each point (..., 3) is out of the workspace."""
        return np.linalg.norm(points - points.clip(self.workspace.low, self.workspace.high), axis=-1)

    def penetration(self, points: Array) -> Array:
        """How deep each point (..., 3) is in a keep-out box."""
        depths = [np.minimum(points - box.low, box.high - points).min(axis=-1) for box in self.keep_out]
        return np.max([np.zeros(points.shape[:-1]), *depths], axis=0)

    def excess(self, poses: Sequence[Pose], bodies: Sequence[Body]) -> Array:
        """(n, k): by how far each pose breaks each bound. The first is the workspace; the rest are the other boxes'."""
        tips = np.array([pose.translation for pose in poses])
        columns = [self.distance_outside(tips), self.penetration(tips)]
        if bodies and self.keep_out:
            boxes = OrientedBoxes.of(bodies, poses)
            depths = np.array([boxes.penetration(box, Pose.identity()) for box in self.keep_out])
            columns.extend(depths.reshape(-1, len(poses)).clip(min=0))
        return np.column_stack(columns)

    def allow(self, points: Array) -> bool:
        return not (self.distance_outside(points).any() or self.penetration(points).any())


class Guard:
    """A `Robot` that passes on only safe commands. Anything else stops the arm and latches until `reset`."""

    def __init__(self, robot: Robot, clock: Clock, limits: Limits) -> None:
        self._robot, self._clock = robot, clock
        self.limits = limits  # may be replaced at any time
        self.flange_from_tool = Pose.identity()
        self.load: Body | None = None  # what the tool carries, in the TCP's frame
        self.in_free_space = False  # the present command is of a path that keeps well clear of everything
        self._lock = RLock()  # so that no command can slip in after a stop from another thread
        self._latch: Breach | None = None
        self._last: tuple[float, Pose] | None = None
        self._slack_s = MAX_JITTER_S  # travel time in hand, at the speed limit
        self._ticks_without_command = IDLE_TICKS
        self._readings: deque[RobotState] = deque()  # of the present move, back to the start of the speed's window
        self._read_at = -np.inf
        self._pushes: deque[tuple[float, float]] = deque(maxlen=100)  # when each was commanded, and its force
        self._joints, self._boxes = _Ratchet(RETREAT_TOLERANCE_RAD), _Ratchet(RETREAT_TOLERANCE_M)

    @property
    def flange_from_tool(self) -> Pose:
        """From the frame that the arm reports to the TCP. Set it while idle."""
        return self._flange_from_tool

    @flange_from_tool.setter
    def flange_from_tool(self, pose: Pose) -> None:
        self._flange_from_tool, self.tool = pose, self._robot.abilities.tool.for_tcp(pose)

    @property
    def bodies(self) -> list[Body]:
        """All that moves with the TCP."""
        return self.tool.bodies + ([self.load] if self.load else [])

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
        force, torque, limits = state.force_n, state.torque_nm, self.limits
        if state.fault:
            self.stop(str(state.fault), state.fault.cause)
        elif not np.isfinite(force + torque) or not np.isfinite(state.base_from_tool.matrix).all():
            message = "The arm sent a reading that is not a number. Check its cable and controller."
            self.stop(message, DeviceCause.ARM_SILENT)
        elif force > limits.force_n and force > (limit := max(limits.force_n, self._push + PUSH_MARGIN_N)):
            message = f"The tool met {force:.0f} N, over the limit of {limit:.0f} N. Clear its way."
            self.stop(message, DeviceCause.FORCE_LIMIT)
        elif torque > limits.torque_nm:
            message = f"The tool met {torque:.1f} Nm, over the limit of {limits.torque_nm:.0f} Nm. Clear its way."
            self.stop(message, DeviceCause.TORQUE_LIMIT)
        return replace(state, fault=self.latch)

    def command(
        self, base_from_tool: Pose, stiffness: Array | None, expires: float, wrench: Array | None = None
    ) -> None:
        with self._lock:
            if self._latch:
                return
            now = self._clock.now()
            if breach := self._wrench_breach(wrench, stiffness) or self._breach(
                base_from_tool, stiffness, expires, now
            ):
                self.stop(*breach)
                return
            self._last, self._ticks_without_command = (now, base_from_tool), 0
            if wrench is not None:
                self._pushes.append((now, float(np.linalg.norm(wrench[:3]))))
                force, torque = wrench.reshape(2, 3) @ self.flange_from_tool.rotation.T
                wrench = np.concatenate([force, torque + np.cross(self.flange_from_tool.translation, force)])
            base_from_flange = base_from_tool @ self.flange_from_tool.inverse()
            self._robot.command(base_from_flange, stiffness, min(expires, now + COMMAND_LIFETIME_S), wrench)

    def hand_guide(self, expires: float) -> None:
        """The hand chooses the way, so every limit is held against the arm's readings alone."""
        with self._lock:
            if self._latch:
                return
            now = self._clock.now()
            if not self.abilities.hand_guiding:
                self.stop("This arm cannot be guided by hand. Jog it instead.", DeviceCause.COMMAND_INVALID)
            elif breach := self._measured_breach(state := self._at_tcp(), now) or self._guided_too_far(state):
                self.stop(*breach)
            else:
                self._last = None
                self._robot.hand_guide(min(now + COMMAND_LIFETIME_S, expires))

    def hold(self) -> None:
        """End a move at once, without waiting for its last command to expire. It does not latch."""
        with self._lock:
            self._last, self._read_at = None, -np.inf
            self._robot.stop()

    def stop(self, reason: str = "Stop was pressed.", cause: Cause = DeviceCause.STOP_REQUESTED) -> None:
        """From any thread. The first reason is kept."""
        with self._lock:
            self._latch = self._latch or (reason, cause)
            self.hold()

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
        return replace(state, base_from_tool=base_from_tool, wrench=wrench)

    @property
    def _push(self) -> float:
        """The largest force that was commanded lately."""
        since = self._clock.now() - PUSH_MEMORY_S
        return max((force for time, force in self._pushes.copy() if time >= since), default=0.0)

    def _wrench_breach(self, wrench: Array | None, stiffness: Array | None) -> Breach | None:
        if wrench is None:
            return None
        within = np.linalg.norm(wrench.reshape(2, 3), axis=1) <= (self.limits.push_n, self.limits.torque_nm)
        if stiffness is None or not within.all():
            return "A command asked for a force that the arm may not exert.", DeviceCause.COMMAND_INVALID
        return None

    def _breach(self, target: Pose, stiffness: Array | None, expires: float, now: float) -> Breach | None:
        limits, last = self.limits, self._last
        if not np.isfinite(target.matrix).all() or np.isnan(expires):
            return "A command was not a number.", DeviceCause.COMMAND_INVALID
        if stiffness is not None and not (
            self.abilities.yields and np.all((stiffness > 0) & (stiffness <= limits.stiffness_n_m))
        ):
            return "A command asked for a stiffness that the arm does not have.", DeviceCause.COMMAND_INVALID
        if breach := self._measured_breach(state := self._at_tcp(), now):
            return breach
        stalled = last and now - last[0] > COMMAND_LIFETIME_S + 1e-9 and self._ticks_without_command < IDLE_TICKS
        if expires < now or stalled:
            message = "A command came too late. Close other programs that keep the computer busy."
            return message, DeviceCause.COMMAND_LATE
        present = state.base_from_tool
        since, previous = last if last and now - last[0] <= COMMAND_LIFETIME_S else (now - MAX_JITTER_S, present)
        if breach := self._box_breach(previous, target):
            return breach
        lag = self._speeds[0] / limits.speed_m_s  # an arm that is as late is further behind at a higher speed
        if not present.near(target, (lag * limits.following_error_m, lag * limits.following_error_rad)):
            message = "The arm fell behind its commands. Check that the goal is within reach and nothing is in the way."
            return message, DeviceCause.FOLLOWING_ERROR
        needed_s = self._seconds_between(previous, target)
        self._slack_s = min(self._slack_s + now - since, max(MAX_JITTER_S, now - since)) - needed_s
        if self._slack_s < 0:
            self._slack_s = 0
            return f"A move was faster than the limit of {self._speeds[0] * 1000:.0f} mm/s.", DeviceCause.SPEED_LIMIT
        return None

    @property
    def _speeds(self) -> tuple[float, float]:
        limits = self.limits
        fast = limits.guarded and self.in_free_space
        return limits.guarded_speeds if fast else (limits.speed_m_s, limits.angular_speed_rad_s)

    def _seconds_between(self, start: Pose, end: Pose) -> float:
        """At the speed limit."""
        step = start.inverse() @ end
        return max(step.distance / self._speeds[0], step.angle / self._speeds[1])

    def _box_breach(self, start: Pose, end: Pose) -> Breach | None:
        """An arm that finds itself where it should not be may still come back, or slide along."""
        before, after = self.limits.excess([start, end], self.bodies)
        if self.limits.keep_out:  # all the way, or a thin box could be stepped over
            after[1] = self.limits.penetration(np.linspace(start.translation, end.translation, 16)).max()
        self._boxes.worse(before)
        worse = (after > before + 1e-9) & ((before == 0) | self._boxes.worse(after))
        if worse[0]:
            return "A move would have left the arm's workspace. Bring the work nearer.", DeviceCause.WORKSPACE_LIMIT
        if worse.any():
            message = "A move would have taken the tool, or what it holds, into a keep-out box. Jog the arm round it."
            return message, DeviceCause.WORKSPACE_LIMIT
        return None

    def _measured_breach(self, state: RobotState, now: float) -> Breach | None:
        """What the arm itself does while it is driven, whatever it was told."""
        if state.valid_until < now:
            return SILENT
        if now - self._read_at > COMMAND_LIFETIME_S + 1e-9:  # a new move
            self._readings.clear()
            self._joints.reset()
            self._boxes.reset()
        self._read_at, readings = now, self._readings
        readings.append(state)
        while len(readings) > 1 and state.time - readings[1].time >= SPEED_WINDOW_S:
            readings.popleft()
        allowed_s = OVERSPEED_RATIO * max(state.time - readings[0].time, SPEED_WINDOW_S)
        if self._seconds_between(readings[0].base_from_tool, state.base_from_tool) > allowed_s:
            return "The arm moved faster than it may. Check its payload, and guide it slowly.", DeviceCause.SPEED_LIMIT
        if state.joint_margins is not None:
            worse = self._joints.worse((self.limits.joint_margin_rad - state.joint_margins).clip(min=0))
            if worse.any():
                message = f"Joint {worse.argmax() + 1} is near the end of its range. Move the arm back the way it came."
                return message, DeviceCause.JOINT_LIMIT
        return None

    def _guided_too_far(self, state: RobotState) -> Breach | None:
        worse = self._boxes.worse(self.limits.excess([state.base_from_tool], self.bodies)[0])
        where = "out of its workspace" if worse[0] else "into a keep-out box"
        return (f"The arm was guided {where}. Guide it back.", DeviceCause.WORKSPACE_LIMIT) if worse.any() else None


class _Ratchet:
    """Measured excesses over some limits, which may shrink during a move but not grow."""

    def __init__(self, tolerance: float) -> None:
        self._tolerance = tolerance
        self.reset()

    def reset(self) -> None:
        self._min_excess = np.empty(0)

    def worse(self, excess: Array) -> Array:
        self._min_excess = np.minimum(self._min_excess, excess) if self._min_excess.shape == excess.shape else excess
        return excess > self._min_excess + self._tolerance
