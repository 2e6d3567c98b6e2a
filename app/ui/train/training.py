"""One training at a time on a page of the Train tab: its buttons, its progress, its curves and why it failed."""

from __future__ import annotations

from collections.abc import Callable
from typing import TypeVar

from app.ui.tasks import Task
from app.ui.workbench import Workbench
from core.errors import BadInput, Cancelled, GeneralCause, PegwrightError
from core.learning import CurvePoint, OnPoint
from core.progress import Progress
from database import Connector, Part
from widgets.common import Level
from widgets.common.messages import time_left
from widgets.train.training_page import TrainingPage

Result = TypeVar("Result")
UNDER_WAY = "It is training already."


class Training:
    def __init__(self, bench: Workbench, page: TrainingPage) -> None:
        self._bench, self._page = bench, page
        self._task: Task | None = None
        self._curves: dict[int, list[CurvePoint]] = {}  # by the subject's id; one grows on the task's thread
        self._failure: tuple[Part | Connector, str] | None = None
        page.cancel.clicked.connect(lambda: self._task and self._task.cancel())

    @property
    def under_way(self) -> bool:
        return self._task is not None

    def begin(
        self, subject: Part | Connector, work: Callable[[Progress, OnPoint], Result], done: Callable[[Result], object]
    ) -> None:
        if self._task:  # a question may have been left open
            raise BadInput(UNDER_WAY, GeneralCause.WRONG_USAGE)
        points = list[CurvePoint]()

        def run(progress: Progress) -> Result:
            try:
                return work(progress, points.append)
            except Cancelled:
                raise
            except PegwrightError as error:
                self._failure = subject, str(error)  # it names photos, and must outlast a look at them
                raise

        def ended() -> None:
            if self._task and self._task.cancelled.is_set():
                self._bench.say(f"The training was cancelled. '{subject.name}' is as it was.")
            self._task = None
            self._bench.reload()

        self._curves[subject.id], self._failure = points, None
        self._task = self._bench.tasks.submit(f"Training '{subject.name}'", run, done, ended, uses=subject)

    def show(self, subject: Part | Connector | None, why_not: str, at_rest: tuple[Level, str]) -> None:
        page, task = self._page, self._task
        page.train.block(UNDER_WAY if task else why_not)
        page.cancel.setVisible(task is not None)
        page.show_curves(self._curves.get(subject.id, []) if subject else [], training=task is not None)
        if task:
            page.state.set(
                Level.INFO, ", ".join(filter(None, [task.doing or "Starting", time_left(task.seconds_left)]))
            )
        elif self._failure and self._failure[0] == subject:
            page.state.set(Level.BAD, self._failure[1])
        else:
            page.state.set(*at_rest)
