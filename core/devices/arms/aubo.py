"""The AUBO i5 on the ARCS controller, through pyaubo-sdk's servo mode."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from threading import Event
from time import monotonic, sleep
from typing import TYPE_CHECKING

import numpy as np
from pydantic import Field
from scipy.spatial.transform import Rotation

from core.arrays import Array
from core.devices.abilities import Abilities
from core.devices.causes import DeviceCause
from core.devices.drivers import ArmDriver, ArmReading, DriverContext, IoReading, Refused
from core.devices.library import Library
from core.devices.settings import ArmSettings, Port, payload_up_to
from core.errors import DeviceError
from core.geometry import Pose
from resources import RESOURCES

if TYPE_CHECKING:
    from pyaubo_sdk import RpcClient

sdk = Library.of_extra("pyaubo_sdk", "aubo", "Linux and Windows on x86-64, with Python 3.11")

REQUEST_TIMEOUT_S, POWER_TIMEOUT_S = 2.0, 60.0
SERVO_OFF, SERVO_NEWEST = 0, 1  # in mode 1 each target replaces the last; other modes queue them
SERVO_PERIOD_S = 0.01  # in which a target is to be reached
LOOKAHEAD_S, GAIN = 0.03, 200  # within the documented ranges; the controller does not use them yet
DECELERATION_M_S2 = DECELERATION_RAD_S2 = 10.0
BUSY_CODES = 2, 3  # the target was not taken, and the next will do as well
UNREACHABLE_CODES = -5, -23, -24, -25, -26, -27, -28
MIN_INTERFACE_VERSION = 24000  # 0.24, as this library's
EULER_AXES = "xyz"  # roll, pitch and yaw about the base's fixed axes, as the SDK's example of rpyToQuaternion bears out

SAFE_MODES = "Normal", "ReducedMode"
SAFETY_STOPS = {
    "SafeguardStop": "A safeguard has stopped the arm. Close the guard.",
    "SystemEmergencyStop": "An emergency stop is pressed. Release it, then connect again.",
    "RobotEmergencyStop": "The arm's emergency stop is pressed. Release it, then connect again.",
}


class AuboSettings(ArmSettings):
    title = "AUBO i5"
    library = sdk
    abilities = Abilities.load(RESOURCES / "robots" / "aubo.toml")
    usual_gripper = "suction"

    kind: str = "aubo"
    payload: float = payload_up_to(
        5, "All that the flange carries: tool, camera and cables. At 0, the controller keeps its own."
    )
    port: Port = Field(
        default=30004, title="Port", description="Leave it, unless the controller has been set to another"
    )

    def open(self, context: DriverContext) -> ArmDriver:
        return Aubo(self, context)


class Aubo(ArmDriver):
    """It never calls the moves that the controller queues, since those outlive a cut link."""

    def __init__(self, settings: AuboSettings, context: DriverContext) -> None:
        self._settings, self._report = settings, context.report
        self._servoing = False
        with _while_connecting():
            self._client = _logged_in(settings, context)
            self._robot = robot = self._client.getRobotInterface(self._client.getRobotNames()[0])
            self._state, self._motion = robot.getRobotState(), robot.getMotionControl()
            self._io, self._manage = robot.getIoControl(), robot.getRobotManage()
            self.serial = self._state.getPedestalUniqueId()
            lines = range(settings.abilities.signals)
            self._outputs = sum(bool(self._io.getStandardDigitalOutput(line)) << line for line in lines)

    def power_up(self) -> None:
        payload, centre = self._settings.payload, list(self._settings.payload_centre)
        with _while_connecting():
            config = self._robot.getRobotConfig()
            self._joint_limits = config.getJointMinPositions(), config.getJointMaxPositions()
            if payload:
                self._report(0.1, "Setting the payload")
                _require_ok(config.setPayload(payload, centre, [0] * 3, [0] * 6))
            if self._mode() == "Running":
                return
            if (safety := self._safety()) in (*SAFETY_STOPS, "ProtectiveStop"):
                raise _safety_stop(safety)
            self._report(0.3, "Powering up")
            _require_ok(self._manage.poweron())
            _await(lambda: self._mode() == "Idle", POWER_TIMEOUT_S, "power up")
            self._report(0.7, "Opening the brakes")
            _require_ok(self._manage.startup())
            _await(lambda: self._mode() == "Running", POWER_TIMEOUT_S, "open its brakes")

    def read(self) -> ArmReading:
        numbers, inputs = self._state.getTcpPose(), self._io.getStandardDigitalInputs()
        pose = Pose(Rotation.from_euler(EULER_AXES, numbers[3:]).as_matrix(), np.array(numbers[:3]))
        joints, (low, high) = np.array(self._state.getJointPositions()), self._joint_limits
        margins = np.minimum(joints - low, high - joints)
        return ArmReading(pose, None, self._fault(), IoReading(inputs, self._outputs), margins)

    def follow(self, base_from_tool: Pose, stiffness: Array | None, now: float) -> None:
        if not self._servoing:
            self._servoing = True
            _require_ok(self._motion.setServoModeSelect(SERVO_NEWEST))
            _await(lambda: self._motion.getServoModeSelect() == SERVO_NEWEST, REQUEST_TIMEOUT_S, "enter servo mode")
        angles = Rotation.from_matrix(base_from_tool.rotation).as_euler(EULER_AXES, suppress_warnings=True)
        target = [*base_from_tool.translation, *angles]
        code = self._motion.servoCartesian(target, 0, 0, SERVO_PERIOD_S, LOOKAHEAD_S, GAIN)
        if code in UNREACHABLE_CODES:
            message = "The arm cannot reach that pose, or not so fast. Bring the work nearer."
            raise Refused(message, DeviceCause.OUT_OF_REACH)
        if code and code not in BUSY_CODES:
            raise self._fault() or _refusal(code)

    def hold(self) -> None:
        # Their answers do not matter: an arm that refuses to stop has stopped already, or runs out of targets.
        self._motion.stopLine(DECELERATION_M_S2, DECELERATION_RAD_S2)
        self._motion.setServoModeSelect(SERVO_OFF)
        self._servoing = False

    def acknowledge(self) -> None:
        if self._safety() == "ProtectiveStop":
            _require_ok(self._manage.setUnlockProtectiveStop())
            _await(lambda: self._safety() != "ProtectiveStop", 1, "leave its stop")

    def set_output(self, number: int, on: bool) -> None:
        _require_ok(self._io.setStandardDigitalOutput(number, on))
        self._outputs = self._outputs & ~(1 << number) | on << number

    def _mode(self) -> str:
        return self._state.getRobotModeType().name

    def _safety(self) -> str:
        return self._state.getSafetyModeType().name

    def _fault(self) -> Refused | None:
        if (safety := self._safety()) not in SAFE_MODES:
            return _safety_stop(safety)
        if self._mode() != "Running":
            return Refused("The arm is not powered up. Connect again.", DeviceCause.ARM_NOT_READY)
        return None


@contextmanager
def _while_connecting() -> Iterator[None]:
    try:
        yield
    except sdk.AuboException as error:
        raise DeviceError(
            f"The AUBO's controller refused a request ({error}). "
            "Check the cable, the user and the password, and update its ARCS software.",
            DeviceCause.NO_ANSWER,
        ) from error


def _logged_in(settings: AuboSettings, context: DriverContext) -> RpcClient:
    def on_log(*entry: object) -> None:
        """In place of printing the login, with the password barely disguised. Only here does its answer show."""
        if "__login__" in (text := str(entry[-1])) and "FAIL" in text.rpartition("reply:")[2].upper():
            refused.set()

    client, refused = sdk.RpcClient(), Event()
    client.setLogHandler(on_log)
    client.setRequestTimeout(round(1000 * REQUEST_TIMEOUT_S))
    if client.connect(settings.address, settings.port):
        raise DeviceError(
            f"No AUBO answers at {settings.address}, port {settings.port}. Check the cable and the address. "
            "The controller must run ARCS: the older AUBOPE software is not supported.",
            DeviceCause.NO_ANSWER,
        )
    context.resources.callback(client.disconnect)
    if client.login(settings.user, context.password) or not client.hasLogined() or refused.is_set():
        message = f"The AUBO refused the user {settings.user}. Check the name and the password."
        raise DeviceError(message, DeviceCause.LOGIN_REFUSED)
    if (version := client.getSystemInfo().getInterfaceVersionCode()) < MIN_INTERFACE_VERSION:
        raise DeviceError(
            f"The AUBO's version does not match its library's: its interface is {version // 10**6}."
            f"{version // 1000 % 1000}, and the library's is 0.24. Update the controller's ARCS software.",
            DeviceCause.VERSION_MISMATCH,
        )
    return client


def _safety_stop(mode: str) -> Refused:
    if mode == "ProtectiveStop":
        return Refused("The arm made a protective stop. Clear its way.", DeviceCause.PROTECTIVE_STOP)
    unknown = f"The arm's safety system reports {mode}. Mend what its pendant shows."
    return Refused(SAFETY_STOPS.get(mode, unknown), DeviceCause.SAFETY_STOP)


def _refusal(code: int) -> Refused:
    message = f"The arm refused a command ({sdk.errorCode2Str(abs(code))}). Mend what its pendant shows."
    return Refused(message, DeviceCause.COMMAND_REFUSED)


def _require_ok(code: int) -> None:
    if code:
        raise _refusal(code)


def _await(condition: Callable[[], bool], timeout_s: float, to_do: str) -> None:
    deadline = monotonic() + timeout_s
    while not condition():
        if monotonic() > deadline:
            raise Refused(f"The arm did not {to_do}. Mend what its pendant shows.", DeviceCause.ARM_NOT_READY)
        sleep(0.002)
