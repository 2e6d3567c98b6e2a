"""The job that the simulated cell is laid out for."""

from __future__ import annotations

from core.assembly.steps import Insert
from database import Job, Workspace

DEMO_JOB = "Insert DB-25 plug"


def demo_job(workspace: Workspace) -> Job:
    """It is added if the workspace lacks it."""
    existing = next((job for job in workspace.jobs.all() if job.name == DEMO_JOB), None)
    return existing or workspace.jobs.create(DEMO_JOB, [Insert()])
