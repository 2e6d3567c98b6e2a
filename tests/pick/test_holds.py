from contextlib import nullcontext
from types import SimpleNamespace

import numpy as np
import pytest

from core.errors import BadInput
from core.geometry import Pose
from core.parts import frame_edits, grasps
from core.sim import CELLS
from tests.pick.stand_ins import BOLT, OVER, pieces

BOLT_PIECE = pieces()[BOLT]
FRAME = BOLT_PIECE.frame


def model(symmetric=False):
    """Its surface is one wall that faces the part's +y."""
    wall = np.array([(x, 0.018, z) for x in (-0.002, 0, 0.002) for z in (0.005, 0.008)])
    normals = np.tile(OVER.rotation @ (0.05, 1, 0.1), (len(wall), 1))
    return SimpleNamespace(
        points=OVER.apply(wall), normals=normals, symmetry=BOLT_PIECE.symmetry if symmetric else None
    )


def site(*points, symmetric=False):
    return grasps.site_of(OVER.apply(np.array(points) / 1000), model(symmetric), FRAME)


@pytest.mark.parametrize("order", [1, -1])
def test_three_points_on_a_rim_give_its_centre_and_point_out_of_the_part(order):
    rim = [(1 + 12 * np.cos(turn), 12 * np.sin(turn), 15) for turn in (0, 1, 2.5)][::order]
    np.testing.assert_allclose(site(*rim).translation, (0.001, 0, 0.015), atol=1e-9)
    np.testing.assert_allclose(site(*rim).rotation, np.eye(3), atol=1e-9)
    np.testing.assert_allclose(site(*rim, symmetric=True).translation, (0, 0, 0.015), atol=1e-9)


def test_one_point_is_approached_square_to_the_surface():
    grasp = grasps.with_grasp(FRAME, " side ", site((0, 18, 6))).grasps["side"]
    np.testing.assert_allclose(grasp.rotation[:, 2], (0, -1, 0), atol=1e-9)


def test_fingers_come_from_above_and_close_along_two_points():
    grasp = grasps.with_grasp(FRAME, "flats", site((0, -18, 8), (0, 18, 9))).grasps["flats"]
    np.testing.assert_allclose(grasp.rotation[:, [0, 2]].T, [(0, 1, 0), (0, 0, -1)], atol=1e-9)
    np.testing.assert_allclose(grasp.translation, (0, 0, 0.0085), atol=1e-9)


@pytest.mark.parametrize(
    ("points", "message"),
    [
        ([(0, 18, 8), (1, 18, 8)], "too close"),
        ([(0, 18, 0), (1, 18, 15)], "one above the other"),
        ([(-15, 0, 15), (0, 1, 15), (15, 0, 15)], "in a line"),
    ],
)
def test_points_that_fix_nothing_are_refused(points, message):
    with pytest.raises(BadInput, match=message):
        site(*points)


def block(half_width):
    """60 mm long and 30 high, with print on its top and its ends alone."""
    across, along = np.linspace(-half_width, half_width, 9), np.linspace(-0.03, 0.03, 9)
    top = [((x, y, 0.03), (0, 0, 1)) for x in across for y in along]
    ends = [((x, 0.03 * y, z), (0, y, 0)) for x in across for y in (-1, 1) for z in np.linspace(0, 0.03, 5)]
    points, normals = np.array(top + ends).swapaxes(0, 1)
    return SimpleNamespace(points=OVER.apply(points), normals=OVER.apply(normals), edges=None)


@pytest.mark.parametrize(
    ("cell", "half_width", "height", "intrusion"),
    [
        ("aubo", 0.03, 0.03, None),
        ("aubo", 0.03, 0.027, None),
        ("aubo", 0.03, 0.014, "1[5-7] mm"),
        ("panda", 0.03, 0.002, None),  # between the fingers
        ("panda", 0.04, 0.002, "[6-7] mm"),  # too wide for them
    ],
)
def test_a_grasp_is_refused_if_the_tool_would_be_inside_the_part(cell, half_width, height, intrusion):
    frame = grasps.with_grasp(FRAME, "top", Pose.from_translation((0, 0, height)))
    with pytest.raises(BadInput, match=intrusion) if intrusion else nullcontext():
        grasps.require_room_for_tool(block(half_width), frame, "top", CELLS[cell].calibrated.tool.boxes)


def test_a_seat_stays_on_the_part_when_the_origin_moves():
    moved = frame_edits.with_origin(FRAME, np.array([0.01, 0.002, -0.02]))
    before, after = (frame.board_from_part @ frame.seats["head"] for frame in (FRAME, moved))
    np.testing.assert_allclose(after.matrix, before.matrix, atol=1e-12)
