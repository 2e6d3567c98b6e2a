"""Insertions in the simulated cell: `python -m benchmarks.insertion [--count N] [--seed S] [--knock MM]`."""

from __future__ import annotations

import argparse
from contextlib import closing
from time import perf_counter

import numpy as np

from app.usecases.trials import insertion_trial
from core.assembly.activity import Sight
from core.assembly.steps import Insert
from core.geometry import Pose
from core.sim.cell import Cell
from database import Job


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=100)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--knock", type=float, default=0, help="mm that the camera is off its calibration, sideways")
    args = parser.parse_args()
    job, trials, servo_steps = Job(0, "Benchmark", 1, (Insert(),)), [], {}

    def time_servo_step(sight: Sight | None) -> None:
        if sight:
            servo_steps[len(trials), sight.frame.time] = sight.seconds

    with closing(Cell()) as cell:
        began = perf_counter()
        for number in range(args.count):
            bearing = 2 * np.pi * number / args.count
            knock = Pose.from_translation(args.knock / 1000 * np.array([np.cos(bearing), np.sin(bearing), 0]))
            cell.camera.tool_from_camera = knock @ cell.rig.tool_from_camera
            trials.append(insertion_trial(cell, job, np.random.default_rng([args.seed, number]), time_servo_step)[0])
        wall = perf_counter() - began

    seconds = [trial.seconds for trial in trials if trial.seated and trial.believed_seated]
    print(f"seated: {len(seconds)} of {args.count}")
    print(f"wrongly called seated: {sum(trial.believed_seated and not trial.seated for trial in trials)}")
    if seconds:
        print(f"simulated seconds from Start to the verdict: median {np.median(seconds):.2f}, worst {max(seconds):.2f}")
    print(f"largest force: {max(trial.peak_force_n for trial in trials):.1f} N")
    print(f"servo step, from picture to correction: median {1000 * np.median(list(servo_steps.values())):.1f} ms")
    print(f"wall time: {wall / args.count:.2f} s a trial")
    for cause in sorted({trial.cause for trial in trials} - {""}):
        print(f"failed: {cause}")


if __name__ == "__main__":
    main()
