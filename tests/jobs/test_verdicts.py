import sqlite3
from contextlib import closing

import pytest

from app.runtime.cell_setup import simulated_setup
from app.services.jobs.loading import load_job
from core.errors import BadInput
from core.jobs import JobCause
from core.jobs.steps import Locate
from core.sim import DEFAULT_CELL
from database import Workspace, schema
from tests.database.samples import copy_of_sample


def test_no_job_may_use_a_part_that_failed_its_verdict(tmp_path):
    folder = copy_of_sample(tmp_path / "sample")
    with closing(sqlite3.connect(folder / schema.CATALOG)) as catalog, catalog:
        catalog.execute("UPDATE parts SET good = 0")
    with Workspace(folder) as workspace:
        job = workspace.jobs.create("Look", [Locate(part=workspace.parts.named("Carton").id)])
        with pytest.raises(BadInput, match="'Carton' failed its verdict") as refused:
            load_job(workspace, job, simulated_setup(workspace, DEFAULT_CELL))
    assert refused.value.cause is JobCause.PART_UNUSABLE
