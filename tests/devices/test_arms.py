"""What is special to each real arm, and to the process that it runs in."""

import os
from contextlib import closing

import numpy as np
import psutil
import pytest

from core.devices import Stopped
from core.devices.guard import PUSH_MARGIN_N
from core.devices.process import HUNG_AFTER_S
from core.errors import BadInput, Cancelled, DeviceError
from core.geometry import Pose
from core.motion import PERIOD_S, ControlLoop
from core.progress import Progress
from tests import waiting
from tests.devices.stand_ins.aubo import SUCTION
from tests.devices.stand_ins.panda_wire import Mode
from tests.devices.stand_ins.station import Slide


def until(controller, condition):
    for _ in range(3000):
        if condition():
            return
        controller.wait(PERIOD_S)
    raise AssertionError("it never happened")


def slide(devices, ticks):
    loop, activity = ControlLoop(devices.robot, devices.gripper), Slide()
    for _ in range(ticks):
        loop.tick(activity, None)
        devices.wait(PERIOD_S)


@pytest.fixture
def desk(panda, tmp_path, monkeypatch):
    from tests.devices.stand_ins.desk import DeskServer

    monkeypatch.setenv("HOME", str(tmp_path))
    with closing(DeskServer(panda)) as server:
        yield server


def test_the_panda_is_brought_to_readiness_and_no_secret_is_left_behind(panda, desk, tmp_path, capfd):
    panda.cell.gripper.release()
    panda.cell.wait(PERIOD_S)
    steps = []
    with closing(panda.open(progress=Progress(lambda _, doing: steps.append(doing)))):
        assert (panda.mode, panda.fci, panda.payload, panda.homings) == (Mode.IDLE, True, 0.3, 1)
        limits = panda.cell.robot.limits
        assert all(panda.reflex_force > (limits.force_n, limits.force_n, limits.push_n + PUSH_MARGIN_N))
        assert panda.password not in " ".join(psutil.Process(panda.clock.arm_pid.value).cmdline())
    assert {"Opening the brakes", "Activating FCI", "Setting the payload"} <= set(steps)
    assert desk.in_control is None
    assert not list(tmp_path.rglob("*.conf"))
    assert panda.password not in "".join(capfd.readouterr()) + panda.choice.model_dump_json()


def test_desk_names_a_wrong_password_and_another_user_in_control(panda, desk):
    with pytest.raises(DeviceError, match="Check the name and the password"):
        panda.open("wrong")
    desk.in_control = "someone"
    with pytest.raises(DeviceError, match="Someone else has control"):
        panda.open()
    assert panda.mode == Mode.OTHER


def test_a_panda_of_another_version_is_named_with_the_build_that_fits(panda):
    panda.version = 9
    with pytest.raises(DeviceError, match=r"version 9.*libfranka 0\.17\.0"):
        panda.open()


def test_a_missing_real_time_kernel_is_named(panda):
    from panda_py import libfranka

    if libfranka.has_realtime_kernel():
        pytest.skip("this computer has one")
    panda.arm = panda.arm.model_copy(update={"needs_real_time": True})
    with pytest.raises(DeviceError, match=r"no real-time kernel.*PREEMPT_RT"):
        panda.open()


def test_the_panda_keeps_a_held_part_and_knows_empty_fingers(panda):
    with panda.connected() as devices:
        hand = devices.gripper
        assert (hand.holding(), panda.homings) == (True, 0)
        hand.release()
        until(panda, lambda: not hand.holding())
        hand.grip()
        until(panda, hand.holding)
        panda.cell.scenario.drop_plug = True
        until(panda, lambda: not hand.holding())
        with pytest.raises(BadInput, match="no digital line 0"):
            devices.signals.input(0)


def test_the_panda_yields_as_asked_and_follows_a_hand_only_while_told_to(panda):
    with panda.connected() as devices:
        robot, start = devices.robot, devices.robot.state().base_from_tool
        panda.push = np.array([0, 0, 12.0])
        for _ in range(70):
            robot.command(start, np.array([3000, 3000, 1000, 50, 50, 50]), panda.now() + 1)
            panda.wait(PERIOD_S)
        assert robot.state().base_from_tool.translation - start.translation == pytest.approx([0, 0, 0.012], abs=2e-3)
        for _ in range(25):
            robot.hand_guide(panda.now() + 1)
            panda.wait(PERIOD_S)
        assert robot.state().base_from_tool.translation[2] - start.translation[2] > 0.025
        panda.wait(0.1)
        assert not panda.moving


def test_the_panda_refuses_to_move_when_it_is_numb_or_its_button_is_down(panda):
    with panda.connected() as devices:
        panda.mode = Mode.USER_STOPPED
        until(panda, lambda: devices.robot.state().fault)
        assert "stop button" in str(devices.robot.latch)
        panda.mode, panda.numb = Mode.IDLE, True
        panda.wait(0.05)
        devices.robot.reset()
        with pytest.raises(Stopped, match="cannot sense force"):
            slide(devices, 10)


def test_the_aubo_is_powered_up_and_switches_suction_and_signals(aubo, capfd):
    with aubo.connected() as devices:
        lines, pad = devices.signals, devices.gripper
        assert (aubo.mode, aubo.payload, devices.arm.serial) == ("Running", 0.8, "I5-0042")
        for act, sucking in ((pad.release, False), (pad.grip, True)):
            act()
            aubo.wait(PERIOD_S)
            assert aubo.outputs == sucking << SUCTION
        aubo.inputs = 1 << 9
        lines.set_output(11, True)
        aubo.wait(PERIOD_S)
        assert (lines.input(9), lines.input(8), aubo.outputs) == (True, False, 1 << 11 | 1 << SUCTION)
        with pytest.raises(BadInput, match="switches the gripper"):
            lines.set_output(SUCTION, False)
        slide(devices, 5)
        assert aubo.moving
    assert not aubo.moving, "closing stops it"
    assert aubo.outputs & 1 << SUCTION
    assert not [method for method in aubo.methods if method.startswith("move")], "those would be queued"
    assert capfd.readouterr() == ("", ""), "the library's log would spoil a command's output"


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"admits": False}, "refused the user line"),
        ({"interface_version": 21000}, "its interface is 0.21"),
        ({"safety": "RobotEmergencyStop"}, "emergency stop"),
        ({"cut": True}, "Check the cable"),
    ],
)
def test_an_aubo_that_cannot_be_made_ready_says_why(aubo, change, cause, capfd):
    vars(aubo).update(change)
    with pytest.raises(DeviceError, match=cause):
        aubo.open()
    assert "__login__" not in "".join(capfd.readouterr())
    assert aubo.mode == "PowerOff"


def test_the_aubo_names_a_pose_out_of_reach_and_cannot_be_guided(aubo):
    with aubo.connected() as devices:
        aubo.servo_answer = -24
        with pytest.raises(Stopped, match="cannot reach"):
            slide(devices, 5)
        devices.robot.reset()
        devices.robot.hand_guide(aubo.now() + 1)
        assert "cannot be guided" in str(devices.robot.latch)


def test_the_process_itself_refuses_a_nan_and_a_command_that_would_never_expire(aubo):
    with aubo.connected() as devices:
        arm, here = devices.arm, devices.arm.state().base_from_tool
        arm.command(here, None, np.inf)
        aubo.wait(0.12)
        assert 0 < aubo.stopped_at <= 0.1
        arm.command(Pose.from_translation((np.nan, 0, 0)), None, 10)
        aubo.wait(PERIOD_S)
        arm.command(here, None, 10)
        aubo.wait(PERIOD_S)
        assert (str(arm.state().fault), aubo.moving) == ("A command was not a number.", False)


def test_an_error_in_the_process_is_raised_and_logged_once_and_stays_a_fault(aubo, caplog):
    with aubo.connected() as devices:
        devices.arm.command(devices.arm.state().base_from_tool, "no stiffness", 10)
        with pytest.raises(RuntimeError, match="in the arm's process, TypeError"):
            waiting.until(lambda: devices.arm.state().fault)
        assert "driver met an error" in str(devices.robot.state().fault) and not aubo.moving
    assert caplog.text.count("\nTypeError") == 1


def test_a_library_that_aborts_is_a_fault_and_the_station_lives(aubo):
    with aubo.connected() as devices:
        psutil.Process(pid := aubo.clock.arm_pid.value).kill()
        os.waitid(os.P_PID, pid, os.WEXITED | os.WNOWAIT)  # it shows as a zombie before its last thread has gone
        aubo.wait(0.15)
        assert "link to the arm is lost" in str(devices.robot.state().fault)


def test_an_idle_arm_that_falls_silent_is_given_up(aubo):
    with aubo.connected() as devices:
        aubo.cut = True
        aubo.clock.time.value += 1.5 * HUNG_AFTER_S
        until(aubo, lambda: devices.robot.state().fault)
        assert "link to the arm is lost" in str(devices.robot.latch)


def test_connecting_can_be_cancelled(aubo):
    progress = Progress()
    progress.cancel.set()
    with pytest.raises(Cancelled):
        aubo.open(progress=progress)
    assert aubo.mode == "PowerOff"
