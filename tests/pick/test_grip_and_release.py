"""Moving a part between taught waypoints, with no camera."""

from dataclasses import replace

import pytest

from app.runtime.inline import try_inline
from core.errors import BadInput
from core.jobs import JobCycle
from core.jobs.steps import Grip, Locate, Move, Pick, Release
from core.motion import MotionCause, pointing_down
from core.rendering import NUT_HEIGHT
from tests.pick.stand_ins import NUT

LAYOUT = {"nut": (0.48, -0.14, 0.3), "bolt": (0.48, 0.05, 1.0), "housing": (0.4, 0.17, 0)}
BIN = Move(waypoint=pointing_down((0.56, 0.12, 0.03)))


@pytest.fixture
def to_the_nut(bench):
    """As a technician would teach it, with the pad pressed a little."""
    bench.reset(0, layout=LAYOUT)
    x, y, table = bench.cell.truth.base_from("nut").translation
    return Move(waypoint=pointing_down((x, y, table + NUT_HEIGHT - 0.002)))


@pytest.mark.parametrize("blind", [True, False])
def test_the_nut_is_carried_to_the_bin_and_the_arm_goes_home(bench, to_the_nut, blind):
    fetch = (to_the_nut, Grip()) if blind else (Locate(part=NUT), Pick(part=NUT))
    bench.reset(0, [*fetch, BIN, Release()], LAYOUT)
    assert try_inline(bench.cell, JobCycle(bench.program)) is None
    assert bench.cell.truth.base_from("nut").translation == pytest.approx((0.56, 0.12, 0), abs=0.008)
    assert bench.cell.robot.state().base_from_tool.near(bench.cell.calibrated.home, (0.001, 0.01))


def test_a_grip_on_nothing_fails_and_leaves_the_gripper_open(bench, to_the_nut):
    bench.reset(0, [BIN, Grip()], LAYOUT)
    assert try_inline(bench.cell, JobCycle(bench.program)).cause is MotionCause.GRIP_FAILED
    assert try_inline(bench.cell, JobCycle(replace(bench.program, steps=[to_the_nut]), homing=False)) is None
    bench.cell.wait(0.5)
    assert not bench.cell.gripper.holding()


def test_a_second_grip_needs_a_release_before_it(bench):
    bench.reset(0, [Grip(), Release(), Grip()])
    with pytest.raises(BadInput, match="Step 2: The tool still holds something"):
        bench.reset(0, [Grip(), Grip()])
