"""The newest of some value, passed between processes."""

from __future__ import annotations

import ctypes
import pickle
from multiprocessing.sharedctypes import RawArray
from struct import Struct
from typing import Generic, TypeVar
from zlib import crc32

Value = TypeVar("Value")
HEAD = Struct("II")  # length and checksum
ROOM = 8192


class Mailbox(Generic[Value]):
    """One process puts, another gets. It has no lock and no queue, so neither can be held up when the other stalls."""

    def __init__(self, first: Value) -> None:
        self._shared = RawArray(ctypes.c_char, ROOM)
        self._newest = first
        self.put(first)

    def put(self, value: Value) -> None:
        body = pickle.dumps(value)
        self._shared.raw = HEAD.pack(len(body), crc32(body)) + body

    def get(self) -> Value:
        """Caught in the middle of a `put`, it gives what it gave last."""
        copy = self._shared.raw
        length, checksum = HEAD.unpack_from(copy)
        body = copy[HEAD.size : HEAD.size + length]
        if crc32(body) == checksum:
            self._newest = pickle.loads(body)
        return self._newest
