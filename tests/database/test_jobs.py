from datetime import UTC, datetime, timedelta

import pytest

from core.assembly.steps import Insert
from core.errors import BadInput
from core.geometry import Intrinsics
from database import Cycle

GOOD = Cycle(True, "", 3.2, 11.0, {"landmarks": "1a2b"})
JAMMED = Cycle(False, "It jammed.", 9.0, 18.0)


def test_a_cycle_names_the_revision_and_calibration_that_it_ran_with(workspace):
    jobs = workspace.jobs
    first = jobs.create("plug", [Insert()])
    second = jobs.revise(first.id, [Insert(attempts=1), Insert()])
    jobs.record(jobs.start_run(first, Intrinsics.pinhole((640, 480), 600), simulated=True), GOOD)
    jobs.record(jobs.start_run(second, Intrinsics.pinhole((640, 480), 600), simulated=True), JAMMED)
    jobs.record(jobs.start_run(second, Intrinsics.pinhole((640, 480), 601), simulated=False), GOOD)

    assert jobs.all() == [jobs.named("plug")] == [second]
    assert second.steps == (Insert(attempts=1), Insert())
    assert jobs.tally(first.id) == (2, 3)
    cycles = jobs.cycles(first.id)
    assert [(one.cycle, one.revision, one.calibration, one.simulated) for one in cycles] == [
        (GOOD, 2, 2, False),
        (JAMMED, 2, 1, True),
        (GOOD, 1, 1, True),
    ]
    assert abs(datetime.now(UTC) - cycles[0].ended) < timedelta(minutes=10)


def test_deleting_a_job_takes_its_history_and_no_other(workspace):
    jobs, camera = workspace.jobs, Intrinsics.pinhole((640, 480), 600)
    kept, gone = jobs.create("kept", [Insert()]), jobs.create("gone", [Insert()])
    for job in (kept, gone):
        jobs.record(jobs.start_run(job, camera, simulated=True), GOOD)
    jobs.delete(gone.id)
    assert (jobs.tally(kept.id), jobs.tally(gone.id)) == ((1, 1), (0, 0))
    assert jobs.create("gone", [Insert()]).id != gone.id
    with pytest.raises(BadInput, match="has been deleted"):
        jobs.start_run(gone, camera, simulated=True)


def test_two_jobs_cannot_share_a_name(workspace):
    workspace.jobs.create("plug", [Insert()])
    with pytest.raises(BadInput, match="already a job"):
        workspace.jobs.rename(workspace.jobs.create("other", [Insert()]).id, " plug ")
