"""What selection asks of a promptable segmenter."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

from core.arrays import Array, Image


class Prompt(NamedTuple):
    pixels: Array  # (n, 2)
    on_part: Array  # (n,) bool
    box: Array | None = None  # (2, 2): its top left and bottom right corners


class Candidates(NamedTuple):
    """A click may mean a detail, the whole part or a heap, so a prompt has several answers."""

    masks: Array  # (k, height, width) bool
    quality: Array  # (k,) from 0 to 1: how surely each is one whole thing


Decoder = Callable[[Prompt], Candidates]
Segmenter = Callable[[Image], Decoder]
