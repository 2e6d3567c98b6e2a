"""The clock of a real cell."""

from time import perf_counter, sleep

CATCH_UP = 0.02  # seconds of lateness that are made good; the guard would refuse a longer burst of commands


class WallClock:
    """A `Clock` that reads the same in every process. Waits keep a steady beat, however long the work between took."""

    def __init__(self) -> None:
        self._due = perf_counter()

    def now(self) -> float:
        return perf_counter()

    def wait(self, seconds: float) -> None:
        self._due = max(self._due + seconds, perf_counter() - CATCH_UP)
        sleep(max(self._due - perf_counter(), 0))
