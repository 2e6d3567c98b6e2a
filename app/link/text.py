"""Text over TCP. A request is one line of fields between commas; its answer is a line of numbers in brackets."""

from __future__ import annotations

import asyncio
import csv
import logging
from collections.abc import Iterable, Sequence
from concurrent.futures import Executor
from typing import Any

import numpy as np

from app.api import Pegwright
from app.link.caller import Caller
from app.link.causes import LinkCause
from app.link.listener import Rubbish
from app.link.packml import STOPS, Command
from app.link.registers import INPUT, MAX_REQUEST, TEXT
from app.link.robot import REQUESTS, Robot, malformed
from core.errors import PegwrightError

MAX_LINE_BYTES = 1024
STATUS = [name for name, form in INPUT.formats.items() if form != TEXT]

log = logging.getLogger(__name__)


class TextPeer:
    """Each of its requests also counts as a heartbeat."""

    def __init__(self, api: Pegwright, caller: Caller, worker: Executor) -> None:
        self._caller, self._robot, self._worker = caller, Robot(api), worker
        self._last: tuple[Command, Sequence[str]] | None = None

    def size_of(self, pending: bytes) -> int:
        size = pending.find(b"\n", 0, MAX_LINE_BYTES) + 1
        if not size and len(pending) >= MAX_LINE_BYTES:
            raise Rubbish("its line is too long", _line([LinkCause.LINE_TOO_LONG]))
        return size

    async def answer(self, request: bytes) -> bytes:
        try:
            word, *fields = (field.strip() for field in next(csv.reader([request.decode()], skipinitialspace=True)))
        except (ValueError, csv.Error):
            word, fields = "", []
        if not request.strip():
            return b""
        if (word := word.upper()) not in ("STATUS", *Command.__members__, *REQUESTS):
            # Closed, so that no later line of another protocol, such as a web page's request, is ever taken.
            raise Rubbish("it sent no known request", _line([LinkCause.UNKNOWN_COMMAND]))
        self._caller.beat()
        try:
            if word in REQUESTS:
                return _line(await asyncio.wrap_future(self._worker.submit(REQUESTS[word], self._robot, fields)))
            return _line(self._status() if word == "STATUS" else self._command(Command[word], fields))
        except PegwrightError as error:
            log.info("Line: refused %s. %s", word, error.numbered)
            return _line([error.cause])

    def _status(self) -> list[Any]:
        values: dict[str, Any] = self._caller.values
        return [0, *(values[name] for name in STATUS[:-1]), *values["pose"]]

    def _command(self, command: Command, fields: Sequence[str]) -> list[Any]:
        caller, counts = self._caller, range(2, 6) if command is Command.START else [1]
        numbers = [int(field) for field in fields[:2] if field.isascii() and field.isdigit()]
        usable = len(fields) in counts and len(numbers) == len(fields[:2]) and 1 <= numbers[0] <= MAX_REQUEST
        if command in STOPS:  # whatever its number
            caller.request(numbers[0] if usable else caller.answered, command)
        elif not usable:
            raise malformed()
        elif numbers[0] != caller.answered:
            caller.request(numbers[0], command, numbers[-1], tuple(fields[2:]))
        elif self._last != (command, fields):
            return [LinkCause.NUMBER_USED, caller.answered, caller.values["state"]]
        self._last = command, fields
        return [caller.refusal, caller.answered, caller.values["state"]]


def _line(numbers: Iterable[float]) -> bytes:
    """As URScript's `socket_read_ascii_float` reads them, with no exponent."""
    texts = (f"{number:z.6f}" if isinstance(number, float | np.floating) else str(int(number)) for number in numbers)
    return f"({','.join(texts)})\r\n".encode()
