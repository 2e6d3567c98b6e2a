"""A simulated PLC, for rehearsing. It knows the station only through Modbus TCP."""

from __future__ import annotations

import logging
from collections import deque
from collections.abc import Mapping
from threading import Event, Thread
from time import monotonic
from typing import Any, NamedTuple

from pymodbus.client import ModbusTcpClient
from pymodbus.exceptions import ModbusException

from app.link.packml import STOPS, Command
from app.link.registers import HOLDING, INPUT, MAX_REQUEST

SCAN_S = 0.05
SCANS_PER_BEAT = 4
TIMEOUT_S = 2.0
MAX_CHANGES = 2000
NO_COMMAND = 0
SENT, READ = ("request", "heartbeat"), ("answered", "state", "results")  # the registers whose changes are traced
LOOPBACK_FOR = {"0.0.0.0": "127.0.0.1", "::": "::1"}

logging.getLogger("pymodbus").setLevel(logging.CRITICAL)  # it would log every attempt to connect as an error


class Client:
    """The registers by their names. Each call raises `ConnectionError` if the link does not answer."""

    def __init__(self, address: str) -> None:
        host, _, port = address.rpartition(":")
        host = host.strip("[]")
        self._modbus = ModbusTcpClient(LOOPBACK_FOR.get(host, host), port=int(port), timeout=TIMEOUT_S, retries=0)
        self.close = self._modbus.close

    def exchange(self, outputs: Mapping[str, Any] | None = None) -> dict[str, Any]:
        """Write all the holding registers, if any is given, and then read all the input registers."""
        try:
            written = outputs is None or not self._modbus.write_registers(0, HOLDING.words(outputs)).isError()
            if written and not (read := self._modbus.read_input_registers(0, count=INPUT.size)).isError():
                return INPUT.values(read.registers)
        except (ModbusException, OSError):
            self.close()
        raise ConnectionError("The link does not answer.")


class Change(NamedTuple):
    time: float
    register: str
    values: Mapping[str, Any]  # all that were written or read with it


class SimulatedPlc:
    """Like a real one, it writes all its outputs and reads all its inputs at each scan. Use it from any thread."""

    def __init__(self, address: str) -> None:
        self._client, self._closing = Client(address), Event()
        self._waiting: deque[dict[str, Any]] = deque()
        self._outputs: dict[str, Any] = {"heartbeat": 0}
        self.beating = self.plugged_in = True
        self.inputs: Mapping[str, Any] = {}  # empty while there is no connection
        self.changes: tuple[Change, ...] = ()
        self._thread = Thread(target=self._run, name="simulated PLC")
        self._thread.start()

    def send(self, command: Command, job: int = 0, serial: str = "", lot: str = "") -> None:
        if command in STOPS:
            self._waiting.clear()
        self._waiting.append({"command": command, "job": job, "serial": serial, "lot": lot})

    def close(self) -> None:
        self._closing.set()
        self._thread.join()

    def _run(self) -> None:
        scans = 0
        while not self._closing.wait(SCAN_S):
            scans += 1
            try:
                if self.plugged_in:
                    self._scan(beat=self.beating and scans % SCANS_PER_BEAT == 1)
                    continue
            except ConnectionError:
                pass
            self._client.close()
            self._waiting.clear()  # so that nothing begins by itself when the link returns
            self.inputs = {}
        self._client.close()

    def _scan(self, *, beat: bool) -> None:
        outputs = dict(self._outputs)
        if not self.inputs:
            answered = self._client.exchange()["answered"]
            outputs |= {"command": NO_COMMAND, "request": answered or 1}  # a first request is refused, so spend it
        elif self._waiting:
            outputs |= self._waiting.popleft() | {"request": outputs["request"] % MAX_REQUEST + 1}
        outputs["heartbeat"] += beat
        self._trace(SENT, self._outputs, outputs)
        self._outputs = outputs
        inputs = self._client.exchange(outputs)
        self._trace(READ, self.inputs, inputs)
        self.inputs = inputs

    def _trace(self, registers: tuple[str, ...], old: Mapping[str, Any], new: Mapping[str, Any]) -> None:
        if changed := [Change(monotonic(), name, new) for name in registers if new[name] != old.get(name)]:
            self.changes = (*self.changes[-MAX_CHANGES:], *changed)
