"""A real arm, as the station sees it. Its library runs in another process, since these can abort or hold the GIL."""

from __future__ import annotations

import atexit
import logging
from contextlib import suppress
from multiprocessing import get_context
from threading import Lock
from time import monotonic

from core.arrays import Array
from core.devices.arms.driver import LINK_LOST
from core.devices.arms.watchdog import (
    CLOSING_PATIENCE,
    DRIVER_FAILED,
    Acknowledge,
    Grip,
    Move,
    Order,
    Output,
    Report,
    Stop,
    serve,
)
from core.devices.choices import ArmChoice, AuboChoice
from core.devices.guard import COMMAND_LIFETIME_S
from core.devices.mailbox import Mailbox
from core.devices.protocols import Clock, RobotState
from core.errors import BadInput, DeviceError
from core.geometry import Pose
from core.progress import Progress

GIVEN_UP = 3.0  # seconds without a reading, after which even an idle arm counts as lost
STEP_PATIENCE = 90.0  # for each step to readiness
BRAKES_PATIENCE = 20.0  # cancelled while they open, the process must still hand back control of the arm

log = logging.getLogger(__name__)


class ArmProcess:
    """A `Robot`, a `Gripper` and `Signals`, for any thread. `clock` must read the same in another process."""

    def __init__(self, choice: ArmChoice, clock: Clock, password: str, progress: Progress) -> None:
        self.abilities = choice.abilities
        self._choice, self._clock = choice, clock
        self._reports: Mailbox[Report | None] = Mailbox(None)
        self._lock = Lock()
        self._moving = self._end_logged = False
        self._acknowledged = 0
        context = get_context("spawn")
        self._orders, far_end = context.Pipe()
        # Not a daemon, which would be killed at exit before it could stop the arm.
        self._process = context.Process(target=serve, args=(far_end, self._reports, choice, clock), name="arm")
        self._process.start()
        far_end.close()
        atexit.register(self.close)
        try:
            self.serial = self._await_readiness(password, progress)
        except BaseException:
            self.close()
            raise

    def state(self) -> RobotState:
        """An error of the program in the arm's process is raised here once, like one in the station's own."""
        report = self._report()
        if report.ended and not self._end_logged:
            self._end_logged = True
            log.warning("The arm's process has ended:\n%s", report.trace)
            if report.reading.fault == DRIVER_FAILED:
                raise RuntimeError(f"in the arm's process, {report.trace.splitlines()[-1]}")
        reading, silence = report.reading, self._clock.now() - report.time
        fault = reading.fault if report.ended or report.acknowledged == self._acknowledged else None
        if not report.ended and silence > COMMAND_LIFETIME_S and (silence > GIVEN_UP or not self._process.is_alive()):
            fault = LINK_LOST
        return RobotState(report.time, reading.base_from_tool, reading.wrench, fault)

    def command(self, base_from_tool: Pose, stiffness: Array | None, expires: float) -> None:
        self._send(Move(base_from_tool, stiffness, expires))

    def hand_guide(self, expires: float) -> None:
        self._send(Move(None, None, expires))

    def stop(self) -> None:
        self._send(Stop())

    def acknowledge(self) -> None:
        self._acknowledged += 1
        self._send(Acknowledge())

    def grip(self) -> None:
        self._send(Grip(True))

    def release(self) -> None:
        self._send(Grip(False))

    def holding(self) -> bool:
        return self._report().reading.holding

    def input(self, number: int) -> bool:
        self._require_signal(number)
        return bool(self._report().reading.inputs >> number & 1)

    def set_output(self, number: int, on: bool) -> None:
        self._require_signal(number)
        if isinstance(self._choice, AuboChoice) and number == self._choice.suction_output:
            raise BadInput(f"Output {number} switches the suction. Choose another for this signal.")
        self._send(Output(number, on))

    def close(self) -> None:
        """Stop the arm and end its process. What it holds stays held. It may be called twice."""
        atexit.unregister(self.close)
        with self._lock:
            self._orders.close()
        report = self._reports.get()
        hung = report and not report.ended and self._clock.now() - report.time > GIVEN_UP
        self._process.join(0 if hung else CLOSING_PATIENCE if report else BRAKES_PATIENCE)
        self._process.kill()
        self._process.join()

    def _await_readiness(self, password: str, progress: Progress) -> str:
        step, due = (0.0, "Starting the driver"), monotonic() + STEP_PATIENCE
        with suppress(EOFError, ConnectionError):
            self._orders.send(password)
            while monotonic() < due:
                progress.report(*step)
                match self._orders.recv() if self._orders.poll(0.1) else None:
                    case DeviceError() as error:
                        raise error
                    case str(serial):
                        return serial
                    case (share, doing):
                        step, due = (share, doing), monotonic() + STEP_PATIENCE
        raise DeviceError(
            f"The {self._choice.title} at {self._choice.address} did not get past this step: {step[1]}. "
            "Check its cable and address, and restart its controller."
        )

    def _report(self) -> Report:
        report = self._reports.get()
        while not report:  # only if the first look met a write
            report = self._reports.get()
        return report

    def _send(self, order: Order) -> None:
        with self._lock:
            # A latched guard says Stop at every tick, which would fill the pipe to a process that hangs.
            if isinstance(order, Stop) and not self._moving:
                return
            if isinstance(order, Move | Stop):
                self._moving = isinstance(order, Move)
            with suppress(OSError):  # the process has ended, which `state` reports
                self._orders.send(order)

    def _require_signal(self, number: int) -> None:
        if not 0 <= number < self.abilities.signals:
            have = f"0 to {self.abilities.signals - 1}" if self.abilities.signals else "none"
            raise BadInput(f"The {self._choice.title} has no signal {number}: it has {have}. Change the job's signals.")
