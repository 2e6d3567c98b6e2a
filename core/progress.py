"""How slow work reports its progress and learns that it is no longer wanted."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from os import cpu_count
from threading import Event
from typing import TypeVar

from core.errors import Cancelled, GeneralCause

Item = TypeVar("Item")
Result = TypeVar("Result")
MAX_THREADS = 4  # each holds a photo and its pyramids


@dataclass(frozen=True)
class Progress:
    """One stretch of a task. `Progress()` tells nobody."""

    listener: Callable[[float, str], None] = lambda share, doing: None
    cancel: Event = field(default_factory=Event)
    start: float = 0.0
    end: float = 1.0

    def report(self, share: float, doing: str) -> None:
        """Say how much of this stretch is done. Raises `Cancelled` once `cancel` is set."""
        if self.cancel.is_set():
            raise Cancelled("Cancelled.", GeneralCause.CANCELLED)
        self.listener(self._of_whole(share), doing)

    def stretch(self, start: float, end: float) -> Progress:
        """The part of this stretch between two shares of it."""
        return replace(self, start=self._of_whole(start), end=self._of_whole(end))

    def over(self, items: Collection[Item], doing: str) -> Iterator[Item]:
        return self._counted(items, len(items), doing)

    def map(self, work: Callable[[Item], Result], items: Collection[Item], doing: str) -> list[Result]:
        """`work` on each item, in order, on several cores: for work that releases the GIL."""
        pool = ThreadPoolExecutor(min(cpu_count() or 1, MAX_THREADS))
        try:
            return list(self._counted(pool.map(work, items), len(items), doing))
        finally:
            pool.shutdown(cancel_futures=True)

    def _counted(self, items: Iterable[Item], count: int, doing: str) -> Iterator[Item]:
        self.report(0, doing)
        for done, item in enumerate(items, 1):
            yield item
            self.report(done / count, doing)

    def _of_whole(self, share: float) -> float:
        return self.start + share * (self.end - self.start)
