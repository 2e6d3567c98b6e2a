"""What the rest of the program may ask of a device, simulated or real."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Protocol

from core.arrays import Array, Image
from core.geometry import Pose


class Clock(Protocol):
    def now(self) -> float:
        """The cell's time in seconds."""

    def wait(self, seconds: float) -> None:
        """Let time pass. In the simulated cell nothing else does."""


@dataclass(frozen=True, eq=False)
class Frame:
    image: Image
    time: float  # of the exposure, by the cell's clock
    depth: Array | None = None  # (height, width) float32 metres along the optical axis; 0 where unknown
    name: str = ""  # of the file that it came from, if any


class Camera(Protocol):
    def read(self) -> Frame | None:
        """A frame newer than the last one read, or None once a recording has ended. Raises `DeviceError`."""

    def close(self) -> None: ...


@dataclass(frozen=True, eq=False)
class RobotState:
    time: float
    base_from_tool: Pose
    wrench: Array | None  # (6,) force and torque on the tool, in the base's axes
    fault: str | None = None


class Robot(Protocol):
    """No call blocks."""

    def state(self) -> RobotState: ...

    def command(self, base_from_tool: Pose, stiffness: Array | None, expires: float) -> None:
        """Head for a pose until the time `expires`, then hold. `stiffness` is (6,), or None for a rigid arm."""

    def stop(self) -> None: ...


class Gripper(Protocol):
    def grip(self) -> None: ...

    def release(self) -> None: ...

    def holding(self) -> bool: ...
