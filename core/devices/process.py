"""A driver in a process of its own, since vendors' libraries can abort, or block while they hold the GIL."""

from __future__ import annotations

import atexit
import ctypes
import logging
import os
import pickle
import signal
from contextlib import ExitStack, suppress
from dataclasses import dataclass, replace
from multiprocessing import get_context, parent_process
from multiprocessing.connection import Connection
from multiprocessing.sharedctypes import RawArray
from struct import Struct
from threading import Lock, Thread
from time import monotonic, sleep
from traceback import format_exc
from typing import Any, Generic, Protocol, TypeVar
from zlib import crc32

from core.devices.causes import DeviceCause
from core.devices.drivers import DriverContext
from core.devices.protocols import Clock
from core.errors import DeviceError
from core.progress import Progress

POLL_PERIOD_S = 0.004  # between readings; an order is seen at once
CONNECT_STEP_TIMEOUT_S = 90.0
CLOSE_TIMEOUT_S = 5.0
BRAKES_TIMEOUT_S = 20.0  # cancelled while they open, the process must still hand back control of the arm
HUNG_AFTER_S = 3.0  # without a reading
MAILBOX_BYTES, MAX_TRACE_CHARS = 8192, 1500
# The vendors' libraries report a lost link by other exceptions, so these are the driver's own.
PROGRAMMING_ERRORS = TypeError, ValueError, LookupError, AttributeError, ArithmeticError, AssertionError
_HEADER = Struct("II")  # length and checksum

Reading = TypeVar("Reading")

log = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False)
class Report(Generic[Reading]):
    time: float
    reading: Reading
    failure: DeviceError | None = None  # that has ended the process
    trace: str = ""  # of that, for the station's log


class Mailbox(Generic[Reading]):
    """The newest report, in shared memory. With no lock and no queue, neither side can hold the other up."""

    def __init__(self) -> None:
        self._shared = RawArray(ctypes.c_char, MAILBOX_BYTES)
        self._newest: Report[Reading] | None = None

    def put(self, report: Report[Reading]) -> None:
        body = pickle.dumps(report)
        self._shared.raw = _HEADER.pack(len(body), crc32(body)) + body

    def get(self) -> Report[Reading] | None:
        """Caught in the middle of a `put`, it gives what it gave last."""
        copy = self._shared.raw
        length, checksum = _HEADER.unpack_from(copy)
        body = copy[_HEADER.size : _HEADER.size + length]
        if body and crc32(body) == checksum:
            self._newest = pickle.loads(body)
        return self._newest


class Host(Protocol):
    """Runs a driver inside its process."""

    def identify(self, context: DriverContext) -> str:
        """Open the driver, and give the device's serial number if it has one."""

    def power_up(self) -> None: ...

    def cycle(self, orders: list[Any], now: float) -> object:
        """Carry them out, and give a reading, or None if there is no new one."""

    def hold(self) -> None: ...


class DriverProcess(Generic[Reading]):
    """The station's end, for any thread. `clock` must read the same in another process."""

    def __init__(self, role: str, title: str, host: Host, clock: Clock) -> None:
        self._role, self._title, self._clock = role, title, clock
        self._mailbox, self._lock = Mailbox[Reading](), Lock()
        self._failure_logged = False
        spawn = get_context("spawn")
        self._pipe, far_end = spawn.Pipe()
        # Not a daemon, which would be killed at exit before it could stop an arm.
        self._process = spawn.Process(target=_serve, args=(far_end, self._mailbox, role, host, clock), name=role)
        self._process.start()
        far_end.close()
        atexit.register(self.close)

    def identify(self, arm_address: str, password: str, progress: Progress) -> str:
        return self._request((arm_address, password), progress)

    def power_up(self, progress: Progress) -> None:
        self._request(None, progress)
        while not self._mailbox.get():  # only if the first read met a write
            pass

    def send(self, order: object) -> None:
        with self._lock, suppress(OSError):  # the process has ended, which `report` tells
            self._pipe.send(order)

    def report(self, max_age_s: float = HUNG_AFTER_S) -> Report[Reading]:
        """A programming error in the driver is raised here once, like one in the station's own process."""
        report = self._mailbox.get()
        assert report, "it has been powered up"
        if report.failure and not self._failure_logged:
            self._failure_logged = True
            log.warning("The %s's process has ended:\n%s", self._role, report.trace)
            if report.failure.cause is DeviceCause.DRIVER_FAILED:
                raise RuntimeError(f"in the {self._role}'s process, {report.trace.splitlines()[-1]}")
        age = self._clock.now() - report.time
        if not report.failure and (age > max_age_s or (age > 10 * POLL_PERIOD_S and not self._process.is_alive())):
            return replace(report, failure=link_lost(self._role))
        return report

    def close(self) -> None:
        """An arm stops first. What a gripper holds stays held. It may be called twice."""
        atexit.unregister(self.close)
        with self._lock:
            self._pipe.close()
        report = self._mailbox.get()
        hung = report and not report.failure and self._clock.now() - report.time > HUNG_AFTER_S
        self._process.join(0 if hung else CLOSE_TIMEOUT_S if report else BRAKES_TIMEOUT_S)
        self._process.kill()
        self._process.join()

    def _request(self, message: object, progress: Progress) -> str:
        step, deadline = (0.0, f"Connecting the {self._role}"), monotonic() + CONNECT_STEP_TIMEOUT_S
        progress.report(*step)  # which raises once it is cancelled, before the device has been asked
        with suppress(EOFError, ConnectionError):
            self._pipe.send(message)
            while monotonic() < deadline:
                match self._pipe.recv() if self._pipe.poll(0.1) else None:
                    case DeviceError() as error:
                        raise error
                    case str(answer):
                        return answer
                    case (share, doing):
                        step, deadline = (share, doing), monotonic() + CONNECT_STEP_TIMEOUT_S
                progress.report(*step)
        raise DeviceError(
            f"The {self._title} did not get past this step: {step[1]}. Check its cable and address, and restart it.",
            DeviceCause.NO_ANSWER,
        )


def link_lost(role: str) -> DeviceError:
    message = f"The link to the {role} is lost. Check its cable and controller, then connect again."
    return DeviceError(message, DeviceCause.LINK_LOST)


def _serve(station: Connection, mailbox: Mailbox[object], role: str, host: Host, clock: Clock) -> None:
    """The driver's process. It ends when the station hangs up, as a killed one does too."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl+C is the station's to handle
    Thread(target=_end_with_station, daemon=True).start()

    def cycle(orders: list[object]) -> None:
        if (reading := host.cycle(orders, now := clock.now())) is not None:
            mailbox.put(Report(now, reading))

    with suppress(EOFError, ConnectionError), ExitStack() as resources:
        try:
            address, password = station.recv()
            station.send(host.identify(DriverContext(address, password, lambda *step: station.send(step), resources)))
            station.recv()
            host.power_up()
            while not mailbox.get():
                cycle([])
        except DeviceError as error:
            station.send(error)
            return
        station.send("ready")
        try:
            connected = True
            while connected:
                orders, connected = _receive(station)
                cycle(orders)
        except Exception as error:
            if last := mailbox.get():
                mailbox.put(replace(last, failure=_failure(role, error), trace=format_exc()[-MAX_TRACE_CHARS:]))
        finally:
            with suppress(Exception):  # with the link gone, an arm stops for want of commands
                host.hold()


def _receive(station: Connection) -> tuple[list[object], bool]:
    """The orders that wait, and whether the station is still there."""
    orders = []
    try:
        station.poll(POLL_PERIOD_S)
        while station.poll():
            orders.append(station.recv())
    except (EOFError, ConnectionError):
        return orders, False
    return orders, True


def _failure(role: str, error: Exception) -> DeviceError:
    if isinstance(error, DeviceError):
        return error
    if isinstance(error, PROGRAMMING_ERRORS):
        return DeviceError(f"The {role}'s driver met an error. Connect again.", DeviceCause.DRIVER_FAILED)
    return link_lost(role)


def _end_with_station() -> None:
    """On a cut cable, libfranka waits for ever for the answer to its stop."""
    if station := parent_process():
        station.join()
        sleep(CLOSE_TIMEOUT_S)
        os._exit(1)
