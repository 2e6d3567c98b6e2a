"""The Franka Panda, through panda-py's Cartesian impedance controller."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

import numpy as np
from pydantic import Field
from scipy.spatial.transform import Rotation

from core.arrays import Array
from core.devices.abilities import Abilities
from core.devices.causes import DeviceCause
from core.devices.drivers import ArmDriver, ArmReading, DriverContext, Refused
from core.devices.library import Library
from core.devices.process import link_lost
from core.devices.settings import ArmSettings, Port, payload_up_to
from core.errors import DeviceError
from core.geometry import Pose
from resources import RESOURCES

if TYPE_CHECKING:
    from panda_py.controllers import CartesianImpedance

panda_py = Library.of_extra("panda_py", "panda", "Linux on x86-64")

MAX_STIFFNESS = np.array([3000.0] * 3 + [75.0] * 3)  # N/m and Nm/rad
DAMPING_RATIO = 1.0
FILTER_COEFFICIENT = 0.3  # the share of a step in the target that is taken each millisecond
RATE_TIME_CONSTANT_S = 0.015  # of the commanded angular velocity's filter
MAX_LEAD_RAD = 0.35
ELBOW_JOINT, ELBOW_STIFFNESS_NM_RAD = 2, 10.0  # the third joint swings the elbow about the line to the wrist
GUIDING_DAMPING_NM_S_RAD = [20.0, 20.0, 20.0, 15.0, 3.0, 3.0, 1.5]
# Friction's compensation, along three axes and about three. Rotation is overdamped, so it can bear a proportional term.
PROPORTIONAL_GAINS, INTEGRAL_GAINS_HZ = np.repeat([0.0, 5.0], 3), np.repeat([5.0, 15.0], 3)
MAX_COMPENSATION = np.repeat([0.0012, 0.02], 3)  # m and rad: 3.6 N and 1.5 Nm
MAX_INTEGRATING_SPEED = np.repeat([0.01, 0.03], 3)  # m/s and rad/s of the target; any faster, and the error is lag
REFLEX_TORQUES_NM = [40.0, 80.0, 36.0, 60.0, 11.0, 11.0, 10.0]  # joints 2 and 4 press a plug; the wrist's can exert 12
REFLEX_WRENCH = [60.0, 60.0, 125.0] + [10.0] * 3  # N and Nm: above the guard's limits, so that it stops the arm first
PAYLOAD_RADIUS_M = 0.03  # of the ball whose inertia the payload is given

MODE_FAULTS = {
    "kReflex": ("The arm stopped itself by a reflex. Clear its way.", DeviceCause.PROTECTIVE_STOP),
    "kUserStopped": ("The arm's own stop button is down. Release it.", DeviceCause.SAFETY_STOP),
    "kOther": ("The arm is not ready. Open its brakes in Desk.", DeviceCause.ARM_NOT_READY),
}
SINGULAR = "The arm cannot sense force in this stretched posture. Guide it by hand to a more bent one."


class PandaSettings(ArmSettings):
    """With no user, the brakes and FCI are left to someone at Desk."""

    title = "Franka Panda"
    library = panda_py
    abilities = Abilities.load(RESOURCES / "robots" / "panda.toml")
    usual_gripper = "franka-hand"

    kind: str = "panda"
    payload: float = payload_up_to(
        3, "Only what the fingers hold. It is added to the hand and the camera, which are entered in Desk."
    )
    desk_port: Port = 443
    needs_real_time: bool = Field(
        default=True,
        title="Needs a real-time kernel",
        description="On an ordinary Linux kernel the arm stops whenever the computer is late",
    )

    def open(self, context: DriverContext) -> ArmDriver:
        return Panda(self, context)


class Panda(ArmDriver):
    """Between moves the arm's own controller holds it, however busy this computer is."""

    def __init__(self, settings: PandaSettings, context: DriverContext) -> None:
        self.serial = f"at {settings.address}"  # its interface tells no serial number
        self._settings, self._context = settings, context
        self._controller: CartesianImpedance | None = None
        self._hand_guided = False
        if settings.needs_real_time:
            _require_real_time()

    def power_up(self) -> None:
        from core.devices.arms.panda_desk import open_desk

        settings, report = self._settings, self._context.report
        if settings.user:
            open_desk(settings.address, settings.desk_port, settings.user, self._context)
        report(0.7, "Connecting to the arm")
        try:
            self._arm = panda_py.Panda(settings.address)
        except panda_py.IncompatibleVersionError as error:
            message = f"The Panda's version does not match its library's. {error}"
            raise DeviceError(message, DeviceCause.VERSION_MISMATCH) from error
        except RuntimeError as error:
            raise DeviceError(
                f"No Panda answers at {settings.address} ({error}). "
                "Check the cable and the address, and activate FCI in Desk.",
                DeviceCause.NO_ANSWER,
            ) from error
        report(0.9, "Setting the payload")
        self._configure(settings)
        self._state = self._arm.get_state()
        self._joint_limits = self._arm.get_joint_limits_lower(), self._arm.get_joint_limits_upper()

    def read(self) -> ArmReading | None:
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
        fault = fault or _mode_fault(self._state.robot_mode.name)
        if not fault and self._controller and not wrench.any():
            fault = Refused(SINGULAR, DeviceCause.NO_FORCE_READING)
        joints, (low, high) = np.array(self._state.q), self._joint_limits
        margins = np.minimum(joints - low, high - joints)
        return ArmReading(_pose(self._state.O_T_EE), wrench, fault, None, margins, _pose(self._state.F_T_EE))

    def follow(self, base_from_tool: Pose, stiffness: Array | None, now: float) -> None:
        self.exert(base_from_tool, stiffness, np.zeros(6), now)

    def exert(self, base_from_tool: Pose, stiffness: Array | None, wrench: Array, now: float) -> None:
        """The controller takes no wrench, so its spring's anchor is moved by as much as makes one."""
        impedance = _impedance(base_from_tool, stiffness)
        if not self._controller:
            self._require_no_fault()
            self._controller = self._impedance_controller(
                impedance, DAMPING_RATIO, ELBOW_STIFFNESS_NM_RAD, FILTER_COEFFICIENT
            )
            self._arm.start_controller(self._controller)
            self._lead, self._elbow = _Lead(base_from_tool, now), self._state.q[ELBOW_JOINT]
        self._controller.set_impedance(impedance)
        lead = self._lead.update(base_from_tool, _pose(self._state.O_T_EE), now, impedance, rigid=stiffness is None)
        lead += (wrench.reshape(2, 3) @ base_from_tool.rotation.T).ravel() / impedance.diagonal() * np.repeat([1, 2], 3)
        xyzw = (Rotation.from_rotvec(lead[3:]) * Rotation.from_matrix(base_from_tool.rotation)).as_quat()
        posture = np.array(self._state.q)  # only the elbow has a spring, since the library's leaks into the tool's pose
        posture[ELBOW_JOINT] = self._elbow
        self._controller.set_control(base_from_tool.translation + lead[:3], xyzw, posture)

    def hand_guide(self) -> None:
        if not self._hand_guided:
            self._require_no_fault()
            self._arm.teaching_mode(True, np.array(GUIDING_DAMPING_NM_S_RAD))
            self._hand_guided = True

    def hold(self) -> None:
        self._arm.stop_controller()
        self._controller, self._hand_guided = None, False

    def acknowledge(self) -> None:
        self.hold()
        try:
            self._arm.recover()
        except RuntimeError as error:
            raise _explained(error) from error

    def _require_no_fault(self) -> None:
        """Starting a controller would clear a reflex without a word."""
        self.hold()
        if fault := _mode_fault(self._arm.get_state().robot_mode.name):
            raise fault

    def _configure(self, settings: PandaSettings) -> None:
        from panda_py.controllers import CartesianImpedance  # now, since a move cannot wait for an import

        self._impedance_controller = CartesianImpedance
        robot, inertia = self._arm.get_robot(), 0.4 * settings.payload * PAYLOAD_RADIUS_M**2 * np.eye(3)
        try:
            self._arm.recover()  # a reflex left from before would refuse the settings
            robot.set_load(settings.payload, settings.payload_centre, inertia.ravel().tolist())
            robot.set_collision_behavior(REFLEX_TORQUES_NM, REFLEX_TORQUES_NM, REFLEX_WRENCH, REFLEX_WRENCH)
        except RuntimeError as error:
            message = f"The Panda refused its settings ({error}). Open its brakes and release its stop button."
            raise DeviceError(message, DeviceCause.ARM_NOT_READY) from error


class _Lead:
    """How far the spring's anchor is put ahead of the commanded pose, as a twist in the base's axes.

    The controller damps all rotation, the wanted too, so the tool would trail its commands by a third of a second. A
    feedforward of just the damper's torque cancels that. Joint friction would leave the tool up to 0.7 mm and 0.65°
    short, and a bounded PI term takes that out of rigid moves. In contact, where an error is wanted, it is frozen.
    """

    def __init__(self, target: Pose, time: float) -> None:
        self._last, self._time = target, time
        self._velocity, self._integral = np.zeros(6), np.zeros(6)

    def update(self, target: Pose, present: Pose, time: float, impedance: Array, *, rigid: bool) -> Array:
        seconds, step = time - self._time, _twist(self._last, target)
        self._velocity = (RATE_TIME_CONSTANT_S * self._velocity + step) / (RATE_TIME_CONSTANT_S + seconds)
        self._last, self._time = target, time
        error = _twist(present, target) * rigid
        self._integral += INTEGRAL_GAINS_HZ * error * seconds * (np.abs(self._velocity) < MAX_INTEGRATING_SPEED)
        self._integral = self._integral.clip(-MAX_COMPENSATION, MAX_COMPENSATION)
        lead = (self._integral + PROPORTIONAL_GAINS * error).clip(-MAX_COMPENSATION, MAX_COMPENSATION)
        feedforward = self._velocity[3:] * 4 * DAMPING_RATIO / np.sqrt(impedance.diagonal()[3:])
        lead[3:] += feedforward.clip(-MAX_LEAD_RAD, MAX_LEAD_RAD)
        return lead


def _twist(start: Pose, end: Pose) -> Array:
    return np.concatenate([end.translation - start.translation, (end @ start.inverse()).rotvec])


def _pose(column_major: list[float]) -> Pose:
    matrix = np.reshape(column_major, (4, 4), order="F")
    return Pose(matrix[:3, :3].copy(), matrix[:3, 3].copy())


def _require_real_time() -> None:
    workaround = "For a slow trial, do without one: the arm then stops whenever this computer is late."
    if not panda_py.libfranka.has_realtime_kernel():
        raise DeviceError(
            "This computer has no real-time kernel, which the Panda needs. "
            f"Start it with a PREEMPT_RT kernel (on Debian, linux-image-rt-amd64). {workaround}",
            DeviceCause.NOT_REAL_TIME,
        )
    if not panda_py.realtime_priority_available()[0]:
        raise DeviceError(
            "This user may not use the real-time kernel, which the Panda needs. "
            f"Give the user an rtprio of 99 in /etc/security/limits.conf and log in again. {workaround}",
            DeviceCause.NOT_REAL_TIME,
        )


def _impedance(base_from_tool: Pose, stiffness: Array | None) -> Array:
    """In the base's axes. It must be diagonal: the controller takes the root of each entry for its damping."""
    wanted = MAX_STIFFNESS if stiffness is None else np.minimum(stiffness, MAX_STIFFNESS)
    shares = base_from_tool.rotation**2
    return np.diag([*shares @ wanted[:3], *shares @ (2 * wanted[3:])])  # its rotation error is half the angle


def _mode_fault(mode: str) -> Refused | None:
    return Refused(*MODE_FAULTS[mode]) if mode in MODE_FAULTS else None


def _explained(error: RuntimeError) -> Refused:
    text = str(error)
    if re.search("UDP|TCP|connection", text, re.IGNORECASE):
        raise link_lost("arm") from error
    if "communication_constraints_violation" in text:
        message = "The arm's commands came late. Use a real-time kernel and a cable straight to its controller."
        return Refused(message, DeviceCause.NOT_REAL_TIME)
    if reflexes := re.search(r"reflex! \[(.+)\]", text):
        message = f"The arm stopped itself by a reflex ({reflexes[1].replace(chr(34), '')}). Clear its way."
        return Refused(message, DeviceCause.PROTECTIVE_STOP)
    message = f"The arm refused to go on ({text.splitlines()[0]}). Check its stop button and its brakes."
    return Refused(message, DeviceCause.COMMAND_REFUSED)
