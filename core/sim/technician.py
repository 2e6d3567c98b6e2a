"""A person who guides the arm by hand until the plug is seated. Like anyone there, they can see where things are."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from core.geometry import Pose
from core.motion import SPEED, Trajectory

CARRYING_HEIGHT = 0.11
EASING_SPEED = 0.008
PUSH = 0.002  # of the hand past home, which makes a few newtons
SLOPPY = Pose.from_rotvec((0, 0, 0.005), (0.0003, -0.0003, 0))  # the hand leaves the plug against the socket's walls
PAUSE = 50  # ticks


def guiding_home(base_from_tool: Pose, base_from_entry: Pose, depth: float) -> Iterator[Pose]:
    """Where the hand pulls the tool at each tick. `base_from_entry` is the tool's pose as the plug enters."""
    above, home = (base_from_entry @ Pose.from_translation((0, 0, z)) for z in (-0.003, depth + PUSH))
    legs = [(_raised(base_from_tool), SPEED), (_raised(above), SPEED), (above, SPEED), (home, EASING_SPEED)]
    for goal, speed in (*legs, (home @ SLOPPY, EASING_SPEED)):
        trajectory = Trajectory(base_from_tool, speed)
        trajectory.aim(base_from_tool := goal)
        while not trajectory.arrived:
            yield trajectory.advance()
        yield from [goal] * PAUSE


def _raised(pose: Pose) -> Pose:
    return Pose(pose.rotation, np.maximum(pose.translation, (-np.inf, -np.inf, CARRYING_HEIGHT)))
