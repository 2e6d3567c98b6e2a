"""Force control as an offset of a compliant arm's target, and the spiral search."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator

import numpy as np

from core.arrays import Array
from core.devices import DeviceCause
from core.geometry import Pose
from core.motion.activity import PERIOD_S, Command, Failed, Observation

# N/m and Nm/rad. As stiff as the Panda can be, but in contact soft in rotation, so that the socket aligns the plug.
APPROACH_STIFFNESS = np.array([3000.0, 3000, 3000, 40, 40, 40])
SEARCH_STIFFNESS = np.array([3000.0, 3000, 3000, 10, 10, 4])
MATING_STIFFNESS = np.array([3000.0, 3000, 3000, 3, 3, 2])
ARM_STIFFNESS_N_M = SEARCH_STIFFNESS[2]
AXIAL_STIFFNESS_N_M = 9000.0  # of the arm and this loop together, so that a plug which breaks away does not lurch
DAMPING_N_S_M = 150.0  # that this loop adds, to make up for its delay
MAX_LEAD_M = 0.002  # of the commanded pose along the axis; the rest of the push is commanded as a force
FORCE_GAIN_HZ = 14.0  # integral gain
MAX_PUSH_N = 98.0  # that is commanded as a force; with a cable's load it is within the guard's limit
HEADROOM, HEADROOM_N = 1.25, 10.0  # of the push over the wanted force, whatever is read
LATERAL_GAIN = 1.0  # the share of the plug's lag by which its target is put further ahead
MAX_LATERAL_FORCE_N = 6.0
LOAD_GAIN_HZ, MAX_LOAD_N = 10.0, 8.0  # of the integral action that learns a steady pull from the side
FILTER_TICKS = 3
STALL_DISTANCE_M, STALL_TICKS = 0.00005, 50
# A plug that moves no further than this in that time lies flush on the bottom.
SQUARE_TOLERANCES, SQUARE_TICKS = np.array([0.0007, 0.0007, 0.00005]), 10  # rad about x and y, and m in z

RIM_OFFSET_M = 0.0018  # how far off centre the plug lands
HOVER_HEIGHT_M = 0.0035
CONTACT_SPEED_M_S = 0.007  # the arm's mass makes an impact of about 1.2 N for each mm/s
CONTACT_FORCE_N = 2.0
TARE_TICKS = 20

SPIRAL_SPEED_M_S, SPIRAL_RATE_RAD_S = 0.009, 14.0  # at most
OVERSHOOT_M = 0.0005  # past the centre, before the spiral begins
SPIRAL_PITCH_M = 0.0001, 0.0004  # at the centre, where a tight socket most likely is, and further out
PITCH_GROWTH = 0.25  # with the radius


def measured_wrench(seen: Observation) -> Array:
    if seen.arm.wrench is None:
        raise Failed(
            "This arm has no force reading, so it cannot insert. Use one that has.", DeviceCause.NO_FORCE_READING
        )
    return seen.arm.wrench


class ForceController:
    """The arm as a spring, in the frame that its tool would have on entering the socket: z goes in."""

    def __init__(self, base_from_entry: Pose, base_from_tool: Pose, tare: Array) -> None:
        self.base_from_entry, self._entry_from_base, self._tare = base_from_entry, base_from_entry.inverse(), tare
        self._wrenches: deque[Array] = deque([np.zeros(6)], FILTER_TICKS)
        self._wrench, self._velocity = np.zeros(6), np.zeros(3)
        self.position = self._entry_from_base.apply(base_from_tool.translation)
        self.target = self.position.copy()
        self._depths: deque[float] = deque(maxlen=STALL_TICKS)
        self._rotvec, self._tilt_target = np.zeros(3), np.zeros(2)
        self._squaring: deque[Array] = deque(maxlen=SQUARE_TICKS)
        self._load = np.zeros(6)  # the wrench that holds the tool against its cable

    @property
    def axial_force(self) -> float:
        return -float(self._wrench[2])

    @property
    def side_force(self) -> float:
        return float(np.hypot(*self._wrench[:2]))

    @property
    def torque(self) -> float:
        return float(np.linalg.norm(self._wrench[3:]))

    @property
    def tilt(self) -> Array:
        """About x and y."""
        return self._rotvec[:2]

    @property
    def stalled(self) -> bool:
        """Whether the plug has stopped going in."""
        return len(self._depths) == STALL_TICKS and self._depths[-1] - self._depths[0] < STALL_DISTANCE_M

    def update(self, base_from_tool: Pose, wrench: Array) -> None:
        pose = self._entry_from_base @ base_from_tool
        self._velocity = (pose.translation - self.position) / PERIOD_S
        self.position, self._rotvec = pose.translation, pose.rotvec
        self._depths.append(self.position[2])
        self._wrenches.append(((wrench - self._tare).reshape(2, 3) @ self.base_from_entry.rotation).ravel())
        self._wrench = np.mean(self._wrenches, axis=0)

    def approach(self, force: float, speed: float) -> Command:
        """As `press`, in free air. Whatever deflects the tool there is a steady load, which is learnt and borne.

        The reading cannot tell that load, since the sensor's bias is as large.
        """
        self._load[:2] += LOAD_GAIN_HZ * PERIOD_S * ARM_STIFFNESS_N_M * self._lateral_lead(True)
        self._load[:2] = self._load[:2].clip(-MAX_LOAD_N, MAX_LOAD_N)
        return self.press(force, speed, APPROACH_STIFFNESS)

    def land(self) -> None:
        """The approach is over. The torque that its stiff springs bore is borne from now on, while they are soft."""
        self._load[3:] = -APPROACH_STIFFNESS[3:] * self._rotvec

    def square(self) -> bool:
        """Give way in tilt, so that a plug which is pressed home comes to lie flush. Whether it has, and is at rest."""
        self._tilt_target = self.tilt
        self._squaring.append(np.append(self.tilt, self.position[2]))
        return len(self._squaring) == SQUARE_TICKS and bool(np.all(np.ptp(self._squaring, axis=0) < SQUARE_TOLERANCES))

    def press(self, force: float, speed: float, stiffness: Array = SEARCH_STIFFNESS) -> Command:
        """Move the target until the plug presses with `force`, no faster than `speed`. A negative force pulls."""
        velocity = np.clip(FORCE_GAIN_HZ * (force - self.axial_force) / AXIAL_STIFFNESS_N_M, -speed, speed)
        most, least = (HEADROOM * max(sign * force, 0) + HEADROOM_N for sign in (1, -1))
        push = np.clip(AXIAL_STIFFNESS_N_M * (self.target[2] + velocity * PERIOD_S - self.position[2]), -least, most)
        self.target[2] = self.position[2] + push / AXIAL_STIFFNESS_N_M
        lead, wrench = np.append(self._lateral_lead(stiffness is not MATING_STIFFNESS), 0), self._load.copy()
        lead[2], wrench[2] = _shared(push, DAMPING_N_S_M * (velocity - self._velocity[2]))
        if stiffness is APPROACH_STIFFNESS:
            wrench[:2] -= DAMPING_N_S_M * self._velocity[:2]
        setpoint = Pose.from_rotvec((*self._tilt_target, 0), self.position + lead)
        return Command(self.base_from_entry @ setpoint, stiffness, wrench=wrench)

    def _lateral_lead(self, stiffened: bool) -> Array:
        lead = (self.target - self.position)[:2] * (1 + LATERAL_GAIN * stiffened)
        return lead / max(1.0, float(np.linalg.norm(lead)) * ARM_STIFFNESS_N_M / MAX_LATERAL_FORCE_N)


def pulling(base_from_tool: Pose, target: Pose, limit: float) -> Command:
    """Towards a target behind the tool, as stiffly as a plug is pressed, and with little more than `limit`."""
    lag = float((base_from_tool.translation - target.translation) @ target.rotation[:, 2])
    lead, force = _shared(max(-AXIAL_STIFFNESS_N_M * lag, -limit - HEADROOM_N))
    setpoint = target @ Pose.from_translation((0, 0, lag + lead))
    return Command(setpoint, APPROACH_STIFFNESS, wrench=np.array([0, 0, force, 0, 0, 0]))


def _shared(push: float, damping: float = 0.0) -> tuple[float, float]:
    """An axial push as the lead of the arm's own spring, and the force that is commanded besides."""
    lead = float(np.clip(push / AXIAL_STIFFNESS_N_M, -MAX_LEAD_M, MAX_LEAD_M))
    return lead, float(np.clip(push - ARM_STIFFNESS_N_M * lead + damping, -MAX_PUSH_N, MAX_PUSH_N))


def spiral(start: Array, centre: Array, radius: float, speed_scale: float = 1.0) -> Iterator[Array]:
    """A point (2,) for each tick: from `start` across `centre` and back to it, then round it out to `radius`."""
    stride, length = speed_scale * SPIRAL_SPEED_M_S * PERIOD_S, np.linalg.norm(centre - start)
    across = (centre - start) / (length or 1)
    for distance in (*np.arange(-length, OVERSHOOT_M, stride), *np.arange(OVERSHOOT_M, 0, -stride)):
        yield centre + distance * across
    out, angle = 0.0, 0.0
    while out <= radius:
        yield centre + out * np.array([np.cos(angle), np.sin(angle)])
        step_rad = stride / max(out, SPIRAL_SPEED_M_S / SPIRAL_RATE_RAD_S)
        angle += step_rad
        out += min(SPIRAL_PITCH_M[0] + PITCH_GROWTH * out, SPIRAL_PITCH_M[1]) * step_rad / (2 * np.pi)
