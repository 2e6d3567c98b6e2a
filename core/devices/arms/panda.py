"""The Franka Panda, through panda-py's Cartesian impedance controller."""

from __future__ import annotations

import re
from contextlib import ExitStack

import numpy as np
import panda_py
from panda_py import controllers, libfranka
from scipy.spatial.transform import Rotation

from core.arrays import Array
from core.devices.arms.driver import LINK_LOST, Reading, Refused, Say
from core.devices.arms.panda_desk import open_desk
from core.devices.choices import PandaChoice
from core.devices.grippers.franka_hand import Hand
from core.errors import DeviceError
from core.geometry import Pose

RIGID = np.array([3000.0] * 3 + [75.0] * 3)  # N/m and Nm/rad: the most that is asked of it
DAMPING_RATIO = 1.0
SMOOTHING = 0.3  # the share of a step in the target that is taken each millisecond
RATE_MEMORY = 0.015  # seconds over which the commanded rate of turn is averaged
MAX_LEAD = 0.35  # radians
REFLEX_TORQUES = [40.0, 40.0, 36.0, 36.0, 32.0, 28.0, 24.0]
REFLEX_WRENCH = [60.0] * 3 + [30.0] * 3  # above the guard's limit, so that the guard stops the arm first
PAYLOAD_RADIUS = 0.03  # of the ball whose inertia the payload is given

MODE_FAULTS = {
    libfranka.RobotMode.kReflex: "The arm stopped itself by a reflex. Clear its way.",
    libfranka.RobotMode.kUserStopped: "The arm's own stop button is down. Release it.",
    libfranka.RobotMode.kOther: "The arm is not ready. Open its brakes in Desk.",
}
NUMB = "The arm cannot feel force in this stretched posture. Guide it by hand to a more bent one."


class Panda:
    """An `ArmDriver`. Between moves the arm's own controller holds it, however busy this computer is."""

    def __init__(self, choice: PandaChoice, password: str, say: Say, opened: ExitStack) -> None:
        self.serial = f"at {choice.address}"  # its interface tells no serial number
        if choice.needs_real_time:
            _require_real_time()
        if choice.user:
            open_desk(choice, password, say, opened)
        say(0.5, "Connecting to the arm")
        self._arm = _connected(choice.address)
        say(0.6, "Setting the payload")
        self._set_up(choice)
        say(0.7, "Homing the gripper")
        self._hand = Hand(choice, opened)
        self._spring: controllers.CartesianImpedance | None = None
        self._limp = False
        self._state = self._arm.get_state()

    def read(self) -> Reading | None:
        fault = None
        try:
            self._arm.raise_error()  # nothing else tells that the control thread has ended
        except RuntimeError as error:
            fault = _explained(error)
            self.hold()
        before, self._state = self._state, self._arm.get_state()
        if self._state.time.to_msec() == before.time.to_msec() and not fault:
            return None
        wrench = -np.array(self._state.O_F_ext_hat_K)  # the arm gives what it exerts
        fault = (
            fault or MODE_FAULTS.get(self._state.robot_mode) or (NUMB if self._spring and not wrench.any() else None)
        )
        return Reading(_tool(self._state), wrench, fault, self._hand.holding())

    def follow(self, base_from_tool: Pose, stiffness: Array | None, now: float) -> None:
        impedance = _impedance(base_from_tool, stiffness)
        if not self._spring:
            self._require_no_fault()
            self._spring = controllers.CartesianImpedance(impedance, DAMPING_RATIO, filter_coeff=SMOOTHING)
            self._arm.start_controller(self._spring)
            self._turning = _Turning(base_from_tool, now)
        self._spring.set_impedance(impedance)
        lead = self._turning.lead(base_from_tool, now, impedance)
        xyzw = Rotation.from_matrix((lead @ base_from_tool).rotation).as_quat()
        # Without the present joints, the elbow would be drawn to the library's home.
        self._spring.set_control(base_from_tool.translation, xyzw, np.array(self._state.q))

    def go_limp(self) -> None:
        if not self._limp:
            self._require_no_fault()
            self._arm.teaching_mode(True)
            self._limp = True

    def hold(self) -> None:
        self._arm.stop_controller()
        self._spring, self._limp = None, False

    def acknowledge(self) -> None:
        self.hold()
        try:
            self._arm.recover()
        except RuntimeError as error:
            raise Refused(_explained(error)) from error

    def grip(self, closed: bool) -> None:
        self._hand.grip(closed)

    def set_output(self, number: int, on: bool) -> None:
        raise Refused("The Panda has no digital outputs. Take the signal out of the job.")

    def _require_no_fault(self) -> None:
        """Starting a controller would clear a reflex without a word."""
        self.hold()
        if fault := MODE_FAULTS.get(self._arm.get_state().robot_mode):
            raise Refused(fault)

    def _set_up(self, choice: PandaChoice) -> None:
        robot, inertia = self._arm.get_robot(), 0.4 * choice.payload * PAYLOAD_RADIUS**2 * np.eye(3)
        try:
            self._arm.recover()  # a reflex left from before would refuse the settings
            robot.set_load(choice.payload, choice.payload_centre, inertia.ravel().tolist())
            robot.set_collision_behavior(REFLEX_TORQUES, REFLEX_TORQUES, REFLEX_WRENCH, REFLEX_WRENCH)
        except RuntimeError as error:
            raise DeviceError(
                f"The Panda refused its settings ({error}). Open its brakes and release its stop button."
            ) from error


class _Turning:
    """The controller damps all turning, the wanted too, so the tool would trail its commands by a third of a second.

    Winding the spring on by just the damper's torque cancels that.
    """

    def __init__(self, base_from_tool: Pose, time: float) -> None:
        self._last, self._time, self._rate = base_from_tool, time, np.zeros(3)

    def lead(self, base_from_tool: Pose, time: float, impedance: Array) -> Pose:
        step = (base_from_tool @ self._last.inverse()).rotvec
        self._rate = (RATE_MEMORY * self._rate + step) / (RATE_MEMORY + time - self._time)
        self._last, self._time = base_from_tool, time
        lead = self._rate * 4 * DAMPING_RATIO / np.sqrt(impedance.diagonal()[3:])
        return Pose.from_rotvec(lead.clip(-MAX_LEAD, MAX_LEAD))


def _require_real_time() -> None:
    way_round = (
        "For a slow trial, untick 'Needs a real-time kernel': the arm then stops whenever this computer is late."
    )
    if not libfranka.has_realtime_kernel():
        raise DeviceError(
            "This computer has no real-time kernel, which the Panda needs. "
            f"Start it with a PREEMPT_RT kernel (on Debian, linux-image-rt-amd64). {way_round}"
        )
    if not panda_py.realtime_priority_available()[0]:
        raise DeviceError(
            "This user may not run real-time threads, which the Panda needs. "
            f"Give the user an rtprio of 99 in /etc/security/limits.conf and log in again. {way_round}"
        )


def _connected(address: str) -> panda_py.Panda:
    try:
        return panda_py.Panda(address)
    except panda_py.IncompatibleVersionError as error:
        raise DeviceError(f"The Panda's version does not match its library's. {error}") from error
    except RuntimeError as error:
        raise DeviceError(
            f"No Panda answers at {address} ({error}). Check the cable and the address, and activate FCI in Desk."
        ) from error


def _tool(state: libfranka.RobotState) -> Pose:
    matrix = np.reshape(state.O_T_EE, (4, 4), order="F")
    return Pose(matrix[:3, :3].copy(), matrix[:3, 3].copy())


def _impedance(base_from_tool: Pose, stiffness: Array | None) -> Array:
    """In the base's axes. It must be diagonal: the controller takes the root of each entry for its damping."""
    wanted = RIGID if stiffness is None else np.minimum(stiffness, RIGID)
    shares = base_from_tool.rotation**2
    return np.diag([*shares @ wanted[:3], *shares @ (2 * wanted[3:])])  # its turning error is half the angle


def _explained(error: RuntimeError) -> str:
    text = str(error)
    if re.search("UDP|TCP|connection", text, re.IGNORECASE):
        raise DeviceError(LINK_LOST) from error
    if "communication_constraints_violation" in text:
        return "The arm's commands came late. Use a real-time kernel and a cable straight to its controller."
    if reflexes := re.search(r"reflex! \[(.+)\]", text):
        return f"The arm stopped itself by a reflex ({reflexes[1].replace(chr(34), '')}). Clear its way."
    return f"The arm refused to go on ({text.splitlines()[0]}). Check its stop button and its brakes."
