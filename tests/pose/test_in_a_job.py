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


def test_locate_finds_every_copy_and_not_the_bolt(taught):
    workspace, job = taught
    cell, part, picture = Cell(NUT_CELL), job.steps[0].part, None
    program, calibrated = load_job(workspace, job, simulated_setup(workspace, NUT_CELL)).program, cell.calibrated
    camera_from_base = calibrated.mount_from_camera.inverse()
    spots = np.array([(0.40, -0.13), (0.47, -0.14), (0.54, -0.125), (0.56, 0.1), (0.49, 0.14)])
    for yaw, spot in enumerate(spots):  # the cell has one nut, so each is cut from a picture of its own
        layout = {"nut": (*spot, yaw), "bolt": (0.48, 0.04, 1.0), "housing": (0.38, 0.12, 0)}
        cell.reset(np.random.default_rng(0), layout=layout)
        cell.wait(0.3)
        frame = cell.camera.read()
        x, y = calibrated.camera.project(camera_from_base.apply([*spot, 0.01]))[0].astype(int)
        picture, round_it = frame.image if picture is None else picture, np.s_[y - 90 : y + 90, x - 90 : x + 90]
        picture[round_it] = frame.image[round_it]
    subject = program.find_part, part, program.workpieces[part], calibrated.camera
    seen = GlobalSearch(*subject, calibrated.mount_from_camera, calibrated.table)(replace(frame, image=picture))
    centre = program.workpieces[part].frame.box.centre
    found = [each.camera_from_part.apply(centre) for each in seen.estimates if each.state == "found"]
    gaps = np.linalg.norm(calibrated.mount_from_camera.apply(found)[:, None, :2] - spots, axis=2)
    assert len(found) == len(spots) and gaps.min(axis=0).max() < 0.003
