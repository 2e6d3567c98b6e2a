"""Modbus TCP. pymodbus decodes and answers; its own server could not tell peers apart, so ours listens."""

from __future__ import annotations

import struct
from collections.abc import Sequence

from pymodbus.constants import ExcCodes
from pymodbus.exceptions import ModbusIOException
from pymodbus.framer import FramerSocket
from pymodbus.pdu import ModbusPdu, PDUexception

from app.link.caller import Caller
from app.link.listener import Rubbish
from app.link.registers import HOLDING, INPUT

HEADER = struct.Struct(">HHHBB")  # transaction, protocol, length, unit, function
BYTES_BEFORE_UNIT, MAX_LENGTH = 6, 254
UNITS = 1, 255  # the second is Modbus TCP's own for a device that is no gateway
READ_INPUT = 4
FUNCTIONS = 3, READ_INPUT, 6, 16, 23


class ModbusPeer:
    """One peer's registers."""

    def __init__(self, caller: Caller) -> None:
        self._caller, self._holding, self._framer = caller, [0] * HOLDING.size, FramerSocket(True, None)

    def size_of(self, pending: bytes) -> int:
        if len(pending) < HEADER.size:
            return 0
        _, protocol, length, _, _ = HEADER.unpack_from(pending)
        if protocol or not 2 <= length <= MAX_LENGTH:
            raise Rubbish("it does not speak Modbus TCP")
        return size if (size := BYTES_BEFORE_UNIT + length) <= len(pending) else 0

    async def answer(self, request: bytes) -> bytes:
        transaction, _, _, unit, function = HEADER.unpack_from(request)
        if unit not in UNITS or function not in FUNCTIONS:
            code = ExcCodes.ILLEGAL_FUNCTION if unit in UNITS else ExcCodes.GATEWAY_PATH_UNAVIABLE
            response: ModbusPdu = PDUexception(unit, function, code)
        else:
            try:
                _, pdu = self._framer.handleFrame(request, 0, 0)
            except ModbusIOException:
                pdu = None
            pdu = pdu or PDUexception(unit, function, ExcCodes.ILLEGAL_VALUE)
            response = pdu if pdu.isError() else await pdu.build_response(self._read, self._write)
        response.transaction_id = transaction
        return self._framer.buildFrame(response)

    async def _read(self, unit: int, function: int, address: int, count: int) -> list[int] | ExcCodes:
        words = INPUT.words(self._caller.values) if function == READ_INPUT else self._holding
        return words[address : address + count] if address + count <= len(words) else ExcCodes.ILLEGAL_ADDRESS

    async def _write(self, unit: int, function: int, address: int, words: Sequence[int]) -> ExcCodes | None:
        """All of one write is in place before its request is taken."""
        if address + len(words) > HOLDING.size:
            return ExcCodes.ILLEGAL_ADDRESS
        old = HOLDING.values(self._holding)
        self._holding[address : address + len(words)] = words
        new = HOLDING.values(self._holding)
        if new["heartbeat"] != old["heartbeat"]:
            self._caller.beat()
        if new["request"] != old["request"]:
            markings = new["serial"], new["lot"], new["operator"]
            self._caller.request(new["request"], new["command"], new["job"], markings)
        return None
