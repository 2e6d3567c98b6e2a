"""What both protocols share: who may connect, and the limits that keep a client from costing the arm any time."""

from __future__ import annotations

import asyncio
import logging
import socket
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from math import inf
from typing import Protocol

from app.link.addresses import Peers

MAX_CONNECTIONS = 8  # one more ends the one that has been silent longest, such as what a cut cable left behind
MAX_PENDING_BYTES = 4096  # sent ahead of their answers
REQUEST_TIMEOUT_S = 2.0  # from a request's first byte to its last, and for its answer to be taken
REQUEST_PERIOD_S, BURST_S = 0.001, 0.05  # over all connections
MAX_LOGGED = 100

log = logging.getLogger(__name__)


class Rubbish(Exception):
    """Its connection is closed, after any last words."""

    def __init__(self, why: str, last_words: bytes = b"") -> None:
        super().__init__(why)
        self.last_words = last_words


class Dialogue(Protocol):
    """With one peer, over any number of connections. Both may raise `Rubbish`."""

    def size_of(self, pending: bytes) -> int:
        """Of the first request, or 0 until all of it has come."""

    async def answer(self, request: bytes) -> bytes: ...


class Listener:
    def __init__(self, bound: socket.socket, peers: Peers, dialogue_with: Callable[[str], Dialogue]) -> None:
        self._socket, self._peers, self._dialogue_with = bound, peers, cache(dialogue_with)
        self._heard_at: dict[asyncio.StreamWriter, float] = {}
        self._due = 0.0
        self._logged: set[str] = set()
        self.connected: tuple[str, ...] = ()  # these two may be read from any thread
        self.last_refusal = ""

    async def listen(self) -> None:
        """Until it is cancelled."""
        server = await asyncio.start_server(self._accept, sock=self._socket, limit=MAX_PENDING_BYTES)
        try:
            await asyncio.Future()
        finally:
            server.close()
            for writer in self._heard_at:
                writer.transport.abort()

    async def _accept(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        peer = _peer_of(writer)
        try:
            if not self._peers.admit(peer, writer.get_extra_info("sockname")[0]):
                raise Rubbish("it is not among the peers")
            if len(self._heard_at) >= MAX_CONNECTIONS:
                self._drop(min(self._heard_at, key=self._heard_at.__getitem__))
            self._heard_at[writer] = -inf
            self.connected = tuple(sorted({*self.connected, peer}))
            with suppress(ConnectionError, asyncio.CancelledError):
                await self._converse(self._dialogue_with(peer), reader, writer)
        except Rubbish as rubbish:
            writer.write(rubbish.last_words)
            self._note(f"{peer}: {rubbish}")
        except OSError:  # a timeout is one
            self._note(f"{peer}: it is too slow, or has gone")
        finally:
            self._drop(writer)

    async def _converse(self, dialogue: Dialogue, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        pending, loop = b"", asyncio.get_running_loop()
        while pending := pending or await reader.read(MAX_PENDING_BYTES + 1):
            async with asyncio.timeout(REQUEST_TIMEOUT_S):
                while not (size := dialogue.size_of(pending)):
                    if not (more := await reader.read(MAX_PENDING_BYTES + 1)):
                        return
                    pending += more
            if len(pending) > MAX_PENDING_BYTES:
                raise Rubbish("it floods the link")
            self._due = max(self._due + REQUEST_PERIOD_S, loop.time() - BURST_S)
            await asyncio.sleep(self._due - loop.time())
            if writer not in self._heard_at:
                return
            self._heard_at[writer] = loop.time()
            writer.write(await dialogue.answer(pending[:size]))
            pending = pending[size:]
            async with asyncio.timeout(REQUEST_TIMEOUT_S):
                await writer.drain()

    def _drop(self, writer: asyncio.StreamWriter) -> None:
        self._heard_at.pop(writer, None)
        self.connected = tuple(sorted(set(map(_peer_of, self._heard_at))))
        writer.transport.abort()

    def _note(self, refusal: str) -> None:
        self.last_refusal = refusal
        if refusal not in self._logged and len(self._logged) < MAX_LOGGED:
            self._logged.add(refusal)
            log.info("Line: closed the connection of %s", refusal)


def _peer_of(writer: asyncio.StreamWriter) -> str:
    return (writer.get_extra_info("peername") or ("",))[0]  # none, if it has gone already
