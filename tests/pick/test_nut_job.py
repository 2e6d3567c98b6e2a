"""The nut goes on its bolt in the disturbed cell, and the station's verdict agrees with the truth."""

from contextlib import closing
from dataclasses import replace

import numpy as np
import pytest

from app.demo.pick_trials import pick_trial
from core.calibration import Mount
from core.devices.builtin import AuboSettings
from core.errors import BadInput
from core.geometry import Box, Pose
from core.jobs.steps import Locate, MeasureInHand, Move, Pick, Place
from core.motion import pointing_down
from core.pose import PoseState
from core.rendering import HEAD_HEIGHT, SHANK_LENGTH
from core.sim import CELLS
from tests.devices.stand_ins.aubo import AuboController
from tests.devices.stand_ins.installed import require_library
from tests.pick.stand_ins import BOLT, NUT, STEPS

LAYOUT = {"nut": (0.48, -0.14, 0.3), "bolt": (0.48, 0.05, 1.0), "housing": (0.4, 0.17, 0)}
BOLT_TOP = HEAD_HEIGHT + SHANK_LENGTH
(FENCE,) = CELLS["aubo"].table.obstacles


def run(bench, each_tick=lambda frame_result: None):
    return pick_trial(bench.cell, bench.program, bench.disturbances, each_tick)[0]


@pytest.mark.parametrize("seed", range(3))
def test_the_nut_is_placed_with_every_disturbance_at_its_limit(bench, seed):
    bench.reset(seed, at_limits=True)
    trial = run(bench)
    assert (trial.seated, trial.believed_seated, trial.cause) == (True, True, "")
    assert trial.off_centre_mm < 0.8 and trial.peak_force_n < 20


@pytest.mark.parametrize("poor", [{1, 2}, {4, 5}])
def test_a_loose_fit_of_the_bolt_gives_way_to_a_tighter_one(bench, poor):
    def find(frame, search):
        (estimate,) = bench.find(frame, search)
        looks.append(search.part)
        if search.part != BOLT or looks.count(BOLT) not in poor:
            return [estimate]
        askew = estimate.camera_from_part @ Pose.from_rotvec((np.radians(4), 0, 0), (0, 0, 0.0025))
        return [replace(estimate, camera_from_part=askew, translation_bound=2 * estimate.translation_bound)]

    looks = []
    bench.reset(0, layout=LAYOUT)
    trial = pick_trial(bench.cell, replace(bench.program, find_part=find), bench.disturbances)[0]
    assert trial.seated and trial.off_centre_mm < 0.6


def test_without_measuring_in_hand_it_often_misses_and_says_so(bench):
    trials = []
    for seed in range(1, 4):
        bench.reset(seed, [step for step in STEPS if not isinstance(step, MeasureInHand)], at_limits=True)
        trials.append(run(bench))
    assert any(trial.off_centre_mm > 1 for trial in trials)
    assert all(trial.believed_seated == trial.seated == (trial.off_centre_mm < 1) for trial in trials)


def test_it_keeps_clear_of_a_taught_fixture_and_hits_one_that_was_not_taught(bench):
    def over_the_fence(frame_result):
        if abs((nut := bench.cell.truth.base_from("nut").translation)[1] - FENCE.centre[1]) < 0.02:
            heights.append(nut[2])

    heights = []
    bench.reset(0, layout=LAYOUT)
    assert run(bench, over_the_fence).seated and min(heights) > FENCE.high[2] + 0.01
    bench.reset(0, layout=LAYOUT, keep_out=())
    trial = run(bench)
    assert not trial.seated and not trial.believed_seated


@pytest.mark.parametrize("state", [PoseState.FOUND, PoseState.UNCERTAIN, None])
def test_a_move_keeps_clear_of_another_copy_even_of_a_doubtful_one(bench, state):
    def find(frame, search):
        (bolt,) = bench.find(frame, search)
        copy = replace(bolt, state=state, camera_from_part=beside @ bolt.camera_from_part)
        return [bolt, copy] if state and not search.start else [bolt]

    low = [Move(waypoint=pointing_down((0.56, y, 0.03))) for y in (0, 0.1)]
    bench.reset(0, [Locate(part=BOLT), *low], LAYOUT, crossing_height=0.03, free_height=0.02)
    base_from_camera, tips = bench.cell.calibrated.mount_from_camera, []
    beside = base_from_camera.inverse() @ Pose.from_translation((0.08, 0, 0)) @ base_from_camera
    bench.program = replace(bench.program, find_part=find)
    assert not run(bench, lambda _: tips.append(bench.cell.robot.state().base_from_tool.translation)).cause
    gap = np.linalg.norm(np.array(tips)[:, None] - np.linspace((0.56, 0.05, 0), (0.56, 0.05, BOLT_TOP)), axis=2).min()
    assert gap > 0.012 if state else gap < 0.002


def test_a_doubtful_copy_in_mid_air_is_no_obstacle(bench):
    def find(frame, search):
        (found,) = bench.find(frame, search)
        nearer = Pose(found.camera_from_part.rotation, 0.8 * found.camera_from_part.translation)
        return [found, replace(found, state=PoseState.UNCERTAIN, camera_from_part=nearer)]

    bench.reset(0, STEPS[:3], LAYOUT)
    bench.program = replace(bench.program, find_part=find)
    assert not run(bench).cause and bench.cell.gripper.holding()


def test_a_nut_with_no_room_round_it_is_left_alone(bench):
    bench.reset(0, layout=LAYOUT, keep_out=(Box(np.array([0.4, -0.2, 0.08]), np.array([0.6, -0.1, 0.1])),))
    assert "No grasp of 'nut'" in run(bench).cause
    assert (bench.cell.robot.state().base_from_tool.inverse() @ bench.cell.calibrated.home).distance < 1e-9


@pytest.mark.parametrize(
    ("fault", "after", "cause"),
    [
        ("part_missing", 0, "'nut' was not found"),
        ("lens_covered", 0, "Uncover its lens"),
        ("leaking", 0, "did not take hold"),
        ("leaking", 8, "has dropped 'nut'"),
        ("lens_covered", 8, "Uncover its lens"),
    ],
)
def test_a_fault_ends_the_cycle_with_its_cause(bench, fault, after, cause):
    bench.reset(0, layout=LAYOUT)
    trial = run(bench, lambda frame_result: setattr(bench.cell.scenario, fault, bench.cell.now() > after))
    assert cause in trial.cause and not trial.believed_seated and not trial.seated
    assert bench.cell.gripper.holding() == (fault == "lens_covered" and after > 0)  # a held part stays held


def test_a_nut_that_leaves_the_bolt_is_not_called_placed(bench):
    def take_it_off(frame_result):
        if bench.cell.truth.seated:
            bench.cell.scenario.reload = True

    bench.reset(0, layout=LAYOUT)
    trial = run(bench, take_it_off)
    assert "from its place on 'bolt'" in trial.cause and not trial.believed_seated


@pytest.mark.parametrize(
    ("steps", "message"),
    [
        ([Pick(part=NUT)], "Step 1: 'nut' has not been located"),
        ([Locate(part=BOLT), Pick(part=BOLT)], "Step 2: 'bolt' has no grasp. Teach it one"),
        ([Locate(part=NUT), Pick(part=NUT, grasp="side")], "no grasp named 'side'"),
        ([Locate(part=BOLT), Place(part=NUT, onto=BOLT)], "'nut' is not on the tool"),
        ([Locate(part=NUT), Pick(part=NUT), Place(part=NUT, onto=BOLT)], "'bolt' has not been located"),
        ([*STEPS[:3], Pick(part=BOLT)], "still holds 'nut'"),
        ([*STEPS[:3], Place(part=NUT, onto=BOLT, seat="tip")], "no seat named 'tip'"),
    ],
)
def test_steps_that_cannot_work_are_refused_before_the_arm_moves(bench, steps, message):
    with pytest.raises(BadInput, match=message):
        bench.reset(0, steps)


def test_a_wrist_camera_cannot_measure_in_hand(bench):
    bench.reset(0)
    with pytest.raises(BadInput, match="needs a fixed camera"):
        replace(bench.program, calibrated=replace(bench.cell.calibrated, mount=Mount.WRIST)).check()


def test_the_same_job_runs_through_the_vendors_library(bench):
    require_library(AuboSettings)
    bench.reset(0, layout=LAYOUT)
    bench.cell.robot.in_free_space = True  # the cell's own guard stands for the controller's limits here
    with closing(AuboController(bench.cell)) as controller, controller.connected() as cell:
        trial = pick_trial(cell, bench.program, bench.disturbances)[0]
    assert (trial.seated, trial.believed_seated, trial.cause) == (True, True, "")
    assert {"servoCartesian", "setStandardDigitalOutput"} <= controller.methods


def test_only_a_guarded_cell_lets_the_arm_pass_250_mm_s(bench):
    def fastest(*, planned, guard):
        bench.reset(0, STEPS[:3], LAYOUT, guarded=planned)
        bench.cell.robot.limits, tips = replace(bench.cell.robot.limits, guarded=guard), []
        trial = run(bench, lambda _: tips.append(bench.cell.robot.state().base_from_tool.translation))
        return np.linalg.norm(np.diff(tips, axis=0), axis=1).max() / 0.01, trial.cause

    assert fastest(planned=True, guard=True) == (pytest.approx(0.49, abs=0.01), "")
    assert fastest(planned=False, guard=False)[0] < 0.25
    assert "faster than the limit of 250" in fastest(planned=True, guard=False)[1]
