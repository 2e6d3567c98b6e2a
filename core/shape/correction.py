"""What a technician says of a mask."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import NamedTuple


class Click(NamedTuple):
    x: float
    y: float
    on_part: bool


Corrections = Mapping[str, Sequence[Click]]  # by the photo's name
