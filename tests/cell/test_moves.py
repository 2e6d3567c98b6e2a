from contextlib import nullcontext
from dataclasses import replace

import numpy as np
import pytest

from app.runtime.inline import run_inline
from core.calibration import Calibration
from core.devices import Body, Reach, Tool
from core.errors import BadInput
from core.geometry import Box, Pose
from core.motion import PERIOD_S, Failed, Jog, TaughtLayout, Travel, pointing_down
from core.motion.jog import HOLD_TIMEOUT_S
from core.motion.travel import route
from core.motion.viewing import Sweep, dome
from core.sim import DEFAULT_CELL

CELL = DEFAULT_CELL.calibrated
FINGER = 0.043  # from the TCP to the outside of an open one
START = pointing_down((0.45, -0.243, 0.15))
WALL = Box(np.array([0.3, -0.1, 0.0]), np.array([0.6, -0.095, 0.2]))
WALLED = replace(CELL, keep_out=(WALL,))
X, Y, Z = np.eye(3)


@pytest.fixture
def cell(built_cell):
    built_cell.reset(np.random.default_rng(0), start=START)
    built_cell.robot.limits = WALLED.limits
    return built_cell


def tip(cell):
    return cell.robot.state().base_from_tool.translation


def hold(cell, jog, seconds, then=lambda: None):
    """The tip's way, while the hand holds on for that long and after it."""
    way, began = [], cell.now()

    def each_tick(_):
        way.append(tip(cell))
        (jog.hold if cell.now() - began < seconds else then)()

    run_inline(cell, jog, each_tick)
    return np.array(way)


@pytest.mark.parametrize(("silent", "grace"), [(False, 0), (True, HOLD_TIMEOUT_S)])
def test_a_jog_ends_when_the_hand_lets_go_or_falls_silent(cell, silent, grace):
    jog = Jog(X, 0.025, WALLED.limits)
    way = hold(cell, jog, 0.5, (lambda: None) if silent else jog.let_go)
    assert way[-1] - START.translation == pytest.approx(0.025 * (0.5 + grace) * X, abs=0.002)


def test_no_jog_is_faster_than_100_mm_a_second_even_aslant(cell):
    way = hold(cell, Jog((X + Z - Y) / np.sqrt(3), 5.0, None), 0.4)
    assert np.linalg.norm(way[5:] - way[:-5], axis=1).max() / (5 * PERIOD_S) == pytest.approx(0.1, abs=0.01)


@pytest.mark.parametrize("seconds", [0.98, 5])
def test_a_jog_comes_to_rest_at_a_keep_out_box_without_a_fault(cell, seconds):
    jog = Jog(Y, 0.1, WALLED.limits)
    with pytest.raises(Failed, match="edge") if seconds > 1 else nullcontext():
        hold(cell, jog, seconds, jog.let_go)
    assert WALL.low[1] - 0.004 < tip(cell)[1] + FINGER < WALL.low[1]
    assert cell.robot.latch is None


def test_a_turn_keeps_the_tip_in_its_place(cell):
    way = hold(cell, Jog(Z, 0.025, WALLED.limits, rotating=True), 0.5)
    assert np.abs(way - START.translation).max() < 0.001
    assert (cell.robot.state().base_from_tool @ START.inverse()).rotvec[2] > 0.05


def test_a_rotation_stops_before_the_hand_meets_a_box(cell):
    post = Box(np.array([0.38, -0.135, 0]), np.array([0.52, -0.12, 0.3]))
    cell.robot.limits = replace(CELL, keep_out=(post,)).limits
    with pytest.raises(Failed, match="edge"):
        hold(cell, Jog(Z, 0.1, cell.robot.limits, rotating=True), 5)
    hand = CELL.tool.bodies[2]
    corners = (cell.robot.state().base_from_tool @ hand.tool_from_box).apply(hand.box.corners)
    assert post.low[1] - 0.001 < corners[:, 1].max() < post.low[1] + 0.001 and cell.robot.latch is None


def test_a_move_lifts_what_it_carries_over_a_box():
    rod = Body(Box(np.array([-0.01, -0.01, 0]), np.array([0.01, 0.01, 0.12])), Pose.identity())
    goal = pointing_down((0.45, 0.05, 0.15))
    assert route(WALLED, START, goal)[0].goal.translation[2] == pytest.approx(0.22)
    assert route(WALLED, START, goal, [rod])[0].goal.translation[2] == pytest.approx(0.34)


def test_travel_goes_over_a_keep_out_box(cell):
    goal = pointing_down((0.45, 0.0, 0.15))
    run_inline(cell, Travel(WALLED, goal))
    assert tip(cell) == pytest.approx(goal.translation, abs=0.001)


def test_the_hand_is_kept_out_of_a_box_that_the_tip_would_pass():
    post = Box(np.array([0.5, -0.05, 0]), np.array([0.52, 0.05, 0.3]))
    layout, beside = replace(CELL, keep_out=(post,), reach=Reach()), pointing_down((0.45, 0, 0.15), np.pi / 2)
    start, goal = (Pose.from_translation((0, y, 0)) @ beside for y in (-0.2, 0.2))
    assert len(route(replace(layout, tool=Tool()), start, goal)) == 1
    assert route(layout, start, goal)[0].goal.translation == pytest.approx((0.45, -0.2, 0.32))
    assert route(layout, beside, goal)[0].goal.translation == pytest.approx((0.45, 0, 0.32))  # it may leave, upwards
    with pytest.raises(Failed, match="tool is in a keep-out"):
        route(layout, start, beside)


@pytest.mark.parametrize(
    ("goal", "top", "cause"),
    [
        ((0.45, 0.1, 0.15), 0.6, "no room over it"),
        ((0.45, -0.097, 0.1), 0.2, "in a keep-out"),
        ((2, 0, 0), 0.2, "outside"),
    ],
)
def test_a_move_that_would_cross_a_box_is_refused_before_it_begins(goal, top, cause):
    layout = replace(CELL, keep_out=(Box(WALL.low, np.array([*WALL.high[:2], top])),))
    with pytest.raises(Failed, match=cause):
        route(layout, START, pointing_down(goal))


def test_a_sweep_keeps_to_its_preview_and_its_speed(cell):
    slow = replace(WALLED, sweep_speed=0.08)
    sweep, way = Sweep(slow, dome(slow)[:2]), []
    path = sweep.path(START)
    run_inline(cell, sweep, lambda _: way.append(tip(cell)))
    drawn = np.linspace(path[:-1], path[1:], 200).reshape(-1, 3)
    assert np.linalg.norm(np.array(way)[::10, None] - drawn, axis=2).min(axis=1).max() < 0.003
    assert np.abs(np.subtract(way[10:], way[:-10])).max() / (10 * PERIOD_S) < 0.085


@pytest.mark.parametrize("lacking", ["home", "table", "workspace", "keep_out"])
def test_there_is_no_layout_without_any_one_of_the_four(lacking):
    taught = replace(TaughtLayout.of(CELL), **{lacking: None})
    assert (taught.layout(DEFAULT_CELL.abilities), len(taught.missing)) == (None, 1)


def test_a_layout_that_contradicts_itself_is_not_used():
    taught = TaughtLayout.of(CELL).with_keep_out(Box.around(CELL.home.translation[None], 0.05))
    assert (taught.layout(DEFAULT_CELL.abilities), taught.conflict[:26]) == (None, "Home is inside a keep-out ")
    assert "table is higher than home" in replace(TaughtLayout.of(CELL), table=0.49).conflict
    assert "no room above the table" in replace(TaughtLayout.of(CELL), table=0.49, home=None).conflict


def test_a_table_in_the_air_is_blamed_whichever_is_taught_first():
    with pytest.raises(BadInput, match=r"table cannot be at Z 150 mm.*until the tip touches"):
        TaughtLayout().with_home(START).with_table(START.translation)
    with pytest.raises(BadInput, match=r"table was taught at Z 150 mm.*teach the table again"):
        TaughtLayout().with_table(START.translation).with_home(START)
    assert TaughtLayout().with_table(np.zeros(3)).with_home(START).home is START


def test_the_table_is_the_floor_and_a_keep_out_box_stands_on_it():
    taught = replace(TaughtLayout.of(CELL), table=0.05).with_keep_out(
        Box(np.array([0.2, 0, 0.2]), np.array([0.3, 0.1, 0.2]))
    )
    allowed = [taught.limits.allow(np.array(point)) for point in ((0.5, 0, 0.04), (0.25, 0.05, 0.06), (0.5, 0, 0.06))]
    assert allowed == [False, False, True]


@pytest.mark.parametrize("yaw", [0, 1, -2.5])
def test_a_sweep_goes_round_what_the_camera_was_shown_and_keeps_its_yaw(yaw):
    spot = np.array([0.5, 0.1, 0.02])
    shown = Pose.from_rotvec((0.1, -0.1, 0), spot) @ pointing_down((0, 0, 0.25), yaw)
    layout = TaughtLayout.of(CELL).with_board(shown).layout(DEFAULT_CELL.abilities)
    calibrated = layout.calibrated_by(Calibration(CELL.camera, hand_eye=CELL.tool_from_camera))
    for pose in dome(calibrated):
        base_from_camera = calibrated.base_from_camera(pose)
        assert base_from_camera.inverse().apply(spot) == pytest.approx([0, 0, 0.25], abs=1e-9)
        assert (shown.inverse() @ base_from_camera).angle < np.radians(65)


def test_a_camera_that_does_not_look_at_the_table_shows_no_board():
    with pytest.raises(BadInput, match="looks down"):
        TaughtLayout.of(CELL).with_board(Pose.from_translation((0.4, 0, 0.3)))


def test_a_new_tool_point_leaves_the_flange_and_the_camera_where_they_were():
    tool = Pose.from_translation((0.002, 0, 0.03))
    calibration = Calibration(CELL.camera, hand_eye=CELL.tool_from_camera, flange_from_tool=tool)
    calibrated = TaughtLayout.of(CELL).for_tool(tool).layout(DEFAULT_CELL.abilities).calibrated_by(calibration)
    assert (calibrated.home @ tool.inverse()).matrix == pytest.approx(CELL.home.matrix)
    assert calibrated.base_from_camera(calibrated.home).matrix == pytest.approx(CELL.base_from_camera(CELL.home).matrix)
    assert calibrated.workspace.low[2] == pytest.approx(CELL.workspace.low[2] - 0.03)
