"""Force control as an offset of a compliant arm's target, and the spiral search."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator

import numpy as np

from core.arrays import Array
from core.devices import DeviceCause
from core.geometry import Pose
from core.motion.activity import PERIOD_S, Command, Failed, Observation

# N/m and Nm/rad. As stiff as the Panda can be, but soft in rotation, so that the socket aligns the plug.
SEARCH_STIFFNESS = np.array([3000.0, 3000, 3000, 10, 10, 4])
MATING_STIFFNESS = np.array([3000.0, 3000, 3000, 3, 3, 2])
AXIAL_STIFFNESS_N_M = SEARCH_STIFFNESS[2]
FORCE_GAIN_HZ = 14.0  # integral gain
LATERAL_GAIN = 1.0  # the share of the plug's lag by which its target is put further ahead
MAX_LATERAL_FORCE_N = 6.0
FILTER_TICKS = 3
STALL_DISTANCE_M, STALL_TICKS = 0.00005, 50
SQUARE_TOLERANCE_RAD, SQUARE_TICKS = 0.0007, 10  # a plug that tilts no further in that time lies flush

RIM_OFFSET_M = 0.0018  # how far off centre the plug lands
HOVER_HEIGHT_M = 0.0035
CONTACT_SPEED_M_S = 0.007  # the arm's mass makes an impact of about 1.2 N for each mm/s
CONTACT_FORCE_N = 2.0
TARE_TICKS = 20

SPIRAL_SPEED_M_S, SPIRAL_RATE_RAD_S = 0.009, 14.0  # at most
OVERSHOOT_M = 0.0005  # past the centre, before the spiral begins
SPIRAL_PITCH_M = 0.0001, 0.0004  # at the centre, where a tight socket most likely is, and further out
PITCH_GROWTH = 0.25  # with the radius


def measured_force(seen: Observation) -> Array:
    if seen.arm.wrench is None:
        raise Failed(
            "This arm has no force reading, so it cannot insert. Use one that has.", DeviceCause.NO_FORCE_READING
        )
    return seen.arm.wrench[:3]


class ForceController:
    """The arm as a spring, in the frame that its tool would have on entering the socket: z goes in."""

    def __init__(self, base_from_entry: Pose, base_from_tool: Pose, tare: Array) -> None:
        self.base_from_entry, self._tare = base_from_entry, tare
        self._forces: deque[Array] = deque([np.zeros(3)], FILTER_TICKS)
        self.position = base_from_entry.inverse().apply(base_from_tool.translation)
        self.target = self.position.copy()
        self._depths: deque[float] = deque(maxlen=STALL_TICKS)
        self.tilt, self._tilt_target = np.zeros(2), np.zeros(2)  # about x and y
        self._squaring: deque[Array] = deque(maxlen=SQUARE_TICKS)

    @property
    def axial_force(self) -> float:
        return -float(np.mean(self._forces, axis=0)[2])

    @property
    def stalled(self) -> bool:
        """Whether the plug has stopped going in."""
        return len(self._depths) == STALL_TICKS and self._depths[-1] - self._depths[0] < STALL_DISTANCE_M

    def update(self, base_from_tool: Pose, force: Array) -> None:
        self.position = self.base_from_entry.inverse().apply(base_from_tool.translation)
        self.tilt = (self.base_from_entry.inverse() @ base_from_tool).rotvec[:2]
        self._depths.append(self.position[2])
        self._forces.append((force - self._tare) @ self.base_from_entry.rotation)

    def square(self) -> bool:
        """Give way in tilt, so that a plug which is pressed home comes to lie flush. Whether it has."""
        self._tilt_target = self.tilt
        self._squaring.append(self.tilt)
        return len(self._squaring) == SQUARE_TICKS and np.ptp(self._squaring, axis=0).max() < SQUARE_TOLERANCE_RAD

    def press(self, force: float, speed: float, stiffness: Array = SEARCH_STIFFNESS) -> Command:
        """Move the target in until the plug presses with `force`, no faster than `speed`."""
        velocity = FORCE_GAIN_HZ * (force - self.axial_force) / AXIAL_STIFFNESS_N_M
        deepest = self.position[2] + 1.25 * force / AXIAL_STIFFNESS_N_M  # anti-windup, in case the reading is wrong
        self.target[2] = min(self.target[2] + np.clip(velocity, -speed, speed) * PERIOD_S, deepest)
        lead = (self.target - self.position)[:2] * (1 + LATERAL_GAIN * (stiffness is SEARCH_STIFFNESS))
        lead /= max(1.0, float(np.linalg.norm(lead)) * stiffness[0] / MAX_LATERAL_FORCE_N)
        setpoint = Pose.from_rotvec((*self._tilt_target, 0), (*(self.position[:2] + lead), self.target[2]))
        return Command(self.base_from_entry @ setpoint, stiffness)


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
