"""An ARCS controller for the real pyaubo-sdk to talk to. It drives the arm and the gripper of a simulated cell."""

import json
from select import select

import numpy as np

from core.devices.builtin import AuboSettings, SuctionSettings
from core.geometry import Pose
from tests.devices.stand_ins.controller import TICK, Controller, received

MAGIC = b"SOF\x01"
SUCTION, VACUUM = 2, 5
JOINT_RANGE = np.radians(175)
BAD_STATE, NOT_SERVOING = 1, -13


class AuboController(Controller):
    """It heads for the last target until it is told otherwise: only the driver can make a command expire."""

    def __init__(self, cell):
        super().__init__(cell)
        self.interface_version, self.admits = 24000, True
        self.mode, self.safety = "PowerOff", "Normal"
        self.servo_mode, self.target, self.servo_answer = 0, None, 0
        self.inputs, self.outputs = 0, cell.gripper.holding() << SUCTION
        self.payload, self.joints = 1.2, [0.0] * 6
        self.methods = set()  # all that were ever called
        self._suction, self._taken = self.outputs, None
        self._sense()
        port = self._listen(0, self._serve)
        self.arm = AuboSettings(address=self.address, port=port, user="line", payload=0.8)
        self.gripper = SuctionSettings(valve_output=SUCTION, vacuum_input=VACUUM)

    @property
    def moving(self):
        return self.target is not None

    def trip(self):
        self.safety, self.target = "ProtectiveStop", None

    def _tick(self):
        cell = self.cell
        if self.target and self._taken:
            cell.robot.command(self._taken, None, cell.now() + TICK / 2)
        if (suction := self.outputs & 1 << SUCTION) != self._suction:
            self._suction = suction
            (cell.gripper.grip if suction else cell.gripper.release)()
        cell.wait(TICK)
        self._sense()

    def _settle(self):
        super()._settle()
        self._taken = self.target  # so a target acts one tick after it was sent, however quickly it came

    def _sense(self):
        state = self.cell.robot.state()
        self._pose, self._vacuum = state.base_from_tool, self.cell.gripper.holding()
        if state.fault:
            self.trip()

    def _serve(self, client):
        while not self._closing.is_set():
            if not select([client], [], [], 0.05)[0]:
                continue
            head = received(client, 8)
            assert head[:4] == MAGIC
            request = received(client, int.from_bytes(head[4:], "big"))
            if not self.cut:
                answer = self._answer(request)
                client.sendall(MAGIC + len(answer).to_bytes(4, "big") + answer)

    def _answer(self, request):
        if not request.startswith(b"{"):  # logging in is plain text
            return b"SUCCEED" if self.admits else b"FAILED"
        call = json.loads(request)
        method, given = call["method"].split(".")[-1], call.get("params") or {}
        self.methods.add(method)
        result = self._result(method, given) if self.admits or not call["method"].startswith("rob1") else None
        answer = {"error": {"code": -32601, "message": "method not found"}} if result is None else {"result": result}
        return json.dumps({"jsonrpc": "2.0", "id": call["id"], **answer}).encode()

    def _result(self, method, given):
        readings = {
            "getInterfaceVersionCode": self.interface_version,
            "getRobotNames": ["rob1"],
            "getAxisNames": [],
            "getPedestalUniqueId": "I5-0042",
            "getRobotModeType": self.mode,
            "getSafetyModeType": self.safety,
            "getServoModeSelect": 0 if self.blocking else self.servo_mode,
            "getJointPositions": self.joints,
            "getJointMinPositions": [-JOINT_RANGE] * 6,
            "getJointMaxPositions": [JOINT_RANGE] * 6,
            "getStandardDigitalInputs": self.inputs | self._vacuum << VACUUM,
        }
        match method:
            case "getTcpPose":
                return numbers_of(self._pose)
            case "getStandardDigitalOutput":
                return bool(self.outputs >> given["index"] & 1)
            case "servoCartesian":
                return self._servo(given["pose"])
            case "setStandardDigitalOutput":
                self.outputs = self.outputs & ~(1 << given["index"]) | given["value"] << given["index"]
            case "setServoModeSelect":
                self.servo_mode = given["mode"]
            case "stopLine":
                self.target = None
                self._saw_stop()
            case "setPayload":
                self.payload = given["m"]
            case "poweron":
                self.mode = "Idle"
            case "startup" if self.mode == "Idle":
                self.mode = "Running"
            case "setUnlockProtectiveStop":
                self.cell.robot.reset()
                self.safety = "Normal"
            case _:
                return readings.get(method)
        return 0

    def _servo(self, numbers):
        assert np.isfinite(numbers).all()
        if self.safety != "Normal" or self.mode != "Running":
            return BAD_STATE
        if self.servo_mode != 1:
            return NOT_SERVOING
        if not self.servo_answer:
            self.target = pose_of(numbers)
        return self.servo_answer


def pose_of(numbers):
    """Turned about the fixed x, then y, then z. Written out, so that it shares no mistake with the driver."""
    roll, pitch, yaw = (Pose.from_rotvec(axis * angle) for axis, angle in zip(np.eye(3), numbers[3:], strict=True))
    return Pose.from_translation(numbers[:3]) @ yaw @ pitch @ roll


def numbers_of(pose):
    r = pose.rotation
    return [*pose.translation, np.arctan2(r[2, 1], r[2, 2]), -np.arcsin(r[2, 0]), np.arctan2(r[1, 0], r[0, 0])]
