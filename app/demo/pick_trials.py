"""Picking and placing in the simulated AUBO cell from random layouts, scored against its truth."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from app.runtime.cell_setup import SIMULATED_AUBO, simulated_setup
from app.runtime.inline import Watcher, ignore, try_inline
from app.services.jobs.handling import Handler, handler_for
from app.services.jobs.records import record_of, start_run
from core.errors import BadInput, PegwrightError
from core.geometry import Pose
from core.jobs import JobCycle
from core.jobs.steps import HandlingStep
from core.sim import Disturbances
from core.sim.aubo import AuboCell
from database import Job, Workspace


@dataclass(frozen=True)
class PickTrial:
    seated: bool  # the simulator's truth: let go, and at rest at least 5 mm down the bolt
    believed_seated: bool  # the station's verdict
    seconds: float | None  # simulated, from Start to that verdict
    peak_force_n: float  # the true resultant on the pad, averaged over 10 ms
    cause: str  # of a failure
    off_centre_mm: float | None  # of the nut, as it came level with the bolt's tip; it has 1 mm to spare
    nut_mm: list[float]  # where each stood at the start, in the base's frame
    bolt_mm: list[float]
    disturbances: dict[str, object]


def pick_trials(workspace: Workspace, job: Job, count: int, seed: int) -> Iterator[PickTrial]:
    """Each is saved as a cycle of one run, as soon as it ends."""
    if not (steps := [step for step in job.steps if isinstance(step, HandlingStep)]):
        raise BadInput(f"'{job.name}' no longer picks a part. Rename or delete it, and it will be taught again.")
    cell = AuboCell()
    handler = handler_for(workspace, steps, cell.calibrated, cell.robot.abilities)
    run = start_run(workspace, job, simulated_setup(workspace, SIMULATED_AUBO, cell.calibrated, cell.robot.abilities))
    for number in range(count):
        rng = np.random.default_rng([seed, number])
        cell.reset(rng, disturbances := Disturbances.draw(rng))
        trial, cycle, error = pick_trial(cell, handler, disturbances)
        workspace.history.record(run, record_of(cycle, error, handler.versions))
        yield trial


def pick_trial(
    cell: AuboCell, handler: Handler, disturbances: Disturbances, each_tick: Watcher = ignore
) -> tuple[PickTrial, JobCycle, PegwrightError | None]:
    """In a cell that was reset with these disturbances. With the cycle, and what ended it if it did not succeed."""
    truth, activity_of = cell.truth, handler.activities()
    nut, bolt = truth.base_from("nut"), truth.base_from("bolt")
    cycle = JobCycle([activity_of(step) for step in handler.steps if isinstance(step, HandlingStep)])
    error = try_inline(cell, cycle, each_tick)
    cell.wait(0.2)
    drawn = {name: value for name, value in disturbances.described().items() if not name.startswith("grasp")}
    pull = truth.pull
    trial = PickTrial(
        seated=truth.seated,
        believed_seated=error is None,
        seconds=round(cycle.seconds, 2) if truth.seated or error is None else None,
        peak_force_n=round(truth.peak_force, 2),
        cause=str(error or ""),
        off_centre_mm=round(1000 * float(np.hypot(*truth.entry.translation[:2])), 3) if truth.entry else None,
        nut_mm=_in_mm(nut),
        bolt_mm=_in_mm(bolt),
        disturbances=drawn | {"suction_mm": _in_mm(pull), "suction_deg": np.degrees(pull.rotvec).round(2).tolist()},
    )
    return trial, cycle, error


def _in_mm(pose: Pose) -> list[float]:
    return (1000 * pose.translation).round(2).tolist()
