"""The pose engine along a job's own path: taught from photos, with nothing standing in for vision."""

from dataclasses import replace

import numpy as np
import pytest

from app.demo.pick_trials import pick_trials
from app.demo.service import NUT_CELL
from app.runtime.cell_setup import simulated_setup
from app.services.jobs.loading import load_job
from core.motion.handling import GlobalSearch
from core.progress import Progress
from core.rendering import nut
from core.sim import Cell, Disturbances
from core.sim.scene.shapes import SOLIDS
from database import Workspace
from tests.database.samples import api_of

SEEDS = range(8)


@pytest.fixture(scope="module")
def taught(tmp_path_factory):
    with Workspace(tmp_path_factory.mktemp("nut")) as workspace:
        yield workspace, api_of(workspace).demo.job(NUT_CELL, Progress())


def test_the_nut_is_picked_and_placed_by_what_the_camera_sees(taught):
    workspace, job = taught
    for trial in pick_trials(workspace, NUT_CELL, job, count=2, seed=31):
        assert (trial.seated, trial.believed_seated, trial.cause) == (True, True, "")
        assert trial.off_centre_mm < 1


def seeds_that_find_a_nut(workspace, job, missing):
    """By the look that a Locate step takes, in a new layout for each seed."""
    cell, finds, the_nut = Cell(NUT_CELL), [], job.steps[0].part
    program, calibrated = load_job(workspace, job, simulated_setup(workspace, NUT_CELL)).program, cell.calibrated
    subject = program.find_part, the_nut, program.workpieces[the_nut], calibrated.camera
    look = GlobalSearch(*subject, calibrated.mount_from_camera, calibrated.table)
    for seed in SEEDS:
        rng = np.random.default_rng(seed)
        cell.reset(rng, Disturbances.draw(rng))
        cell.scenario.part_missing = missing
        cell.wait(0.3)
        if look(cell.camera.read()).estimate.state == "found":
            finds.append(seed)
    return finds


def test_locate_finds_no_nut_where_there_is_only_the_bolt(taught):
    assert seeds_that_find_a_nut(*taught, missing=True) == []


def test_locate_does_not_take_a_solid_hexagon_for_the_nut(taught, monkeypatch):
    monkeypatch.setitem(SOLIDS, "nut", replace(nut(), primitives=nut().primitives[:1]))
    assert seeds_that_find_a_nut(*taught, missing=False) == []
