"""Moving by feel: force control as an offset of a compliant arm's target, and the spiral."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator

import numpy as np

from core.arrays import Array
from core.assembly.activity import PERIOD, Command
from core.assembly.travel import COMPLIANT
from core.geometry import Pose

SPRING = COMPLIANT[2]
GAIN = 14.0  # the share of a force error that is made good in a second
SMOOTHING = 3  # ticks
STILL, STILL_TICKS = 0.00005, 50
SPIRAL_SPEED = 0.008
SPIRAL_PITCH = 0.0004
SPIRAL_START = 0.0007  # friction and damping keep the plug about this far behind its target


class Touch:
    """The arm as a spring, in the frame of the socket as it was seen: z goes in."""

    def __init__(self, base_from_socket: Pose, base_from_tool: Pose, no_load: Array) -> None:
        self._base_from_socket, self._no_load = base_from_socket, no_load
        self._forces: deque[Array] = deque([np.zeros(3)], SMOOTHING)
        self.place = base_from_socket.inverse().apply(base_from_tool.translation)  # of the plug's tip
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
        self.place = self._base_from_socket.inverse().apply(base_from_tool.translation)
        self._depths.append(self.place[2])
        self._forces.append((force - self._no_load) @ self._base_from_socket.rotation)

    def press(self, force: float, speed: float) -> Command:
        """Move the target in until the plug presses with `force`, no faster than `speed`."""
        self.target[2] += np.clip(GAIN * (force - self.pressing) / SPRING, -speed, speed) * PERIOD
        self.target[2] = min(self.target[2], self.place[2] + 1.25 * force / SPRING)  # in case the reading is wrong
        return Command(self._base_from_socket @ Pose.from_translation(self.target), COMPLIANT)


def spiral(start: Array, radius: float) -> Iterator[Array]:
    """A point (2,) for each tick: straight from `start` across the origin, then round it and outwards to `radius`."""
    stride, across = SPIRAL_SPEED * PERIOD, -start / np.linalg.norm(start)
    for distance in np.arange(-np.linalg.norm(start), SPIRAL_START, stride):
        yield distance * across
    out, angle = SPIRAL_START, np.arctan2(across[1], across[0])
    while out <= radius:
        yield out * np.array([np.cos(angle), np.sin(angle)])
        angle += stride / out
        out += SPIRAL_PITCH * stride / (2 * np.pi * out)
