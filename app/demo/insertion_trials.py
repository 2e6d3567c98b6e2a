"""Insertions in the simulated cell from random starts, scored against its truth."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from typing import Literal

import numpy as np

from app.demo.insertion_job import orb_finder
from app.runtime.cell_setup import simulated_setup
from app.runtime.cycle_records import record_of, start_run
from app.runtime.inline import Watcher, ignore, try_inline
from app.services.jobs.loading import landmark_finder, landmark_versions
from core.errors import BadInput, PegwrightError
from core.jobs import JobCause, JobCycle, Program, inserts_of
from core.jobs.steps.insert import Insert, InsertResult
from core.landmarks import LandmarkFinder
from core.sim import Cell, Disturbances, socket_in_view
from database import Job, Workspace

Method = Literal["p2hnet", "orb", "blind"]

MISHAPS = {  # by the field of `Scenario` that causes each
    "occupied": "socket_occupied",
    "blocked": "socket_blocked",
    "missing": "socket_missing",
    "wrong plug": "wrong_plug",
    "reversed": "plug_reversed",
    "weak grip": "weak_grip",
    "dropped": "drop_plug",
}
LATEST_DROP_S = 2.5


@dataclass(frozen=True)
class Trial:
    seated: bool  # the simulator's truth
    believed_seated: bool  # the station's verdict
    seconds: float | None  # simulated, from Start to that verdict
    peak_force_n: float  # the true resultant, averaged over 10 ms
    mating_force_n: float  # the most that this plug needs
    mishap: str | None
    cause: str  # of a failure
    error: int  # its number, or 0
    attempts: int
    socket_mm: list[float]  # from the plug's tip at the start, in the base's axes
    force_bias_n: list[float]
    disturbances: dict[str, object]


def insertion_trials(
    workspace: Workspace, job: Job, count: int, seed: int, method: Method = "p2hnet", mishaps: bool = False
) -> Iterator[Trial]:
    """Of the job's insertion. Each is saved as a cycle of one run, as soon as it ends. The mishaps take turns."""
    if not (steps := inserts_of(job.steps)):
        message = f"'{job.name}' no longer inserts a plug. Rename or delete it, and it will be taught again."
        raise BadInput(message, JobCause.JOB_CHANGED)
    if (step := steps[0]).missing:
        raise BadInput(step.missing, JobCause.STEP_UNTAUGHT)
    finder: LandmarkFinder | None = orb_finder(step.connector) if method == "orb" else None
    versions: dict[str, str] = {"method": method}
    if method == "p2hnet":
        finder, versions = landmark_finder(workspace, step), landmark_versions(workspace, [step])
    with closing(Cell()) as cell:
        run = start_run(workspace, job, simulated_setup(workspace, cell.spec))
        for number in range(count):
            mishap = list(MISHAPS)[(seed + number) % len(MISHAPS)] if mishaps else None
            trial, cycle, error = insertion_trial(
                cell, step, finder, np.random.default_rng([seed, number]), mishap=mishap
            )
            workspace.history.record(run, record_of(cycle.recording, error, versions))
            yield trial


def insertion_trial(
    cell: Cell,
    step: Insert,
    finder: LandmarkFinder | None,
    rng: np.random.Generator,
    each_tick: Watcher = ignore,
    draw: Callable[[np.random.Generator], Disturbances] = Disturbances.draw,
    mishap: str | None = None,
    mating_force: float | None = None,
) -> tuple[Trial, JobCycle, PegwrightError | None]:
    """With the cycle, and what ended it if it did not succeed. With no finder, it is blind."""
    disturbances, start = draw(rng), step.base_from_start
    socket, pair = (
        socket_in_view(rng, start, disturbances.fixture, cell.spec),
        step.connector or cell.scenario.connector,
    )
    disturbances = disturbances.with_wrist_camera(rng).with_plug(rng)
    scenario = {"start": start, "base_from_socket": socket, "connector": pair, "mating_force": mating_force}
    cell.reset(rng, disturbances, **scenario | ({MISHAPS[mishap]: True} if mishap and mishap != "dropped" else {}))
    if mishap == "dropped":
        cell.scenario.after(rng.uniform(0, LATEST_DROP_S), partial(setattr, cell.scenario, MISHAPS[mishap], True))
    program = Program([step], cell.calibrated, cell.robot.abilities, landmark_finders={step.landmark_model: finder})
    error = try_inline(cell, cycle := JobCycle(program, homing=False), each_tick)
    cell.wait(0.2)  # it must stay seated once the arm stops pressing
    result = cycle.results[step.id]
    assert isinstance(result, InsertResult)
    trial = Trial(
        seated=cell.truth.seated,
        believed_seated=error is None,
        seconds=round(result.seconds or cycle.recording.seconds, 2) if cell.truth.seated or error is None else None,
        peak_force_n=round(cell.truth.peak_force, 2),
        mating_force_n=round(cell.truth.mating_force, 2),
        mishap=mishap,
        cause=str(error or ""),
        error=int(error.cause) if error else 0,
        attempts=result.attempts,
        socket_mm=np.round((socket.translation - start.translation) * 1000, 2).tolist(),
        force_bias_n=cell.truth.force_bias.round(2).tolist(),
        disturbances=disturbances.described(),
    )
    return trial, cycle, error
