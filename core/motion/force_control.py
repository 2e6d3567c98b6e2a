"""Moving by feel: force control as an offset of a compliant arm's target, and the spiral."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator

import numpy as np

from core.arrays import Array
from core.geometry import Pose
from core.motion.activity import PERIOD_S, Command

# N/m and Nm/rad. Firm sideways, to hold a path against friction; soft in turning, so that the socket squares the plug.
SEARCHING = np.array([5000.0, 5000, 3000, 10, 10, 4])
MATING = np.array([3000.0, 3000, 3000, 3, 3, 2])
SPRING = SEARCHING[2]
GAIN = 14.0  # the share of a force error that is made good in a second
URGING = 1.0  # the share of the plug's lag by which its target is put further ahead
MAX_SIDEWAYS = 6.0  # newtons
SMOOTHING = 3  # ticks
STILL, STILL_TICKS = 0.00005, 50

RIM = 0.0018  # how far off centre the plug lands
HOVER = 0.0035
TOUCH_SPEED = 0.007  # the arm's mass makes a knock of about 1.2 N for each mm/s
TOUCHED = 2.0  # newtons
TARE_TICKS = 20

SPIRAL_SPEED, SPIRAL_TURNING = 0.009, 14.0  # m/s and rad/s, at most
OVERRUN = 0.0005  # past the centre, before the spiral begins
SPIRAL_PITCH = 0.0001, 0.0004  # at the centre, where a tight socket most likely is, and further out
WIDENING = 0.25  # of the pitch with the radius


class ForceController:
    """The arm as a spring, in the frame that its tool would have on entering the socket: z goes in."""

    def __init__(self, base_from_entry: Pose, base_from_tool: Pose, no_load: Array) -> None:
        self.base_from_entry, self._no_load = base_from_entry, no_load
        self._forces: deque[Array] = deque([np.zeros(3)], SMOOTHING)
        self.place = base_from_entry.inverse().apply(base_from_tool.translation)
        self.target = self.place.copy()
        self._depths: deque[float] = deque(maxlen=STILL_TICKS)

    @property
    def pressing(self) -> float:
        return -float(np.mean(self._forces, axis=0)[2])

    @property
    def still(self) -> bool:
        """Whether the plug has stopped going in."""
        return len(self._depths) == STILL_TICKS and self._depths[-1] - self._depths[0] < STILL

    def feel(self, base_from_tool: Pose, force: Array) -> None:
        self.place = self.base_from_entry.inverse().apply(base_from_tool.translation)
        self._depths.append(self.place[2])
        self._forces.append((force - self._no_load) @ self.base_from_entry.rotation)

    def press(self, force: float, speed: float, stiffness: Array = SEARCHING) -> Command:
        """Move the target in until the plug presses with `force`, no faster than `speed`."""
        self.target[2] += np.clip(GAIN * (force - self.pressing) / SPRING, -speed, speed) * PERIOD_S
        self.target[2] = min(self.target[2], self.place[2] + 1.25 * force / SPRING)  # in case the reading is wrong
        lead = (self.target - self.place)[:2] * (1 + URGING * (stiffness is SEARCHING))
        lead /= max(1.0, float(np.linalg.norm(lead)) * stiffness[0] / MAX_SIDEWAYS)
        pulled_to = Pose.from_translation((*(self.place[:2] + lead), self.target[2]))
        return Command(self.base_from_entry @ pulled_to, stiffness)


def spiral(start: Array, centre: Array, radius: float, pace: float = 1.0) -> Iterator[Array]:
    """A point (2,) for each tick: from `start` across `centre` and back to it, then round it out to `radius`."""
    stride, length = pace * SPIRAL_SPEED * PERIOD_S, np.linalg.norm(centre - start)
    across = (centre - start) / (length or 1)
    for distance in (*np.arange(-length, OVERRUN, stride), *np.arange(OVERRUN, 0, -stride)):
        yield centre + distance * across
    out, angle = 0.0, 0.0
    while out <= radius:
        yield centre + out * np.array([np.cos(angle), np.sin(angle)])
        turn = stride / max(out, SPIRAL_SPEED / SPIRAL_TURNING)
        angle += turn
        out += min(SPIRAL_PITCH[0] + WIDENING * out, SPIRAL_PITCH[1]) * turn / (2 * np.pi)
