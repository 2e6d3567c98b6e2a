"""The one runner of slow work, so that the window never waits for any."""

from __future__ import annotations

import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from threading import Event
from typing import Any, TypeVar

from PySide6.QtCore import QObject, Qt, Signal

from core.errors import Cancelled
from core.progress import Progress
from database import Connector, Part

Result = TypeVar("Result")
QUICK_THREADS, LONG_THREADS = 4, 32  # apart, so that neither a photo nor a running sweep waits for a build
_REPORT_EVERY_S = 0.05


@dataclass(eq=False)
class Task:
    title: str
    done: Callable[[Any], object] | None
    ended: Callable[[], object] | None
    uses: Part | Connector | None = None
    share: float = 0.0
    doing: str = ""
    began: float = field(default_factory=time.monotonic)
    cancelled: Event = field(default_factory=Event)

    def cancel(self) -> None:
        self.cancelled.set()

    @property
    def seconds_left(self) -> float | None:
        """None while too little is done to tell."""
        spent = time.monotonic() - self.began
        return spent * (1 - self.share) / self.share if self.share > 0.05 and spent > 1 else None


class Tasks(QObject):
    changed = Signal()  # a task began, got further or ended
    failed = Signal(Exception)
    long_one_ended = Signal()
    _progressed = Signal()
    _finished = Signal(Task, Future)

    def __init__(self) -> None:
        super().__init__()
        self.running: list[Task] = []
        self._closed = False
        self._quick = ThreadPoolExecutor(QUICK_THREADS, thread_name_prefix="task")
        self._long = ThreadPoolExecutor(LONG_THREADS, thread_name_prefix="long task")
        self._progressed.connect(self.changed, Qt.ConnectionType.QueuedConnection)
        self._finished.connect(self._finish, Qt.ConnectionType.QueuedConnection)

    @property
    def in_front(self) -> Task | None:
        """The newest task that has a title."""
        return next((task for task in reversed(self.running) if task.title), None)

    def submit(
        self,
        title: str,
        work: Callable[[Progress], Result],
        done: Callable[[Result], object] | None = None,
        ended: Callable[[], object] | None = None,
        *,
        uses: Part | Connector | None = None,
    ) -> Task:
        """Run `work` on another thread. A task with a title shows its progress and can be cancelled.

        Back on the window's thread, `done` gets the result of a task that succeeded, a failure is shown as a message,
        and `ended` is called last, whatever happened. What it `uses` cannot be deleted meanwhile.
        """
        task, reported = Task(title, done, ended, uses), 0.0

        def listen(share: float, doing: str) -> None:
            nonlocal reported
            task.share, task.doing = share, doing
            if (now := time.monotonic()) - reported > _REPORT_EVERY_S:
                reported = now
                self._progressed.emit()

        self.running.append(task)
        future = (self._long if title else self._quick).submit(work, Progress(listen, task.cancelled))
        future.add_done_callback(lambda future: self._finished.emit(task, future))
        self.changed.emit()
        return task

    def close(self) -> None:
        """Cancel everything and wait for it. No callback comes afterwards."""
        self._closed = True
        for task in self.running:
            task.cancel()
        self.running.clear()
        self._long.shutdown()
        self._quick.shutdown()

    def _finish(self, task: Task, future: Future[Any]) -> None:
        if task not in self.running:
            return
        self.running.remove(task)
        try:
            result = future.result()
            if task.done:
                task.done(result)
        except Cancelled:
            pass
        except Exception as error:
            self.failed.emit(error)
        finally:
            if task.ended:
                task.ended()
            self.changed.emit()
            if task.title and not self._closed:  # its own `done` may have closed the window
                self.long_one_ended.emit()


class Reading:
    """Keeps a view up to date. One reading is under way at a time, and of those that wait only the newest follows."""

    def __init__(self, tasks: Tasks) -> None:
        self._tasks, self._busy = tasks, False
        self._next: tuple[Callable[[], Any], Callable[[Any], object]] | None = None

    def ask(self, work: Callable[[], Result], show: Callable[[Result], object]) -> None:
        self._next = (work, show) if self._busy else None
        if not self._busy:
            self._busy = True
            self._tasks.submit("", lambda _: work(), show, self._go_on)

    def _go_on(self) -> None:
        self._busy = False
        if self._next:
            self.ask(*self._next)
