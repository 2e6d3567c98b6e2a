"""What the stand-ins for both arms' controllers share: a simulated cell behind a socket, and its time.

Time moves only in `wait`, which lets the arm's process catch up after each tick. So a busy computer makes a test
slow and never makes it fail, and what a stand-in saw is dated by the cell's clock.
"""

import os
import random
import socket
from contextlib import ExitStack, closing, contextmanager
from multiprocessing import current_process
from multiprocessing.sharedctypes import RawValue
from threading import Event, Thread
from time import sleep

from core.devices import DeviceChoice, Guard, Manipulator, process
from core.geometry import Pose
from tests.waiting import has_ended, until

TICK = 0.01
BEAT = 0.001  # of the arm's process, since each tick waits for three


class SharedClock:
    """Reads the same in every process, and counts how often the arm's process has looked: once a beat."""

    def __init__(self):
        self.time, self.beats, self.arm_pid = RawValue("d"), RawValue("q"), RawValue("q")

    def now(self):
        if current_process().name == "arm":
            self.arm_pid.value, process.POLL_PERIOD_S = os.getpid(), BEAT
            self.beats.value += 1
        return self.time.value

    @property
    def arm_alive(self):
        return bool(self.arm_pid.value) and not has_ended(self.arm_pid.value)

    def await_beats(self, count):
        wanted = self.beats.value + count
        until(lambda: self.beats.value >= wanted or not self.arm_alive)

    def await_reading(self, arm):
        """A beat brings none while the thread that sends it, or the library's that takes it, is held up."""
        until(lambda: (state := arm.state()).time >= self.time.value or state.fault or not self.arm_alive)


class StationClock:
    """The stand-in's time, which the station's thread moves on. The arm's process gets only the reading of it."""

    def __init__(self, shared, wait=None):
        self._shared, self.now, self.wait = shared, shared.now, wait

    def __reduce__(self):
        return StationClock, (self._shared,)


class Controller:
    password = "a secret word"

    def __init__(self, cell):
        self.cell, self.clock = cell, SharedClock()
        self.clock.time.value = cell.now()
        self.address = "127." + ".".join(str(random.SystemRandom().randint(2, 254)) for _ in range(3))
        self.cut = False  # set it, and nothing crosses the cable
        self.blocking = False  # it keeps the library waiting
        self.flange_from_tool = Pose.identity()  # from the frame that it reports to the cell's TCP
        self.stopped_at = None  # when it was last told to stop
        self.on_stop = lambda: None
        self._connected = None
        self._closing = Event()
        self._opened = ExitStack()

    def now(self):
        return self.clock.now()

    def wait(self, seconds):
        for _ in range(round(seconds / TICK)):
            self._tick()
            self.clock.time.value = self.cell.now()
            self._settle()
            if self._connected and not (self.cut or self.blocking):
                self.clock.await_reading(self._connected)

    @property
    def choice(self):
        return DeviceChoice(arm=self.arm, gripper=self.gripper)

    def open(self, password=None, progress=None):
        return Manipulator(self.choice, self.clock, password or self.password, progress)

    @contextmanager
    def connected(self):
        """The cell, but with its arm and gripper reached through the vendor's library."""
        with closing(self.open()) as self._connected:
            yield CellThroughLibrary(self, self._connected)

    def close(self):
        self._closing.set()
        self._opened.close()

    def _settle(self):
        if self.cut or self.blocking:
            sleep(TICK)  # the library may hang
        else:
            self.clock.await_beats(3)  # the middle one has seen every order and the new time

    def _saw_stop(self):
        self.stopped_at = self.now()
        self.on_stop()

    def _start(self, work):
        thread = Thread(target=work)
        thread.start()
        self._opened.callback(thread.join)

    def _listen(self, port, serve):
        """Serve one client after another. Returns the port."""
        listener = self._opened.enter_context(socket.create_server((self.address, port)))
        listener.settimeout(0.05)

        def accept():
            while not self._closing.is_set():
                try:
                    with listener.accept()[0] as client:
                        client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                        serve(client)
                except (TimeoutError, ConnectionError):
                    pass

        self._start(accept)
        return listener.getsockname()[1]


class CellThroughLibrary:
    def __init__(self, controller, arm):
        self._cell, self.now, self.wait = controller.cell, controller.now, controller.wait
        self.arm, self.gripper, self.signals = arm, arm.gripper, arm.signals
        self.robot = Guard(arm, controller, controller.cell.robot.limits)
        self.robot.flange_from_tool = controller.flange_from_tool

    def __getattr__(self, name):
        return getattr(self._cell, name)


def received(client, count):
    data = client.recv(count, socket.MSG_WAITALL) if count else b""
    if len(data) < count:
        raise ConnectionResetError
    return data
