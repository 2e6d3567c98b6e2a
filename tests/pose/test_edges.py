import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import ndtr

from core.geometry import Pose
from core.parts import outline_point
from core.pose.edges import abrupt, measure

ROWS, COLUMNS = np.indices((41, 41)) - 20.0
quick = settings(max_examples=40)


def across(turn):
    return COLUMNS * np.cos(turn) + ROWS * np.sin(turn)


def line(turn):
    return np.array([[20, 20, np.cos(turn), np.sin(turn)]])


@quick
@given(st.floats(0, 2 * np.pi), st.floats(-2, 2), st.sampled_from([0.0, 1.0]))
def test_an_edge_is_placed_to_a_twentieth_of_a_pixel_by_either_tone_curve(turn, offset, bend):
    power = 1 + bend
    light = 40**power + (220**power - 40**power) * ndtr((across(turn) - offset) / 0.8)
    image = np.round(light ** (1 / power)).astype(np.uint8)[..., None]
    assert measure(image, bend, line(turn), 3)[0, 0] == pytest.approx(offset, abs=0.05)


def test_an_edge_that_runs_another_way_is_not_matched():
    image = np.uint8(40 + 180 * ndtr(across(0.7)))[..., None]
    assert measure(image, 1.0, line(0.0), 3)[0, 2] == 0


def test_an_edge_shows_in_colour_alone():
    share = ndtr(across(0.0) - 0.4)[..., None]
    image = np.uint8(share * (200, 100, 60) + (1 - share) * (60, 100, 113))
    assert measure(image, 0.0, line(0.0), 2)[0, 0] == pytest.approx(0.4, abs=0.05)


def test_shading_is_not_an_edge():
    ramp, step = np.uint8(120 + 5 * across(0.0)), np.uint8(60 + 30 * ndtr(across(0.0)))
    assert [abrupt(image[..., None], line(0.0))[0] for image in (ramp, step)] == [False, True]


@quick
@given(st.floats(-1, 1), st.floats(-0.3, 0.3))
def test_the_line_of_sight_touches_a_curved_piece(turn, height):
    eye = Pose.from_rotvec((0, 0, turn)).apply((0, -0.5, height))
    point = np.array(outline_point((0.0, 0.0, 0.0), (0.0, 0.0, 1.0), (0.02, 0.0, 0.0), tuple(eye)))
    assert np.linalg.norm(point) == pytest.approx(0.02)
    assert point[0] > 0
    assert point @ (eye - point) == pytest.approx(0, abs=1e-7)
