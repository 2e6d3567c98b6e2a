import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from core.geometry import BOX_EDGES, Box, Intrinsics, Pose, packed_intrinsics, project
from core.pose import apply_twist, pixel_jacobian

quick = settings(max_examples=60)
vectors = st.tuples(*[st.floats(-1, 1)] * 3).map(np.array)
axes = vectors.filter(lambda axis: np.linalg.norm(axis) > 0.1).map(lambda axis: axis / np.linalg.norm(axis))
angles = st.one_of(st.floats(0, np.pi), st.sampled_from([0, 1e-9, 1e-5, np.pi - 1e-7, np.pi]))
poses = st.builds(
    lambda axis, angle, shift: Pose(Rotation.from_rotvec(axis * angle).as_matrix(), shift), axes, angles, vectors
)
MATRIX = np.array([[900.0, 0, 321], [0, 905, 238], [0, 0, 1]])
CAMERA = Intrinsics((640, 480), MATRIX, np.array([-0.2, 0.1, 1e-3, -2e-3, 0.03, 0.02, -0.01, 0.005]))


@quick
@given(poses, poses, vectors)
def test_frames_cancel(a_from_b, b_from_c, point):
    assert (a_from_b @ b_from_c).apply(point) == pytest.approx(a_from_b.apply(b_from_c.apply(point)))
    assert (a_from_b.inverse() @ a_from_b).matrix == pytest.approx(np.eye(4))


@quick
@given(poses)
def test_a_pose_survives_its_other_forms(pose):
    assert Pose.from_rotvec(pose.rotvec, pose.translation).matrix == pytest.approx(pose.matrix, abs=1e-9)
    assert Pose.from_matrix(pose.matrix.round(4)).matrix == pytest.approx(pose.matrix, abs=2e-4)
    assert pose.angle == pytest.approx(Rotation.from_matrix(pose.rotation).magnitude(), abs=1e-9)


@pytest.mark.parametrize(
    "matrix", [np.eye(3), np.diag([1, 1, -1, 1]), np.diag([2, 2, 2, 1]), np.full((4, 4), np.nan), np.diag([1, 1, 1, 0])]
)
def test_what_is_not_rigid_is_no_pose(matrix):
    with pytest.raises(ValueError, match="a pose must be"):
        Pose.from_matrix(matrix)


def test_looking_at_puts_the_target_ahead():
    camera_from_world = Pose.looking_at((1, 2, 3), (1, 6, 0), down=(0, 0, -1)).inverse()
    assert camera_from_world.apply((1, 6, 0)) == pytest.approx([0, 0, 5])
    assert camera_from_world.apply((1, 6, -1))[1] > 0


@quick
@given(st.floats(0, 639), st.floats(0, 479), st.floats(0.1, 3))
def test_a_ray_projects_back_to_its_pixel_in_numpy_and_in_compiled_code(x, y, depth):
    [point] = CAMERA.rays([x, y]) * depth
    assert CAMERA.project(point)[0] == pytest.approx([x, y], abs=1e-3)
    assert project(packed_intrinsics(CAMERA), np.eye(4), tuple(point)) == pytest.approx([x, y], abs=1e-3)


@quick
@given(vectors, vectors)
def test_pixel_rates_agree_with_finite_differences(point, pivot):
    camera, point = Intrinsics.pinhole((640, 480), 900), point * 0.2 + (0, 0, 1)
    rates = np.empty((2, 6))
    pixel_jacobian(900.0, tuple(point), tuple(pivot), rates)
    for column, step in enumerate(np.eye(6) * 1e-7):
        pose = np.eye(4)
        apply_twist(pose, tuple(pivot), step)
        moved = camera.project(Pose.from_matrix(pose).apply(point)) - camera.project(point)
        assert moved[0] / 1e-7 == pytest.approx(rates[:, column], abs=0.05)


def test_a_box_has_twelve_edges_along_its_axes():
    box = Box(np.zeros(3), np.array([1.0, 2, 3]))
    assert sorted(np.linalg.norm(box.corners[a] - box.corners[b]) for a, b in BOX_EDGES) == [1] * 4 + [2] * 4 + [3] * 4
