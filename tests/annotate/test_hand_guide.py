import numpy as np
import pytest

from app.runtime.inline import run_inline
from core.devices import Stopped
from core.motion import GUIDE_RANGE_M, HandGuide
from core.motion.cell_layout import yaw_of
from core.motion.jog import GUIDE_MAX_YAW_RAD, GUIDE_MIN_HEIGHT_M, HOLD_TIMEOUT_S
from core.motion.viewing import looking_at_socket
from core.sim import DEFAULT_CELL

START = looking_at_socket(DEFAULT_CELL.calibrated, DEFAULT_CELL.calibrated.socket_spot)


@pytest.fixture
def cell(cell):
    cell.reset(np.random.default_rng(0), start=START)
    return cell


def place(cell):
    pose = cell.robot.state().base_from_tool
    return np.append(pose.translation, yaw_of(pose))


@pytest.mark.parametrize("way", [(1, 1, -1, 1), (-1, -1, -1, -1), (1, 1, 1, -1), (-1, 1, 1, 1)])
def test_however_hard_it_is_pulled_it_stays_in_range_and_within_the_guards_limits(cell, way):
    hand = HandGuide(DEFAULT_CELL.calibrated, DEFAULT_CELL.calibrated.socket_spot, START)
    run_inline(cell, hand, lambda _: hand.pull(np.array(way)) if cell.now() < 4 else hand.let_go())
    assert place(cell)[:2] - DEFAULT_CELL.calibrated.socket_spot[:2] == pytest.approx(
        GUIDE_RANGE_M * np.array(way[:2]), abs=0.001
    )
    assert place(cell)[2] > DEFAULT_CELL.calibrated.free_height + GUIDE_MIN_HEIGHT_M - 0.001
    assert place(cell)[3] == pytest.approx(way[3] * GUIDE_MAX_YAW_RAD, abs=0.01)
    assert not cell.robot.latch


@pytest.mark.parametrize(("silent", "grace"), [(False, 0), (True, HOLD_TIMEOUT_S)])
def test_it_stops_short_of_its_goal_when_the_hand_lets_go_or_falls_silent(cell, silent, grace):
    hand, last = HandGuide(DEFAULT_CELL.calibrated, DEFAULT_CELL.calibrated.socket_spot, START), []

    def each_tick(_):
        if cell.now() < 0.3:
            hand.pull(np.array([0, 1, 0, 0]))
            last.append(place(cell)[1])
        elif not silent:
            hand.let_go()

    run_inline(cell, hand, each_tick)
    cell.wait(0.2)
    assert cell.now() < 0.8 + grace
    assert 0 < place(cell)[1] - last[-1] < 0.012 + 0.08 * grace


def test_stop_ends_it(cell):
    hand = HandGuide(DEFAULT_CELL.calibrated, DEFAULT_CELL.calibrated.socket_spot, START)
    with pytest.raises(Stopped):
        run_inline(cell, hand, lambda _: hand.pull(np.array([0, 1, 0, 0])) if cell.now() < 0.2 else cell.robot.stop())
