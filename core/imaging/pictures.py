"""A stored photo, and a camera's frame."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

from core.arrays import Array, Image


@dataclass(frozen=True, eq=False)
class Photo:
    """Loaded on demand, so that a thousand photos need the memory of a few."""

    name: str
    load: Callable[[], Image]


@dataclass(frozen=True, eq=False)
class Frame:
    image: Image
    time: float  # of the exposure, by the cell's clock
    depth: Array | None = None  # (height, width) float32 metres along the optical axis; 0 where unknown
    name: str = ""  # of the file that it came from, if any
