"""What every way of finding landmarks gives."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from core.arrays import Array, Image
from resources import RESOURCES


@dataclass(frozen=True, eq=False)
class Landmarks:
    pixels: Array  # (n, 2), in the order of their names
    confidence: float  # from 0 to 1


class LandmarkFinder(Protocol):
    def find(self, image: Image) -> list[Landmarks]:
        """Each instance that shows all of its landmarks, the surest first."""


def shipped_network(connector: str) -> Path:
    return RESOURCES / "networks" / f"p2hnet-{connector}.onnx"
