"""What a driver implements. Its calls may block: each runs in a process or thread apart from the control loop."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass

from core.arrays import Array
from core.devices.causes import DeviceCause
from core.devices.protocols import Exposure
from core.errors import DeviceError
from core.geometry import Intrinsics, Pose
from core.imaging import Frame

FRAME_TIMEOUT_MS = 1500


class Refused(DeviceError):
    """The arm is still there, but will not move until its fault is acknowledged."""


@dataclass(frozen=True)
class DriverContext:
    arm_address: str
    password: str  # of the arm's user; only the arm's own driver gets it
    report: Callable[[float, str], None]  # the share of connecting that is done, and what comes next
    resources: ExitStack  # closed when the device is disconnected


@dataclass(frozen=True)
class IoReading:
    """A bit for each line."""

    inputs: int = 0
    outputs: int = 0


@dataclass(frozen=True, eq=False)
class ArmReading:
    base_from_tool: Pose
    wrench: Array | None = None  # (6,) force and torque on the tool, in the base's axes
    fault: DeviceError | None = None
    io: IoReading | None = None
    joint_margins: Array | None = None  # the angle from each joint to the nearer of its limits
    flange_from_tool: Pose | None = None  # the frame that its controller has been set to report


class ArmDriver(ABC):
    """Making it must move and power nothing. Any error but `Refused` ends the connection."""

    serial: str  # tells this arm from others of its kind

    @abstractmethod
    def power_up(self) -> None:
        """Open the brakes, and get ready to move."""

    @abstractmethod
    def read(self) -> ArmReading | None:
        """None if the arm has sent nothing new."""

    @abstractmethod
    def follow(self, base_from_tool: Pose, stiffness: Array | None, now: float) -> None:
        """Head for a pose near by, in place of the last one. Only an arm that `yields` is given a stiffness."""

    @abstractmethod
    def hold(self) -> None:
        """Stop, and stay there."""

    @abstractmethod
    def acknowledge(self) -> None:
        """Clear a fault whose cause has gone. Nothing may move."""

    def exert(self, base_from_tool: Pose, stiffness: Array, wrench: Array, now: float) -> None:
        """As `follow`, with a wrench (6,) in the tool's axes besides the spring's."""
        raise Refused("This arm cannot exert a set force, so it cannot insert.", DeviceCause.COMMAND_INVALID)

    def hand_guide(self) -> None:
        raise Refused("This arm cannot be guided by hand. Jog it instead.", DeviceCause.COMMAND_INVALID)

    def set_output(self, number: int, on: bool) -> None:
        raise Refused("This arm has no digital outputs.", DeviceCause.NO_SUCH_SIGNAL)


class GripperDriver(ABC):
    @abstractmethod
    def read(self) -> bool:
        """Whether it holds a part."""

    @abstractmethod
    def grip(self, closed: bool) -> None: ...


class ForceSensorDriver(ABC):
    @abstractmethod
    def read(self) -> Array:
        """(6,) force and torque on the tool, in the axes and about the origin of the frame that the arm reports."""


class IoDriver(ABC):
    @abstractmethod
    def read(self) -> IoReading: ...

    @abstractmethod
    def set_output(self, number: int, on: bool) -> None: ...


class CameraDriver(ABC):
    """Streaming once it is made. Every failure is a `DeviceError`."""

    factory_lens: Intrinsics | None = None
    latency_s: float  # from the middle of the exposure to the quickest delivery, as well as it is known

    @abstractmethod
    def grab(self) -> Frame:
        """With its time by the camera's own clock."""

    @abstractmethod
    def expose(self, exposure: Exposure) -> None: ...

    @abstractmethod
    def close(self) -> None: ...
