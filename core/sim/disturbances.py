"""What is wrong with a cell in one trial: drawn from a seed, and unknown to the controller."""

from __future__ import annotations

from dataclasses import dataclass, field

import numpy as np
from numpy.random import Generator

from core.arrays import Array
from core.geometry import Pose

YAW, HEIGHT, TILT = np.radians(5), 0.002, np.radians(0.5)  # of the fixture, at most
FRICTION = 0.2, 0.5
GRASP_SHIFT, GRASP_YAW, GRASP_TILT = 0.0005, np.radians(1), np.radians(0.2)  # at most
HAND_EYE_SHIFT, HAND_EYE_TURN = 0.001, np.radians(0.3)  # always so much, in any direction
REPEATABILITY = 0.0001
WANDER = np.array([0.083, 0.107, 0.131])  # metres of travel over which the arm's error comes round, on each axis


@dataclass(frozen=True, eq=False)
class Disturbances:
    """The default is a cell with nothing wrong but its sensors' noise."""

    fixture: Pose = field(default_factory=Pose.identity)  # level_from_true: its height, tilt and yaw
    tool_from_plug: Pose = field(default_factory=Pose.identity)
    hand_eye: Pose = field(default_factory=Pose.identity)  # calibrated_from_true, of the camera
    friction: float = 0.3
    repeatability: float = 0.0
    noise: float = 1.0  # times the usual, in pictures and in the force reading and its bias
    untidy: bool = False  # clutter, and light that changes

    @staticmethod
    def draw(rng: Generator, scale: float = 1.0, at_limits: bool = False) -> Disturbances:
        """`scale` multiplies every error. `at_limits` makes each as large as it may be, to show the rare cases."""

        def up_to(most: float) -> float:
            share = rng.uniform(-1, 1)
            return scale * most * float(np.sign(share) if at_limits else share)

        def in_disc(radius: float) -> Array:
            return scale * radius * _direction(rng, 2) * (1 if at_limits else np.sqrt(rng.random()))

        return Disturbances(
            fixture=Pose.from_rotvec((*in_disc(TILT), up_to(YAW)), (0, 0, up_to(HEIGHT))),
            tool_from_plug=Pose.from_rotvec((*in_disc(GRASP_TILT), up_to(GRASP_YAW)), (*in_disc(GRASP_SHIFT), 0)),
            hand_eye=Pose.from_rotvec(
                scale * HAND_EYE_TURN * _direction(rng, 3), scale * HAND_EYE_SHIFT * _direction(rng, 3)
            ),
            friction=float(rng.choice(FRICTION) if at_limits else rng.uniform(*FRICTION)),
            repeatability=scale * REPEATABILITY,
            noise=scale,
            untidy=True,
        )

    def described(self) -> dict[str, object]:
        """For a trial's report, in millimetres and degrees."""
        poses = {"fixture": self.fixture, "grasp": self.tool_from_plug, "hand_eye": self.hand_eye}
        figures: dict[str, object] = {"friction": round(self.friction, 3)}
        for name, pose in poses.items():
            figures[f"{name}_mm"] = (1000 * pose.translation).round(3).tolist()
            figures[f"{name}_deg"] = np.degrees(pose.rotvec).round(3).tolist()
        return figures


class Slack:
    """How far an arm's tool is from where the arm says. It changes with travel, so no place is reached twice alike."""

    def __init__(self, rng: Generator, most: float) -> None:
        self._most, self._phases = most, rng.uniform(0, 2 * np.pi, 3) if most else np.zeros(3)
        self._place: Array | None = None

    def at(self, place: Array) -> Array:
        """(3,) for the tool's next place."""
        if self._place is not None:
            self._phases += 2 * np.pi * np.linalg.norm(place - self._place) / WANDER
        self._place = place
        sines = np.sin(self._phases)
        return self._most * sines / max(1.0, float(np.linalg.norm(sines)))


def _direction(rng: Generator, dimensions: int) -> Array:
    way = rng.normal(size=dimensions)
    return way / np.linalg.norm(way)
