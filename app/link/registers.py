"""The Modbus map. docs/line.md gives it too, and a test keeps the two in step."""

from __future__ import annotations

import struct
from collections.abc import Mapping, Sequence
from typing import Any

UINT, UDINT, REAL, POSE, TEXT = "H", "I", "f", "6f", "32s"  # all high byte and high word first
MAX_REQUEST = 65535


class Block:
    """Registers from address 0, by their names and formats. A name that begins with _ is spare."""

    def __init__(self, **formats: str) -> None:
        self.formats, self.spans, self.size = formats, dict[str, range](), 0
        for name, form in formats.items():
            self.spans[name] = range(self.size, self.size + struct.calcsize(f">{form}") // 2)
            self.size = self.spans[name].stop

    def words(self, values: Mapping[str, Any]) -> list[int]:
        """What is not given is zero. Counts wrap round, and text is cut."""
        content = b"".join(_packed(form, values.get(name)) for name, form in self.formats.items())
        return list(struct.unpack(f">{self.size}H", content))

    def values(self, words: Sequence[int]) -> dict[str, Any]:
        content = struct.pack(f">{self.size}H", *words)
        return {name: _unpacked(form, content, self.spans[name].start) for name, form in self.formats.items()}


HOLDING = Block(
    command=UINT, request=UINT, job=UINT, heartbeat=UINT, _spare="12s", serial=TEXT, lot=TEXT, operator=TEXT
)
INPUT = Block(
    state=UINT,
    answered=UINT,
    refusal=UINT,
    heartbeat=UINT,
    job=UINT,
    results=UINT,
    result=UINT,
    error=UINT,
    control=UINT,
    result_error=UINT,
    serial=TEXT,
    good=UDINT,
    bad=UDINT,
    cycle=UDINT,
    force=REAL,
    peak_force=REAL,
    depth=REAL,
    seconds=REAL,
    attempts=UINT,
    pose_found=UINT,
    pose=POSE,
)


def _packed(form: str, value: Any) -> bytes:  # noqa: ANN401
    size = struct.calcsize(f">{form}")
    if value is None:
        return bytes(size)
    if form in (UINT, UDINT):
        return (value % 256**size).to_bytes(size)
    fields = [value.encode("ascii", "replace")] if form == TEXT else value if form == POSE else [value]
    return struct.pack(f">{form}", *fields)


def _unpacked(form: str, content: bytes, address: int) -> object:
    """A byte that is no ASCII comes out as a character that cannot be printed, which a `Unit` refuses."""
    fields = struct.unpack_from(f">{form}", content, 2 * address)
    if form == TEXT:
        return fields[0].partition(b"\0")[0].decode("ascii", "surrogateescape").strip(" ")
    return fields if form == POSE else fields[0]
