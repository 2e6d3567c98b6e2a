from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from core.calibration import Mount
from core.calibration.boards import Chessboard, GridBoard, board_poses
from core.calibration.hand_eye import (
    HandEyeSample,
    bump_check,
    calibrate_hand_eye,
    fit_tcp,
    from_median,
    histograms,
    judge_deviations,
)
from core.calibration.hand_eye.closed_form import closed_form
from core.calibration.hand_eye.refinement import lever_jacobian
from core.errors import BadInput
from core.geometry import Pose
from core.reconstruction import middle_of
from tests.calibration.samples import (
    BESIDE,
    ON_WRIST,
    facing_poses,
    flange_for,
    markers_at,
    mm_and_degrees,
    points_of,
    samples,
)
from tests.calibration.scenes import CAMERA

AXES = st.tuples(*[st.integers(-3, 3)] * 3).filter(any)


@settings(max_examples=12)
@given(AXES, st.sampled_from([0, 1e-4, 1, np.pi / 2, np.pi - 1e-4, np.pi]), st.sampled_from(Mount))
def test_a_camera_is_found_at_any_angle_on_either_mount(axis, angle, mount):
    true = Pose.from_rotvec(angle * np.divide(axis, np.linalg.norm(axis)), (0.06, -0.02, 0.09))
    solved = calibrate_hand_eye(samples(true, mount), mount)
    mm, degrees = mm_and_degrees(solved.stand_from_camera, true)
    assert mm < 0.4 and degrees < 0.05
    assert solved.verdict.passed and not solved.verdict.advice


@pytest.mark.parametrize("arm_noise", [1, 10])
def test_refining_beats_the_closed_form_and_knows_its_own_error(arm_noise):
    rough, fine, stated, shifts = [], [], [], []
    for seed in range(10):
        made = samples(seed=seed, arm_noise=arm_noise)
        first = closed_form([each.base_from_flange for each in made], [each.poses for each in made])
        solved = calibrate_hand_eye(made, Mount.WRIST)
        rough.append(mm_and_degrees(first.stand_from_camera, ON_WRIST)[0])
        fine.append(mm_and_degrees(solved.stand_from_camera, ON_WRIST)[0])
        stated.append(solved.verdict.figures[2].value)
        shifts.append(solved.fit.arm_noise[1])
    assert np.mean(fine) < np.mean(rough)
    assert 0.5 < np.mean(fine) / np.mean(stated) < 1.5
    assert np.median(shifts) == pytest.approx(arm_noise * 5e-5, rel=0.5)


def test_a_validation_error_is_that_of_solving_without_the_sample():
    made = samples(count=8, arm_noise=10)
    without, left = calibrate_hand_eye(made[1:], Mount.WRIST), made[0].poses[0]
    seen = made[0].base_from_flange @ without.stand_from_camera @ left.camera_from_board
    mm = 1000 * np.linalg.norm(seen.apply(left.centre) - without.fit.carrier_from_board.apply(left.centre))
    assert calibrate_hand_eye(made, Mount.WRIST).residuals["0.png"][0] == pytest.approx(mm, rel=0.15)


@pytest.mark.parametrize("slip", [Pose.from_translation((0.008, 0, 0)), Pose.from_rotvec((0, 0.7, 0), (0.1, 0, 0))])
def test_a_slipped_sample_fails_the_verdict_by_name_and_does_not_drag_the_result(slip):
    made = samples()
    made[5] = replace(made[5], base_from_flange=made[5].base_from_flange @ slip)
    solved = calibrate_hand_eye(made, Mount.WRIST)
    assert not solved.verdict.passed and solved.outliers == ["5.png"] and "5.png" in solved.verdict.advice[0]
    assert mm_and_degrees(solved.stand_from_camera, ON_WRIST)[0] < 0.4
    assert calibrate_hand_eye(made[:5] + made[6:], Mount.WRIST).verdict.passed


def test_a_board_printed_too_small_is_named_as_the_cause():
    verdict = calibrate_hand_eye(samples(printed=0.96), Mount.WRIST).verdict
    assert not verdict.passed and "4.0 % smaller" in verdict.advice[-1]


def test_a_small_error_of_the_boards_size_fails_though_the_samples_agree_well_enough():
    verdict = calibrate_hand_eye(samples(printed=0.992), Mount.WRIST).verdict
    assert [figure.name for figure in verdict.figures if not figure.holds] == ["Board size error"]


@pytest.mark.parametrize(("factor", "cause"), [(10, "(10|9.9.) times its stated size"), (-1, "mirrored")])
def test_a_board_in_centimetres_and_a_mirrored_picture_are_named(factor, cause):
    """A mirrored picture is the same as a mirrored arm."""
    poses = [(one, one.base_from_flange) for one in samples()]
    made = [replace(one, base_from_flange=Pose(pose.rotation, factor * pose.translation)) for one, pose in poses]
    with pytest.raises(BadInput, match=cause):
        calibrate_hand_eye(made, Mount.WRIST)


@pytest.mark.parametrize("turns", [(0, 0, 0), (0, 0, 0.8), (0.3, 0, 0), (0.005, 0.005, 0.005)])
def test_too_little_rotation_is_refused(turns):
    with pytest.raises(BadInput, match="too little rotation"):
        calibrate_hand_eye(samples(turns=turns), Mount.WRIST)


def test_too_few_samples_are_refused():
    with pytest.raises(BadInput, match="there are 4"):
        calibrate_hand_eye(samples(count=4), Mount.WRIST)


@pytest.mark.parametrize("squares", [(9, 7), (8, 8)])
def test_a_chessboard_that_is_read_the_wrong_way_round_is_put_right_by_the_arm(squares):
    board, rng, made = Chessboard(squares=squares, square_mm=24), np.random.default_rng(3), []
    middle = Pose.from_translation(middle_of(board))
    for number, pose in enumerate(facing_poses(12, rng, board=board)):
        rotation = Pose.from_rotvec((0, 0, number * np.pi / (2 if squares[0] == squares[1] else 1)))
        markers = markers_at(pose @ middle @ rotation @ middle.inverse(), points_of(board), rng)
        made.append(
            HandEyeSample(str(number), flange_for(pose, ON_WRIST, Mount.WRIST), board_poses(markers, CAMERA, board))
        )
    assert mm_and_degrees(calibrate_hand_eye(made, Mount.WRIST).stand_from_camera, ON_WRIST)[0] < 0.5


def test_one_small_tag_will_do_though_it_may_lean_either_way():
    tag, rng = GridBoard(markers=(1, 1), marker_mm=48, gap_mm=1, dictionary="DICT_4X4_50"), np.random.default_rng(1)
    corners = 0.048 * np.array([[0, 0, 0], [1, 0, 0], [1, 1, 0], [0, 1, 0]])
    made = [
        HandEyeSample(
            str(n), flange_for(pose, BESIDE, Mount.FIXED), board_poses(markers_at(pose, corners, rng, 0.4), CAMERA, tag)
        )
        for n, pose in enumerate(facing_poses(12, rng, board=tag, aside=0.1))
    ]
    assert any(len(sample.poses) > 1 for sample in made)
    mm, degrees = mm_and_degrees(calibrate_hand_eye(made, Mount.FIXED).stand_from_camera, BESIDE)
    assert mm < 4 and degrees < 0.5


def test_the_lever_agrees_with_finite_differences():
    point, step = np.array([0.1, -0.2, 0.5]), 1e-6 * np.arange(1, 7)
    moved = ON_WRIST @ Pose.from_rotvec(step[:3], step[3:]) @ ON_WRIST.inverse()
    assert lever_jacobian(ON_WRIST, point) @ step == pytest.approx(
        [*moved.rotvec, *(moved.apply(point) - point)], abs=1e-10
    )


@pytest.mark.parametrize(
    ("knock", "passes"),
    [(Pose.identity(), True), (Pose.from_translation((0.0006, 0, 0)), False), (Pose.from_rotvec((0, 0, 0.004)), False)],
)
def test_a_bump_is_noticed(knock, passes):
    verdict = bump_check(ON_WRIST, calibrate_hand_eye(samples(ON_WRIST @ knock, count=8), Mount.WRIST))
    assert verdict.passed == passes == (not verdict.advice)


def test_deviations_are_from_the_median_and_in_the_outer_axes():
    at = np.array([0.1, 0, 0])
    shifted = Pose.from_translation((0, 0.002, 0)) @ ON_WRIST
    deviations = from_median([shifted, ON_WRIST, ON_WRIST, ON_WRIST], at)
    assert deviations == pytest.approx(np.array([[0, 0, 0, 0, 2, 0]] + [[0] * 6] * 3), abs=1e-9)
    assert judge_deviations(0.9 * deviations, 4, "Mend it.").passed
    assert judge_deviations(2 * deviations, 4, "Mend it.").advice == ("Mend it.",)
    assert not judge_deviations(0 * deviations, 20, "").passed
    edges, shares = histograms(deviations / 8)
    assert edges[1] == 0.1 and shares[4, :3].tolist() == [0.75, 0, 0.25]


TIP, SPOT = np.array([0.01, -0.02, 0.15]), np.array([0.5, 0.1, 0.02])


def touches(leans):
    rng, turns = np.random.default_rng(0), [Pose.from_rotvec(lean) for lean in leans]
    return {
        f"touch {n}": Pose(rotation.rotation, SPOT - rotation.apply(TIP) + rng.normal(0, 1e-4, 3))
        for n, rotation in enumerate(turns)
    }


def test_the_tcp_is_found_and_a_bad_touch_is_named():
    made = touches([(0, 0, 0), (0.5, 0, 0), (-0.5, 0, 0), (0, 0.5, 0), (0, -0.5, 1), (0.3, 0.3, -1)])
    found = fit_tcp(made)
    assert found.verdict.passed and np.linalg.norm(found.tip - TIP) < 0.0004
    made["touch 3"] = Pose.from_translation((0.004, 0, 0)) @ made["touch 3"]
    verdict = fit_tcp(made).verdict
    assert not verdict.passed and "touch 3" in verdict.advice[0]


@pytest.mark.parametrize("leans", [[(0, 0, n) for n in range(5)], [(0.5, 0, 0), (0, 0.5, 0), (0, 0, 0)]])
def test_touches_that_cannot_fix_the_tip_are_refused(leans):
    with pytest.raises(BadInput, match="Touch the spot"):
        fit_tcp(touches(leans))
