"""A PLC that knows only the manual's numbers, and shares no code with the link."""

import socket
import struct

from tests.waiting import PATIENCE, until

RESET, START, STOP, HOLD, UNHOLD, ABORT, CLEAR = 1, 2, 3, 4, 5, 8, 9
STOPPED, IDLE, SUSPENDED, EXECUTE, ABORTED, HELD, COMPLETED = 2, 4, 5, 6, 9, 11, 17
NAMES = "state", "answered", "refusal", "heartbeat", "job", "results", "result", "error", "control", "result_error"
GATE = 3


class Clock:
    """It stands still, unless each reading is given a `step`."""

    def __init__(self):
        self.time = self.step = 0.0

    def __call__(self):
        self.time += self.step
        return self.time


def connect(address, source="127.0.0.1"):
    host, port = address.split(":")
    return socket.create_connection((host, int(port)), PATIENCE, (source, 0))


def last_words(connection):
    """All that comes until the link closes it."""
    heard = b""
    try:
        while more := connection.recv(4096):
            heard += more
    except ConnectionError:
        pass
    return heard


def frame(body, unit=1):
    return struct.pack(">HHHB", 7, 0, len(body) + 1, unit) + body


class Plc:
    def __init__(self, address, source="127.0.0.1"):
        self.connection, self.requests, self.beats = connect(address, source), 0, 0

    def close(self):
        self.connection.close()

    def ask(self, body, unit=1):
        self.connection.sendall(frame(body, unit))
        with self.connection.makefile("rb", 0) as stream:
            return stream.read(300)[7:]

    def write(self, address, *words):
        assert self.ask(struct.pack(f">BHHB{len(words)}H", 16, address, len(words), 2 * len(words), *words))[0] == 16

    def write_text(self, address, text):
        self.write(address, *struct.unpack(">16H", text.ljust(32, b"\0")))

    def read(self, address, form):
        return struct.unpack(form, self.ask(struct.pack(">BHH", 4, address, struct.calcsize(form) // 2))[2:])

    def __getitem__(self, name):
        return self.read(NAMES.index(name), ">H")[0]

    def beat(self):
        self.beats += 1
        self.write(3, self.beats)

    def greet(self):
        self.beat()
        assert self.command(0) == 1001

    def command(self, command, job=0):
        """Gives the refusal."""
        self.requests += 1
        self.write(0, command, self.requests, job)
        assert self["answered"] == self.requests
        return self["refusal"]

    def reach(self, state):
        until(lambda: self["state"] == state)

    def go(self, command, state, job=0):
        assert self.command(command, job) == 0
        self.reach(state)

    def begin(self, job, state=EXECUTE):
        self.go(RESET, IDLE)
        self.go(START, state, job.id)


class Terminal:
    """Call it with a line, for the numbers of its answer."""

    def __init__(self, address):
        with connect(address) as connection:
            self.stream = connection.makefile("rw", encoding="utf-8")
        self.close = self.stream.close

    def __call__(self, line):
        print(line, file=self.stream, flush=True)
        return [float(number) for number in self.stream.readline().strip("()\n").split(",")]
