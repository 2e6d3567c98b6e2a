"""A Panda's control box for the real panda-py to talk to. It applies the library's torques to the cell's scene.

Each millisecond of physics waits for the library's answer. Between ticks it repeats its state, as the library
needs, and drops the answers. It has the Franka Hand's frame and the joints' dry friction. Of gravity it has only
the weight by which the payload is wrong, and it cannot show that a computer is quick enough.
"""

import socket
import struct
from itertools import count
from select import select
from threading import RLock
from time import monotonic

import mujoco
import numpy as np

from core.devices.builtin import FrankaHandSettings, PandaSettings
from core.geometry import Pose
from core.sim.devices.impedance_arm import SPRINGS
from tests.devices.stand_ins import panda_wire as wire
from tests.devices.stand_ins.controller import TICK, Controller
from tests.devices.stand_ins.panda_wire import ARM_HEAD, HAND_HEAD, Mode, MoveStatus
from tests.waiting import PATIENCE, until

FLANGE_FROM_HAND = Pose.from_rotvec((0, 0, -np.pi / 4), (0, 0, 0.1034))  # Desk's own frame for the Franka Hand
FRICTION = np.array([0.27, 0.44, 0.32, 0.64, 0.42, 0.15, 0.28])  # Nm, of each joint (Gaz et al., 2019)
FRICTION_SENSED = 0.5  # the share of it that the arm takes for a force on the tool
STICKING = 0.9999  # MuJoCo's impedance for friction that does not creep
HOLDING_RATE = 80.0  # rad/s, of the controller that holds the arm between motions
MAX_MISSED = 20  # commands
WIDEST, PLUG_WIDTH = 0.08, 0.042


class PandaController(Controller):
    repeat = 0.002  # seconds between its states while time stands still

    def __init__(self, cell):
        super().__init__(cell)
        self.version = wire.VERSION
        self.fci = True
        self.payload = self.reflex_force = None
        self.homings = 0
        self.push = np.zeros(3)  # of a hand on the tool
        self.carried = 0.3  # kg in the fingers, in truth
        self.stroke = wire.HAND_DONE  # how the fingers' next one ends; None if they are blocked
        self.width = WIDEST
        self.flange_from_tool = FLANGE_FROM_HAND.inverse() @ cell.spec.end_effector  # the TCP is at the plug's tip
        self.numb = False  # as near a singularity
        self._library = wire.model_library()
        self._arm, self._model, self._data = cell.arm, cell.world.model, cell.world.data
        self._arm.run_physics = self._physics  # in place of the simulated arm's own impedance control
        self._opened.callback(delattr, self._arm, "run_physics")
        self._opened.callback(self._model.dof_frictionloss[:7].fill, 0)
        self._model.dof_frictionloss[:7], self._model.dof_solimp[:7, :2] = FRICTION, STICKING
        self._jacobian, self._false_wrench = np.zeros((6, self._model.nv)), np.zeros(6)
        self._lock = RLock()
        self._client = self._peer = self._move = None
        self._answering, self._missed = False, 0
        self._held = self._data.qpos.copy()
        self._state = np.zeros((), wire.STATE)
        self._state["flange_from_tool"] = FLANGE_FROM_HAND.matrix.ravel(order="F")
        self._state["other_frames"] = np.eye(4).ravel()
        self._state["controller"], self._state["success_rate"], self.mode = wire.NO_CONTROLLER, 1, Mode.IDLE
        self._sense()
        self._udp = self._datagrams()
        self._listen(wire.ARM_PORT, self._serve_arm)
        self._listen(wire.HAND_PORT, self._serve_hand)
        self.arm = PandaSettings(address=self.address, payload=0.3, needs_real_time=False)
        self.gripper = FrankaHandSettings()

    @property
    def moving(self):
        return self._move is not None

    def trip(self, error=wire.CARTESIAN_REFLEX):
        with self._lock:
            self._end_move(MoveStatus.REFLEX)
            self.mode, self._state["errors"][:, error] = Mode.REFLEX, 1

    def _tick(self):
        self._settle()
        until(lambda: not self.moving or self._answering or self.cut)  # the library's control thread may be starting
        self.cell.wait(TICK)

    def _physics(self):
        model, data = self._model, self._data
        model.actuator_biasprm[SPRINGS] = data.ctrl[:] = 0
        contacts, jacobian = np.empty((10, 10)), self._jacobian
        for step in range(10):
            with self._lock:
                if self.moving:
                    data.qfrc_applied[:7] = self._state["torques"]
                else:
                    wanted = HOLDING_RATE**2 * (self._held - data.qpos) - 2 * HOLDING_RATE * data.qvel
                    mujoco.mj_forward(model, data)
                    mujoco.mj_mulM(model, data, data.qfrc_applied, wanted)
                mujoco.mj_jacSite(model, data, jacobian[:3], jacobian[3:], model.site("tool").id)
                data.qfrc_applied[:] += data.qfrc_bias + self._outside_force @ jacobian[:3]
                data.qfrc_applied[7:] = 0  # no motor drives the plug in the fingers
                contacts[step] = self._arm.substep()
                mujoco.mj_kinematics(model, data)
                if step == 9:
                    self._arm.sense(contacts)
                    self._arm.publish()
                    self._false_wrench = FRICTION_SENSED * np.linalg.lstsq(jacobian.T[:7], data.efc_force[:7])[0]
                self._sense()
                if self.moving:
                    self._exchange()

    @property
    def _outside_force(self):
        """The arm lifts what it is told that it carries."""
        return self.push + np.array([0, 0, 9.81 * (0 if self.payload is None else self.payload - self.carried)])

    def _sense(self):
        state, wrench, tip = self._state, self._arm.state().wrench + self._false_wrench, self.cell.world.base_from_tool
        hand = tip @ self.flange_from_tool.inverse()
        wrench[:3] += self._outside_force
        wrench[3:] += np.cross(tip.translation - hand.translation, wrench[:3])
        state["base_from_tool"] = hand.matrix.ravel(order="F")
        state["joints"], state["speeds"], state["exerted"] = (
            self._data.qpos[:7],
            self._data.qvel[:7],
            -wrench * (not self.numb),
        )
        if self.moving and np.any(np.abs(wrench[:3]) > self.reflex_force):
            self.trip()

    def _exchange(self):
        self._missed = self._missed + 1 if self.cut else 0
        if self._missed > MAX_MISSED:
            self.trip(wire.COMMANDS_MISSED)
        self._send_state()
        while self.moving and not self.cut:
            ready = select([self._udp, self._client], [], [], PATIENCE)[0]
            if self._udp not in ready:
                return  # the client has a request, or has gone
            command = self._command()
            if command["number"] == self._state["number"] and self.moving:
                assert np.isfinite(command["torques"]).all()
                self._state["torques"] = command["torques"]
                return

    def _send_state(self):
        self._state["number"] += 1
        self._state["mode"] = self.mode
        if self._peer and not self.cut:
            self._udp.sendto(self._state.tobytes(), self._peer)

    def _command(self):
        command = np.frombuffer(self._udp.recv(wire.COMMAND.itemsize), wire.COMMAND)[0]
        if self.moving and not self.cut and command["number"] > self._move_began:
            self._answering = True
            if command["finished"]:
                self._saw_stop()
                self._end_move(MoveStatus.DONE)
        return command

    def _end_move(self, status):
        if self.moving:
            move, self._move, self._answering, self._held = self._move, None, False, self._data.qpos.copy()
            self._state["generator"], self._state["controller"], self._state["torques"] = 0, wire.NO_CONTROLLER, 0
            self.mode = Mode.IDLE
            if self._client and not self.cut:
                wire.respond(self._client, ARM_HEAD, wire.MOVE, move, bytes([status]))

    def _datagrams(self):
        udp = self._opened.enter_context(socket.socket(type=socket.SOCK_DGRAM))
        udp.bind((self.address, 0))
        return udp

    def _serve_arm(self, client):
        self._client, due = client, 0
        try:
            while self.fci and not self._closing.is_set():
                select([client, self._udp], [], [], self.repeat)
                with self._lock:
                    while select([self._udp], [], [], 0)[0]:
                        self._command()
                    if select([client], [], [], 0)[0]:
                        asked = wire.request(client, ARM_HEAD)
                        if not self.cut:
                            self._answer(*asked)
                    if monotonic() > due:
                        due = monotonic() + self.repeat
                        self._send_state()
        finally:
            with self._lock:
                self._client = self._peer = None
                if self.moving:
                    self.trip(wire.COMMANDS_MISSED)

    def _answer(self, kind, number, body):
        answer = b"\0"
        match kind:
            case wire.CONNECT:
                version, port = struct.unpack("<HH", body)
                self._peer = self._client.getpeername()[0], port
                answer = struct.pack("<BH", version != self.version, self.version)
            case wire.LOAD_MODEL:
                answer += self._library
            case wire.MOVE if self.mode == Mode.IDLE:
                controller, generator = struct.unpack_from("<II", body)
                self._state["controller"], self._state["generator"], self._state["errors"] = (
                    controller,
                    generator + 1,
                    0,
                )
                self._move, self._move_began, self.mode = number, int(self._state["number"]), Mode.MOVE
                answer = bytes([MoveStatus.STARTED])
            case wire.MOVE:
                answer = bytes([MoveStatus.REJECTED])
            case wire.STOP_MOVE:
                self._end_move(MoveStatus.PREEMPTED)
            case wire.RECOVER if self.mode in (Mode.IDLE, Mode.REFLEX):
                self.mode, self._state["errors"][0] = Mode.IDLE, 0
            case wire.SET_LOAD if self.mode == Mode.IDLE:
                self.payload = np.frombuffer(body)[0]
            case wire.SET_COLLISION if self.mode == Mode.IDLE:
                self.reflex_force = np.frombuffer(body)[-6:-3]
            case _:
                answer = b"\1"  # not possible
        wire.respond(self._client, ARM_HEAD, kind, number, answer)

    def _serve_hand(self, client):
        gripper, peer, blocked = self.cell.gripper, None, None
        with socket.socket(type=socket.SOCK_DGRAM) as udp:
            udp.bind((self.address, 0))
            for number in count(1):
                if self._closing.is_set():
                    return
                if select([client], [], [], 0.03)[0]:
                    kind, asked, body = wire.request(client, HAND_HEAD)
                    answer = wire.HAND_DONE
                    if kind == wire.CONNECT:
                        peer = client.getpeername()[0], struct.unpack("<HH", body)[1]
                        answer += struct.pack("<H", wire.HAND_VERSION)
                    elif kind == wire.STOP_FINGERS:
                        wire.respond(client, HAND_HEAD, *blocked, wire.HAND_ABORTED)
                    elif self.stroke is None:
                        blocked, self.stroke = (kind, asked), wire.HAND_DONE
                        continue
                    elif self.stroke != wire.HAND_DONE:
                        answer, self.stroke = self.stroke, wire.HAND_DONE
                    elif kind == wire.GRASP:
                        self.width = 0
                        gripper.grip()
                    else:
                        self.homings += kind == wire.HOME_FINGERS
                        self.width = struct.unpack_from("<d", body)[0] if kind == wire.MOVE_FINGERS else WIDEST
                        gripper.release()
                    wire.respond(client, HAND_HEAD, kind, asked, answer)
                if peer and not self.cut:
                    # A grasp that closes on nothing still counts as one, if its tolerance is wide.
                    now = (PLUG_WIDTH, WIDEST, True) if gripper.holding() else (self.width, WIDEST, self.width == 0)
                    udp.sendto(wire.HAND_STATE.pack(number, *now, 30), peer)
