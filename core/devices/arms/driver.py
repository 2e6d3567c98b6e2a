"""What an arm's own process asks of the vendor's library."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

from core.arrays import Array
from core.errors import DeviceError
from core.geometry import Pose

Say = Callable[[float, str], None]  # how much of the way to readiness is done, and what comes next
LINK_LOST = "The link to the arm is lost. Check its cable and controller, then press Reconnect in Setup."


class Refused(DeviceError):
    """The arm is still there, but will not move until its fault is acknowledged."""


@dataclass(frozen=True, eq=False)
class Reading:
    base_from_tool: Pose
    wrench: Array | None
    fault: str | None
    holding: bool
    inputs: int = 0  # a bit for each


class ArmDriver(Protocol):
    """Ready to move once it is made. Calls may block. Any error but `Refused` ends the connection."""

    serial: str

    def read(self) -> Reading | None:
        """None if the arm has sent nothing new."""

    def follow(self, base_from_tool: Pose, stiffness: Array | None, now: float) -> None:
        """Head for a pose near by, in place of the last one."""

    def go_limp(self) -> None: ...

    def hold(self) -> None: ...

    def acknowledge(self) -> None: ...

    def grip(self, closed: bool) -> None: ...

    def set_output(self, number: int, on: bool) -> None: ...
