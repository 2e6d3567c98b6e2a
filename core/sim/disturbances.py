"""What is wrong with a cell in one trial: drawn from a seed, and unknown to the controller."""

from __future__ import annotations

from dataclasses import dataclass, field, replace

import numpy as np
from numpy.random import Generator

from core.arrays import Array
from core.geometry import Pose

FIXTURE_YAW_RAD, FIXTURE_HEIGHT_M, FIXTURE_TILT_RAD = np.radians(5), 0.002, np.radians(0.5)  # at limit
FRICTION_RANGE = 0.2, 0.5
GRASP_OFFSET_M, GRASP_YAW_RAD, GRASP_TILT_RAD = 0.0005, np.radians(1), np.radians(0.2)  # at limit
HAND_EYE_ERROR_M, HAND_EYE_ERROR_RAD = 0.001, np.radians(0.3)  # always so much, in any direction
NOMINAL_DELAY_S = 0.05  # from a camera's exposure to its delivery, as its stamps have it
DELAY_RANGE_S, DELAY_JITTER_S = (0.03, 0.15), 0.005
MATING_VARIATION = 0.2  # of the mating force, from one plug to the next
GRIP_RANGE_N = 90.0, 130.0  # the push at which a plug slips in the fingers
MAX_CABLE_N = 5.0
REPEATABILITY_M = 0.0001
ERROR_WAVELENGTHS_M = np.array([0.083, 0.107, 0.131])  # of the arm's position error along its path, on each axis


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
    camera_delay: float = NOMINAL_DELAY_S
    jitter: float = 0.0  # of the frames' stamps
    has_depth: bool = True
    mating_scale: float = 1.0
    grip_n: float = float(np.mean(GRIP_RANGE_N))
    cable_n: Array = field(default_factory=lambda: np.zeros(3))  # its pull, in the base's axes

    @staticmethod
    def draw(rng: Generator, scale: float = 1.0, at_limits: bool = False) -> Disturbances:
        """`scale` multiplies every error. `at_limits` makes each as large as it may be, to show the rare cases."""

        def up_to(limit: float) -> float:
            share = rng.uniform(-1, 1)
            return scale * limit * float(np.sign(share) if at_limits else share)

        def in_disc(radius: float) -> Array:
            return scale * radius * _direction(rng, 2) * (1 if at_limits else np.sqrt(rng.random()))

        return Disturbances(
            fixture=Pose.from_rotvec(
                (*in_disc(FIXTURE_TILT_RAD), up_to(FIXTURE_YAW_RAD)), (0, 0, up_to(FIXTURE_HEIGHT_M))
            ),
            tool_from_plug=Pose.from_rotvec(
                (*in_disc(GRASP_TILT_RAD), up_to(GRASP_YAW_RAD)), (*in_disc(GRASP_OFFSET_M), 0)
            ),
            hand_eye=Pose.from_rotvec(
                scale * HAND_EYE_ERROR_RAD * _direction(rng, 3), scale * HAND_EYE_ERROR_M * _direction(rng, 3)
            ),
            friction=float(rng.choice(FRICTION_RANGE) if at_limits else rng.uniform(*FRICTION_RANGE)),
            repeatability=scale * REPEATABILITY_M,
            noise=scale,
            untidy=True,
        )

    def with_wrist_camera(self, rng: Generator) -> Disturbances:
        """A late one, which half of the time has no depth."""
        delay, has_depth = rng.uniform(*DELAY_RANGE_S), bool(rng.random() < 0.5)
        return replace(self, camera_delay=delay, jitter=DELAY_JITTER_S, has_depth=has_depth)

    def with_plug(self, rng: Generator) -> Disturbances:
        """Another of its batch, on its cable."""
        return replace(
            self,
            mating_scale=1 + rng.uniform(-MATING_VARIATION, MATING_VARIATION),
            grip_n=rng.uniform(*GRIP_RANGE_N),
            cable_n=rng.uniform(0, MAX_CABLE_N) * _direction(rng, 3),
        )

    def described(self) -> dict[str, object]:
        """For a trial's report, in millimetres and degrees."""
        poses = {"fixture": self.fixture, "grasp": self.tool_from_plug, "hand_eye": self.hand_eye}
        figures: dict[str, object] = {"friction": round(self.friction, 3), "delay_ms": round(1000 * self.camera_delay)}
        figures |= {"depth": self.has_depth, "grip_n": round(self.grip_n), "cable_n": self.cable_n.round(2).tolist()}
        for name, pose in poses.items():
            figures[f"{name}_mm"] = (1000 * pose.translation).round(3).tolist()
            figures[f"{name}_deg"] = np.degrees(pose.rotvec).round(3).tolist()
        return figures


class PositionError:
    """How far an arm's tool is from where the arm says. It changes with travel, so no pose repeats exactly."""

    def __init__(self, rng: Generator, limit: float) -> None:
        self._limit, self._phases = limit, rng.uniform(0, 2 * np.pi, 3) if limit else np.zeros(3)
        self._position: Array | None = None

    def at(self, position: Array) -> Array:
        """(3,) for the tool's next position."""
        if self._position is not None:
            self._phases += 2 * np.pi * np.linalg.norm(position - self._position) / ERROR_WAVELENGTHS_M
        self._position = position
        sines = np.sin(self._phases)
        return self._limit * sines / max(1.0, float(np.linalg.norm(sines)))


def _direction(rng: Generator, dimensions: int) -> Array:
    vector = rng.normal(size=dimensions)
    return vector / np.linalg.norm(vector)
