"""What holds for every arm. Each is judged by where the cell's scene has it, and by the cell's clock."""

from multiprocessing import get_context

import numpy as np
import psutil
import pytest

from core.devices import Stopped
from core.geometry import Pose
from core.motion import PERIOD_S, ControlLoop, Trajectory
from tests.devices.stand_ins.simulated import SimulatedController
from tests.devices.stand_ins.station import SPEED, Slide, run_station
from tests.waiting import until

REAL = ["panda", "aubo"]
SIMULATED = {"simulated panda": "cell", "simulated aubo": "aubo_cell"}
PROMISE = 0.1  # seconds, within which a stop is commanded, and the most that motion is streamed ahead
BRAKING = 0.003  # metres


@pytest.fixture(params=[*REAL, *SIMULATED])
def controller(request):
    if request.param in REAL:
        return request.getfixturevalue(request.param)
    return SimulatedController(request.getfixturevalue(SIMULATED[request.param]))


@pytest.fixture
def bench(controller):
    with controller.connected() as devices:
        yield Bench(controller, devices)


class Bench:
    def __init__(self, controller, devices):
        self.controller, self.robot, self.gripper = controller, devices.robot, devices.gripper
        self.loop = ControlLoop(self.robot, self.gripper)

    def run(self, activity, seconds):
        for _ in range(round(seconds / PERIOD_S)):
            self.loop.tick(activity, None)
            self.controller.wait(PERIOD_S)
        return activity

    def reset_moves_nothing_and_start_does(self):
        self.robot.reset()
        before = place(self.controller)
        self.run(None, 0.1)
        assert self.loop.state.fault is None
        assert np.linalg.norm(place(self.controller) - before) < 0.0003
        self.run(Slide(), 0.15)
        assert place(self.controller)[1] - before[1] > 0.005


def true_pose(controller):
    return controller.cell.arm.state().base_from_tool


def place(controller):
    return true_pose(controller).translation


def assert_comes_to_rest(controller, within):
    began = place(controller)
    controller.wait(0.25)
    resting = place(controller)
    controller.wait(0.05)
    assert np.linalg.norm(resting - began) < within + BRAKING
    assert np.linalg.norm(place(controller) - resting) < 0.0003


def test_it_follows_a_move_in_all_six_axes_and_reports_where_it_is(bench, controller):
    start = bench.robot.state().base_from_tool
    goal = start @ Pose.from_rotvec((0.06, -0.08, 0.15), (0.02, -0.015, 0.01))
    trajectory = Trajectory(start)
    trajectory.aim(goal)
    for _ in range(130):
        bench.robot.command(trajectory.advance(), None, controller.now() + 1)
        controller.wait(PERIOD_S)
    state = bench.robot.state()
    assert (state.fault, state.time) == (None, pytest.approx(controller.now()))
    assert (state.wrench is not None) == bench.robot.abilities.senses_force
    for pose in (state.base_from_tool, true_pose(controller)):
        error = goal.inverse() @ pose
        assert error.distance < 0.0004
        assert np.degrees(error.angle) < 0.1


def test_stop_halts_it_and_latches(bench, controller):
    slide = bench.run(Slide(), 0.2)
    bench.robot.stop()
    bench.robot.command(slide.target, None, controller.now() + 1)
    assert_comes_to_rest(controller, within=SPEED * PERIOD_S)
    with pytest.raises(Stopped, match="Stop was pressed"):
        bench.run(slide, PERIOD_S)
    bench.reset_moves_nothing_and_start_does()


def test_a_reflex_latches(bench, controller):
    slide = bench.run(Slide(), 0.2)
    controller.trip()
    with pytest.raises(Stopped, match=r"reflex|protective stop"):
        bench.run(slide, PROMISE)
    assert_comes_to_rest(controller, within=0)
    assert bench.robot.state().fault
    bench.reset_moves_nothing_and_start_does()


def test_a_stalled_station_stops_it_and_does_not_carry_on(bench, controller):
    slide = bench.run(Slide(), 0.2)
    assert_comes_to_rest(controller, within=SPEED * PROMISE)
    with pytest.raises(Stopped, match="too late"):
        bench.run(slide, 2 * PERIOD_S)


def test_a_lost_link_starves_it_and_is_a_fault_that_reset_cannot_hide(bench, controller):
    slide = bench.run(Slide(), 0.2)
    before, controller.cut = place(controller), True
    with pytest.raises(Stopped, match="cable"):
        bench.run(slide, 1.5 * PROMISE)
    assert_comes_to_rest(controller, within=0)
    assert np.linalg.norm(place(controller) - before) < SPEED * PROMISE
    bench.robot.reset()
    with pytest.raises(Stopped, match="cable"):
        bench.run(Slide(), 2 * PERIOD_S)


def test_the_limits_hold_and_no_nan_gets_through(bench, controller):
    start = bench.robot.state().base_from_tool
    for shift, cause in (((np.nan, 0, 0), "not a number"), ((0.02, 0, 0), "faster"), ((0, 0, 3), "workspace")):
        bench.robot.command(Pose.from_translation(shift) @ start, None, controller.now() + 1)
        assert cause in str(bench.robot.state().fault)
        bench.robot.reset()
        controller.wait(3 * PERIOD_S)
    assert (start.inverse() @ true_pose(controller)).distance < 0.0003


@pytest.mark.parametrize("controller", REAL, indirect=True)  # a simulated arm dies with its station
@pytest.mark.parametrize("mishap", ["suspend", "kill"])
def test_its_own_process_stops_it_when_the_station_is_frozen_or_killed(controller, mishap):
    context = get_context("spawn")
    ticks, far_end = context.Pipe()
    arguments = far_end, controller.choice, controller.password, controller.clock, controller.cell.robot.limits
    station = context.Process(target=run_station, args=arguments)
    station.start()
    far_end.close()
    try:
        for _ in range(20):
            assert ticks.recv()
            controller.wait(PERIOD_S)
            ticks.send("tick")
        assert ticks.recv()
        assert controller.moving
        getattr(psutil.Process(station.pid), mishap)()
        since = controller.now()
        assert_comes_to_rest(controller, within=SPEED * PROMISE)
        assert since <= controller.stopped_at <= since + PROMISE
    finally:
        station.kill()
        station.join()
    until(lambda: not controller.clock.arm_alive)
