"""Where every error that the program did not foresee ends up, from whichever thread."""

from __future__ import annotations

import logging
import sys
import threading
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from time import monotonic
from traceback import walk_tb

from app.runtime.log_file import summary_of

QUIET_S = 5.0  # without an error, after which its return is news again

log = logging.getLogger(__name__)


class SafetyNet:
    """Stops the arm, logs the traceback and tells someone. An error that comes at every tick is told once."""

    def __init__(self, stop: Callable[[str], None], may_move: Callable[[], bool]) -> None:
        self._stop, self._may_move = stop, may_move
        self._counts = Counter[object]()  # by the error's kind and the place that raised it
        self._seen_at: dict[object, float] = {}
        self.tell: Callable[[str], object] = lambda summary: None  # is called on the thread that failed

    def catch(self, error: BaseException) -> None:
        summary, could_move = summary_of(error), self._may_move()
        with suppress(Exception):  # the latch is set first, and the driver may be the very thing that fails
            self._stop(f"The program met an error ({summary}).")
        source = type(error), *((frame.f_code, line) for frame, line in walk_tb(error.__traceback__))
        self._counts[source] += 1
        if (count := self._counts[source]) == 1:
            log.error("Unexpected error", exc_info=error)
        elif str(count).rstrip("0") == "1":
            log.error("%s has now come %d times", summary, count)
        before, self._seen_at[source] = self._seen_at.get(source, -QUIET_S), (now := monotonic())
        if could_move or now - before >= QUIET_S:
            self.tell(summary)

    @contextmanager
    def catching(self) -> Iterator[None]:
        """For what must carry on whatever happens inside."""
        try:
            yield
        except Exception as error:
            self.catch(error)

    @contextmanager
    def spread(self, complain: Callable[[BaseException], object]) -> Iterator[None]:
        """Under all threads. Qt hands an exception in a slot to `complain`, and carries on."""
        usual = sys.excepthook, threading.excepthook
        sys.excepthook = lambda kind, error, trace: complain(error)
        threading.excepthook = lambda died: self.catch(died.exc_value or died.exc_type())
        try:
            yield
        finally:
            sys.excepthook, threading.excepthook = usual
