"""How soon the window is usable, how smoothly it runs and how much memory it takes: python -m benchmarks.window

It starts the real window twice on a new workspace, and works it by its buttons. With no display, run it under
`xvfb-run`.
"""

from __future__ import annotations

import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

import psutil

if TYPE_CHECKING:
    from app.main_window import MainWindow

WATCHED_SECONDS = 5


def main() -> None:
    with TemporaryDirectory() as folder:
        for start in ("first", "second"):
            print(f"The {start} start", flush=True)
            subprocess.run([sys.executable, "-m", "benchmarks.window", start, folder, repr(time.time())], check=True)


def one_start(start: str, folder: Path, launched: float) -> None:
    # Imported here, in the process that is timed.
    from PySide6.QtWidgets import QApplication

    from app.desktop import begin, opened_window
    from app.presenters.live import LivePresenter

    with opened_window(QApplication(["Pegwright", "-style", "Fusion"]), folder) as window:
        begin(window)
        probe, live = Probe(window), window.presenter(LivePresenter).tab
        probe.wait(window.windowHandle().isExposed)
        print(f"  usable after {time.time() - launched:.2f} s")
        with probe.phase("until the part is found"):
            probe.wait(lambda: live.pose.state.label.text() == "Found")
            print(f"  a box on the part after {time.time() - launched:.2f} s")
            probe.wait(lambda: not window.bench.tasks.running)
        if start == "second":
            work_every_tab(window, probe)


def work_every_tab(window: MainWindow, probe: Probe) -> None:
    from PySide6.QtCore import Qt

    from app.presenters.assemble import AssemblePresenter
    from app.presenters.build import BuildPresenter
    from app.presenters.live import LivePresenter

    bench, live = window.bench, window.presenter(LivePresenter).tab
    live.slide.click()
    with probe.phase("Live, one moving part"):
        probe.pause(WATCHED_SECONDS)
    live.inspect.click()
    with probe.phase("Live, inspecting"):
        probe.pause(WATCHED_SECONDS)
    live.inspect.click()
    bench.station.stage.parts = "several"
    live.parts.item(1).setCheckState(Qt.CheckState.Checked)
    live.copies.setValue(2)
    probe.wait(lambda: not bench.tasks.running)
    with probe.phase("Live, three objects and a search for a fourth"):
        probe.pause(WATCHED_SECONDS)
    with probe.phase("Capture"):
        window.go_to("Capture")
        probe.pause(WATCHED_SECONDS)
    with probe.phase("Build"):
        window.go_to("Build")
        window.presenter(BuildPresenter).tab.build.click()
        probe.wait(lambda: not bench.tasks.running)
    with probe.phase("Assemble"):
        window.go_to("Assemble")
        start = window.presenter(AssemblePresenter).tab.run.start
        probe.wait(start.isEnabled)
        start.click()
        probe.wait(lambda: bench.station.status().doing is None)


class Probe:
    """Looks in every few milliseconds from the window's own thread, so any gap between looks is a freeze."""

    def __init__(self, window: MainWindow) -> None:
        from widgets.canvas import ImageCanvas

        self._canvases, self._process = window.findChildren(ImageCanvas), psutil.Process()
        self._looked, self._image = time.perf_counter(), None
        self._longest = self._frames = self._bytes = 0

    @contextmanager
    def phase(self, name: str) -> Iterator[None]:
        began = self._looked = time.perf_counter()
        self._longest = self._frames = self._bytes = 0
        yield
        rate = self._frames / (time.perf_counter() - began)
        print(f"  {name}: {rate:.1f} frames a second shown, longest freeze {1000 * self._longest:.0f} ms, ", end="")
        print(f"at most {self._bytes / 1e6:.0f} MB", flush=True)

    def pause(self, seconds: float) -> None:
        end = time.perf_counter() + seconds
        self.wait(lambda: time.perf_counter() > end)

    def wait(self, condition: Callable[[], bool]) -> None:
        from PySide6.QtCore import QEventLoop, QTimer

        loop, timer = QEventLoop(), QTimer(interval=5)
        timer.timeout.connect(lambda: self._look(loop.quit if condition() else None))
        timer.start()
        loop.exec()
        timer.stop()

    def _look(self, then: Callable[[], None] | None) -> None:
        now = time.perf_counter()
        self._longest, self._looked = max(self._longest, now - self._looked), now
        self._bytes = max(self._bytes, self._process.memory_info().rss)
        image = next((canvas.image for canvas in self._canvases if canvas.isVisible()), None)
        self._frames, self._image = self._frames + (image is not self._image), image
        if then:
            then()


if __name__ == "__main__":
    if sys.argv[1:]:
        one_start(sys.argv[1], Path(sys.argv[2]), float(sys.argv[3]))
    else:
        main()
