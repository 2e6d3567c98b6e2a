"""What could hurt a person, a connector or the arm, through each vendor's library."""

import numpy as np
import pytest

from app.runtime.inline import try_inline
from core.devices import DeviceCause, Drive
from core.geometry import Pose
from core.motion import PERIOD_S, ControlLoop, Freedrive, Jog, MotionCause, pointing_down
from core.motion.handling import grasp_poses
from core.sim import DEFAULT_CELL
from tests.devices.stand_ins import panda_wire as wire
from tests.devices.stand_ins.aubo import JOINT_RANGE
from tests.devices.stand_ins.panda import FLANGE_FROM_HAND
from tests.devices.stand_ins.station import SPEED, Slide
from tests.pick.stand_ins import OVER, drum, piece
from tests.waiting import until

Z = np.array([0, 0, 1.0])
HAND_KG = 0.73


@pytest.fixture
def cell(built_cell, request):
    """Asked for before `panda`, with the pose that it starts in."""
    built_cell.reset(np.random.default_rng(0), start=getattr(request, "param", pointing_down((0.45, 0, 0.25))))
    return built_cell


def held(devices, activity, seconds, each_tick=lambda: None):
    """What ended it. The arm has then come to rest."""
    until_s = devices.now() + seconds
    error = try_inline(
        devices, activity, lambda _: (each_tick(), activity.hold() if devices.now() < until_s else activity.let_go())
    )
    devices.wait(0.1)
    return error and error.cause


def test_by_hand_does_not_lift_an_arm_whose_hand_is_counted_twice(panda, cell):
    panda.arm = panda.arm.model_copy(update={"payload": panda.carried + HAND_KG})
    with panda.connected() as devices:
        start = cell.world.base_from_tool
        assert held(devices, Freedrive(), 1.0) is MotionCause.UNBALANCED
        assert (start.inverse() @ cell.world.base_from_tool).distance < 0.005


def test_by_hand_follows_a_gentle_hand_and_stops_at_a_shove(panda, cell):
    def hand():
        panda.push = np.array([0, 0, 0 if cell.now() < 0.55 else 8 if cell.now() < 0.9 else 35])
        heights.append(cell.world.base_from_tool.translation[2])

    heights = []
    with panda.connected() as devices:
        assert held(devices, Freedrive(), 2.0, hand) is DeviceCause.SPEED_LIMIT
    speeds = np.diff(heights) / PERIOD_S
    assert 0.04 < speeds[85] < 0.2
    assert speeds.max() < 0.5


@pytest.mark.parametrize(
    "cell", [DEFAULT_CELL.fixture.base_from_socket @ Pose.from_translation((0, 0, 0.005))], indirect=True
)
def test_a_jog_does_not_twist_a_seated_plug(panda, cell):
    torques = []
    with panda.connected() as devices:
        jog = Jog(Z, 0.1, None, rotating=True)
        cause = held(devices, jog, 1.0, lambda: torques.append(abs(cell.arm.state().wrench[5])))
    assert cause is MotionCause.COLLISION
    assert max(torques) < 2.5


@pytest.mark.parametrize("cell", [pointing_down((0.45, 0, 0.25), -1.85)], indirect=True)
def test_a_jog_stops_short_of_a_joints_limit_with_the_elbow_still_and_can_come_back(panda, cell):
    def elbow():
        return cell.world.data.body("link4").xpos.copy()

    with panda.connected() as devices:
        start = elbow()
        assert held(devices, Jog(-Z, 0.1, None, rotating=True), 3.0) is DeviceCause.JOINT_LIMIT
        assert "Joint 7" in str(devices.robot.latch)
        assert np.linalg.norm(elbow() - start) < 0.02
        margin = cell.arm.state().joint_margins[6]
        devices.robot.reset()
        assert held(devices, Jog(Z, 0.1, None, rotating=True), 0.4) is None
        assert 0.1 < margin < cell.arm.state().joint_margins[6] - 0.01


def test_the_hands_boxes_and_grasps_are_where_its_fingers_are(panda, cell):
    with panda.connected() as devices:
        reported, tool = devices.arm.state().base_from_tool, devices.arm.abilities.tool
        calibrated = [body.tool_from_box.apply(body.box.corners) for body in devices.robot.tool.bodies]
    flange = cell.world.base_from_tool @ cell.spec.end_effector.inverse()
    assert reported.near(flange @ FLANGE_FROM_HAND, (1e-6, 1e-6))
    left, right = ((reported @ body.tool_from_box).apply(body.box.corners) for body in tool.bodies[:2])
    fingers = [cell.world.data.geom(f"{side} finger").xpos for side in ("left", "right")]
    closing = (fingers[1] - fingers[0]) / np.linalg.norm(fingers[1] - fingers[0])
    assert right.mean(axis=0) - left.mean(axis=0) == pytest.approx(0.076 * closing, abs=1e-4)
    assert left[:, 2].min() == pytest.approx(fingers[0][2] - 0.025, abs=0.001)
    assert cell.world.base_from_tool.apply(calibrated[0]) == pytest.approx(left, abs=1e-5), "whatever the TCP"

    block = piece("block", drum(0.03, 0, 0.02), grasps={"sides": OVER})  # its fingers close along the base's x
    (goal,) = grasp_poses(block, Pose.identity(), ["sides"], reported, tool)
    assert abs(goal.rotation[0, 1]) == pytest.approx(1), "the Hand's close along its y"


@pytest.mark.parametrize("stroke", [wire.HAND_FAILED, None], ids=["refused", "blocked"])
def test_the_hand_outlives_a_failed_stroke_and_opens_as_far_as_is_planned(panda, cell, stroke):
    cell.scenario.drop_plug = True
    cell.wait(PERIOD_S)
    with panda.connected() as devices:
        devices.gripper.grip()
        until(lambda: panda.width == 0)
        panda.stroke = stroke
        devices.gripper.release()
        devices.gripper.release()
        until(lambda: panda.width or devices.robot.state().fault)
        assert (panda.width, devices.robot.state().fault) == (panda.gripper.tool.opening_m, None)


def test_a_move_waits_for_a_controller_that_is_slow_to_start(aubo):
    with aubo.connected() as devices:
        loop, slide = ControlLoop(devices.robot, devices.gripper), Slide()
        start = loop.state.base_from_tool
        for tick in range(14):
            aubo.blocking = tick < 10
            loop.tick(slide, None)
            aubo.wait(PERIOD_S)
        assert (loop.state.drive, aubo.moving) == (Drive.FOLLOWING, True)
        assert (start.inverse() @ slide.target).distance == pytest.approx(4 * SPEED * PERIOD_S, abs=0.0011)


def test_the_aubo_keeps_its_payload_unless_one_is_entered_and_reports_its_joints(aubo):
    aubo.arm, aubo.joints = aubo.arm.model_copy(update={"payload": 0.0}), [0, 0, 0, 0, 0, 0.1 - JOINT_RANGE]
    with aubo.connected() as devices:
        assert (aubo.payload, devices.robot.state().joint_margins[5]) == (1.2, pytest.approx(0.1))
