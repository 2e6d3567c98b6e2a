import json
from contextlib import closing
from dataclasses import replace
from functools import partial
from types import SimpleNamespace

import numpy as np
import pytest
from typer.testing import CliRunner

from app.cli import cli
from app.demo.insertion_job import demo_job, demo_step, insertion_job_name
from app.demo.insertion_trials import insertion_trial
from app.runtime.inline import run_inline, try_inline
from app.services.jobs.loading import shipped_finder
from core.devices import DeviceCause, Stopped
from core.geometry import Pose
from core.jobs.steps import Insert
from core.landmarks import Landmarks
from core.motion import PERIOD_S, ControlLoop, Failed, FrameResult, MotionCause
from core.motion.insertion import Insertion, SocketDetector, in_contact, recovery
from core.motion.insertion.phases import Phase
from core.sim import CONNECTORS, DEFAULT_CELL, Cell, Disturbances
from database import Workspace


@pytest.fixture
def cell(cell):
    begin(cell)
    return cell


def begin(cell, disturbances=None, **scenario):
    cell.reset(np.random.default_rng(0), disturbances or Disturbances(), start=demo_step().base_from_start, **scenario)


def insertion(cell, **settings):
    step = demo_step().model_copy(update=settings)
    return Insertion(step, cell.calibrated, SocketDetector(shipped_finder("db25"), step, cell.calibrated))


def excess_force(cell):
    return cell.truth.peak_force - cell.truth.mating_force


def away_from_start(cell):
    return (demo_step().base_from_start.inverse() @ cell.robot.state().base_from_tool).distance


def in_phase(activity, phase, action, tick=1):
    """A watcher that acts once, at that tick of the phase."""
    phases = []

    def watch(frame_result):
        phases.append(activity.phase)
        if activity.phase is phase and phases.count(phase) == tick:
            action()

    return watch


def shove(cell, x, y, z=0.0):
    cell.scenario.base_from_socket = DEFAULT_CELL.fixture.base_from_socket @ Pose.from_translation((x, y, z))


def test_trials_seat_gently_repeat_by_seed_and_are_saved(tmp_path):
    def trials(count, *options):
        words = ["--workspace", str(tmp_path), "trials", "insert", "--count", str(count), "--seed", "5", *options]
        return [json.loads(line) for line in CliRunner().invoke(cli, words, catch_exceptions=False).stdout.splitlines()]

    rows = trials(3)
    assert len({tuple(row["socket_mm"]) for row in rows}) == 3
    for row in rows:
        assert row["seated"] is row["believed_seated"] is True
        assert 1 < row["seconds"] < 5
        assert 32 <= row["mating_force_n"] < row["peak_force_n"] < row["mating_force_n"] + 15
        assert np.linalg.norm(row["disturbances"]["hand_eye_mm"]) == pytest.approx(1, abs=0.01)
    assert trials(1) == rows[:1]
    (blind,) = trials(1, "--method", "blind")
    assert blind["socket_mm"] == rows[0]["socket_mm"]
    assert blind["seated"] is blind["believed_seated"] is False
    (faulty,) = trials(1, "--mishaps")
    assert (faulty["mishap"], faulty["believed_seated"], faulty["error"]) == (
        "weak grip",
        False,
        MotionCause.PLUG_SLIPPED,
    )
    with Workspace(tmp_path) as workspace:
        (job,) = workspace.jobs.all()
        assert workspace.history.tally(job.id) == (4, 6)


def test_the_arm_keeps_to_its_speed_and_acceleration_with_every_disturbance_at_its_limit(cell):
    step, path = demo_step(), []
    trial, _, _ = insertion_trial(
        cell,
        step,
        shipped_finder("db25"),
        np.random.default_rng(0),
        lambda frame_result: path.append(cell.truth.socket_from_plug.translation),
        partial(Disturbances.draw, at_limits=True),
    )
    assert trial.seated
    free = np.array(path[: round(trial.seconds / PERIOD_S)])
    assert 0.15 < np.linalg.norm(np.diff(free, axis=0), axis=1).max() / PERIOD_S <= 0.25
    assert np.linalg.norm(np.diff(free, 2, axis=0), axis=1).max() / PERIOD_S**2 <= 2


@pytest.mark.parametrize("sees_plug", [True, False])
def test_seeing_the_plug_cancels_the_errors_of_grasp_and_hand_eye(cell, sees_plug):
    grasp, camera = Pose.from_rotvec((0, 0, 0.017), (0.0005, 0, 0)), Pose.from_translation((0.001, 0, 0))
    begin(cell, Disturbances(tool_from_plug=grasp, hand_eye=camera.inverse()))
    activity, landed = insertion(cell, **({} if sees_plug else {"plug": ()})), []

    def stop():
        landed.append(cell.truth.socket_from_plug)
        cell.robot.stop()

    with pytest.raises(Stopped):
        run_inline(cell, activity, in_phase(activity, Phase.SPIRAL, stop))
    assert (abs(landed[0].translation[0]) < 0.00025) == sees_plug
    assert not sees_plug or abs(landed[0].rotvec[2]) < np.radians(0.4)


@pytest.mark.parametrize("error", [(0.0015, 0), (-0.0008, 0.0012)])
def test_the_spiral_makes_up_for_an_error_after_servoing(cell, error):
    activity = insertion(cell, attempts=1)
    run_inline(cell, activity, in_phase(activity, Phase.CONTACT, lambda: shove(cell, *error)))
    assert cell.truth.seated
    assert excess_force(cell) < 15


def test_a_socket_that_is_moved_on_the_way_is_followed(cell):
    activity = insertion(cell, attempts=1)
    run_inline(cell, activity, in_phase(activity, Phase.SERVO, lambda: shove(cell, 0.02, 0.01, -0.004), 30))
    assert cell.truth.seated


@pytest.mark.parametrize("delay", [0.15, 0.3])
def test_a_late_camera_is_measured_and_allowed_for_or_else_refused(cell, delay):
    begin(cell, Disturbances(camera_delay=delay, jitter=0.005))
    shove(cell, 0.04, 0.03)
    error = try_inline(cell, activity := insertion(cell, attempts=1, release=False))
    if delay < 0.2:
        assert (error, cell.truth.seated, activity.camera_delay) == (None, True, pytest.approx(delay - 0.05, abs=0.01))
        assert excess_force(cell) < 15
    else:
        assert (error.cause, cell.truth.peak_force) == (DeviceCause.CAMERA_LATE, 0)


def test_a_plug_in_a_tilted_socket_is_called_seated_only_once_it_lies_flush(cell):
    begin(cell, base_from_socket=DEFAULT_CELL.fixture.base_from_socket @ Pose.from_rotvec((0, np.radians(2), 0)))
    run_inline(cell, insertion(cell, attempts=1, release=False))
    assert cell.truth.seated
    assert np.degrees(cell.truth.socket_from_plug.angle) < 0.5


@pytest.mark.parametrize("taught", [True, False])
def test_a_socket_is_told_from_its_neighbour_by_their_layout_or_refused(cell, taught):
    begin(cell, neighbour=(0.073, 0))
    shove(cell, -0.045, 0.02)  # the neighbour is now nearer to where the socket was demonstrated
    activity = insertion(cell, release=False, neighbours=((0.073, 0),) * taught)
    error = try_inline(cell, activity)
    if taught:
        assert error is None and cell.truth.seated
    else:
        assert (error.cause, cell.truth.peak_force) == (MotionCause.SOCKET_AMBIGUOUS, 0)


def test_a_plug_that_fits_its_socket_only_across_is_not_called_seated():
    pair = CONNECTORS["db25"]
    shell = pair.socket[0]
    short = shell.model_copy(update={"loft": shell.loft.model_copy(update={"size": shell.loft.size - (0.002, 0)})})
    with closing(Cell(connectors={"db25": pair.model_copy(update={"socket": (short, *pair.socket[1:])})})) as cell:
        begin(cell)
        with pytest.raises(Failed, match="not held"):
            run_inline(cell, insertion(cell, attempts=1))


def test_a_socket_out_of_view_is_found_by_rising(cell):
    begin(cell, base_from_socket=DEFAULT_CELL.fixture.base_from_socket @ Pose.from_translation((0.02, -0.095, 0)))
    activity, phases = insertion(cell), set()
    run_inline(cell, activity, lambda frame_result: phases.add(activity.phase))
    assert Phase.LOOK in phases
    assert cell.truth.seated


@pytest.mark.parametrize(("hidden_below", "seats"), [(0.014, True), (0.05, False)])
def test_it_carries_on_unseeing_only_where_the_plug_could_hide_the_socket(cell, hidden_below, seats):
    step = demo_step()
    finder = shipped_finder("db25")

    def find(image):
        return finder.find(image) if cell.truth.socket_from_plug.translation[2] < -hidden_below else []

    activity = Insertion(step, cell.calibrated, SocketDetector(SimpleNamespace(find=find), step, cell.calibrated))
    if seats:
        run_inline(cell, activity)
    else:
        with pytest.raises(Stopped):
            run_inline(cell, activity, in_phase(activity, Phase.LOOK, cell.robot.stop))
    assert cell.truth.seated == seats == (cell.truth.peak_force > 0)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"socket_missing": True}, "socket is missing"),
        ({"socket_occupied": True}, "socket is occupied"),
        ({"lens_covered": True}, "camera is covered"),
        ({"base_from_socket": DEFAULT_CELL.fixture.base_from_socket @ Pose.from_rotvec((0, 0, 0.6))}, "turned by 3"),
        (
            {"base_from_socket": DEFAULT_CELL.fixture.base_from_socket @ Pose.from_rotvec((0, 0, np.pi))},
            "turned by 1|facing",
        ),
        (
            {"base_from_socket": Pose.from_translation((0, 0, 0.02)) @ DEFAULT_CELL.fixture.base_from_socket},
            "at its height",
        ),
    ],
)
def test_the_arm_does_not_descend_without_a_good_sight_of_the_socket(cell, change, cause):
    begin(cell, **change)
    heights = []
    with pytest.raises(Failed, match=cause):
        run_inline(
            cell, insertion(cell), lambda frame_result: heights.append(cell.robot.state().base_from_tool.translation[2])
        )
    assert min(heights) > demo_step().base_from_start.translation[2] - 0.0005
    assert away_from_start(cell) < 0.001
    assert cell.gripper.holding()


@pytest.mark.parametrize("has_depth", [True, False])
def test_an_occupied_socket_whose_landmarks_still_show_is_seen_or_met_gently(cell, has_depth):
    begin(cell, Disturbances(has_depth=has_depth), socket_occupied=True)
    finder = SimpleNamespace(find=lambda image: [Landmarks(cell.truth.landmarks(cell.now() - 0.05), 1.0)])
    with pytest.raises(Failed, match="socket is occupied" if has_depth else "met something above"):
        run_inline(cell, Insertion(demo_step(), cell.calibrated, SocketDetector(finder, demo_step(), cell.calibrated)))
    assert cell.truth.peak_force <= (0 if has_depth else 20)


def test_a_camera_covered_on_the_way_brings_the_arm_back(cell):
    with pytest.raises(Failed, match="camera is covered"):
        run_inline(cell, insertion(cell), lambda frame_result: setattr(cell.scenario, "lens_covered", cell.now() > 0.3))
    assert cell.truth.peak_force == 0
    assert away_from_start(cell) < 0.001


def test_a_frozen_picture_halts_the_arm_above_the_socket(cell):
    loop, activity, frame_result, lowest = ControlLoop(cell.robot, cell.gripper), insertion(cell), None, 1.0
    with pytest.raises(Failed, match="late or missing"):
        while loop.tick(activity, frame_result):
            cell.wait(PERIOD_S)
            if cell.now() < 0.3 and cell.camera.unread > 0:
                frame = cell.camera.read()
                frame_result = FrameResult.of(frame, loop.pose_at(frame.time), activity.analysis)
            lowest = min(lowest, loop.state.base_from_tool.translation[2])
    assert 0.07 < lowest < 0.12


def test_another_plug_is_not_pushed_at_the_socket(cell):
    begin(cell, Disturbances(tool_from_plug=Pose.from_rotvec((0, 0, 0.3))))
    with pytest.raises(Failed, match="does not look as it was shown"):
        run_inline(cell, insertion(cell, attempts=1))
    assert cell.truth.peak_force == 0


def test_a_blocked_socket_is_tried_again_and_never_called_seated(cell):
    cell.scenario.socket_blocked = True
    activity = insertion(cell, attempts=2)
    with pytest.raises(Failed, match=r"blocked.* [12]\.\d mm short"):
        run_inline(cell, activity)
    assert (activity.attempt, activity.seated_at) == (2, None)
    assert excess_force(cell) < 24
    assert away_from_start(cell) < 0.001
    assert cell.gripper.holding()


def test_a_cable_that_pulls_aside_does_not_keep_the_plug_out(cell):
    begin(cell, Disturbances(cable_n=np.array([3.5, -3.5, 0]), mating_scale=1.2))
    run_inline(cell, insertion(cell, attempts=1))
    assert cell.truth.seated
    assert excess_force(cell) < 15


@pytest.mark.parametrize("scale", [0.2, 1.8])
def test_a_plug_that_mates_unlike_the_demonstrated_one_is_refused(cell, scale):
    begin(cell, Disturbances(mating_scale=scale))
    error = try_inline(cell, insertion(cell, attempts=1))
    assert error.cause is (MotionCause.OUTSIDE_ENVELOPE if scale < 1 else MotionCause.JAMMED)
    assert cell.truth.peak_force < 1.6 * demo_step().mating_force


@pytest.mark.parametrize("slip", [0, 0.001])
def test_the_camera_sees_a_slip_that_force_and_travel_would_hide(cell, slip):
    """The socket rises by as much as the plug does in the fingers, so to the arm all is as it was shown."""

    def shift():
        cell.world.data.joint("slip").qpos[:] -= slip
        shove(cell, 0, 0, -slip)

    activity = insertion(cell, attempts=1)
    error = try_inline(cell, activity, in_phase(activity, Phase.INSERT, shift, 5))
    assert "does not see the plug where it was" in str(error) if slip else error is None


def test_a_job_from_before_force_curves_keeps_its_step_and_asks_to_be_demonstrated_again(workspace):
    stored = demo_step().model_dump(include={"id", "entry", "depth", "landmarks", "connector"})
    old = Insert.model_validate(stored | {"attempts": 2})
    assert "Demonstrate it again" in old.missing
    workspace.jobs.create(insertion_job_name("db25"), [old])
    job = demo_job(workspace)
    (step,) = job.steps
    assert (job.revision, step.id, step.attempts, step.missing) == (2, old.id, 2, "")


def test_a_failed_search_is_tried_again(cell):
    activity = insertion(cell, search_radius=0.0005)
    run_inline(cell, activity, in_phase(activity, Phase.CONTACT, lambda: shove(cell, 0.003, 0)))
    assert activity.attempt == 2
    assert cell.truth.seated


def test_a_plug_that_drops_beside_the_socket_is_not_called_seated(cell):
    activity = insertion(cell, attempts=1)
    with pytest.raises(Failed, match="not held"):
        run_inline(cell, activity, in_phase(activity, Phase.SPIRAL, lambda: shove(cell, 0, 0.009, -0.0002)))
    assert activity.seated_at is None and not cell.truth.seated


def test_too_much_force_ends_the_attempt(cell):
    with pytest.raises(Failed, match="more than this job allows"):
        run_inline(cell, insertion(cell, axial_limit=20, attempts=1))
    assert away_from_start(cell) < 0.001


def test_an_empty_gripper_is_named(cell):
    cell.scenario.drop_plug = True
    cell.wait(PERIOD_S)
    with pytest.raises(Failed, match="gripper is empty"):
        run_inline(cell, insertion(cell))


@pytest.mark.parametrize("phase", [Phase.SERVO, Phase.INSERT, Phase.CONFIRM])
def test_a_dropped_plug_is_named_and_the_arm_backs_away(cell, phase):
    activity = insertion(cell)
    with pytest.raises(Failed, match="was dropped"):
        run_inline(cell, activity, in_phase(activity, phase, lambda: setattr(cell.scenario, "drop_plug", True), 30))
    assert away_from_start(cell) < 0.001


def test_an_arm_that_feels_nothing_is_refused(cell, monkeypatch):
    state = cell.robot.state
    monkeypatch.setattr(cell.robot, "state", lambda: replace(state(), wrench=None))
    with pytest.raises(Failed, match="no force reading"):
        run_inline(cell, insertion(cell))


def test_a_protective_stop_is_named_and_lasts_until_it_is_acknowledged(cell):
    activity = insertion(cell)
    with pytest.raises(Stopped, match="protective stop"):
        run_inline(
            cell, activity, in_phase(activity, Phase.INSERT, lambda: setattr(cell.scenario, "protective_stop", True))
        )
    with pytest.raises(Stopped):
        run_inline(cell, recovery(cell.calibrated, [demo_step()]))
    cell.robot.reset()
    run_inline(cell, recovery(cell.calibrated, [demo_step()]))
    assert cell.truth.socket_from_plug.translation[2] < -0.01


@pytest.mark.parametrize("phase", [phase for phase in Phase if phase is not Phase.SEATED])
def test_after_a_stop_in_any_phase_the_arm_rests_and_recover_frees_it(cell, phase):
    step, let_go = demo_step(), phase in (Phase.RELEASE, Phase.LEAVE)
    cell.reset(np.random.default_rng(0), start=cell.calibrated.home, socket_blocked=phase is Phase.RETREAT)
    if phase is Phase.LOOK:
        cell.scenario.socket_missing = True
    activity = insertion(cell, attempts=1)
    with pytest.raises(Stopped):
        run_inline(cell, activity, in_phase(activity, phase, cell.robot.stop, 1 if let_go else 25))
    stopped_at = cell.robot.state().base_from_tool
    cell.robot.reset()
    cell.wait(0.5)
    assert (stopped_at.inverse() @ cell.robot.state().base_from_tool).distance < 0.002

    touching = phase not in (Phase.APPROACH, Phase.LOOK, Phase.SERVO)
    assert in_contact(cell.calibrated, [step], stopped_at) == touching
    if touching:
        with pytest.raises(Failed, match="Recover first"):
            run_inline(cell, insertion(cell))
    run_inline(cell, recovery(cell.calibrated, [step]))
    freed = cell.robot.state().base_from_tool
    assert not in_contact(cell.calibrated, [step], freed)
    assert np.linalg.norm((stopped_at.inverse() @ freed).translation[:2]) < 0.002
    assert excess_force(cell) < 24
    assert cell.gripper.holding() != let_go == cell.truth.seated


def test_recover_does_not_tear_out_a_plug_that_is_caught(cell, monkeypatch):
    cell.reset(np.random.default_rng(0), start=demo_step().base_from_entry)
    state = cell.robot.state
    monkeypatch.setattr(
        cell.robot, "state", lambda: replace(state(), wrench=np.array([0, 0, -60 * cell.now(), 0, 0, 0]))
    )
    with pytest.raises(Failed, match="does not come out"):
        run_inline(cell, recovery(cell.calibrated, [demo_step()]))
    assert 60 * cell.now() == pytest.approx(demo_step().extraction_force, abs=2)
