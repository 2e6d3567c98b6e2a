"""The simulated cell's time in the window's tests."""

from time import monotonic, sleep

from PySide6.QtCore import QTimer

from core.sim.real_time import MOST_UNREAD, RealTime

STRIDE = 0.08  # of the cell's seconds, for each turn of the window
TURN_MS = 16
GONE = 30  # seconds, after which a window or a camera that a test has blocked is no longer waited for


class Pace(QTimer):
    """While the arm is at work, the cell keeps step with the window and the camera, and not with the wall clock.

    A test therefore sees whatever lasts a third of a second in the cell, and its next click lands within `STRIDE` of
    what it saw. A quick computer runs at up to five times real time, and a busy one only takes longer.
    """

    def __init__(self):
        super().__init__(interval=TURN_MS)
        self.station, self.allowed = None, 0.0
        self.timeout.connect(self._turn)

    def follow(self, station):
        self.station = station
        self.start()

    def clock(self, cell, camera):
        """In place of `RealTime`."""
        return PacedTime(cell, camera, self)

    @property
    def at_work(self):
        return self.station is not None and self.station.status().doing is not None

    def _turn(self):
        self.allowed = STRIDE


class PacedTime(RealTime):
    def __init__(self, cell, camera, pace):
        super().__init__(cell, camera)
        self.cell, self.camera, self.pace, self.in_step_at = cell, camera, pace, monotonic()

    def wait(self, seconds):
        while self._ahead() and monotonic() - self.in_step_at < GONE:
            sleep(0.002)
        if not self._ahead():
            self.in_step_at = monotonic()
        if not self.pace.at_work or monotonic() - self.in_step_at >= GONE:
            sleep(seconds)
        self.pace.allowed -= seconds
        self.cell.wait(seconds)

    def _ahead(self):
        return (self.pace.allowed <= 0 or self.camera.unread >= MOST_UNREAD) and self.pace.at_work
