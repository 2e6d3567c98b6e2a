"""The jobs that the simulated cell is laid out for. A simulated technician shows each, as a real one would."""

from __future__ import annotations

from contextlib import closing
from functools import cache

import numpy as np

from app.runtime.cell_setup import SIMULATED_PANDA
from app.runtime.inline import run_inline
from core.calibration import View
from core.landmarks import LabelledPhoto, NetworkFinder, OrbFinder, shipped_network
from core.motion import PERIOD_S
from core.motion.insertion import COLUMN, Demonstration, Insert, Shipped, with_goal_view
from core.sim import CONNECTORS, RIG, Cell, Disturbances, Scenario
from database import Job, Workspace

DEMO_JOB = "Insert DB-25 plug"


def demo_job(workspace: Workspace, connector: Shipped = "db25") -> Job:
    """It is taught and added if the workspace lacks it."""
    name = DEMO_JOB.replace("DB-25", CONNECTORS[connector].title)
    existing = next((job for job in workspace.jobs.all() if job.name == name), None)
    return existing or workspace.jobs.create(name, [demo_step(connector)], cell=str(SIMULATED_PANDA))


@cache
def demo_step(connector: Shipped = "db25") -> Insert:
    with closing(Cell()) as cell:
        return shown(cell, connector)[0]


def shown(cell: Cell, connector: Shipped, seed: int = 0) -> tuple[Insert, list[View]]:
    """With the shipped network in place of Annotate and Train, and with the showing's photos.

    The grasp, hand-eye and light are as wrong as in any trial, and in another way. The socket is in its usual place.
    """
    rng, calibrated = np.random.default_rng(seed), cell.calibrated
    cell.reset(rng, calibrated.home, Scenario(connector=connector, show_plug=True), Disturbances.draw(rng))
    while cell.scenario.show_plug:
        cell.wait(PERIOD_S)
    learning = Demonstration(calibrated)
    run_inline(cell, learning)
    step, views = learning.learnt.model_copy(update={"connector": connector}), learning.views
    return with_goal_view(
        step, NetworkFinder(shipped_network(connector)), views, calibrated.camera, calibrated.tool_from_camera
    ), views


def orb_finder(connector: Shipped) -> OrbFinder:
    """The baseline, with the showing's photos from straight above the socket as its references."""
    with closing(Cell()) as cell:
        step, views = shown(cell, connector)
    landmarks = step.base_from_entry.apply(step.landmarks)
    labels = [(view, RIG.camera.project(view.camera_from_board.apply(landmarks))) for view in views[-len(COLUMN) :]]
    return OrbFinder([LabelledPhoto(view.photo, pixels[None]) for view, pixels in labels])
