"""What gets compiled, taken from Numba's cache or imported once a run has begun.

Call these through `in_a_new_process`: in the tests' own, everything has been loaded by something else.
"""

import sys
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing
from multiprocessing import get_context
from unittest.mock import patch

import numpy as np


def in_a_new_process(work, *arguments):
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(work, *arguments).result()


def loaded():
    """Every module, and every signature of every kernel."""
    modules = dict(sys.modules)
    ours = (thing for name, module in modules.items() if name.startswith("core.") for thing in vars(module).values())
    return {*modules, *(f"{one.__name__}{types}" for one in ours for types in getattr(one, "signatures", ()))}


def during_runs(folder):
    """What three runs load after Start: the jobs "Both" and "In vain" of that workspace, and the nut's moves."""
    return {"Both": _in_the_panda_cell(folder), "In vain": _by_command(folder), "nut": _with_stand_ins()}


def _in_the_panda_cell(folder):
    from app.runtime.cell_setup import simulated_setup
    from app.runtime.cycle_records import record_of
    from app.runtime.inline import run_inline
    from app.services.jobs.loading import load_job
    from core.jobs import JobCycle
    from core.sim import DEFAULT_CELL, Cell
    from database import Workspace

    with Workspace(folder) as workspace, closing(Cell()) as cell:
        job = load_job(workspace, workspace.jobs.named("Both"), simulated_setup(workspace, DEFAULT_CELL))
        cell.camera.read()  # as the Assemble tab and `pegwright run` do
        at_start = loaded()
        run_inline(cell, cycle := JobCycle(job.program))
        record_of(cycle.recording, None, job.versions)
        return loaded() - at_start


def _by_command(folder):
    from app.cli import cli
    from app.runtime.station import Station

    def start(*arguments, **options):
        at_start.update(loaded())
        return usual(*arguments, **options)

    usual, at_start = Station.run, set()
    with patch.object(Station, "run", start):
        cli(["--workspace", str(folder), "run", "In vain", "--cell", "aubo"], standalone_mode=False)
    return loaded() - at_start


def _with_stand_ins():
    from app.demo.pick_trials import pick_trial
    from tests.pick.stand_ins import Bench

    (bench := Bench()).reset(0)
    at_start = loaded()
    assert pick_trial(bench.cell, bench.program, bench.disturbances)[0].seated
    return loaded() - at_start


def during_looks(model_file, camera, image, depth):
    """The states that every kind of look in a pick job ends in, and what those looks loaded."""
    from core.parts import PartModel
    from core.pose import ScenePrior, Tracker

    tracker = Tracker({"part": PartModel.load(model_file)}, camera)
    at_start, hidden = loaded(), np.zeros(image.shape[:2], bool)
    hidden[:40] = True
    on_the_table = tracker.find("part", image, depth, prior=ScenePrior(None, 0.01, lambda pose: True))
    in_hand = tracker.find("part", image, None, on_the_table.camera_from_part, ScenePrior(hidden, 0.01))
    (anywhere,) = tracker.locate(image, depth)
    (absent,) = tracker.locate(np.full_like(image, 90))
    return [seen.state for seen in (on_the_table, in_hand, anywhere, absent)], loaded() - at_start
