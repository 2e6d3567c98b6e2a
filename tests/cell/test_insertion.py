import json
from dataclasses import replace

import numpy as np
import pytest
from typer.testing import CliRunner

from app.cli import cli
from app.usecases.inline import run_inline
from app.usecases.runs import spotter_for
from core.assembly.activity import PERIOD, Failed, Sight, Stopped
from core.assembly.insertion import Insertion, Phase
from core.assembly.loop import ControlLoop
from core.assembly.rig import pointing_down
from core.assembly.steps import Insert
from core.geometry import Pose
from core.sim.scene import BASE_FROM_SOCKET
from core.sim.stage import Stage
from database import Workspace

START = pointing_down(Insert().start)


@pytest.fixture
def cell(cell):
    cell.reset(np.random.default_rng(0), START, Stage())
    return cell


def insertion(cell, **settings):
    return Insertion(spotter_for(Insert(**settings), cell.rig))


def away_from_start(cell):
    return (START.inverse() @ cell.robot.state().base_from_tool).distance


def test_trials_seat_gently_repeat_by_seed_and_are_saved(tmp_path):
    def trials(count, seed):
        words = ["--workspace", str(tmp_path), "trials", "insert", "--count", str(count), "--seed", str(seed)]
        return [json.loads(line) for line in CliRunner().invoke(cli, words, catch_exceptions=False).stdout.splitlines()]

    rows = trials(8, 5)
    assert len({tuple(row["socket_mm"]) for row in rows}) == 8
    for row in rows:
        assert row["seated"] is row["believed_seated"] is True
        assert 1 < row["seconds"] < 3.5
        assert 5 < row["peak_force_n"] < 15
    assert trials(2, 5) == rows[:2]
    with Workspace(tmp_path) as workspace:
        (job,) = workspace.jobs.all()
        assert workspace.jobs.tally(job.id) == (10, 10)


@pytest.mark.parametrize("error", [(0.0015, 0, 0), (0, -0.0012, 0), (0, 0.0012, 0.001)])
def test_touch_makes_up_for_a_camera_that_has_been_knocked(cell, error):
    cell.camera.tool_from_camera = Pose.from_translation(error) @ cell.rig.tool_from_camera
    run_inline(cell, insertion(cell))
    assert cell.truth.seated
    assert cell.truth.peak_force < 20


def test_a_height_misjudged_from_afar_does_not_drive_the_plug_into_the_socket(cell):
    spotter = spotter_for(Insert(), cell.rig)

    def short_sighted(image):
        """Too close together, so too deep, and nothing at all in the last 20 mm."""
        landmarks = spotter.find(image)
        if landmarks and cell.truth.socket_from_tool.translation[2] < -0.02:
            return replace(landmarks, pixels=landmarks.pixels + np.array([[1.5, 0], [-1.5, 0]]))
        return None

    with pytest.raises(Failed, match="not in view"):
        run_inline(cell, Insertion(replace(spotter, find=short_sighted)))
    assert cell.truth.peak_force == 0


def test_a_socket_higher_than_the_job_says_is_seated_all_the_same(cell):
    cell.stage.base_from_socket = Pose.from_translation((0, 0, 0.004)) @ BASE_FROM_SOCKET
    run_inline(cell, insertion(cell))
    assert cell.truth.seated


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"base_from_socket": None}, "not in view"),
        ({"lens_covered": True}, "darkness"),
        ({"base_from_socket": BASE_FROM_SOCKET @ Pose.from_rotvec((0, 0, 0.6))}, "turned by 3"),
        ({"base_from_socket": BASE_FROM_SOCKET @ Pose.from_rotvec((0, 0, np.pi))}, "turned by 1|facing"),
        ({"base_from_socket": Pose.from_translation((0, 0, 0.02)) @ BASE_FROM_SOCKET}, "usual height"),
    ],
)
def test_the_arm_does_not_move_without_a_good_sight_of_the_socket(cell, change, cause):
    cell.reset(np.random.default_rng(0), START, Stage(**change))
    moved = []
    with pytest.raises(Failed, match=cause):
        run_inline(cell, insertion(cell), lambda sight: moved.append(away_from_start(cell)))
    assert max(moved) < 1e-4


def test_a_camera_covered_on_the_way_brings_the_arm_back(cell):
    with pytest.raises(Failed, match="darkness"):
        run_inline(cell, insertion(cell), lambda sight: setattr(cell.stage, "lens_covered", cell.now() > 0.3))
    assert cell.truth.peak_force == 0
    assert away_from_start(cell) < 0.001


def test_a_frozen_picture_halts_the_arm_above_the_socket(cell):
    loop, activity, sight, lowest = ControlLoop(cell.robot, cell.gripper), insertion(cell), None, 1.0
    with pytest.raises(Failed, match="late or missing"):
        while loop.tick(activity, sight):
            cell.wait(PERIOD)
            if cell.now() < 0.3 and cell.camera.ready:
                frame = cell.camera.read()
                sight = Sight.of(frame, loop.pose_at(frame.time), activity.analysis)
            lowest = min(lowest, loop.state.base_from_tool.translation[2])
    assert 0.07 < lowest < 0.12


def test_a_blocked_socket_is_tried_again_and_never_called_seated(cell):
    cell.stage.socket_blocked = True
    activity = insertion(cell, attempts=2)
    with pytest.raises(Failed, match=r"2\.\d mm short"):
        run_inline(cell, activity)
    assert activity.attempt == 2
    assert cell.truth.peak_force < 20
    assert away_from_start(cell) < 0.001


def test_a_search_that_finds_nothing_gives_up(cell):
    cell.camera.tool_from_camera = Pose.from_translation((0.004, 0, 0)) @ cell.rig.tool_from_camera
    with pytest.raises(Failed, match="did not find"):
        run_inline(cell, insertion(cell, attempts=1, search_radius=0.0015))
    assert cell.truth.peak_force < 20


def test_a_plug_that_drops_beside_the_socket_is_not_called_seated(cell):
    activity = insertion(cell, attempts=1)

    def shove(sight):
        if activity.phase is Phase.SPIRAL:
            cell.stage.base_from_socket = BASE_FROM_SOCKET @ Pose.from_translation((0, 0.009, -0.0002))

    with pytest.raises(Failed, match="not held"):
        run_inline(cell, activity, shove)
    assert activity.failed_in is Phase.CONFIRM


def test_too_much_force_ends_the_attempt(cell):
    with pytest.raises(Failed, match="more than this job allows"):
        run_inline(cell, insertion(cell, force_limit=6))
    assert away_from_start(cell) < 0.001


def test_an_empty_gripper_is_named(cell):
    cell.gripper.release()
    with pytest.raises(Failed, match="no plug"):
        run_inline(cell, insertion(cell))


def test_an_arm_that_feels_nothing_is_refused(cell, monkeypatch):
    state = cell.robot.state
    monkeypatch.setattr(cell.robot, "state", lambda: replace(state(), wrench=None))
    with pytest.raises(Failed, match="no force reading"):
        run_inline(cell, insertion(cell))


@pytest.mark.parametrize("phase", [Phase.SERVO, Phase.CONTACT, Phase.SPIRAL, Phase.INSERT, Phase.CONFIRM])
def test_after_a_stop_in_any_phase_the_arm_rests_and_start_works_again(cell, phase):
    activity, ticks = insertion(cell), []

    def press_stop(sight):
        ticks.append(activity.phase)
        if ticks.count(phase) == 25:
            cell.robot.stop()

    with pytest.raises(Stopped):
        run_inline(cell, activity, press_stop)
    stopped_at = cell.robot.state().base_from_tool
    cell.robot.reset()
    cell.wait(1)
    assert (stopped_at.inverse() @ cell.robot.state().base_from_tool).distance < 0.0005

    places = []
    run_inline(cell, insertion(cell), lambda sight: places.append(cell.truth.socket_from_tool.translation))
    assert cell.truth.seated
    assert cell.truth.peak_force < 15
    assert min(depth for _, _, depth in places) < -0.09
