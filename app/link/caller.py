"""Numbered requests. Each peer has its own numbers, so one's request never makes another's old one look new."""

from __future__ import annotations

import logging

from app.link.causes import LinkCause
from app.link.machine import Heartbeat, Machine
from app.link.packml import STOPS, Command
from core.errors import BadInput

log = logging.getLogger(__name__)


class Caller:
    """One IP address on one protocol. It outlasts its connections, so that reconnecting changes nothing."""

    def __init__(self, machine: Machine, peer: str) -> None:
        self._machine, self._peer, self._heartbeat = machine, peer, Heartbeat()
        self._met = False
        self.answered = self.refusal = 0

    @property
    def values(self) -> dict[str, object]:
        """Of all the input registers."""
        return self._machine.values | {"answered": self.answered, "refusal": self.refusal}

    def beat(self) -> None:
        self._heartbeat.heard_at = self._machine.now

    def request(self, number: int, command: int, job: int = 0, markings: tuple[str, ...] = ()) -> None:
        met, self._met, self.answered, self.refusal = self._met, True, number, 0
        try:
            if met:
                self._machine.command(command, self._heartbeat, job, markings)
                return
            if command in STOPS:  # if it is left over, no harm is done
                self._machine.command(Command.STOP, self._heartbeat)
            raise BadInput("It is the first, and may be left over.", LinkCause.FIRST_REQUEST)
        except BadInput as error:
            self.refusal = error.cause
            log.info("Line: refused request %d of %s. %s", number, self._peer, error.numbered)
