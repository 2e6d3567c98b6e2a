"""Where the link listens, and whom it admits. No name is ever looked up."""

from __future__ import annotations

import socket
from collections.abc import Iterable
from ipaddress import ip_address

from app.link.causes import LinkCause
from core.errors import BadInput

MAX_PORT = 65535


class Peers:
    """With none listed, only this PC."""

    def __init__(self, listed: Iterable[str]) -> None:
        self._listed = set()
        for peer in listed:
            try:
                self._listed.add(ip_address(peer))
            except ValueError:
                message = f"The peer '{peer}' is no IP address. Give one such as 192.0.2.10."
                raise BadInput(message, LinkCause.ADDRESS_UNUSABLE) from None

    def admit(self, peer: str, own: str) -> bool:
        """`own` is the address at which it has reached us."""
        if not peer:
            return False
        return ip_address(peer) in self._listed if self._listed else peer == own or ip_address(peer).is_loopback


def bind(address: str) -> socket.socket:
    """To HOST:PORT. Port 0 is any that is free."""
    host, _, port = address.strip().rpartition(":")
    try:
        ip, number = ip_address("127.0.0.1" if host == "localhost" else host.strip("[]")), int(port)
        if not 0 <= number <= MAX_PORT:
            raise ValueError(port)
    except ValueError:
        message = f"'{address}' is no address to listen on. Give one of this PC's, and a port, as in 127.0.0.1:5020."
        raise BadInput(message, LinkCause.ADDRESS_UNUSABLE) from None
    try:
        return socket.create_server((str(ip), number), family=socket.AF_INET6 if ip.version == 6 else socket.AF_INET)
    except OSError as error:
        reason = str(error.strerror).partition(" (")[0]
        remedy = "Give an address of this PC, and a free port; on Linux, one above 1023."
        raise BadInput(f"The link cannot listen on {address}: {reason}. {remedy}", LinkCause.ADDRESS_UNUSABLE) from None


def address_of(bound: socket.socket) -> str:
    host, port = bound.getsockname()[:2]
    return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"
