"""The bytes of the Franka Control Interface, version 5, as libfranka 0.9.2 speaks it."""

from enum import IntEnum
from functools import cache
from struct import Struct
from tempfile import TemporaryDirectory

import numpy as np

from tests.devices.stand_ins.controller import received
from tests.devices.stand_ins.installed import compiled

VERSION, HAND_VERSION = 5, 3
ARM_PORT, HAND_PORT = 1337, 1338
ARM_HEAD, HAND_HEAD = Struct("<III"), Struct("<HII")  # request, its number, and the length with this head
CONNECT = 0
MOVE, STOP_MOVE, SET_COLLISION, SET_LOAD, RECOVER, LOAD_MODEL = 1, 2, 4, 10, 12, 13
HOME_FINGERS, GRASP, MOVE_FINGERS, STOP_FINGERS = 1, 2, 3, 4
HAND_DONE, HAND_FAILED, HAND_ABORTED = b"\0\0", b"\1\0", b"\3\0"
NO_CONTROLLER = 3
CARTESIAN_REFLEX, COMMANDS_MISSED = 7, 25  # places in the list of errors


class Mode(IntEnum):
    OTHER, IDLE, MOVE, GUIDING, REFLEX, USER_STOPPED = range(6)


class MoveStatus(IntEnum):
    DONE, STARTED, PREEMPTED, REJECTED = range(4)
    REFLEX = 6


# Runs of numbers that neither the driver nor the impedance controller reads are lumped together.
STATE = np.dtype(
    [
        ("number", "<u8"),
        ("base_from_tool", "<f8", (2, 16)),  # measured and desired
        ("flange_from_tool", "<f8", 16),
        ("other_frames", "<f8", (3, 16)),
        ("masses_and_elbow", "<f8", 30),
        ("measured_torques", "<f8", 7),
        ("torques", "<f8", 7),  # as last commanded
        ("torque_rates", "<f8", 7),
        ("joints", "<f8", (2, 7)),
        ("speeds", "<f8", 7),
        ("desired_rates_and_contacts", "<f8", 47),
        ("exerted", "<f8", 6),
        ("commanded_motion_and_motors", "<f8", 63),
        ("generator", "u1"),
        ("controller", "u1"),
        ("errors", "u1", (2, 41)),  # present, and those that ended the last motion
        ("mode", "u1"),
        ("success_rate", "<f8"),
    ]
)
COMMAND = np.dtype([("number", "<u8"), ("motion", "V305"), ("finished", "u1"), ("torques", "<f8", 7)])
HAND_STATE = Struct("<Idd?H")  # number, width, greatest width, grasped, temperature
assert (STATE.itemsize, COMMAND.itemsize) == (2373, 370)


def request(client, head):
    kind, number, length = head.unpack(received(client, head.size))
    return kind, number, received(client, length - head.size)


def respond(client, head, kind, number, body):
    client.sendall(head.pack(kind, number, head.size + len(body)) + body)


@cache
def model_library():
    with TemporaryDirectory() as folder:
        return compiled("panda_model.c", folder).read_bytes()
