"""The arm's own part in calibrating and checking, in the simulated cell."""

from dataclasses import replace
from shutil import copytree

import numpy as np
import pytest

from app.runtime.cell_setup import CellSetup
from app.runtime.inline import run_inline
from app.services.calibration.moves import (
    BUMP_POSES,
    HAND_EYE_POSES,
    BoardAnalyser,
    BoardObservation,
    bump_outcome,
    hand_eye_poses,
    probing,
    rough_hand_eye,
    samples_of,
    visits_round,
)
from app.services.calibration.part_checks import PartChecks
from core.calibration import Calibration, Mount
from core.calibration.boards import board_poses
from core.calibration.hand_eye import calibrate_hand_eye
from core.devices import RobotState, Tool
from core.errors import BadInput
from core.geometry import Box, Intrinsics, Pose
from core.imaging import Frame
from core.motion import PERIOD_S, Failed, FrameResult, Observation, Travel, pointing_down
from core.motion.viewing import Spread, Visits, viewpoints
from core.sim import CELLS, DEFAULT_CELL, Cell
from database import Workspace
from tests.calibration.samples import BESIDE, BOARD, markers_at, mm_and_degrees, points_of
from tests.calibration.scenes import CAMERA

START = Pose.from_rotvec((np.pi, 0, 0), (0.45, 0, 0.25))
SPOT = np.array([0.01, 0.02, 0.3])


@pytest.fixture(scope="module")
def carton(demo_folder, tmp_path_factory):
    with Workspace(copytree(demo_folder, tmp_path_factory.mktemp("checks") / "workspace")) as workspace:
        part = next(part for part in workspace.parts.all() if "carton" in part.name.lower())
        return PartChecks(
            part.name, workspace.parts.model(part.id), DEFAULT_CELL.board.pattern, DEFAULT_CELL.calibrated.camera
        )


def setup_of(spec, calibration, mount=Mount.WRIST):
    layout = spec.calibrated
    return CellSetup(abilities=spec.abilities, mount=mount, calibration=calibration, taught=spec.layout, layout=layout)


def here(cell):
    return cell.robot.state().base_from_tool


@pytest.mark.parametrize(
    ("mount", "camera"), [(Mount.WRIST, DEFAULT_CELL.calibrated.tool_from_camera), (Mount.FIXED, BESIDE)]
)
def test_viewpoints_keep_the_spot_in_sight_and_the_tip_out_of_the_boxes(mount, camera):
    spot = SPOT if mount is Mount.WRIST else BESIDE.inverse().apply(START.translation + 0.1)
    free = viewpoints(DEFAULT_CELL.calibrated, START, mount, camera, Pose.from_translation(spot), Spread(30), CAMERA)
    places = replace(DEFAULT_CELL.calibrated, tool=Tool(), keep_out=(Box.around(free[4].translation[None], 0.005),))
    poses = viewpoints(places, START, mount, camera, Pose.from_translation(spot), Spread(30), CAMERA)
    carried = (mount.carrier_from_stand(START) @ camera).apply(spot)
    seen = np.array([(mount.carrier_from_stand(pose) @ camera).inverse().apply(carried) for pose in poses])
    assert len(poses) == 30 and places.limits.allow(np.array([pose.translation for pose in poses]))
    assert np.abs(seen[:, :2] / seen[:, 2:] - spot[:2] / spot[2]).max() < 0.12


@pytest.mark.parametrize("focal", [1600, 6600])
def test_the_board_wanders_through_the_picture_and_stays_in_it_with_a_long_lens_too(focal):
    lens, camera = Intrinsics.pinhole((1292, 964), focal), DEFAULT_CELL.calibrated.tool_from_camera
    target = Pose.from_translation((0, 0, 0.3))
    for board, reach in (DEFAULT_CELL.board.pattern, 0.8), (BOARD, 0.3):  # a chessboard must show whole
        poses = viewpoints(DEFAULT_CELL.calibrated, START, Mount.WRIST, camera, target, hand_eye_poses(board), lens)
        pixels = lens.project([((pose @ camera).inverse() @ START @ camera @ target).translation for pose in poses])
        assert np.abs(2 * pixels / lens.size - 1).max(axis=0) == pytest.approx([reach, reach], abs=0.1)


def test_a_carried_board_is_not_taken_down_among_the_things_on_the_table():
    calibrated, start = CELLS["aubo"].calibrated, pointing_down((0.39, 0.02, 0.15))
    target = Pose.from_translation(calibrated.mount_from_camera.inverse().apply((0.52, 0.02, 0.17)))
    poses = viewpoints(
        calibrated, start, Mount.FIXED, calibrated.mount_from_camera, target, HAND_EYE_POSES, calibrated.camera
    )
    assert min(pose.translation[2] for pose in poses) > calibrated.keep_out[0].high[2]


def test_no_room_is_refused():
    cramped = replace(DEFAULT_CELL.calibrated, workspace=Box.around(START.translation[None], 0.01))
    with pytest.raises(BadInput, match="too little room"):
        viewpoints(
            cramped,
            START,
            Mount.WRIST,
            DEFAULT_CELL.calibrated.tool_from_camera,
            Pose.from_translation(SPOT),
            Spread(30),
            CAMERA,
        )


def shaken(visits, shaking_for):
    """An arm that rings for a while, and a camera that is a fifth of a second late."""
    for time in np.arange(0, 10, PERIOD_S):
        pose = START @ Pose.from_translation((0.00008 * np.sin(40 * time) * (time < shaking_for), 0, 0))
        frame_result = FrameResult.of(Frame(np.zeros((1, 1)), time - 0.2), pose, visits.analysis)
        if not visits.step(Observation(RobotState(time, pose, None), False, frame_result)):
            break
    return visits.frame_results


def test_only_a_frame_from_after_the_arm_has_come_to_rest_is_used():
    assert shaken(Visits(DEFAULT_CELL.calibrated, START, [START], id), 1.5)[0].frame.time > 1.7
    with pytest.raises(Failed, match="does not come to rest"):
        shaken(Visits(DEFAULT_CELL.calibrated, START, [START], id), np.inf)


def test_poses_that_were_planned_elsewhere_are_not_taken():
    with pytest.raises(Failed, match="has moved"):
        shaken(Visits(DEFAULT_CELL.calibrated, Pose.from_translation((0, 0.02, 0)) @ START, [START], id), 0)


def test_a_camera_of_unknown_place_is_found_and_then_passes_the_bump_check_only_there(cell):
    tool = Pose.from_translation((0, 0, 0.1))
    setup, true = (
        setup_of(DEFAULT_CELL, Calibration(DEFAULT_CELL.calibrated.camera, flange_from_tool=tool)),
        tool @ DEFAULT_CELL.calibrated.tool_from_camera,
    )
    look, start = BoardAnalyser(cell.board, DEFAULT_CELL.calibrated.camera), here(cell)
    run_inline(cell, nodded := probing(setup, start, look))
    rough = rough_hand_eye(nodded, setup)
    assert mm_and_degrees(rough, true)[0] < 5
    with pytest.raises(BadInput, match="fixed camera"):
        rough_hand_eye(nodded, replace(setup, mount=Mount.FIXED))

    run_inline(
        cell, visits := visits_round(setup, rough, start, nodded.frame_results[0].result.target, BUMP_POSES, look)
    )
    assert mm_and_degrees(here(cell), start)[0] < 0.5
    for stored, passes in (true, True), (true @ Pose.from_rotvec((np.radians(0.2), 0, 0)), False):
        stored_setup = replace(setup, calibration=replace(setup.calibration, hand_eye=stored))
        assert bump_outcome(visits, stored_setup).verdict.passed == passes


def test_a_fixed_camera_passes_the_bump_check_by_pictures_of_the_carried_board_only_where_it_is():
    cell = Cell(CELLS["aubo"])
    calibrated, true = cell.calibrated, cell.calibrated.mount_from_camera
    setup = setup_of(CELLS["aubo"], Calibration(calibrated.camera, Mount.FIXED), Mount.FIXED)
    cell.scenario.carries_board = True
    run_inline(cell, Travel(calibrated, pointing_down((0.39, 0.02, 0.15))))
    look, start = BoardAnalyser(cell.board, calibrated.camera), here(cell)
    run_inline(cell, nodded := probing(setup, start, look))
    rough, target = rough_hand_eye(nodded, setup), nodded.frame_results[0].result.target
    run_inline(cell, visits := visits_round(setup, rough, start, target, BUMP_POSES, look))
    for stored, passes in (true, True), (true @ Pose.from_rotvec((np.radians(0.3), 0, 0)), False):
        stored_setup = replace(setup, calibration=replace(setup.calibration, hand_eye=stored))
        verdict = bump_outcome(visits, stored_setup).verdict
        assert verdict.passed == passes, verdict.values


def test_the_touch_test_brings_the_tip_over_the_clicked_point_both_ways(cell, carton):
    start, seen, tips = here(cell), carton(cell.camera.read()), []
    wanted = carton.point + np.array([0.015, 0.01, 0])
    carton.click(DEFAULT_CELL.calibrated.camera.project(cell.truth.camera_from_board().apply(wanted))[0], seen)
    assert np.linalg.norm(carton.point - wanted) < 0.004
    over = (start @ DEFAULT_CELL.calibrated.tool_from_camera @ cell.truth.camera_from_board()).apply(carton.point)

    test = carton.touch_test(DEFAULT_CELL.calibrated, start, seen)
    test.poses, test.count = test.poses[:3], 3
    run_inline(cell, test, lambda frame_result: tips.append(here(cell).translation))
    lowest = min(tips, key=lambda tip: tip[2]) - over
    assert np.abs(lowest[:2]).max() < 0.0005 and 0.003 < lowest[2] < 0.01
    assert 0 < np.abs(test.deviations).max() < 0.3 and cell.truth.peak_force < 1
    outcome = carton.touch_outcome(test)
    assert outcome.verdict.passed and np.shape(outcome.details["deviations"]) == (3, 6)


@pytest.mark.parametrize(
    ("moved", "calibrated", "cause"),
    [(1, DEFAULT_CELL.calibrated, "from where it lay"), (0, replace(DEFAULT_CELL.calibrated, table=0.02), "below")],
)
def test_the_tip_stays_up_if_the_part_has_moved_or_the_table_is_not_where_it_seems(
    cell, carton, moved, calibrated, cause
):
    cell.scenario.moving = True
    cell.wait(0.2 * moved)
    cell.scenario.moving = False
    cell.wait(0.1)
    with pytest.raises(Failed, match=cause):
        run_inline(cell, carton.touch_test(calibrated, here(cell), carton(cell.camera.read())))
    assert here(cell).translation[2] > 0.1


def test_the_consistency_test_passes_and_fails_with_a_wrong_hand_eye(cell, carton):
    test = carton.consistency_test(DEFAULT_CELL.calibrated, here(cell), carton(cell.camera.read()))
    assert test.count == 20
    test.poses, test.count = test.poses[::4], 5
    run_inline(cell, test)
    assert carton.consistency_outcome(test, DEFAULT_CELL.calibrated).verdict.passed
    wrong = replace(
        DEFAULT_CELL.calibrated,
        mount_from_camera=DEFAULT_CELL.calibrated.tool_from_camera @ Pose.from_translation((0.003, 0, 0)),
    )
    assert "hand-eye" in carton.consistency_outcome(test, wrong).verdict.advice[0]


def test_a_fixed_camera_is_found_from_a_board_that_the_arm_carries():
    def carried_through(visits):
        for pose in visits.poses:
            markers = markers_at(BESIDE.inverse() @ pose @ tool_from_board, points_of(BOARD), rng)
            seen = BoardObservation(markers, board_poses(markers, CAMERA, BOARD))
            visits.frame_results.append(FrameResult(None, pose, None, seen, 0))
        return visits

    rng, calibration = (
        np.random.default_rng(0),
        Calibration(CAMERA, flange_from_tool=Pose.from_rotvec((0, 0, 1), (0, 0, 0.1))),
    )
    setup = setup_of(DEFAULT_CELL, calibration, Mount.FIXED)
    tool_from_board = START.inverse() @ Pose(BESIDE.rotation, START.translation)
    nodded = carried_through(probing(setup, START, id))
    visits = visits_round(
        setup, rough_hand_eye(nodded, setup), START, nodded.frame_results[0].result.target, Spread(30), id
    )
    solved = calibrate_hand_eye(samples_of(carried_through(visits).frame_results, setup), Mount.FIXED)
    assert solved.verdict.passed and mm_and_degrees(solved.stand_from_camera, BESIDE)[0] < 1
