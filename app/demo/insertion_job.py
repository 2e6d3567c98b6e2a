"""The insertion that the simulated cell is laid out for. A simulated person demonstrates it, as a real one would."""

from __future__ import annotations

from contextlib import closing
from functools import cache

import numpy as np

from app.runtime.cell_setup import name_of
from app.runtime.inline import run_inline
from app.services.jobs.edits import replaced
from app.services.jobs.loading import shipped_finder
from core.calibration import View
from core.devices import DeviceCause
from core.errors import BadInput
from core.jobs import inserts_of
from core.jobs.steps.insert import DEMONSTRATED, UNTRAINED, Insert
from core.landmarks import LabelledPhoto, OrbFinder
from core.motion import PERIOD_S
from core.motion.insertion import COLUMN_HEIGHTS_M, Demonstration, with_goal_view
from core.sim import CONNECTORS, DEFAULT_CELL, Cell, Disturbances
from database import Job, Workspace


def insertion_job_name(connector: str) -> str:
    if connector not in CONNECTORS:
        raise BadInput(
            f"There is no connector '{connector}'. Choose {', '.join(CONNECTORS)}.", DeviceCause.SETTINGS_INVALID
        )
    return f"Insert {CONNECTORS[connector].title} plug"


def demo_job(workspace: Workspace, connector: str = "db25") -> Job:
    """It is taught and added if the workspace lacks it, and taught again if an earlier release stored it."""
    name = insertion_job_name(connector)
    existing = next((job for job in workspace.jobs.all() if job.name == name), None)
    if not existing:
        return workspace.jobs.create(name, [demo_step(connector)], cell=str(name_of(DEFAULT_CELL)))
    if not (step := outdated_step(existing)):
        return existing
    learnt = {name: getattr(demo_step(connector), name) for name in (*DEMONSTRATED, *UNTRAINED)}
    return workspace.jobs.revise(existing.id, replaced(existing.steps, step.model_copy(update=learnt)))


def outdated_step(job: Job) -> Insert | None:
    """Of a demo job, unless a technician has since demonstrated it."""
    return next((step for step in inserts_of(job.steps) if step.outdated and not step.album), None)


@cache
def demo_step(connector: str = "db25") -> Insert:
    with closing(Cell()) as cell:
        return demonstrated(cell, connector)[0]


def demonstrated(
    cell: Cell, connector: str, seed: int = 0, mating_force: float | None = None
) -> tuple[Insert, list[View]]:
    """With the shipped network in place of labelling and training, and with the demonstration's photos.

    The grasp, hand-eye and light are as wrong as in any trial, and in another way. The socket is in its usual place.
    """
    rng, calibrated = np.random.default_rng(seed), cell.calibrated
    cell.reset(
        rng,
        Disturbances.draw(rng),
        start=calibrated.home,
        connector=connector,
        mating_force=mating_force,
        guide_plug=True,
    )
    while cell.scenario.guide_plug:
        cell.wait(PERIOD_S)
    run_inline(cell, demonstration := Demonstration(calibrated, cell.scenario.ask_to_free_plug))
    step, views = Insert(**dict(demonstration.learnt), connector=connector), demonstration.views
    return with_goal_view(step, shipped_finder(connector), views, calibrated.camera, calibrated.tool_from_camera), views


def orb_finder(connector: str) -> OrbFinder:
    """The baseline, with the demonstration's photos from straight above the socket as its references."""
    with closing(Cell()) as cell:
        step, views = demonstrated(cell, connector)
    landmarks, project = step.base_from_entry.apply(step.landmarks), cell.calibrated.camera.project
    column = views[-len(COLUMN_HEIGHTS_M) :]
    return OrbFinder(
        [LabelledPhoto(one.photo, project(one.camera_from_board.apply(landmarks))[None]) for one in column]
    )
