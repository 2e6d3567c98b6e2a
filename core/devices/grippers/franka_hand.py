"""The Franka Hand. It has a process to itself: a reading waits with the GIL held, which would stall the watchdog."""

from __future__ import annotations

import signal
from contextlib import ExitStack, suppress
from multiprocessing import get_context
from multiprocessing.connection import Connection
from typing import TYPE_CHECKING

from panda_py import libfranka

from core.devices.mailbox import Mailbox
from core.errors import DeviceError

if TYPE_CHECKING:
    from core.devices.choices import PandaChoice

SPEED = 0.1
OPENING = 0.024  # by which the fingers part to let go
THINNEST = 0.001  # fingers that close further hold nothing
LOST = "The link to the gripper is lost. Check its plug, then press Reconnect in Setup."


class Hand:
    def __init__(self, choice: PandaChoice, opened: ExitStack) -> None:
        context = get_context("spawn")
        self._holding = Mailbox(False)
        self._orders, far_end = context.Pipe()
        arguments = far_end, self._holding, choice.address, choice.grip_force
        self._process = context.Process(target=_serve, args=arguments, name="hand", daemon=True)
        self._process.start()
        far_end.close()
        opened.callback(self._orders.close)
        if error := self._orders.recv():
            raise DeviceError(f"The gripper is not ready ({error}). Check its plug, and choose Franka Hand in Desk.")

    def holding(self) -> bool:
        if not self._process.is_alive():
            raise DeviceError(LOST)
        return self._holding.get()

    def grip(self, closed: bool) -> None:
        self._orders.send(closed)


def _serve(arm: Connection, holding: Mailbox[bool], address: str, force: float) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    try:
        hand = libfranka.Gripper(address)
        if not _holding(hand.read_once()) and not hand.homing():  # homing would drop a part
            raise RuntimeError("homing failed")
        holding.put(_holding(state := hand.read_once()))
    except RuntimeError as error:
        arm.send(str(error))
        return
    arm.send(None)
    with suppress(EOFError, ConnectionError, RuntimeError):
        while True:
            while arm.poll():
                closed = arm.recv()
                if closed and not _holding(state):
                    hand.grasp(0, SPEED, force, epsilon_inner=0, epsilon_outer=state.max_width)  # of any width
                elif not closed:
                    hand.move(min(state.width + OPENING, state.max_width), SPEED)
                state = hand.read_once()
            holding.put(_holding(state := hand.read_once()))


def _holding(state: libfranka.GripperState) -> bool:
    return state.is_grasped and state.width > THINNEST
