"""Axial force against depth, and its envelope, as a press monitor has them. Metres and newtons."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from core.arrays import Array

PITCH_M = 0.00025  # between a curve's samples, the first of which is at the rim
DEPTH_SLACK_SAMPLES = 2  # by which a feature of the curve may come early or late
TOLERANCE = 0.25  # of the force, from one plug to the next
BELOW_N, ABOVE_N = 4.0, 7.0  # further room, for the reading's error and for the friction of the walls
MIN_BREACH_SAMPLES = 3  # in a row


class ForceCurve:
    """What one plug has met: the force as it first reached each depth."""

    def __init__(self) -> None:
        self._depths: list[float] = []
        self._forces: list[float] = []

    def add(self, depth: float, force: float) -> None:
        if not self._depths or depth > self._depths[-1]:
            self._depths.append(depth)
            self._forces.append(force)

    def peak(self, before: float) -> float:
        return max([0.0, *self._forces[: np.searchsorted(self._depths, before)]])

    def sampled(self, until: float) -> Array:
        """At every `PITCH_M`."""
        return np.interp(np.arange(0, until, PITCH_M), self._depths, self._forces, left=0)


class Envelope:
    """The band round a demonstrated curve, within which another plug's must stay."""

    def __init__(self, demonstrated: Sequence[float]) -> None:
        padded = np.pad(demonstrated, DEPTH_SLACK_SAMPLES, "edge")
        windows = sliding_window_view(padded, 2 * DEPTH_SLACK_SAMPLES + 1)
        self.depths = PITCH_M * np.arange(len(demonstrated))
        self.low = (1 - TOLERANCE) * windows.min(axis=1) - BELOW_N
        self.high = (1 + TOLERANCE) * windows.max(axis=1).clip(min=0) + ABOVE_N
        self._rises = (1 + TOLERANCE) * (windows - np.minimum.accumulate(windows, axis=1)).max(axis=1)

    @property
    def rows(self) -> list[tuple[float, float, float]]:
        """Each depth, with the least and the most force there."""
        return [(depth, low, high) for depth, low, high in np.column_stack([self.depths, self.low, self.high]).tolist()]

    def allowed(self, depth: float, force: float) -> float:
        """That force, and as much more as the curve may rise about this depth, but not beyond the band."""
        return float(min(force + np.interp(depth, self.depths, self._rises), np.interp(depth, self.depths, self.high)))

    def breach(self, forces: Array) -> int | None:
        """The first sample of a stretch that lies outside."""
        count = min(len(forces), len(self.depths))
        outside = (forces[:count] < self.low[:count]) | (forces[:count] > self.high[:count])
        stretches = np.convolve(outside, np.ones(MIN_BREACH_SAMPLES), "valid") == MIN_BREACH_SAMPLES
        return int(stretches.argmax()) if stretches.any() else None
