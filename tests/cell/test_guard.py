from dataclasses import replace

import numpy as np
import pytest

from core.devices import COMMAND_LIFETIME_S, Abilities, Body, DeviceCause, Guard, Limits, RobotState, Tool
from core.errors import DeviceError
from core.geometry import Box, Pose

HAND = Box(np.array([-0.05, -0.01, -0.1]), np.array([0.05, 0.01, -0.04]))
BEAM = Box(np.array([0.08, -1, -0.08]), np.array([0.09, 1, -0.06]))  # which the TCP passes beneath


class Arm:
    """Goes at once wherever it is told. It is its own clock."""

    abilities = Abilities(senses_force=True, yields=True, hand_guiding=True, tool=Tool(boxes=[HAND]))

    def __init__(self):
        self.time, self.pose, self.wrench, self.fault = 0.0, Pose.identity(), np.zeros(6), None
        self.expiries, self.stops, self.margins = [], 0, np.ones(3)

    def now(self):
        return self.time

    def state(self):
        return RobotState(self.time, self.pose, self.wrench, self.fault, self.margins)

    def command(self, pose, stiffness, expires, wrench=None):
        self.pose = pose
        self.expiries.append(expires)

    def hand_guide(self, expires):
        self.expiries.append(expires)

    def stop(self):
        self.stops += 1

    def acknowledge(self):
        pass


@pytest.fixture
def arm():
    return Arm()


@pytest.fixture
def guard(arm):
    return Guard(arm, arm, Limits(Box(np.full(3, -0.2), np.full(3, 0.2))))


def drive(arm, guard, speed, ticks, period=0.01):
    for _ in range(ticks):
        arm.time += period
        guard.command(Pose.from_translation((speed * 0.01, 0, 0)) @ arm.pose, None, arm.time + 1)


def test_a_commanded_force_raises_the_limit_of_force_for_a_moment(arm, guard):
    guard.command(arm.pose, np.ones(6), 1, np.array([0, 0, 60, 0, 0, 0]))
    arm.time, arm.wrench = 0.4, np.array([0, 0, -75, 0, 0, 0])
    assert guard.state().fault is None
    arm.time = 0.6
    assert guard.state().fault.cause is DeviceCause.FORCE_LIMIT


@pytest.mark.parametrize(("stiffness", "force"), [(np.ones(6), 101), (np.ones(6), np.nan), (None, 5)])
def test_a_force_is_commanded_only_within_its_limit_and_with_a_stiffness(arm, guard, stiffness, force):
    guard.command(arm.pose, stiffness, 1, np.array([0, 0, force, 0, 0, 0]))
    assert (guard.latch.cause, arm.expiries) == (DeviceCause.COMMAND_INVALID, [])


def test_a_move_within_the_limits_passes_with_a_short_life(arm, guard):
    drive(arm, guard, 0.24, 50)
    assert guard.latch is None
    assert arm.pose.translation[0] == pytest.approx(0.12)
    assert arm.expiries[-1] == pytest.approx(arm.time + COMMAND_LIFETIME_S)


@pytest.mark.parametrize(("speed", "period"), [(0.3, 0.01), (0.1, 0.0)], ids=["long strides", "a burst"])
def test_too_fast_is_stopped(arm, guard, speed, period):
    drive(arm, guard, speed, 50, period)
    assert "faster" in str(guard.latch)
    assert arm.pose.translation[0] < 0.05


def test_the_workspace_cannot_be_left_even_by_creeping(arm, guard):
    arm.pose = Pose.from_translation((0.19, 0, 0))
    drive(arm, guard, 0.01, 500)
    assert "workspace" in str(guard.latch)
    assert arm.pose.translation[0] <= 0.2 + 1e-9


def test_an_arm_outside_the_workspace_may_come_back_but_go_no_further(arm, guard):
    arm.pose = Pose.from_translation((0.22, 0, 0))
    drive(arm, guard, 0.01, 500)
    assert arm.pose.translation[0] <= 0.222
    guard.reset()
    drive(arm, guard, -0.1, 50)
    assert guard.latch is None
    assert arm.pose.translation[0] < 0.2


@pytest.mark.parametrize(("sinks_m", "stopped"), [(0.0003, False), (0.003, True)])
def test_a_tool_that_overlaps_a_box_may_slide_along_it_but_not_sink_in(arm, guard, sinks_m, stopped):
    guard.limits = replace(guard.limits, keep_out=(Box(np.array([-1, -1, -0.045]), np.array([1, 1, -0.02])),))
    for share in np.linspace(0, 1, 50):
        arm.time += 0.01
        guard.command(Pose.from_translation((0.05 * share, 0, sinks_m * share)), None, arm.time + 1)
    assert (guard.latch is not None) == stopped


@pytest.mark.parametrize(
    ("pose", "stiffness", "expires"),
    [
        (Pose.from_translation((np.nan, 0, 0)), None, 1),
        (Pose(np.full((3, 3), np.inf), np.zeros(3)), None, 1),
        (Pose.identity(), np.full(6, np.nan), 1),
        (Pose.identity(), np.full(6, -1.0), 1),
        (Pose.identity(), None, np.nan),
        (Pose.identity(), None, -1),
        (Pose.from_translation((0.1, 0, 0)), None, 1),
        (Pose.from_rotvec((0, 0, 0.5)), None, 1),
    ],
)
def test_a_bad_command_never_reaches_the_arm(arm, guard, pose, stiffness, expires):
    guard.command(pose, stiffness, expires)
    assert (arm.expiries, arm.stops) == ([], 1)
    assert guard.state().fault


@pytest.mark.parametrize(
    ("field", "value", "cause"),
    [
        ("wrench", np.array([30.0, 0, 30, 0, 0, 0]), "42 N"),
        ("wrench", np.array([0, 0, 0, 0, 0, 7.0]), "7.0 Nm"),
        ("wrench", np.full(6, np.nan), "number"),
        ("fault", DeviceError("Reflex", DeviceCause.PROTECTIVE_STOP), "Reflex"),
    ],
)
def test_a_bad_reading_latches_even_after_it_has_passed(arm, guard, field, value, cause):
    before = getattr(arm, field)
    setattr(arm, field, value)
    guard.state()
    setattr(arm, field, before)
    assert cause in str(guard.state().fault)
    assert arm.stops


def test_a_keep_out_box_cannot_be_entered_or_stepped_over_but_can_be_left(arm, guard):
    sheet = Box(np.array([0.0505, -1, -0.01]), np.array([0.0515, 1, 1]))
    guard.limits = replace(guard.limits, keep_out=(sheet,))
    drive(arm, guard, 0.2, 50)
    assert "keep-out" in str(guard.latch)
    assert arm.pose.translation[0] == pytest.approx(0.05)
    guard.reset()
    arm.pose = Pose.from_translation((0.0508, 0, 0))
    drive(arm, guard, -0.01, 50)
    assert guard.latch is None
    assert guard.limits.allow(arm.pose.translation)


def test_poses_limits_and_torques_are_those_of_the_tools_tip(arm, guard):
    guard.flange_from_tool = Pose.from_translation((0, 0, 0.1995))
    arm.wrench = np.array([10.0, 0, 0, 0, 1.995, 0])  # a push at the tip, as felt at the flange
    state = guard.state()
    assert state.wrench == pytest.approx([10, 0, 0, 0, 0, 0])
    guard.command(Pose.from_translation((0.001, 0, 0)) @ state.base_from_tool, None, 1)
    assert arm.pose.translation == pytest.approx([0.001, 0, 0])
    guard.command(Pose.from_translation((0, 0, 0.001)) @ state.base_from_tool, None, 1)
    assert "workspace" in str(guard.latch)


@pytest.mark.parametrize(("idle_ticks", "latched"), [(0, True), (1, False)], ids=["a stall", "a new move"])
def test_a_stalled_move_does_not_carry_on_but_a_new_one_may_begin(arm, guard, idle_ticks, latched):
    drive(arm, guard, 0.1, 5)
    for _ in range(idle_ticks + 1):
        guard.state()
    drive(arm, guard, 0.1, 1, period=0.5)
    assert bool(guard.latch) == latched


def test_stop_latches_and_reset_moves_nothing(arm, guard):
    guard.stop()
    drive(arm, guard, 0.1, 10)
    guard.reset()
    assert arm.expiries == []
    drive(arm, guard, 0.1, 10)
    assert len(arm.expiries) == 10


def guide(arm, guard, velocity, ticks, spin=0.0):
    for _ in range(ticks):
        arm.time += 0.01
        guard.hand_guide(arm.time + 1)
        if not guard.latch:
            arm.pose = Pose.from_translation((velocity * 0.01, 0, 0)) @ arm.pose @ Pose.from_rotvec((0, 0, spin * 0.01))


@pytest.mark.parametrize("mode", [drive, guide])
def test_the_whole_tool_stays_out_of_a_keep_out_box_and_may_leave_it(arm, guard, mode):
    guard.limits = replace(guard.limits, keep_out=(BEAM,))
    mode(arm, guard, 0.1, 100)
    assert guard.latch.cause is DeviceCause.WORKSPACE_LIMIT
    assert arm.pose.translation[0] == pytest.approx(BEAM.low[0] - HAND.high[0], abs=0.0021)
    guard.reset()
    mode(arm, guard, -0.1, 20)
    assert guard.latch is None


def test_what_the_tool_carries_stays_out_too(arm, guard):
    guard.limits = replace(guard.limits, keep_out=(Box(np.array([0.08, -1, 0.02]), np.array([0.09, 1, 0.5])),))
    guard.load = Body(Box(np.array([-0.02, -0.02, 0]), np.array([0.02, 0.02, 0.03])), Pose.identity())
    drive(arm, guard, 0.1, 100)
    assert arm.pose.translation[0] == pytest.approx(0.06, abs=0.0011)


@pytest.mark.parametrize(
    ("velocity", "spin", "cause"),
    [(0.2, 1, DeviceCause.WORKSPACE_LIMIT), (0.5, 0, DeviceCause.SPEED_LIMIT), (0, 3, DeviceCause.SPEED_LIMIT)],
)
def test_a_guided_arm_is_held_to_the_speeds_and_the_workspace(arm, guard, velocity, spin, cause):
    guide(arm, guard, velocity, 200, spin)
    assert guard.latch.cause is cause
    assert arm.pose.distance < (0.204 if cause is DeviceCause.WORKSPACE_LIMIT else 0.016)


def test_an_arm_that_runs_away_from_slow_commands_is_stopped(arm, guard):
    for tick in range(10):
        arm.time, arm.pose = arm.time + 0.01, Pose.from_translation((0.005 * tick, 0, 0))
        guard.command(Pose.identity(), None, arm.time + 1)
    assert guard.latch.cause is DeviceCause.SPEED_LIMIT


def test_a_blocked_rotation_cannot_be_wound_up(arm, guard):
    for tick in range(100):
        arm.time, arm.pose = arm.time + 0.01, Pose.identity()
        guard.command(Pose.from_rotvec((0, 0, 0.005 * tick)), None, arm.time + 1)
    assert guard.latch.cause is DeviceCause.FOLLOWING_ERROR
    assert 0.005 * len(arm.expiries) == pytest.approx(guard.limits.following_error_rad, abs=0.006)


@pytest.mark.parametrize("mode", [drive, guide])
def test_a_joint_may_leave_the_end_of_its_range_but_not_go_further(arm, guard, mode):
    def turn(by):
        for _ in range(30):
            mode(arm, guard, 0.01, 1)
            arm.margins[1] += by * (not guard.latch)

    arm.margins[1] = 0.05
    turn(0.01)
    assert guard.latch is None
    turn(-0.01)
    assert "Joint 2" in str(guard.latch)
    assert arm.margins[1] == pytest.approx(guard.limits.joint_margin_rad, abs=0.011)
