"""Insertions in the simulated cell from random starts, scored against its truth."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from app.demo.insertion_job import orb_finder
from app.runtime.cell_setup import SIMULATED_PANDA, simulated_setup
from app.runtime.inline import Watcher, ignore, try_inline
from app.services.jobs.records import SHIPPED, Models, finder_for, models_of, record_of, start_run, versions_of
from core.errors import BadInput, PegwrightError
from core.jobs import JobCycle
from core.jobs.steps import inserts_of
from core.motion import CalibratedCell
from core.motion.insertion import Insert, Insertion, SocketDetector
from core.sim import Cell, Disturbances, Scenario, socket_in_view
from database import Job, Workspace

Method = Literal["p2hnet", "orb", "blind"]


@dataclass(frozen=True)
class Trial:
    seated: bool  # the simulator's truth
    believed_seated: bool  # the station's verdict
    seconds: float | None  # simulated, from Start to that verdict
    peak_force_n: float  # the true resultant, averaged over 10 ms
    cause: str  # of a failure
    attempts: int
    socket_mm: list[float]  # from the plug's tip at the start, in the base's axes
    force_bias_n: list[float]
    disturbances: dict[str, object]


def insertion_trials(
    workspace: Workspace, job: Job, count: int, seed: int, method: Method = "p2hnet"
) -> Iterator[Trial]:
    """Of the job's insertion. Each is saved as a cycle of one run, as soon as it ends."""
    if not (steps := inserts_of(job.steps)):
        raise BadInput(f"'{job.name}' no longer inserts a plug. Rename or delete it, and it will be taught again.")
    step, models = steps[0], models_of(workspace, job)
    with closing(Cell()) as cell:
        spotter = spotter_by(method, step, cell.calibrated, models)
        run = start_run(
            workspace, job, simulated_setup(workspace, SIMULATED_PANDA, cell.calibrated, cell.robot.abilities)
        )
        for number in range(count):
            trial, cycle, error = insertion_trial(cell, step, spotter, np.random.default_rng([seed, number]))
            record = record_of(cycle, error, versions_of([step], models))
            workspace.history.record(
                run, record if method == "p2hnet" else replace(record, versions={"method": method})
            )
            yield trial


def spotter_by(
    method: Method, step: Insert, calibrated: CalibratedCell, models: Models = SHIPPED
) -> SocketDetector | None:
    if step.missing:
        raise BadInput(step.missing)
    if method == "blind":
        return None
    return SocketDetector(
        finder_for(step, models) if method == "p2hnet" else orb_finder(step.connector), step, calibrated
    )


def insertion_trial(
    cell: Cell,
    step: Insert,
    spotter: SocketDetector | None,
    rng: np.random.Generator,
    each_tick: Watcher = ignore,
    draw: Callable[[np.random.Generator], Disturbances] = Disturbances.draw,
) -> tuple[Trial, JobCycle, PegwrightError | None]:
    """With the cycle, and what ended it if it did not succeed."""
    disturbances, start = draw(rng), step.base_from_start
    socket = socket_in_view(rng, start, disturbances.fixture, cell.calibrated)
    cell.reset(rng, start, Scenario(base_from_socket=socket, connector=step.connector), disturbances)
    insertion = Insertion(step, cell.calibrated, spotter)
    cycle = JobCycle([insertion])
    error = try_inline(cell, cycle, each_tick)
    cell.wait(0.2)  # it must stay seated once the arm stops pressing
    trial = Trial(
        seated=cell.truth.seated,
        believed_seated=error is None,
        seconds=round(insertion.seated_at or cycle.seconds, 2) if cell.truth.seated or error is None else None,
        peak_force_n=round(cell.truth.peak_force, 2),
        cause=str(error or ""),
        attempts=insertion.attempt,
        socket_mm=np.round((socket.translation - start.translation) * 1000, 2).tolist(),
        force_bias_n=cell.truth.force_bias.round(2).tolist(),
        disturbances=disturbances.described(),
    )
    return trial, cycle, error
