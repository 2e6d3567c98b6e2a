import cv2
import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from core.errors import BadInput
from core.geometry import Box, Pose
from core.parts import PartFrame, frame_edits
from core.rendering import camera_at
from tests.calibration.scenes import CAMERA

BOX = Box(np.array([-0.04, -0.02, 0]), np.array([0.04, 0.02, 0.03]))
FRAME = PartFrame(Pose.from_rotvec((np.pi, 0, 0), (0.01, 0.02, 0)), BOX, {"grip": np.array([0.01, 0, 0.03])})
SURFACE = FRAME.board_from_part.apply(np.random.default_rng(0).uniform(BOX.low, BOX.high, (300, 3)))
LEFT, RIGHT = camera_at(0, 0.8, 0.5), camera_at(0.9, 0.6, 0.6)
POINTS = st.tuples(*[st.floats(-0.06, 0.06)] * 3).map(np.array)
seeded = settings(max_examples=60)


def click(pose, point, slip=(0, 0)):
    return frame_edits.ViewClick(pose, CAMERA.project(pose.apply(point))[0] + slip)


def in_board(frame, points):
    return frame.board_from_part.apply(points)


@seeded
@given(POINTS)
def test_two_clicks_give_the_point_and_the_second_lies_on_the_line(point):
    assert frame_edits.clicked_point(click(LEFT, point), click(RIGHT, point), CAMERA) == pytest.approx(point, abs=1e-6)
    line = frame_edits.epipolar_line(click(LEFT, point), RIGHT, CAMERA, FRAME).astype(np.float32)
    there_and_back = np.vstack([line, line[::-1]])
    assert abs(cv2.pointPolygonTest(there_and_back, click(RIGHT, point).pixel.tolist(), True)) < 0.05


def test_clicks_that_do_not_fix_a_point_are_refused():
    point = np.zeros(3)
    with pytest.raises(BadInput, match="same spot"):
        frame_edits.clicked_point(click(LEFT, point), click(RIGHT, point, (0, 25)), CAMERA)
    with pytest.raises(BadInput, match="further apart"):
        frame_edits.clicked_point(click(LEFT, point), click(camera_at(0.05, 0.8, 0.6), point), CAMERA)


@seeded
@given(POINTS)
def test_a_new_origin_moves_nothing_else(point):
    frame = frame_edits.with_origin(FRAME, point)
    assert frame.board_from_part.translation == pytest.approx(point)
    assert in_board(frame, frame.box.corners) == pytest.approx(in_board(FRAME, BOX.corners))
    assert in_board(frame, frame.points["grip"]) == pytest.approx(in_board(FRAME, FRAME.points["grip"]))


@seeded
@given(POINTS, st.sampled_from([(0, None), (2, None), (0, 2), (1, 2), (1, 0), (2, 0)]))
def test_an_axis_runs_to_its_point_and_the_box_still_holds_the_part(point, choice):
    axis, about = choice
    others = [n for n in range(3) if n not in choice]
    assume(np.abs(FRAME.board_from_part.inverse().apply(point)).min() > 0.005)
    frame = frame_edits.with_axis(FRAME, axis, point, SURFACE, about)
    part_from_board = frame.board_from_part.inverse()
    assert part_from_board.apply(point)[axis] > 0
    assert part_from_board.apply(point)[others] == pytest.approx(0, abs=1e-9)
    assert frame.box.contains(part_from_board.apply(SURFACE), 1e-9).all()
    assert in_board(frame, frame.points["grip"]) == pytest.approx(in_board(FRAME, FRAME.points["grip"]))
    if about is not None:
        assert frame.board_from_part.rotation[:, about] == pytest.approx(FRAME.board_from_part.rotation[:, about])


@pytest.mark.parametrize(("way", "size"), [((0, 1, 0), (0.04, 0.08, 0.03)), ((-1, 0, 0), (0.08, 0.04, 0.03))])
def test_a_quarter_or_half_turn_keeps_the_box_and_z(way, size):
    frame = frame_edits.with_axis(FRAME, 0, in_board(FRAME, way), SURFACE)
    assert frame.box.size == pytest.approx(size)
    assert frame.board_from_part.rotation[:, 2] == pytest.approx((0, 0, -1))


def test_turning_to_and_fro_does_not_swell_the_box():
    frame = FRAME
    for way in [(1, 1, 0), (1, 0, 0)] * 3:
        frame = frame_edits.with_axis(frame, 0, in_board(FRAME, way), SURFACE, about=2)
    assert frame.box.size == pytest.approx(BOX.size, abs=0.002)


def test_a_point_straight_above_the_origin_gives_no_level_axis():
    with pytest.raises(BadInput, match="Z axis"):
        frame_edits.with_axis(FRAME, 0, in_board(FRAME, (0, 0, 0.03)), SURFACE, about=2)


def test_a_box_corner_moves_and_its_opposite_stays():
    box = frame_edits.with_box_corner(FRAME, in_board(FRAME, (0.05, -0.01, 0.04))).box
    assert (*box.low, *box.high) == pytest.approx((-0.04, -0.01, 0, 0.05, 0.02, 0.04))


def test_points_are_named_moved_and_removed():
    frame = frame_edits.with_point(FRAME, "  grip ", in_board(FRAME, (0, 0.01, 0)))
    assert frame.points == {"grip": pytest.approx((0, 0.01, 0))}
    assert not frame_edits.without(frame, "points", "grip").points
    with pytest.raises(BadInput, match="name"):
        frame_edits.with_point(FRAME, " ", np.zeros(3))
