"""Running the cell at the pace of the wall clock, with its camera on another thread."""

from __future__ import annotations

from threading import Event
from time import monotonic, sleep

from core.devices import Clock
from core.errors import Cancelled, GeneralCause
from core.sim.devices.camera import SimCamera

MAX_CATCH_UP_S = 0.1  # of lateness; more is let go
MAX_UNREAD_FRAMES = 3
READER_TIMEOUT_S = 1.0  # after which a reader counts as gone


class RealTime:
    """A `Clock`. On a computer too busy to draw every frame, the cell's time slows down.

    Drawing is a cost that a real camera does not have, so it must not make frames stale.
    """

    def __init__(self, cell: Clock, camera: SimCamera) -> None:
        self._cell, self._camera = cell, camera
        self._due = monotonic()
        self._read_at = -READER_TIMEOUT_S
        self._ticked = Event()
        self._closed = False
        camera.wait = self._await_tick

    def now(self) -> float:
        return self._cell.now()

    def wait(self, seconds: float) -> None:
        self._due = max(self._due + seconds, monotonic() - MAX_CATCH_UP_S)
        sleep(max(self._due - monotonic(), 0))
        while (
            self._camera.unread >= MAX_UNREAD_FRAMES
            and monotonic() - self._read_at < READER_TIMEOUT_S
            and not self._closed
        ):
            sleep(seconds / 2)
        self._cell.wait(seconds)
        if self._camera.unread < MAX_UNREAD_FRAMES:
            self._read_at = monotonic()
        self._ticked.set()

    def close(self) -> None:
        """Release whoever waits for a frame."""
        self._closed = True

    def _await_tick(self, seconds: float) -> None:
        if self._closed:
            raise Cancelled("The cell was shut down.", GeneralCause.CANCELLED)
        self._ticked.wait(seconds)
        self._ticked.clear()
