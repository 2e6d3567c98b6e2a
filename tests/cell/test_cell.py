import re
from pathlib import Path

import cv2
import numpy as np
import pytest

from app.runtime.inline import photograph_part, run_inline
from core.calibration.boards import board_pose, find_markers
from core.geometry import Pose, pose_error
from core.motion import PERIOD_S, pointing_down
from core.motion.travel import COMPLIANT
from core.motion.viewing import look_at_board
from core.progress import Progress
from core.sim import CONNECTORS, DEFAULT_CELL


def push(cell, x=0.0, y=0.0, yaw=0.0):
    """From 1 mm above the socket, lower a compliant arm's target to 9 mm below its face."""
    start = DEFAULT_CELL.fixture.base_from_socket @ Pose.from_rotvec(
        (0, 0, np.radians(yaw)), (x / 1000, y / 1000, -0.001)
    )
    cell.reset(np.random.default_rng(0), start=start, mating_force=0)
    for depth in np.linspace(0, 0.013, 130).clip(max=0.01):
        cell.robot.command(start @ Pose.from_translation((0, 0, depth)), COMPLIANT, cell.now() + 1)
        cell.wait(PERIOD_S)


def test_the_pair_has_the_tightest_fit_of_the_standard():
    pair = CONNECTORS["db25"]
    female, shell = (np.ptp(outline.points(0), axis=0) for outline in (pair.socket[0].loft, pair.plug[0].wall))
    assert shell - female == pytest.approx([0.00032, 0.0002], abs=5e-6)
    assert female == pytest.approx([0.03851, 0.00803], abs=1e-4)


@pytest.mark.parametrize("error", [{}, {"y": 0.3}, {"x": -0.3}])
def test_a_plug_within_the_chamfers_seats(cell, error):
    push(cell, **error)
    assert cell.truth.seated


@pytest.mark.parametrize("error", [{"y": 1}, {"y": -1}, {"x": 1}, {"yaw": 3}, {"yaw": -3}])
def test_a_misaligned_plug_stays_on_the_rim_and_the_force_shows_it(cell, error):
    push(cell, **error)
    assert cell.truth.socket_from_plug.translation[2] < 0.0005
    assert (cell.robot.state().wrench[:3] - cell.truth.force_bias)[2] == pytest.approx(27, abs=2)


def test_an_expired_command_leaves_the_arm_short_of_its_goal(cell):
    start = cell.robot.state().base_from_tool
    cell.robot.command(Pose.from_translation((0.006, 0, 0)) @ start, COMPLIANT, cell.now() + 0.02)
    cell.wait(1)
    assert 0 < pose_error(cell.robot.state().base_from_tool, start, np.zeros(3))[0] < 0.002


def test_the_picture_agrees_with_the_calibration_and_comes_late(cell):
    cell.wait(0.5)
    frame = cell.camera.read()
    measured = board_pose(find_markers(frame.image, cell.board), cell.calibrated.camera)
    shift, turn = pose_error(measured, cell.truth.camera_from_board(frame.time), np.array([0.15, 0.11, 0]))
    assert shift < 0.0003
    assert turn < np.radians(0.1)
    assert 0.045 <= cell.now() - frame.time < 0.09
    assert cell.camera.read().time > frame.time


def test_depth_finds_the_top_of_the_part_and_nothing_as_near_as_the_plug(cell):
    frame = cell.camera.read()
    top = cell.truth.camera_from_part(time=frame.time).apply([0, 0, 0.023])
    column, row = np.rint(cell.calibrated.camera.project(top)[0]).astype(int)
    assert frame.depth[row - 2 : row + 3, column - 2 : column + 3].mean() == pytest.approx(top[2], abs=0.0005)
    assert not frame.depth[:40, 300:340].any()


@pytest.mark.parametrize(
    "change", [{"moving": True}, {"covered": True}, {"turned_over": True}, {"parts": "tin"}, {"lens_covered": True}]
)
def test_what_is_done_to_the_part_shows(cell, change):
    before = cell.camera.read().image
    vars(cell.scenario).update(change)
    cell.wait(1)
    assert cv2.absdiff(before, cell.camera.read().image)[180:260, 260:380].mean() > 30


def test_a_released_plug_stays_behind_and_cannot_be_gripped_from_afar(cell):
    push(cell)
    for act in cell.gripper.release, cell.gripper.grip:
        act()
        cell.wait(PERIOD_S)
    assert cell.gripper.holding()
    cell.gripper.release()
    cell.wait(PERIOD_S)
    run_inline(cell, look_at_board(cell.calibrated))
    cell.gripper.grip()
    cell.wait(PERIOD_S)
    assert not cell.gripper.holding()
    assert cell.truth.seated


def test_the_sweep_shows_the_board_from_all_round(cell):
    cell.reset(np.random.default_rng(0), start=pointing_down((0.4, 0.33, 0.05)))
    photos = photograph_part(cell, Progress())
    assert len(photos) == 48
    eyes = [
        board_pose(find_markers(photo, cell.board), cell.calibrated.camera).inverse().translation
        for photo in photos[::3]
    ]
    assert np.ptp(eyes, axis=0)[:2].min() > 0.25
    assert cell.truth.peak_force == 0


def test_the_manuals_sample_runs():
    page = (Path(__file__).parents[2] / "docs/methods/cell.md").read_text(encoding="utf-8")
    exec(re.findall(r"```python\n(.*?)```", page, re.DOTALL)[0], names := {})
    column, row = DEFAULT_CELL.calibrated.camera.project(names["camera_from_tin"].translation)[0]
    assert (column, row) == pytest.approx((320, 240), abs=40)
