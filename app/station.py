"""The station: the cell's devices, the thread that controls the arm at 100 Hz, and the vision worker."""

from __future__ import annotations

import logging
from concurrent.futures import Future
from dataclasses import dataclass
from threading import Lock, Thread

from app.vision_worker import VisionWorker
from core.assembly.activity import PERIOD, Activity, Stopped
from core.assembly.loop import ControlLoop
from core.errors import BadInput, PegwrightError
from core.geometry import Pose
from core.sim.cell import Cell
from core.sim.real_time import RealTime

log = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False)
class Status:
    """For lamps and buttons."""

    simulated: bool
    stopped: str | None  # why, until Reset
    doing: str | None  # None while the arm is idle
    camera_fault: str | None
    base_from_tool: Pose

    @property
    def why_not_start(self) -> str | None:
        if self.stopped:
            return f"{self.stopped} Press Reset before moving the arm."
        return None if self.doing is None else "The arm is busy. Wait for it, or press Stop."


class Station:
    """Running from the moment it is made until `close`. Every method may be called from any thread; none blocks.

    `vision` gives frames and results. `rig`, `board` and `stage` are the cell's.
    """

    def __init__(self, cell: Cell | None = None) -> None:
        cell = cell or Cell()
        self.rig, self.board, self.stage = cell.rig, cell.board, cell.stage
        self._robot, self._clock = cell.robot, RealTime(cell)
        self._loop = ControlLoop(cell.robot, cell.gripper)
        self._lock = Lock()
        self._running: tuple[Activity, Future[None]] | None = None
        self._closing = False
        self.vision = VisionWorker(cell.camera, self._loop.pose_at, cell.overview)
        self._thread = Thread(target=self._run, name="station")
        self._thread.start()

    def status(self) -> Status:
        running = self._running
        doing = running[0].doing if running else None
        return Status(True, self._robot.latch, doing, self.vision.fault, self._loop.state.base_from_tool)

    def run(self, activity: Activity) -> Future[None]:
        """Begin an activity, or raise `BadInput` if the arm is stopped or busy.

        Poll the future, which ends with None, `Failed` or `Stopped`. Its callbacks would hold up the arm's thread.
        """
        with self._lock:
            if reason := self.status().why_not_start:
                raise BadInput(reason)
            outcome: Future[None] = Future()
            outcome.set_running_or_notify_cancel()
            self._running = activity, outcome
            self.vision.serve(activity)
            return outcome

    def stop(self, reason: str = "Stop was pressed.") -> None:
        """Stop the arm now, from the calling thread, and latch."""
        self._robot.stop(reason)
        with self._lock:
            self._end(Stopped(self._robot.latch or reason))

    def reset(self) -> None:
        """Clear the latch. Nothing moves, and what was stopped does not carry on."""
        with self._lock:
            if latch := self._robot.latch:
                self._end(Stopped(latch))
                self._robot.reset()

    def close(self) -> None:
        """Stop the arm and wait for both threads. It may be called twice."""
        self.stop("The program was closed.")
        self._closing = True
        self._clock.close()
        self._thread.join()
        self.vision.close()

    def _run(self) -> None:
        while not self._closing:
            with self._lock:
                self._tick()
            self._clock.wait(PERIOD)

    def _tick(self) -> None:
        sight = self.vision.latest
        from_wrist = sight if sight and sight.base_from_tool else None
        try:
            if not self._loop.tick(self._running[0] if self._running else None, from_wrist):
                self._end(None)
        except PegwrightError as error:
            self._end(error)
        except Exception as error:  # a fault of ours must still leave the arm stopped and the window told
            log.exception("The control loop failed")
            self._robot.stop(f"The program met an error: {error}.")
            self._end(Stopped(self._robot.latch))

    def _end(self, error: PegwrightError | None) -> None:
        if not self._running:
            return
        outcome, self._running = self._running[1], None
        self.vision.serve(None)
        if error:
            outcome.set_exception(error)
        else:
            outcome.set_result(None)
