import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from core.pose.patches.view_index import CELL, ViewIndex

# Cell borders, which include the half turn; the poles; and a hair to either side of each.
awkward = st.sampled_from([*np.arange(-9, 10) * CELL, -np.pi / 2, np.pi / 2])
hair = st.sampled_from([0, 1e-9, -1e-9, 1e-3, -1e-3])
angles = st.floats(-np.pi, np.pi) | st.tuples(awkward, hair).map(sum)
rotations = st.tuples(angles, angles, angles).map(lambda zyx: Rotation.from_euler("ZYX", zyx).as_matrix())


def angles_from(query, views, any_roll):
    if any_roll:
        return np.arctan2(np.linalg.norm(np.cross(views[:, 2], query[2]), axis=1), views[:, 2] @ query[2])
    return Rotation.from_matrix(views @ query.T).magnitude()


def assert_like_brute_force(index, views, query, count, any_roll):
    nearest = index.nearest(query, count, any_roll)
    apart = angles_from(query, views, any_roll)
    assert len(set(nearest)) == min(count, len(views))
    np.testing.assert_allclose(apart[nearest], np.sort(apart)[:count], atol=1e-6)


@settings(max_examples=150)
@given(st.lists(rotations, min_size=1, max_size=25), rotations, st.integers(1, 30), st.booleans())
def test_agrees_with_brute_force_at_borders_seams_and_poles(views, query, count, any_roll):
    assert_like_brute_force(ViewIndex(np.array(views)), np.array(views), query, count, any_roll)


@pytest.mark.parametrize("any_roll", [False, True])
def test_agrees_with_brute_force_on_as_many_views_as_the_paper_has(any_roll):
    views = Rotation.random(1700, rng=1).as_matrix()
    index = ViewIndex(views)
    for query in Rotation.random(40, rng=2).as_matrix():
        assert_like_brute_force(index, views, query, 5, any_roll)


@pytest.mark.parametrize(
    ("query", "near", "far"),
    [
        ((179, 0, 0), (-179, 0, 0), (170, 0, 0)),
        ((0, 0, -179), (0, 0, 179), (0, 0, -170)),
        ((0, 19, 0), (0, 21, 0), (0, 10, 0)),
        ((0, 89, 0), (120, 89, 120), (0, 82, 0)),
    ],
)
def test_the_nearest_view_may_have_other_euler_angles(query, near, far):
    query, *views = Rotation.from_euler("ZYX", [query, far, near], degrees=True).as_matrix()
    assert ViewIndex(np.array(views)).nearest(query).tolist() == [1]


def test_any_roll_ignores_the_turn_about_the_optical_axis():
    query, *views = Rotation.from_euler("ZYX", [(0, 30, 40), (0, 30, 50), (150, 30, 40)], degrees=True).as_matrix()
    index = ViewIndex(np.array(views))
    assert index.nearest(query, 2).tolist() == [0, 1]
    assert index.nearest(query, 2, any_roll=True).tolist() == [1, 0]


def test_no_views_give_no_answer():
    assert ViewIndex(np.zeros((0, 3, 3))).nearest(np.eye(3)).tolist() == []
