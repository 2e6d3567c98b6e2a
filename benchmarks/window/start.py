"""How soon the window is usable, how smoothly it runs and how much memory it takes: python -m benchmarks.window.start

It starts the real window twice on a new workspace, and works it by its buttons. With no display, run it under
`xvfb-run`.
"""

from __future__ import annotations

import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

from app.runtime.memory import collect_seldom

if TYPE_CHECKING:
    from app.ui.shell.main_window import MainWindow
    from benchmarks.window.probe import Probe

WATCHED_SECONDS = 5


def main() -> None:
    with TemporaryDirectory() as folder:
        for start in ("first", "second"):
            print(f"The {start} start", flush=True)
            subprocess.run(
                [sys.executable, "-m", "benchmarks.window.start", start, folder, repr(time.time())], check=True
            )


def one_start(start: str, folder: Path, launched: float) -> None:
    collect_seldom()
    # Imported here, in the process that is timed.
    from PySide6.QtWidgets import QApplication

    from app.ui.desktop import begin, opened_window
    from app.ui.live.tab import LivePresenter
    from benchmarks.window.probe import Probe

    with opened_window(QApplication(["Pegwright", "-style", "Fusion"]), folder) as window:
        begin(window)
        probe, live = Probe(window), window.presenter(LivePresenter).tab
        probe.wait(window.windowHandle().isExposed)
        print(f"  usable after {time.time() - launched:.2f} s")
        with phase(probe, "until the part is found"):
            probe.wait(lambda: live.pose.state.label.text() == "Found")
            print(f"  a box on the part after {time.time() - launched:.2f} s")
            probe.wait(lambda: not window.bench.tasks.running)
        if start == "second":
            work_every_tab(window, probe)


def work_every_tab(window: MainWindow, probe: Probe) -> None:
    from PySide6.QtCore import Qt

    from app.ui.assemble.tab import AssemblePresenter
    from app.ui.build.tab import BuildPresenter
    from app.ui.live.tab import LivePresenter

    bench, live = window.bench, window.presenter(LivePresenter).tab
    live.slide.click()
    with phase(probe, "Live, one moving part"):
        probe.wait(lambda: probe.seconds > WATCHED_SECONDS)
    live.inspect.click()
    with phase(probe, "Live, inspecting"):
        probe.wait(lambda: probe.seconds > WATCHED_SECONDS)
    live.inspect.click()
    bench.station.scenario.parts = "several"
    live.parts.item(1).setCheckState(Qt.CheckState.Checked)
    live.copies.setValue(2)
    probe.wait(lambda: not bench.tasks.running)
    with phase(probe, "Live, three objects and a search for a fourth"):
        probe.wait(lambda: probe.seconds > WATCHED_SECONDS)
    with phase(probe, "Capture"):
        window.go_to("Capture")
        probe.wait(lambda: probe.seconds > WATCHED_SECONDS)
    with phase(probe, "Build"):
        window.go_to("Build")
        window.presenter(BuildPresenter).tab.build.click()
        probe.wait(lambda: not bench.tasks.running)
    with phase(probe, "Assemble"):
        window.go_to("Assemble")
        start = window.presenter(AssemblePresenter).tab.run.start
        probe.wait(start.isEnabled)
        start.click()
        probe.wait(lambda: bench.station.status().doing is None)


@contextmanager
def phase(probe: Probe, name: str) -> Iterator[None]:
    probe.begin()
    yield
    print(f"  {name}: {probe.frames / probe.seconds:.1f} frames a second shown, ", end="")
    print(f"longest freeze {1000 * probe.freeze:.0f} ms, at most {probe.bytes / 1e6:.0f} MB", flush=True)


if __name__ == "__main__":
    if sys.argv[1:]:
        one_start(sys.argv[1], Path(sys.argv[2]), float(sys.argv[3]))
    else:
        main()
