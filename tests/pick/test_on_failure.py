"""Retries, skips and bad cycles in the simulated cells."""

import pytest

from app.demo.insertion_job import demo_step
from app.runtime.inline import try_inline
from app.services.jobs.loading import shipped_finder
from core.geometry import Pose
from core.jobs import JobCycle, OnFailure, Program
from core.jobs.steps import Locate, Move, Pick, Release
from core.motion import MotionCause, pointing_down
from tests.pick.stand_ins import NUT

LAYOUT = {"nut": (0.48, -0.14, 0.3), "bolt": (0.48, 0.05, 1.0), "housing": (0.4, 0.17, 0)}
PATIENT = OnFailure(retries=1, bad_cycles=5)


def at_home(cell):
    return cell.robot.state().base_from_tool.near(cell.calibrated.home, (0.003, 0.02))


@pytest.mark.parametrize("policy", [None, PATIENT])
def test_a_retried_pick_looks_again_for_a_nut_that_has_moved(bench, policy):
    def move_it(frame_result):
        if cycle.doing.startswith("Picking") and not moved:
            moved.append(Pose.from_translation((0.04, 0, 0)) @ bench.cell.world.where("nut"))
            bench.cell.world.put("nut", moved[0])

    bench.reset(0, [Locate(part=NUT), Pick(part=NUT, on_failure=policy)], LAYOUT)
    cycle, moved = JobCycle(bench.program), []
    error = try_inline(bench.cell, cycle, move_it)
    assert (error and error.cause, bench.cell.gripper.holding()) == (
        (None, True) if policy else (MotionCause.GRIP_FAILED, False)
    )


@pytest.mark.parametrize("fault", ["leaking", "dropping"])
def test_the_arm_goes_home_after_a_failed_grip_but_stays_after_a_drop(bench, fault):
    def leak(frame_result):
        bench.cell.scenario.leaking |= fault == "leaking" or cycle.world.held is not None

    bench.reset(0, [Locate(part=NUT), Pick(part=NUT, on_failure=PATIENT)], LAYOUT)
    cycle = JobCycle(bench.program)
    cycle.bad_before = 0
    error = try_inline(bench.cell, cycle, leak)
    picks = sum(doing.startswith("Picking") for _, doing in cycle.recording.marks)
    if fault == "leaking":
        assert (error, cycle.failure.cause, picks, at_home(bench.cell)) == (None, MotionCause.GRIP_FAILED, 2, True)
    else:
        assert (error.cause, picks, at_home(bench.cell)) == (MotionCause.DROPPED, 1, False)


def test_a_plug_that_does_not_go_in_is_dropped_in_the_bin_and_its_cycle_is_bad(cell):
    insert = demo_step().model_copy(update={"attempts": 1, "on_failure": OnFailure(skip=True)})
    steps = insert, Move(waypoint=pointing_down((0.45, 0.2, 0.12))), Release()
    finders = {insert.landmark_model: shipped_finder(insert.connector)}
    cell.scenario.socket_blocked = True
    error = try_inline(cell, JobCycle(Program(steps, cell.calibrated, cell.robot.abilities, landmark_finders=finders)))
    assert error.cause in insert.recoverable and at_home(cell)
    assert cell.gripper.loose.translation == pytest.approx((0.45, 0.2, 0.12), abs=0.005)
