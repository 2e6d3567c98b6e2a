"""Insertions in the simulated cell from random starts, scored against its truth."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass

import numpy as np

from app.usecases.inline import Watcher, ignore, run_inline
from app.usecases.runs import SHIPPED, Models, cycle_of, models_of, record_of
from core.assembly.activity import Failed, Stopped
from core.assembly.rig import pointing_down
from core.sim.cell import Cell
from core.sim.stage import Stage
from core.sim.starts import socket_in_view
from database.records import Cycle, Job
from database.workspace import Workspace


@dataclass(frozen=True)
class Trial:
    seated: bool  # the simulator's truth
    believed_seated: bool  # the station's verdict
    seconds: float | None  # simulated, from Start to that verdict
    peak_force_n: float  # the true resultant, averaged over 10 ms
    cause: str  # of a failure
    socket_mm: list[float]  # from the plug's tip at the start, in the base's axes
    socket_yaw_deg: float
    force_bias_n: list[float]


def insertion_trials(workspace: Workspace, job: Job, count: int, seed: int) -> Iterator[Trial]:
    """Each is saved as a cycle of one run, as soon as it ends."""
    with closing(Cell()) as cell:
        models = models_of(workspace, job)
        run = workspace.jobs.start_run(job, cell.rig.camera, simulated=True)
        for number in range(count):
            trial, record = insertion_trial(cell, job, np.random.default_rng([seed, number]), models=models)
            workspace.jobs.record(run, record)
            yield trial


def insertion_trial(
    cell: Cell, job: Job, rng: np.random.Generator, each_tick: Watcher = ignore, models: Models = SHIPPED
) -> tuple[Trial, Cycle]:
    cycle, error = cycle_of(job, cell.rig, models), None
    start = pointing_down(job.steps[0].start)
    socket = socket_in_view(rng, start)
    cell.reset(rng, start, Stage(base_from_socket=socket))
    try:
        run_inline(cell, cycle, each_tick)
    except (Failed, Stopped) as failure:
        error = failure
    cell.wait(0.2)  # it must stay seated once the arm stops pressing
    record, truth = record_of(cycle, job.steps, error, models), cell.truth
    trial = Trial(
        seated=truth.seated,
        believed_seated=record.succeeded,
        seconds=round(record.seconds, 2) if truth.seated or record.succeeded else None,
        peak_force_n=round(truth.peak_force, 2),
        cause=record.cause,
        socket_mm=np.round((socket.translation - start.translation) * 1000, 2).tolist(),
        socket_yaw_deg=round(float(np.degrees((socket @ start.inverse()).rotvec[2])), 2),
        force_bias_n=truth.force_bias.round(2).tolist(),
    )
    return trial, record
