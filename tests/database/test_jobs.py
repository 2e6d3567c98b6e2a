import pytest

from core.errors import BadInput
from core.jobs import Handshake
from core.jobs.steps import Locate, Move, Pick, Signal, Wait
from core.motion import pointing_down


def test_revisions_keep_their_steps_and_their_cell(workspace):
    jobs = workspace.jobs
    steps = Locate(part=1), Pick(part=1), Move(waypoint=pointing_down((0.4, 0, 0.2))), Wait(input=2), Signal()
    first = jobs.create("nut", [Wait()], "Cell A")
    second = jobs.revise(first.id, steps)
    third = jobs.revise(first.id, steps, "Cell B")

    assert jobs.all() == [jobs.named("nut")] == [third]
    assert jobs.history(first.id) == [third, second, first]
    assert (second.steps, second.cell, third.cell) == (steps, "Cell A", "Cell B")


def test_other_wiring_is_a_new_revision_and_later_ones_keep_it(workspace):
    job, lines = workspace.jobs.create("nut", [Wait()]), Handshake(start_input=0, done_output=0, fault_output=1)
    workspace.jobs.wire(job.id, lines)
    workspace.jobs.wire(job.id, lines)
    workspace.jobs.revise(job.id, [Wait(seconds=2)])
    assert [one.handshake for one in workspace.jobs.history(job.id)] == [lines, lines, Handshake()]
    with pytest.raises(BadInput, match="cannot share an output"):
        Handshake(done_output=1, fault_output=1)


def test_two_jobs_cannot_share_a_name(workspace):
    workspace.jobs.create("plug", [Wait()])
    with pytest.raises(BadInput, match="already a job"):
        workspace.jobs.rename(workspace.jobs.create("other", [Wait()]).id, " plug ")
