"""Picking and placing in a simulated cell from random layouts, scored against its truth."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from app.runtime.cell_setup import simulated_setup
from app.runtime.cycle_records import record_of, start_run
from app.runtime.inline import Watcher, ignore, try_inline
from app.services.jobs.loading import load_job
from core.errors import BadInput, PegwrightError
from core.geometry import Pose
from core.jobs import JobCause, JobCycle, Program, parts_of
from core.sim import Cell, CellSpec, Disturbances
from database import Job, Workspace


@dataclass(frozen=True)
class PickTrial:
    seated: bool  # the simulator's truth: let go, and at rest at least 5 mm down the bolt
    believed_seated: bool  # the station's verdict
    seconds: float | None  # simulated, from Start to that verdict
    peak_force_n: float  # the true resultant on the pad, averaged over 10 ms
    cause: str  # of a failure
    error: int  # its number, or 0
    off_centre_mm: float | None  # of the nut, as it came level with the bolt's tip; it has 1 mm to spare
    nut_mm: list[float]  # where each stood at the start, in the base's frame
    bolt_mm: list[float]
    disturbances: dict[str, object]


def pick_trials(workspace: Workspace, spec: CellSpec, job: Job, count: int, seed: int) -> Iterator[PickTrial]:
    """Of the job's steps that handle a part. Each is saved as a cycle of one run, as soon as it ends."""
    if not (steps := tuple(step for step in job.steps if parts_of([step]))):
        message = f"'{job.name}' no longer picks a part. Rename or delete it, and it will be taught again."
        raise BadInput(message, JobCause.JOB_CHANGED)
    # As the cell comes, whatever has been taught or calibrated in it since.
    cell, setup = Cell(spec), replace(simulated_setup(workspace, spec), calibrated=spec.calibrated)
    loaded, run = load_job(workspace, replace(job, steps=steps), setup), start_run(workspace, job, setup)
    for number in range(count):
        rng = np.random.default_rng([seed, number])
        cell.reset(rng, disturbances := Disturbances.draw(rng))
        trial, cycle, error = pick_trial(cell, loaded.program, disturbances)
        workspace.history.record(run, record_of(cycle.recording, error, loaded.versions))
        yield trial


def pick_trial(
    cell: Cell, program: Program, disturbances: Disturbances, each_tick: Watcher = ignore
) -> tuple[PickTrial, JobCycle, PegwrightError | None]:
    """In a cell that was reset with these disturbances. With the cycle, and what ended it if it did not succeed."""
    truth = cell.truth
    nut, bolt = truth.base_from("nut"), truth.base_from("bolt")
    error = try_inline(cell, cycle := JobCycle(program, homing=False), each_tick)
    cell.wait(0.2)
    drawn = {name: value for name, value in disturbances.described().items() if not name.startswith("grasp")}
    slip = {"suction_mm": _in_mm(truth.slip), "suction_deg": np.degrees(truth.slip.rotvec).round(2).tolist()}
    trial = PickTrial(
        seated=truth.seated,
        believed_seated=error is None,
        seconds=round(cycle.recording.seconds, 2) if truth.seated or error is None else None,
        peak_force_n=round(truth.peak_force, 2),
        cause=str(error or ""),
        error=int(error.cause) if error else 0,
        off_centre_mm=None if truth.entry_offset is None else round(1000 * truth.entry_offset, 3),
        nut_mm=_in_mm(nut),
        bolt_mm=_in_mm(bolt),
        disturbances=drawn | slip,
    )
    return trial, cycle, error


def _in_mm(pose: Pose) -> list[float]:
    return (1000 * pose.translation).round(2).tolist()
