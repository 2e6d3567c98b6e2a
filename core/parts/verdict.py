"""How well a part was taught, in a technician's terms."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True)
class PartVerdict:
    """Measured on photos that the build held out, against the poses that their markers give."""

    tested: int
    found: int
    translation_error: float | None  # metres at the box's centre: the median, or None if nothing was found
    rotation_error: float | None  # radians
    nearest: float  # metres from the camera that taught it
    farthest: float
    advice: tuple[str, ...]
    good: bool
