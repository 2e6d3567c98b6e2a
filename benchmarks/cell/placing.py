"""The pose paper's nut on its bolt, in the simulated AUBO cell: its Table 9, and what measuring in hand is worth.

python -m benchmarks.cell.placing [--count 20] [--seed 0] [--workspace FOLDER]

A workspace in which `pegwright trials pick` has run saves teaching the two parts.
"""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import typer

from app.api import open_workspace
from app.demo.pick_trials import pick_trial
from app.runtime.cell_setup import simulated_setup
from core.geometry import Pose
from core.jobs import Program
from core.jobs.steps import MeasureInHand
from core.progress import Progress
from core.sim import CELLS, Cell, Disturbances

AXES = "rx deg", "ry deg", "rz deg", "tx mm", "ty mm", "tz mm"


def repeatability(cell: Cell, program: Program, count: int, seed: int) -> None:
    """As in the paper, the bolt and the calibration stay while the nut moves. The light and the clutter change too."""
    rng = np.random.default_rng(seed)
    disturbances, poses = Disturbances.draw(rng), []
    cell.reset(rng, disturbances)
    fixed = {name: (*cell.truth.base_from(name).translation[:2], 0.0) for name in ("bolt", "housing")}
    for _ in range(count):
        cell.reset(rng, disturbances, layout=fixed)
        trial = pick_trial(cell, program, disturbances)[0]
        if trial.seated and trial.believed_seated:
            poses.append(cell.truth.base_from("nut"))
    rows = np.array([_numbers(pose, poses[0]) for pose in poses])
    gaps = np.abs(rows - np.median(rows, axis=0))
    print(f"Table 9: {len(poses)} of {count} placed. The nut at rest, from its median pose in the base's frame:")
    print("| | " + " | ".join(AXES) + " |\n|" + "---|" * 7)
    for name, row in ("median", np.median(gaps, axis=0)), ("largest", gaps.max(axis=0)):
        print(f"| {name} | " + " | ".join(f"{gap:.2f}" for gap in row) + " |")


def _numbers(pose: Pose, first: Pose) -> list[float]:
    """A sixth of a turn leaves the nut as it was."""
    spin = np.degrees((pose @ first.inverse()).rotvec[2])
    equal = pose @ Pose.from_rotvec((0, 0, np.radians(60 * np.round(spin / 60))))
    return [*np.degrees((equal @ first.inverse()).rotvec), *1000 * pose.translation]


def unmeasured(cell: Cell, program: Program, count: int, seed: int) -> None:
    blind = replace(program, steps=[step for step in program.steps if not isinstance(step, MeasureInHand)])
    trials = []
    for number in range(count):
        rng = np.random.default_rng([seed, number])
        cell.reset(rng, disturbances := Disturbances.draw(rng))
        trials.append(pick_trial(cell, blind, disturbances)[0])
    placed, wrong = sum(each.seated for each in trials), sum(each.believed_seated > each.seated for each in trials)
    print(f"\nWithout measuring in hand: {placed} of {count} placed, and {wrong} wrongly believed placed.")


def main(count: int = 20, seed: int = 0, workspace: Path | None = None) -> None:
    with TemporaryDirectory() as folder, open_workspace(workspace or Path(folder)) as api:
        cell = Cell(CELLS["aubo"])
        job, setup = api.demo.job(cell.spec, Progress()), simulated_setup(api.catalog.writable(), cell.spec)
        program = api.runs.load(job, setup).program
    repeatability(cell, program, count, seed)
    unmeasured(cell, program, count, seed)


if __name__ == "__main__":
    typer.run(main)
