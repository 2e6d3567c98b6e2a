"""What the rest of the program may ask of a device, simulated or real."""

from __future__ import annotations

from dataclasses import dataclass
from enum import Enum, auto
from math import hypot, inf
from typing import Protocol

from core.arrays import Array
from core.devices.abilities import Abilities
from core.errors import DeviceError
from core.geometry import Intrinsics, Pose
from core.imaging import Frame

COMMAND_LIFETIME_S = 0.06  # of a command, and of the reading that it rests on
SWITCH_TIMEOUT_S = 0.25  # for an arm's controller to stop and to start again, during which it sends no reading


class Clock(Protocol):
    def now(self) -> float:
        """The cell's time in seconds."""

    def wait(self, seconds: float) -> None:
        """Let time pass. In the simulated cell nothing else does."""


class Camera(Protocol):
    def read(self) -> Frame | None:
        """A frame newer than the last one read, or None once a recording has ended. Raises `DeviceError`."""

    def close(self) -> None: ...


@dataclass(frozen=True)
class CameraIdentity:
    """A calibration holds for one of these alone."""

    serial: str
    size: tuple[int, int]  # width, height


@dataclass(frozen=True)
class Exposure:
    seconds: float | None = None  # None leaves time and gain to the camera
    gain: float = 0.0  # from 0 to 1 of the camera's range

    def __post_init__(self) -> None:
        if not 0 <= self.gain <= 1 or not (self.seconds is None or 0 < self.seconds < inf):
            raise ValueError("an exposure must be a positive time, with a gain from 0 to 1")


class LiveCamera(Camera, Protocol):
    @property
    def identity(self) -> CameraIdentity: ...

    @property
    def factory_lens(self) -> Intrinsics | None:
        """The maker's calibration, if the camera holds one."""

    def expose(self, exposure: Exposure) -> None:
        """From any thread. It acts from the next `read`, as nearly as the camera allows."""


class Drive(Enum):
    HOLDING = auto()  # it stands still by its own controller
    STARTING = auto()  # it has a command, but stands still until its controller has started
    FOLLOWING = auto()


@dataclass(frozen=True, eq=False)
class RobotState:
    time: float
    base_from_tool: Pose
    wrench: Array | None  # (6,) force and torque on the tool, in the base's axes
    fault: DeviceError | None = None
    joint_margins: Array | None = None  # the angle from each joint to the nearer of its limits
    drive: Drive = Drive.FOLLOWING

    @property
    def valid_until(self) -> float:
        """No command may rest on it after this time."""
        return self.time + (COMMAND_LIFETIME_S if self.drive is Drive.FOLLOWING else SWITCH_TIMEOUT_S)

    @property
    def torque_nm(self) -> float:
        """The torque's magnitude; 0 where none is sensed."""
        return 0.0 if self.wrench is None else hypot(*self.wrench[3:])

    @property
    def force_n(self) -> float:
        """The force's magnitude; 0 where none is sensed."""
        return 0.0 if self.wrench is None else hypot(*self.wrench[:3])


class Robot(Protocol):
    """No call blocks."""

    @property
    def abilities(self) -> Abilities: ...

    def state(self) -> RobotState: ...

    def command(
        self, base_from_tool: Pose, stiffness: Array | None, expires: float, wrench: Array | None = None
    ) -> None:
        """Head for a pose until the time `expires`, then hold. `stiffness` is (6,) in the tool's axes, or rigid.

        With a stiffness, the arm also exerts `wrench`, which is (6,) in those axes.
        """

    def hand_guide(self, expires: float) -> None:
        """Go wherever a hand pushes until the time `expires`, then hold."""

    def stop(self) -> None: ...

    def acknowledge(self) -> None:
        """Clear a fault whose cause has gone, such as a protective stop. Nothing moves."""


class Gripper(Protocol):
    """No call blocks: real fingers and suction take up to a second, and `holding` follows."""

    def grip(self) -> None: ...

    def release(self) -> None: ...

    def holding(self) -> bool: ...


class Signals(Protocol):
    """Digital inputs and outputs, numbered from 0. No call blocks."""

    def input(self, number: int) -> bool: ...

    def output(self, number: int) -> bool: ...

    def set_output(self, number: int, on: bool) -> None: ...
