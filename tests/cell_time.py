"""The simulated cell's time, in the window's tests."""

from threading import Event
from time import monotonic, sleep

from core.sim import RealTime
from core.sim.real_time import MAX_UNREAD_FRAMES

STRIDE = 0.08  # of the cell's seconds, for each turn of the window
UNWATCHED = 4  # times slower than real time, while the arm is idle and nobody reads the camera
GONE = 30  # seconds, after which a window or a camera that a test has blocked is no longer waited for


class Pace:
    """While the arm is at work, the cell keeps step with its camera and the window, and not with the wall clock.

    A test therefore sees whatever lasts a third of a second in the cell, and its next click lands within `STRIDE` of
    what it saw. A quick computer outruns real time, and a busy one only takes longer.
    """

    def __init__(self):
        self.station, self.allowed, self.turned = None, STRIDE, Event()

    def clock(self, cell, camera):
        """In place of `RealTime`."""
        return PacedTime(cell, camera, self)

    def turn(self):
        """For a timer of the window."""
        self.allowed = STRIDE
        self.turned.set()

    @property
    def at_work(self):
        return self.station is not None and self.station.status().doing is not None


class PacedTime(RealTime):
    def __init__(self, cell, camera, pace):
        super().__init__(cell, camera)
        self.cell, self.camera, self.pace, self.in_step_at = cell, camera, pace, monotonic()

    def wait(self, seconds):
        while self._ahead() and monotonic() - self.in_step_at < GONE:
            self.pace.turned.wait(0.005)
            self.pace.turned.clear()
        if not self._ahead():
            self.in_step_at = monotonic()
        if not self.pace.at_work or monotonic() - self.in_step_at >= GONE:
            sleep(seconds if self.camera.unread < MAX_UNREAD_FRAMES else UNWATCHED * seconds)
        self.pace.allowed -= seconds
        self.cell.wait(seconds)

    def _ahead(self):
        return (self.pace.allowed <= 0 or self.camera.unread >= MAX_UNREAD_FRAMES) and self.pace.at_work
