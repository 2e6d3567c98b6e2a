"""Whether memory, threads and open files stay flat through a shift: python -m benchmarks.window.soak window | cycles

`window` works the real window by its buttons: Live for half of the time, then Assemble. With no display, run it under
`xvfb-run`. `cycles` runs the demo job into History with no threads, as fast as the simulated cell can be drawn.
After a failure each does what a technician would, and counts it.
"""

from __future__ import annotations

import argparse
import shutil
import sys
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory
from time import monotonic

import numpy as np
import psutil
from PySide6.QtCore import QEventLoop, QTimer
from PySide6.QtWidgets import QApplication

from app.demo.insertion_job import demo_job
from app.runtime.cell_setup import simulated_setup
from app.runtime.cycle_records import record_of, start_run
from app.runtime.inline import run_inline, try_inline
from app.runtime.memory import collect_seldom
from app.runtime.simulated_operator import reload_cell
from app.runtime.supervisor import LoadedJob, needs_of
from app.services.jobs.loading import load_job
from app.ui.assemble.tab import AssemblePresenter
from app.ui.desktop import begin, opened_window
from app.ui.live.tab import LivePresenter
from app.ui.shell.main_window import MainWindow
from core.jobs import CycleEnded, JobCycle, JobRun, RunOptions, RunState, inserts_of
from core.motion import FrameResult
from core.motion.insertion import recovery
from core.sim import Cell, Disturbances
from database import Selection, Workspace
from widgets.assemble.tab import UNTIL_STOPPED

GAUGES = "MB", "MB of its own", "threads", "open files", "thousand Python objects"
WARM_UP_SHARE = 0.1  # the share of the samples that is left out, while models load and caches fill
LOOK_MS = 250
SAMPLE_EVERY_S = 5.0
COVER_EVERY_S, COVERED_FOR_S = 30, 5  # so that the part is also lost and searched for


class Gauges:
    """What the process holds, sampled against minutes or cycles. Each sample is a line on standard error."""

    def __init__(self, title: str, unit: str, span: int) -> None:
        """Slopes are given for a `span` of so many units."""
        self._title, self._unit, self._span, self._process = title, unit, span, psutil.Process()
        self._rows: list[tuple[float, ...]] = []

    def sample(self, at: float) -> None:
        """Its own memory leaves out the libraries' pages: as the system takes those back, they could hide a leak."""
        process, memory = self._process, self._process.memory_info()
        if sys.platform == "win32":
            own, files = memory.private, process.num_handles()
        else:
            own, files = memory.rss - memory.shared, process.num_fds()
        row = at, memory.rss / 1e6, own / 1e6, process.num_threads(), files, sys.getallocatedblocks() / 1000
        self._rows.append(row)
        print(self._title, *(f"{value:.2f}" for value in row), file=sys.stderr, flush=True)

    def report(self) -> None:
        """Start and end are the medians of a tenth each, since a cycle's pictures come and go."""
        at, *columns = np.array(self._rows[int(WARM_UP_SHARE * len(self._rows)) :]).T
        tenth = max(len(at) // 10, 1)
        print(f"{self._title}, from {at[0]:.0f} to {at[-1]:.0f} {self._unit}")
        for name, values in zip(GAUGES, columns, strict=True):
            start, end, slope = np.median(values[:tenth]), np.median(values[-tenth:]), np.polyfit(at, values, 1)[0]
            print(f"  {name}: {start:.0f} at the start, {end:.0f} at the end, {values.max():.0f} at most, ", end="")
            print(f"slope {self._span * slope:+.1f} in {self._span} {self._unit}", flush=True)


def soak_window(folder: Path, minutes: float) -> None:
    with opened_window(QApplication(["Pegwright", "-style", "Fusion"]), folder) as window:
        begin(window)
        watch_live(window, minutes / 2)
        assemble(window, minutes / 2)
        report_cycles(window.bench.catalog)


def watch_live(window: MainWindow, minutes: float) -> None:
    window.go_to("Live")
    live, states, rates = window.presenter(LivePresenter).tab, Counter[str](), []
    wait_until(lambda: live.pose.state.label.text() == "Found" and not window.bench.tasks.running)
    live.slide.click()
    for seconds in looks("Live", minutes):
        if live.cover.isChecked() != (seconds % COVER_EVERY_S > COVER_EVERY_S - COVERED_FOR_S):
            live.cover.click()
        states[live.pose.state.label.text()] += 1
        rates.append(window.bench.station.vision.rate)
    shares = ", ".join(f"{state} {count / states.total():.1%}" for state, count in states.most_common())
    print(f"  {np.mean(rates):.1f} frames a second; {shares}; a glove reached in every {COVER_EVERY_S} s")
    live.put_back.click()


def assemble(window: MainWindow, minutes: float) -> None:
    window.go_to("Assemble")
    tab, station, pressed = window.presenter(AssemblePresenter).tab, window.bench.station, Counter[str]()
    tab.run.repeat.setCurrentText(UNTIL_STOPPED)
    for _ in looks("Assemble", minutes):
        if stopped := station.status().stopped:
            pressed[f"Reset, after: {stopped}"] += 1
            window.reset.click()
        elif tab.run.recover.isVisible() and tab.run.recover.isEnabled() and station.status().doing is None:
            pressed["Recover"] += 1
            tab.run.recover.click()
        elif tab.run.start.isEnabled():
            pressed["Reload and Start"] += 1
            tab.simulator.reload.click()
            wait_until(lambda: not station.scenario.reloading)
            tab.run.start.click()
    tab.run.finish.click()
    wait_until(lambda: tab.run.start.isVisible() and not window.bench.tasks.running)
    report_counts("Pressed", pressed)


def looks(title: str, minutes: float) -> Iterator[float]:
    """The seconds so far, a few times a second, with the window running in between."""
    gauges, began, sampled = Gauges(title, "minutes", 60), monotonic(), -SAMPLE_EVERY_S
    while (seconds := monotonic() - began) < 60 * minutes:
        if seconds - sampled >= SAMPLE_EVERY_S:
            sampled = seconds
            gauges.sample(seconds / 60)
        yield seconds
        let_run()
    gauges.report()


def wait_until(condition: Callable[[], bool]) -> None:
    while not condition():
        let_run()


def let_run() -> None:
    loop = QEventLoop()
    QTimer.singleShot(LOOK_MS, loop.quit)
    loop.exec()


def soak_cycles(folder: Path, count: int, seed: int) -> None:
    """The cell is disturbed as in a trial: hand-eye and friction once, the grasp and the socket at each reload."""
    rng, gauges, pressed = np.random.default_rng(seed), Gauges("The job", "cycles", 1000), Counter[str]()
    with Workspace(folder) as workspace, closing(Cell()) as cell:
        cell.reset(rng, Disturbances.draw(rng), start=cell.calibrated.home)
        setup = simulated_setup(workspace, cell.spec)
        loaded, done, seated = load_job(workspace, demo_job(workspace), setup), 0, 0

        def ended() -> None:
            nonlocal done, seated
            done, seated = done + 1, seated + cell.truth.seated
            gauges.sample(done)
            reload_cell(cell.scenario, loaded.job, rng)

        while done < count:
            pressed["Start"] += 1
            run_until_failure(workspace, loaded, cell, count - done, ended)
            if stopped := cell.robot.latch:
                pressed[f"Reset and Recover, after: {stopped}"] += 1
                cell.robot.reset()
                run_inline(cell, recovery(cell.calibrated, inserts_of(loaded.program.steps)))
        gauges.report()
        report_counts("Pressed", pressed)
        report_cycles(workspace)
        print(f"  by the simulator's truth, {seated} were seated")


def run_until_failure(
    workspace: Workspace, loaded: LoadedJob, cell: Cell, cycles: int, ended: Callable[[], None]
) -> None:
    def save(event: object) -> None:
        if isinstance(event, CycleEnded):
            workspace.history.record(number, record_of(event.cycle.recording, event.error, loaded.versions))
            ended()

    def attend(_: FrameResult | None) -> None:
        if run.state is RunState.WAITING and not cell.scenario.reloading:
            run.resume()

    job, number = loaded.job, start_run(workspace, loaded.job, loaded.setup)
    run = JobRun(lambda: JobCycle(loaded.program), RunOptions(cycles), None, job.handshake, needs_of(job), save)
    try_inline(cell, run, attend)


def report_cycles(workspace: Workspace) -> None:
    cycles = [stored.cycle for stored in workspace.history.every(Selection())]
    report_counts(f"History has {len(cycles)} cycles", Counter(cycle.cause or "good" for cycle in cycles))
    print(f"  their pictures take {workspace.history.picture_use()[0] / 1e6:.0f} MB")


def report_counts(title: str, counts: Counter[str]) -> None:
    print(title, *(f"  {count} x {what}" for what, count in counts.most_common()), sep="\n", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=("window", "cycles"))
    parser.add_argument("--minutes", type=float, default=60, help="of the window")
    parser.add_argument("--count", type=int, default=1000, help="of the cycles")
    parser.add_argument("--seed", type=int, default=0, help="of the cycles")
    parser.add_argument("--begin-with", type=Path, help="a workspace to copy, which spares teaching the demo parts")
    args = parser.parse_args()
    collect_seldom()  # as the command does
    with TemporaryDirectory() as folder:
        if args.begin_with:
            shutil.copytree(args.begin_with, folder, dirs_exist_ok=True)
        if args.what == "window":
            soak_window(Path(folder), args.minutes)
        else:
            soak_cycles(Path(folder), args.count, args.seed)


if __name__ == "__main__":
    main()
