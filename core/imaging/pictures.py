"""A stored photo, and a camera's frame."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from core.arrays import Array, Image
from core.imaging.images import read_image


@dataclass(frozen=True, eq=False)
class Photo:
    """Loaded on demand, so that a thousand photos need the memory of a few."""

    name: str
    load: Callable[[], Image]


@dataclass(frozen=True, eq=False)
class PhotoFile(Photo):
    """With the bytes to store it by, which decode to just what `load` gives."""

    read: Callable[[], bytes]

    @staticmethod
    def of(name: str, read: Callable[[], bytes]) -> PhotoFile:
        return PhotoFile(name, lambda: read_image(Path(name), read()), read)

    @staticmethod
    def of_bytes(name: str, content: bytes) -> PhotoFile:
        return PhotoFile.of(name, lambda: content)


@dataclass(frozen=True, eq=False)
class Frame:
    image: Image
    time: float  # of the exposure, by the cell's clock
    depth: Array | None = None  # (height, width) float32 metres along the optical axis; 0 where unknown
    name: str = ""  # of the file that it came from, if any
