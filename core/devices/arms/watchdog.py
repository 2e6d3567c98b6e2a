"""The inside of an arm's process: it carries out the newest order, and stops the arm when that expires."""

from __future__ import annotations

import os
import signal
from collections.abc import Callable
from contextlib import ExitStack, suppress
from dataclasses import dataclass, replace
from multiprocessing import parent_process
from multiprocessing.connection import Connection
from threading import Thread
from time import sleep
from traceback import format_exc

import numpy as np

from core.arrays import Array
from core.devices.arms.driver import LINK_LOST, ArmDriver, Reading, Refused, Say
from core.devices.choices import ArmChoice, PandaChoice
from core.devices.mailbox import Mailbox
from core.devices.protocols import Clock
from core.errors import DeviceError
from core.geometry import Pose

BEAT = 0.004  # between readings, and between looks at the expiry; an order is seen at once
LONGEST_LIFE = 0.08  # of an order, whatever it asks for
CLOSING_PATIENCE = 5.0
LONGEST_TRACE = 1500  # characters, so that a report fits the mailbox
NOT_A_NUMBER = "A command was not a number."
DRIVER_FAILED = "The arm's driver met an error. Press Reconnect in Setup."
# The vendors' libraries tell of a lost link by other kinds, so these are the program's own.
MISTAKES = TypeError, ValueError, LookupError, AttributeError, ArithmeticError, AssertionError


@dataclass(frozen=True, eq=False)
class Move:
    base_from_tool: Pose | None  # None lets a hand guide the arm
    stiffness: Array | None
    expires: float

    @property
    def sound(self) -> bool:
        numbers = self.base_from_tool.matrix if self.base_from_tool else 0, self.stiffness
        return not np.isnan(self.expires) and all(np.isfinite(part).all() for part in numbers if part is not None)


@dataclass(frozen=True)
class Stop:
    pass


@dataclass(frozen=True)
class Acknowledge:
    pass


@dataclass(frozen=True)
class Grip:
    closed: bool


@dataclass(frozen=True)
class Output:
    number: int
    on: bool


Order = Move | Stop | Acknowledge | Grip | Output


@dataclass(frozen=True, eq=False)
class Report:
    time: float
    reading: Reading
    acknowledged: int = 0  # how many such orders have been carried out
    ended: bool = False  # no report will follow
    trace: str = ""  # of the error that has ended it, for the station's log


class Watchdog:
    def __init__(self, driver: ArmDriver, clock: Clock, reports: Mailbox[Report | None]) -> None:
        self._driver, self._clock, self._reports = driver, clock, reports
        self._expires: float | None = None  # None while the arm holds
        self._fault: str | None = None
        self._acknowledged = 0
        self.report: Report | None = None

    def beat(self, orders: list[Order]) -> None:
        now = self._clock.now()
        move = None
        for order in orders:
            if isinstance(order, Move):
                move = None if self._fault else order  # an older one that was still waiting is dropped
            else:
                move = None if isinstance(order, Stop) else move
                self._attempt(self._carry_out, order)
        if move:
            self._attempt(self._move, move, now)
        if self._expires is not None and now > self._expires:
            self.hold()
        self._read(now)

    def hold(self) -> None:
        if self._expires is not None:
            self._expires = None
            self._driver.hold()

    def _attempt(self, action: Callable[..., None], *arguments: object) -> None:
        try:
            action(*arguments)
        except Refused as refusal:
            self._latch(str(refusal))

    def _carry_out(self, order: Order) -> None:
        match order:
            case Stop():
                self.hold()
            case Acknowledge():
                self._fault, self._acknowledged = None, self._acknowledged + 1
                self._driver.acknowledge()
            case Grip(closed):
                self._driver.grip(closed)
            case Output(number, on):
                self._driver.set_output(number, on)

    def _move(self, move: Move, now: float) -> None:
        if not move.sound:
            raise Refused(NOT_A_NUMBER)
        if move.expires < now:
            return
        self._expires = min(move.expires, now + LONGEST_LIFE)
        if move.base_from_tool:
            self._driver.follow(move.base_from_tool, move.stiffness, now)
        else:
            self._driver.go_limp()

    def _read(self, now: float) -> None:
        if reading := self._driver.read():
            if reading.fault:
                self._latch(reading.fault)
            self.report = Report(now, replace(reading, fault=self._fault), self._acknowledged)
            self._reports.put(self.report)

    def _latch(self, fault: str) -> None:
        self._fault = self._fault or fault
        self.hold()


def serve(station: Connection, reports: Mailbox[Report | None], choice: ArmChoice, clock: Clock) -> None:
    """Takes the password, and answers with progress, then the arm's serial or a `DeviceError`. Then obeys orders.

    It ends when the station hangs up, as a killed one does too.
    """
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl+C is the station's to handle
    Thread(target=_end_with_station, daemon=True).start()
    with suppress(EOFError, ConnectionError), ExitStack() as opened:
        try:
            driver = _driver(choice, station.recv(), lambda *progress: station.send(progress), opened)
            watchdog = Watchdog(driver, clock, reports)
            while not watchdog.report:
                watchdog.beat([])
        except DeviceError as error:
            station.send(error)
            return
        station.send(driver.serial)
        try:
            _obey(station, watchdog)
        except Exception as error:
            reading = replace(watchdog.report.reading, fault=_fault_after(error))
            reports.put(replace(watchdog.report, reading=reading, ended=True, trace=format_exc()[-LONGEST_TRACE:]))
        finally:
            with suppress(Exception):  # with the link gone, the arm stops for want of commands
                watchdog.hold()


def _fault_after(error: Exception) -> str:
    if isinstance(error, DeviceError):
        return str(error)
    return DRIVER_FAILED if isinstance(error, MISTAKES) else LINK_LOST


def _end_with_station() -> None:
    """On a cut cable, libfranka waits for ever for the answer to its stop."""
    if station := parent_process():
        station.join()
        sleep(CLOSING_PATIENCE)
        os._exit(1)


def _obey(station: Connection, watchdog: Watchdog) -> None:
    while True:
        orders = []
        try:
            station.poll(BEAT)
            while station.poll():
                orders.append(station.recv())
        except (EOFError, ConnectionError):
            watchdog.beat([*orders, Stop()])
            return
        watchdog.beat(orders)


def _driver(choice: ArmChoice, password: str, say: Say, opened: ExitStack) -> ArmDriver:
    if isinstance(choice, PandaChoice):
        from core.devices.arms.panda import Panda

        return Panda(choice, password, say, opened)
    from core.devices.arms.aubo import Aubo

    return Aubo(choice, password, say, opened)
