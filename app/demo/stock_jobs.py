"""The job that each simulated cell comes with."""

from __future__ import annotations

from app.demo.insertion_job import DEMO_JOB, demo_job
from app.demo.nut_job import NUT_JOB, nut_job
from app.runtime.cell_setup import SIMULATED_AUBO, SIMULATED_PANDA, CellSetup
from core.progress import Progress
from database import Job, Workspace

STOCK_JOBS = {SIMULATED_PANDA: DEMO_JOB, SIMULATED_AUBO: NUT_JOB}


def stock_job(workspace: Workspace, setup: CellSetup, progress: Progress) -> Job:
    """Of a simulated cell. It is taught if the workspace lacks it."""
    return nut_job(workspace, progress) if setup.cell == SIMULATED_AUBO else demo_job(workspace)
