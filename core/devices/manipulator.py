"""A real arm with its gripper, force sensor and I/O, as the station sees them. Each driver has its own process."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass
from math import inf
from operator import methodcaller
from threading import Lock
from typing import Any

from core.arrays import Array
from core.devices.abilities import Abilities
from core.devices.arms.watchdog import Acknowledge, ArmReport, SetOutput, Stop, Target, Watchdog
from core.devices.causes import DeviceCause
from core.devices.drivers import DriverContext, IoReading
from core.devices.process import HUNG_AFTER_S, DriverProcess
from core.devices.protocols import COMMAND_LIFETIME_S, SWITCH_TIMEOUT_S, Clock, Drive, Gripper, RobotState, Signals
from core.devices.registry import DeviceChoice
from core.devices.settings import ForceSensorSettings, GripperSettings, IoSettings
from core.errors import BadInput
from core.geometry import Pose
from core.progress import Progress

MAX_IO_AGE_S = 1.0


class Manipulator:
    """A `Robot`, for any thread: put a `Guard` round it. A fault of any of its devices is a fault of the arm."""

    def __init__(
        self,
        choice: DeviceChoice,
        clock: Clock,
        password: str = "",
        progress: Progress | None = None,
        approve: Callable[[str], object] = lambda serial: None,
    ) -> None:
        """It may take a minute. `approve` gets the arm's serial number, and may raise before anything is powered."""
        self.abilities, progress = choice.abilities(), progress or Progress()
        assert choice.arm and choice.gripper
        for settings in filter(None, (choice.arm, choice.gripper, choice.force_sensor, choice.io)):
            settings.require_library()
        self._clock, self._address = clock, choice.arm.address
        self._accessories: list[tuple[DriverProcess[Any], float]] = []  # each with its reading's greatest age in a move
        self._lock, self._acknowledged = Lock(), 0
        self._commanded = -inf  # the time of the last target, until a stop
        self._began = -inf  # the present move
        self._resources = ExitStack()
        with self._resources:  # a process that was left open would outlive the window
            self._arm = DriverProcess[ArmReport]("arm", choice.arm.title, Watchdog(choice.arm), clock)
            self._resources.callback(self._arm.close)
            self.serial = self._arm.identify(self._address, password, progress.stretch(0, 0.1))
            approve(self.serial)
            self._io = choice.io and self._open("I/O module", choice.io, MAX_IO_AGE_S, progress.stretch(0.1, 0.15))
            self._sensor = choice.force_sensor and self._open(
                "force sensor", choice.force_sensor, COMMAND_LIFETIME_S, progress.stretch(0.15, 0.2)
            )
            self._arm.power_up(progress.stretch(0.2, 0.8))
            tool = self.abilities.tool.on_arm(self._arm.report().reading.reading.flange_from_tool)
            self.abilities = self.abilities.model_copy(update={"tool": tool})
            unreserved = self.abilities.model_copy(update={"reserved_outputs": ()})
            self.signals: Signals = _Lines(self.abilities, self._read_io, self._set_output)
            # Last, since a gripper may be reached through the arm's controller. It reads nothing while it closes.
            self.gripper: Gripper = choice.gripper.wired_to(
                _Lines(unreserved, self._read_io, self._set_output)
            ) or _DrivenGripper(self._open("gripper", choice.gripper, inf, progress.stretch(0.8, 1)))
            self._resources = self._resources.pop_all()

    def state(self) -> RobotState:
        report = self._arm.report()
        reading, now = report.reading.reading, self._clock.now()
        fault = report.failure or (reading.fault if report.reading.acknowledged == self._acknowledged else None)
        wrench, moving = reading.wrench, now <= self._commanded + COMMAND_LIFETIME_S
        started = (report.reading.following and report.time >= self._began) or now > self._began + SWITCH_TIMEOUT_S
        drive = Drive.HOLDING if not moving else Drive.FOLLOWING if started else Drive.STARTING
        for process, max_age_s in self._accessories:
            fault = fault or process.report(max_age_s if moving else max(max_age_s, HUNG_AFTER_S)).failure
        if self._sensor:
            wrench = (self._sensor.report().reading.reshape(2, 3) @ reading.base_from_tool.rotation.T).ravel()
        return RobotState(report.time, reading.base_from_tool, wrench, fault, reading.joint_margins, drive)

    def command(
        self, base_from_tool: Pose, stiffness: Array | None, expires: float, wrench: Array | None = None
    ) -> None:
        self._move(Target(base_from_tool, stiffness, expires, wrench))

    def hand_guide(self, expires: float) -> None:
        self._move(Target(None, None, expires))

    def stop(self) -> None:
        with self._lock:
            # A latched guard stops at every tick, which would fill the pipe to a process that hangs.
            if self._commanded != -inf:
                self._commanded = -inf
                self._arm.send(Stop())

    def acknowledge(self) -> None:
        self._acknowledged += 1
        self._arm.send(Acknowledge())

    def close(self) -> None:
        """Stop the arm and end the processes. What the gripper holds stays held. It may be called twice."""
        self.stop()
        self._resources.close()

    def _move(self, target: Target) -> None:
        with self._lock:
            if (now := self._clock.now()) > self._commanded + COMMAND_LIFETIME_S:
                self._began = now
            self._commanded = now
            self._arm.send(target)

    def _open(self, role: str, settings: Accessory, max_age_s: float, progress: Progress) -> DriverProcess[Any]:
        process = DriverProcess[Any](role, settings.title, _AccessoryHost(settings), self._clock)
        self._resources.callback(process.close)
        process.identify(self._address, "", progress.stretch(0, 0.9))
        process.power_up(progress.stretch(0.9, 1))
        self._accessories.append((process, max_age_s))
        return process

    def _read_io(self) -> IoReading:
        return self._io.report().reading if self._io else self._arm.report().reading.reading.io or IoReading()

    def _set_output(self, number: int, on: bool) -> None:
        if self._io:
            self._io.send(methodcaller("set_output", number, on))
        else:
            self._arm.send(SetOutput(number, on))


Accessory = GripperSettings | ForceSensorSettings | IoSettings


class _AccessoryHost:
    """A `Host` whose orders are calls of the driver."""

    def __init__(self, settings: Accessory) -> None:
        self._settings = settings

    def identify(self, context: DriverContext) -> str:
        self._driver = self._settings.open(context)
        return ""

    def power_up(self) -> None:
        pass

    def cycle(self, orders: list[Callable[[object], object]], now: float) -> object:
        for order in orders:
            order(self._driver)
        return self._driver.read()

    def hold(self) -> None:
        pass


@dataclass(frozen=True)
class _DrivenGripper:
    process: DriverProcess[bool]

    def grip(self) -> None:
        self.process.send(methodcaller("grip", True))

    def release(self) -> None:
        self.process.send(methodcaller("grip", False))

    def holding(self) -> bool:
        return self.process.report().reading


@dataclass(frozen=True)
class _Lines:
    """`Signals` that refuse a line which the cell lacks."""

    abilities: Abilities
    read: Callable[[], IoReading]
    write: Callable[[int, bool], None]

    def input(self, number: int) -> bool:
        self._require(number, output=False)
        return bool(self.read().inputs >> number & 1)

    def output(self, number: int) -> bool:
        self._require(number, output=False)
        return bool(self.read().outputs >> number & 1)

    def set_output(self, number: int, on: bool) -> None:
        self._require(number, output=True)
        self.write(number, on)

    def _require(self, number: int, *, output: bool) -> None:
        if reason := self.abilities.why_no_signal(number, output=output):
            raise BadInput(reason, DeviceCause.NO_SUCH_SIGNAL)
