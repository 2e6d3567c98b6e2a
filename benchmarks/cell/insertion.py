"""Insertions in the disturbed simulated cell: `python -m benchmarks.cell.insertion [STUDY] [--count N] [--seed S]`.

methods     the paper's Table 4: P2HNet, ORB and a blind spiral on the same seeds
connectors  USB-A, RJ45 and the round pin
spiral      the DB-25, with 1 to 2 mm of error forced after servoing
mount       the paper's camera mount, which never sees the plug
margins     the disturbances doubled, tripled and five times as large
limits      every disturbance as large as it may be
"""

from __future__ import annotations

import argparse
from collections import Counter
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from time import perf_counter

import numpy as np

from app.demo.insertion_job import demonstrated, orb_finder
from app.demo.insertion_trials import Method, insertion_trial
from app.services.jobs.loading import shipped_finder
from core.geometry import Pose
from core.motion import FrameResult
from core.motion.insertion.phases import Phase
from core.sim import DEFAULT_CELL, Cell, Disturbances

FORCED_M = 0.001, 0.002
IN_SOCKET_M = 0.001
# The P2HNet paper's equation 12, with the fingertips 30 mm behind the plug's tip. It never sees the plug.
PAPER_MOUNT = Pose.from_rotvec((0, 0, np.radians(89.3)), (0.0512, -0.0354, -0.0659))
FINDERS = {"p2hnet": shipped_finder, "orb": orb_finder}


@dataclass(frozen=True)
class Row:
    title: str
    connector: str = "db25"
    method: Method = "p2hnet"
    mount: Pose = DEFAULT_CELL.calibrated.tool_from_camera
    scale: float = 1.0
    at_limits: bool = False
    forced: bool = False


STUDIES = {
    "methods": [Row("P2HNet"), Row("ORB", method="orb"), Row("Blind spiral", method="blind")],
    "connectors": [Row("USB-A", "usb-a"), Row("RJ45", "rj45"), Row("Round pin", "pin")],
    "spiral": [Row("1 to 2 mm forced", forced=True)],
    "mount": [Row("The paper's mount", mount=PAPER_MOUNT)],
    "margins": [Row("Doubled", scale=2), Row("Tripled", scale=3), Row("Five times", scale=5)],
    "limits": [Row("At the limits", at_limits=True)],
}


class Watch:
    """Times the servo's steps. If `forced`, it moves the socket in every attempt, once the camera's work is over."""

    def __init__(self, cell: Cell, forced: bool, rng: np.random.Generator) -> None:
        self._cell, self._forced, self._rng = cell, forced, rng
        self._due, self._last = False, None
        self.steps: list[float] = []

    def __call__(self, frame_result: FrameResult | None) -> None:
        if self._height < -IN_SOCKET_M:  # a look at the seated plug is no step of the servo
            self._last, self._due = frame_result, False
        elif frame_result and frame_result is not self._last:
            self.steps.append(frame_result.seconds)
            self._last, self._due = frame_result, self._forced
        elif self._due and frame_result and self._cell.now() - frame_result.frame.time > 0.15 and self._height < 0.005:
            bearing, scenario = self._rng.uniform(0, 2 * np.pi), self._cell.scenario
            shift = self._rng.uniform(*FORCED_M) * np.array([np.cos(bearing), np.sin(bearing), 0])
            scenario.base_from_socket, self._due = Pose.from_translation(shift) @ scenario.base_from_socket, False

    @property
    def _height(self) -> float:
        return -self._cell.truth.socket_from_plug.translation[2]


def measure(row: Row, count: int, seed: int) -> None:
    camera = DEFAULT_CELL.camera.model_copy(update={"pose": row.mount})
    with closing(Cell(DEFAULT_CELL.model_copy(update={"camera": camera}))) as cell:
        step = demonstrated(cell, row.connector)[0]
        finder = None if row.method == "blind" else FINDERS[row.method](row.connector)
        watch = Watch(cell, row.forced, np.random.default_rng(seed))
        draw, trials, searches = partial(Disturbances.draw, scale=row.scale, at_limits=row.at_limits), [], []
        began = perf_counter()
        for number in range(count):
            trial, cycle, _ = insertion_trial(cell, step, finder, np.random.default_rng([seed, number]), watch, draw)
            trials.append(trial)
            if trial.seated and trial.believed_seated:
                searches.append(max(time for time, doing in cycle.recording.marks if doing == Phase.INSERT))
        wall = (perf_counter() - began) / count

    seconds = [trial.seconds for trial in trials if trial.seated and trial.believed_seated]
    print(f"{row.title}: {len(seconds)} of {count} seated, {sum(trial.attempts > 1 for trial in trials)} tried again")
    print(f"  wrongly called seated: {sum(trial.believed_seated and not trial.seated for trial in trials)}")
    if seconds:
        print(f"  simulated seconds to find the hole: mean {np.mean(searches):.2f}")
        print(f"  simulated seconds to the verdict: median {np.median(seconds):.2f}, worst {max(seconds):.2f}")
    print(f"  largest force: {max(trial.peak_force_n for trial in trials):.1f} N")
    if watch.steps:
        print(
            f"  servo step, from picture to landmarks and the plug's edges: mean {1000 * np.mean(watch.steps):.1f} ms"
        )
    print(f"  wall time: {wall:.2f} s a trial")
    for cause, times in Counter(trial.cause.split(".")[0] for trial in trials if trial.cause).most_common():
        print(f"  {times} failed: {cause}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("study", nargs="?", choices=STUDIES, default="methods")
    parser.add_argument("--count", type=int, default=30)
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    for row in STUDIES[args.study]:
        measure(row, args.count, args.seed)


if __name__ == "__main__":
    main()
