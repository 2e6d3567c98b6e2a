import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from core.geometry import Pose
from core.jobs import STEPS_ADAPTER
from core.jobs.steps import Insert
from core.motion import PERIOD_S, Trajectory, pointing_down
from core.motion.force_control import SPIRAL_PITCH_M, SPIRAL_SPEED_M_S, spiral
from core.motion.insertion.neighbours import identify, neighbours_in
from core.motion.insertion.servo import FREE_AXES, SocketFilter, image_jacobian, tool_jacobian
from core.sim import CONNECTORS, DEFAULT_CELL

quick = settings(max_examples=40)
PLUG = CONNECTORS["db25"].landmarks
CAMERA_FROM_TOOL = DEFAULT_CELL.calibrated.tool_from_camera.inverse()
places = st.tuples(st.floats(-0.1, 0.1), st.floats(-0.1, 0.1), st.floats(0.001, 0.15))


def differences(points, camera_from_body, axes):
    """How the points' images move as the body that carries the camera moves along each of its axes."""

    def image(twist):
        moved = camera_from_body @ Pose.from_rotvec(twist[3:], twist[:3]).inverse() @ camera_from_body.inverse()
        seen = moved.apply(points)
        return (seen[:, :2] / seen[:, 2:]).ravel()

    return np.column_stack([(image(1e-6 * axis) - image(-1e-6 * axis)) / 2e-6 for axis in np.eye(6)[axes]])


@quick
@given(places)
def test_the_jacobians_agree_with_finite_differences(place):
    points = CAMERA_FROM_TOOL.apply(PLUG + place)
    assert image_jacobian(points) == pytest.approx(differences(points, Pose.identity(), slice(6)), abs=1e-5)
    expected = differences(points, CAMERA_FROM_TOOL, FREE_AXES)
    assert tool_jacobian(points, CAMERA_FROM_TOOL) == pytest.approx(expected, abs=1e-5)


@quick
@given(places, st.floats(-3.1, 3.1), st.floats(-0.003, 0.003), st.sampled_from([1, 2]))
def test_the_servo_comes_to_the_socket_as_it_descends(place, yaw, height, count):
    shown, landmarks = pointing_down((0, 0, 0)), PLUG[:count]
    socket = shown @ Pose.from_rotvec((0, 0, yaw * (count - 1)), (*place[:2], height))
    estimate = None
    for time, above in enumerate(np.linspace(0.1, 0.004, 25)):
        eye = shown @ Pose.from_translation((*place[:2], -above)) @ DEFAULT_CELL.calibrated.tool_from_camera
        pixels = DEFAULT_CELL.calibrated.camera.project((eye.inverse() @ socket).apply(landmarks))
        estimate = estimate or SocketFilter.initialised(landmarks, DEFAULT_CELL.calibrated.camera, shown, pixels, eye)
        assert estimate.update(pixels, lambda _, eye=eye: eye, time)
    error = socket.inverse() @ estimate.base_from_socket
    assert error.distance < 0.0001 + abs(height) * (0.85 if count == 1 else 0.125)
    assert error.angle < 0.002
    assert estimate.predicted(eye) == pytest.approx(pixels, abs=0.3)
    assert not estimate.update(pixels + 10, lambda _: eye, time + 1)


def test_two_landmarks_on_one_spot_are_no_socket():
    shown, pixels = pointing_down((0, 0, 0)), np.full((2, 2), 100.0)
    eye = pointing_down((0, 0, 0.1)) @ DEFAULT_CELL.calibrated.tool_from_camera
    assert not SocketFilter.initialised(PLUG, DEFAULT_CELL.calibrated.camera, shown, pixels, eye).update(
        pixels, lambda _: eye, 0
    )


@quick
@given(places, places, st.booleans())
def test_a_trajectory_keeps_its_limits_when_the_goal_changes(first, second, straight):
    trajectory, path = Trajectory(pointing_down((0, 0, 0)), straight=straight), [np.zeros(3)] * 2
    trajectory.aim(pointing_down(first))
    path += [trajectory.advance().translation for _ in range(25)]
    trajectory.aim(pointing_down(second, 0.1))
    path += [trajectory.advance().translation for _ in range(250)]
    assert trajectory.advance().matrix == pytest.approx(pointing_down(second, 0.1).matrix, abs=1e-7)
    assert np.linalg.norm(np.diff(path, axis=0), axis=1).max() / PERIOD_S <= 0.25
    assert np.linalg.norm(np.diff(path, 2, axis=0), axis=1).max() / PERIOD_S**2 <= 2


def test_the_spiral_leaves_no_gap_and_makes_no_jump():
    points = np.array(list(spiral(np.array([0, -0.001]), np.zeros(2), 0.0035)))
    assert np.linalg.norm(np.diff(points, axis=0), axis=1).max() < 1.1 * SPIRAL_SPEED_M_S * PERIOD_S
    assert np.linalg.norm(points, axis=1).max() <= 0.0035
    for hole in np.random.default_rng(0).uniform(-0.002, 0.002, (200, 2)):
        assert np.linalg.norm(points - hole, axis=1).min() < 0.6 * SPIRAL_PITCH_M[1]


@pytest.mark.parametrize(
    "wrong", ['"kind": "weld"', '"kind": "insert", "axial_limit": 500', '"kind": "insert", "x": 1']
)
def test_steps_survive_json_and_wrong_ones_are_refused(wrong):
    steps = (Insert(attempts=2),)
    assert STEPS_ADAPTER.validate_json(STEPS_ADAPTER.dump_json(steps)) == steps
    with pytest.raises(ValueError, match="validation error"):
        STEPS_ADAPTER.validate_json("[{" + wrong + "}]")


@pytest.mark.parametrize(
    ("seen", "neighbours", "target"),
    [
        ([50], [], 0),
        ([50, 80], [], None),
        ([30, 2], [], 1),
        ([80, 50], [30], 1),
        ([0, -30], [30], 1),
        ([80], [30], None),
        ([2], [30], 0),
        ([0, 30, 60], [-30, 30], 1),
        ([20, 80], [-30, 30], None),
    ],
)
def test_a_socket_is_identified_by_the_layout_and_then_by_its_place(seen, neighbours, target):
    positions, others = (np.outer(millimetres, (0.001, 0)) for millimetres in (seen, neighbours))
    assert identify(positions, np.zeros(len(seen)), others) == target


def test_only_what_many_views_agree_on_is_a_neighbour():
    rng = np.random.default_rng(0)
    sockets = np.repeat([(0, 0), (0.03, 0)], 8, axis=0) + rng.normal(0, 0.0003, (16, 2))
    assert neighbours_in(np.vstack([sockets, rng.uniform(-0.1, 0.1, (20, 2))])) == pytest.approx(
        np.array([(0.03, 0)]), abs=0.0005
    )
