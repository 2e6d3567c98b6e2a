"""The clock of a real cell."""

from time import perf_counter, sleep

MAX_CATCH_UP_S = 0.02  # of lateness; the guard would refuse a longer burst of commands


class WallClock:
    """A `Clock` that reads the same in every process. Waits keep their period, however long the work between took."""

    def __init__(self) -> None:
        self._due = perf_counter()

    def now(self) -> float:
        return perf_counter()

    def wait(self, seconds: float) -> None:
        self._due = max(self._due + seconds, perf_counter() - MAX_CATCH_UP_S)
        sleep(max(self._due - perf_counter(), 0))
