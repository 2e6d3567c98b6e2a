"""The thread that controls one arm at 100 Hz."""

from __future__ import annotations

import logging
from concurrent.futures import Future
from dataclasses import replace
from threading import RLock, Thread

from app.runtime.cell_setup import CellSetup
from app.runtime.safety_net import SafetyNet
from app.runtime.vision_worker import VisionWorker
from core.devices import Clock, DeviceCause, Gripper, Guard, Stopped
from core.errors import Cause, PegwrightError
from core.motion import PERIOD_S, Activity, ControlLoop, TaughtLayout

log = logging.getLogger(__name__)


class ArmWorker:
    """Running from `start` until `close`. Call it from any thread."""

    def __init__(
        self, robot: Guard, gripper: Gripper, clock: Clock, vision: VisionWorker, setup: CellSetup, net: SafetyNet
    ) -> None:
        self._robot, self._clock, self._vision, self._net = robot, clock, vision, net
        self._lock = RLock()
        self._running: tuple[Activity, Future[None]] | None = None
        self._closing = False
        self.fit(setup)
        self.loop = ControlLoop(robot, gripper)
        self._thread = Thread(target=self._run, name="station")

    def start(self) -> None:
        self._thread.start()

    @property
    def latch(self) -> Stopped | None:
        return self._robot.latch

    @property
    def activity(self) -> Activity | None:
        running = self._running
        return running[0] if running else None

    def fit(self, setup: CellSetup) -> None:
        """Take up the boxes and the TCP, between two ticks."""
        with self._lock:
            self._taught = setup.taught
            self._robot.flange_from_tool = setup.calibration.flange_from_tool

    def begin(self, activity: Activity) -> Future[None]:
        outcome: Future[None] = Future()
        outcome.set_running_or_notify_cancel()
        with self._lock:
            boxes = (self._taught if activity.needs.within_limits else TaughtLayout()).limits
            self._robot.limits = replace(
                self._robot.limits, workspace=boxes.workspace, keep_out=boxes.keep_out, guarded=boxes.guarded
            )
            self._running = activity, outcome
            self._vision.serve(activity)
        log.info("Began %s", type(activity).__name__)
        return outcome

    def stop(self, reason: str, cause: Cause) -> None:
        try:
            self._robot.stop(reason, cause)  # before the lock, which a tick may be holding
        finally:
            with self._lock:
                self._end(self._robot.latch or Stopped(reason, cause))

    def reset(self) -> None:
        with self._lock:
            if latch := self._robot.latch:
                self._end(latch)
                self._robot.reset()
                log.info("Reset after: %s", latch)

    def close(self, reason: str) -> None:
        with self._net.catching():
            self.stop(reason, DeviceCause.STOP_REQUESTED)
        self._closing = True
        self._thread.join()

    def _run(self) -> None:
        while not self._closing:
            with self._lock, self._net.catching():
                self._tick()
            with self._net.catching():
                self._clock.wait(PERIOD_S)  # in a simulated cell, this is the physics

    def _tick(self) -> None:
        newest = self._vision.latest
        try:
            if not self.loop.tick(self.activity, newest if newest and newest.base_from_tool else None):
                self._end(None)
        except PegwrightError as error:
            self._end(error)

    def _end(self, error: PegwrightError | None) -> None:
        if not self._running:
            return
        (activity, outcome), self._running = self._running, None
        self._vision.serve(None)
        with self._net.catching():
            activity.end(error)
        log.info("Ended. %s", error or "")
        if error:
            outcome.set_exception(error)
        else:
            outcome.set_result(None)
