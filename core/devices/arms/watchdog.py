"""The inside of an arm's process: it carries out the newest order, and stops the arm when that expires."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from core.arrays import Array
from core.devices.causes import DeviceCause
from core.devices.drivers import ArmReading, DriverContext, Refused
from core.devices.settings import ArmSettings
from core.errors import DeviceError
from core.geometry import Pose

MAX_LIFETIME_S = 0.08  # of a target, whatever it asks for


@dataclass(frozen=True, eq=False)
class Target:
    base_from_tool: Pose | None  # None lets a hand guide the arm
    stiffness: Array | None
    expires: float
    wrench: Array | None = None

    @property
    def finite(self) -> bool:
        numbers = self.base_from_tool.matrix if self.base_from_tool else 0, self.stiffness, self.wrench
        return not np.isnan(self.expires) and all(np.isfinite(part).all() for part in numbers if part is not None)


class Stop:
    pass


class Acknowledge:
    pass


@dataclass(frozen=True)
class SetOutput:
    number: int
    on: bool


Order = Target | Stop | Acknowledge | SetOutput


@dataclass(frozen=True, eq=False)
class ArmReport:
    reading: ArmReading
    acknowledged: int  # how many of those orders have been carried out
    following: bool  # since before this reading's time


class Watchdog:
    """A `Host`."""

    def __init__(self, settings: ArmSettings) -> None:
        self._settings = settings
        self._expires: float | None = None  # None while the arm holds
        self._fault: DeviceError | None = None
        self._acknowledged = 0

    def identify(self, context: DriverContext) -> str:
        self._driver = self._settings.open(context)
        return self._driver.serial

    def power_up(self) -> None:
        self._driver.power_up()

    def cycle(self, orders: list[Order], now: float) -> ArmReport | None:
        target, following = None, self._expires is not None
        for order in orders:
            if isinstance(order, Target):
                target = None if self._fault else order  # an older one that was still waiting is dropped
            else:
                target = None if isinstance(order, Stop) else target
                self._attempt(self._carry_out, order)
        if target:
            self._attempt(self._follow, target, now)
        if self._expires is not None and now > self._expires:
            self.hold()
        if not (reading := self._driver.read()):
            return None
        if reading.fault:
            self._latch(reading.fault)
        return ArmReport(replace(reading, fault=self._fault), self._acknowledged, following)

    def hold(self) -> None:
        if self._expires is not None:
            self._expires = None
            self._driver.hold()

    def _attempt(self, action: Callable[..., None], *arguments: object) -> None:
        try:
            action(*arguments)
        except Refused as refusal:
            self._latch(refusal)

    def _carry_out(self, order: Order) -> None:
        match order:
            case Stop():
                self.hold()
            case Acknowledge():
                self._fault, self._acknowledged = None, self._acknowledged + 1
                self._driver.acknowledge()
            case SetOutput(number, on):
                self._driver.set_output(number, on)

    def _follow(self, target: Target, now: float) -> None:
        if not target.finite:
            raise Refused("A command was not a number.", DeviceCause.COMMAND_INVALID)
        if target.expires < now:
            return
        self._expires = min(target.expires, now + MAX_LIFETIME_S)
        if target.base_from_tool and target.stiffness is not None and target.wrench is not None:
            self._driver.exert(target.base_from_tool, target.stiffness, target.wrench, now)
        elif target.base_from_tool:
            self._driver.follow(target.base_from_tool, target.stiffness, now)
        else:
            self._driver.hand_guide()

    def _latch(self, fault: DeviceError) -> None:
        self._fault = self._fault or fault
        self.hold()
