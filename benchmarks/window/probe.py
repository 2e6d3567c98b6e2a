"""Watching an open window from its own thread."""

from __future__ import annotations

import time
from collections.abc import Callable

import psutil
from PySide6.QtCore import QEventLoop, Qt, QTimer
from PySide6.QtWidgets import QWidget

from widgets.common.canvas import ImageCanvas

LOOK_MS = 4


class Probe:
    """Looks in every few milliseconds, so any gap between two looks is a freeze. Its figures date from `begin`."""

    def __init__(self, window: QWidget) -> None:
        self._canvases, self._process, self._image = window.findChildren(ImageCanvas), psutil.Process(), None
        self.begin()

    def begin(self) -> None:
        self.freeze = self.busy = 0.0  # the longest gap in seconds: by the clock, and of this thread's CPU time
        self.frames = self.bytes = 0
        self._began = self._looked = time.perf_counter()
        self._worked = time.thread_time()

    @property
    def seconds(self) -> float:
        return time.perf_counter() - self._began

    def wait(self, condition: Callable[[], object]) -> None:
        self.look()
        loop, timer = QEventLoop(), QTimer(interval=LOOK_MS, timerType=Qt.TimerType.PreciseTimer)
        timer.timeout.connect(self.look)
        timer.timeout.connect(lambda: condition() and loop.quit())
        timer.start()
        loop.exec()
        timer.stop()

    def look(self) -> None:
        now, worked = time.perf_counter(), time.thread_time()
        self.freeze, self.busy = max(self.freeze, now - self._looked), max(self.busy, worked - self._worked)
        self._looked, self._worked = now, worked
        self.bytes = max(self.bytes, self._process.memory_info().rss)
        image = next((canvas.image for canvas in self._canvases if canvas.isVisible()), None)
        self.frames, self._image = self.frames + (image is not self._image), image
