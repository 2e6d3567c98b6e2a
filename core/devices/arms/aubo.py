"""The AUBO i5 on the ARCS controller, through pyaubo-sdk's servo mode."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import ExitStack
from threading import Event
from time import monotonic, sleep

import numpy as np
import pyaubo_sdk
from pyaubo_sdk import RobotModeType, SafetyModeType
from scipy.spatial.transform import Rotation

from core.arrays import Array
from core.devices.arms.driver import Reading, Refused, Say
from core.devices.choices import AuboChoice
from core.errors import DeviceError
from core.geometry import Pose

ANSWER_MS = 2000
POWER_PATIENCE = 60.0
SERVO_OFF, SERVO_NEWEST = 0, 1  # in mode 1 each target replaces the last; other modes queue them
SERVO_TIME = 0.01  # in which a target is to be reached: the time between two
LOOKAHEAD, GAIN = 0.03, 200  # within the documented ranges; the controller does not use them yet
BRAKING = 10.0  # m/s^2 and rad/s^2
BUSY = 2, 3  # the target was not taken, and the next will do as well
UNREACHABLE = -5, -23, -24, -25, -26, -27, -28
OLDEST_INTERFACE = 24000  # version 0.24, as this library's
AXES = "xyz"  # roll, pitch and yaw about the base's fixed axes, as the SDK's example of rpyToQuaternion bears out

SAFE = SafetyModeType.Normal, SafetyModeType.ReducedMode
STOPS = {
    SafetyModeType.ProtectiveStop: "The arm made a protective stop. Clear its way.",
    SafetyModeType.SafeguardStop: "A safeguard has stopped the arm. Close the guard.",
    SafetyModeType.SystemEmergencyStop: "An emergency stop is pressed. Release it, then press Reconnect.",
    SafetyModeType.RobotEmergencyStop: "The arm's emergency stop is pressed. Release it, then press Reconnect.",
}


class Aubo:
    """An `ArmDriver`. It never calls the moves that the controller queues, since those outlive a cut link."""

    def __init__(self, choice: AuboChoice, password: str, say: Say, opened: ExitStack) -> None:
        self._choice = choice
        self._servoing = False
        try:
            say(0.1, "Connecting to the arm")
            self._client = _logged_in(choice, password, opened)
            robot = self._client.getRobotInterface(self._client.getRobotNames()[0])
            self._state, self._motion = robot.getRobotState(), robot.getMotionControl()
            self._io, self._manage = robot.getIoControl(), robot.getRobotManage()
            self.serial = self._state.getPedestalUniqueId()
            say(0.3, "Setting the payload")
            _done(robot.getRobotConfig().setPayload(choice.payload, list(choice.payload_centre), [0] * 3, [0] * 6))
            self._power_up(say)
            self._sucking = bool(self._io.getStandardDigitalOutput(choice.suction_output))
        except pyaubo_sdk.AuboException as error:
            raise DeviceError(
                f"The AUBO's controller refused a request ({error}). "
                "Check the cable, the user and the password, and update its ARCS software."
            ) from error

    def read(self) -> Reading:
        numbers, inputs = self._state.getTcpPose(), self._io.getStandardDigitalInputs()
        pose = Pose(Rotation.from_euler(AXES, numbers[3:]).as_matrix(), np.array(numbers[:3]))
        sensor = self._choice.vacuum_input
        holding = self._sucking if sensor is None else bool(inputs >> sensor & 1)
        return Reading(pose, None, self._fault(), holding, inputs)

    def follow(self, base_from_tool: Pose, stiffness: Array | None, now: float) -> None:
        if not self._servoing:
            self._servoing = True
            _done(self._motion.setServoModeSelect(SERVO_NEWEST))
            _await(lambda: self._motion.getServoModeSelect() == SERVO_NEWEST, ANSWER_MS / 1000, "enter servo mode")
        angles = Rotation.from_matrix(base_from_tool.rotation).as_euler(AXES, suppress_warnings=True)
        code = self._motion.servoCartesian([*base_from_tool.translation, *angles], 0, 0, SERVO_TIME, LOOKAHEAD, GAIN)
        if code in UNREACHABLE:
            raise Refused("The arm cannot reach that pose, or not so fast. Bring the work nearer.")
        if code and code not in BUSY:
            raise Refused(self._fault() or _refusal(code))

    def go_limp(self) -> None:
        raise Refused("This arm cannot be guided by hand. Jog it instead.")

    def hold(self) -> None:
        # Their answers do not matter: an arm that refuses to stop has stopped already, or runs out of targets.
        self._motion.stopLine(BRAKING, BRAKING)
        self._motion.setServoModeSelect(SERVO_OFF)
        self._servoing = False

    def acknowledge(self) -> None:
        if self._state.getSafetyModeType() == SafetyModeType.ProtectiveStop:
            _done(self._manage.setUnlockProtectiveStop())
            _await(lambda: self._state.getSafetyModeType() != SafetyModeType.ProtectiveStop, 1, "leave its stop")

    def grip(self, closed: bool) -> None:
        self.set_output(self._choice.suction_output, closed)
        self._sucking = closed

    def set_output(self, number: int, on: bool) -> None:
        _done(self._io.setStandardDigitalOutput(number, on))

    def _fault(self) -> str | None:
        if (safety := self._state.getSafetyModeType()) not in SAFE:
            return STOPS.get(safety, f"The arm's safety system reports {safety.name}. Mend what its pendant shows.")
        if self._state.getRobotModeType() != RobotModeType.Running:
            return "The arm is not powered up. Press Reconnect in Setup."
        return None

    def _power_up(self, say: Say) -> None:
        mode = self._state.getRobotModeType
        if mode() == RobotModeType.Running:
            return
        if stop := STOPS.get(self._state.getSafetyModeType()):
            raise DeviceError(stop)
        say(0.4, "Powering up")
        _done(self._manage.poweron())
        _await(lambda: mode() == RobotModeType.Idle, POWER_PATIENCE, "power up")
        say(0.7, "Opening the brakes")
        _done(self._manage.startup())
        _await(lambda: mode() == RobotModeType.Running, POWER_PATIENCE, "open its brakes")


def _logged_in(choice: AuboChoice, password: str, opened: ExitStack) -> pyaubo_sdk.RpcClient:
    def overhear(*entry: object) -> None:
        """In place of printing the login, with the password barely disguised. Only here does its answer show."""
        if "__login__" in (text := str(entry[-1])) and "FAIL" in text.rpartition("reply:")[2].upper():
            refused.set()

    client, refused = pyaubo_sdk.RpcClient(), Event()
    client.setLogHandler(overhear)
    client.setRequestTimeout(ANSWER_MS)
    if client.connect(choice.address, choice.port):
        raise DeviceError(
            f"No AUBO answers at {choice.address}, port {choice.port}. Check the cable and the address. "
            "The controller must run ARCS: the older AUBOPE software is not supported."
        )
    opened.callback(client.disconnect)
    if client.login(choice.user, password) or not client.hasLogined() or refused.is_set():
        raise DeviceError(f"The AUBO refused the user {choice.user}. Check the name and the password.")
    if (version := client.getSystemInfo().getInterfaceVersionCode()) < OLDEST_INTERFACE:
        raise DeviceError(
            f"The AUBO's version does not match its library's: its interface is {version // 10**6}."
            f"{version // 1000 % 1000}, and the library's is 0.24. Update the controller's ARCS software."
        )
    return client


def _refusal(code: int) -> str:
    return f"The arm refused a command ({pyaubo_sdk.errorCode2Str(abs(code))}). Mend what its pendant shows."


def _done(code: int) -> None:
    if code:
        raise Refused(_refusal(code))


def _await(condition: Callable[[], bool], seconds: float, to_do: str) -> None:
    due = monotonic() + seconds
    while not condition():
        if monotonic() > due:
            raise Refused(f"The arm did not {to_do}. Mend what its pendant shows.")
        sleep(0.002)
