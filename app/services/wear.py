"""Whether a job's good cycles drift away from how they began, as they do when a fixture, a gripper or a tool wears."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from app.services.history import depth_mm, mating_force_n
from core.arrays import Array
from database import Cycle, Selection, StoredCycle
from database.history import HistoryReader

BASELINE_CYCLES, RECENT_CYCLES, PLOTTED_CYCLES = 50, 20, 500
BAND_SIGMAS = 2.0  # of single cycles, which is over five of the difference between the two medians
SIGMA_PER_MAD = 1.4826  # of a normal distribution


@dataclass(frozen=True)
class Quantity:
    name: str
    unit: str
    decimals: int
    least_drift: float  # a smaller one is of no concern, however steady the first cycles were
    of: Callable[[Cycle], float | None]


MATING_FORCE = Quantity("Mating force", "N", 1, 1.0, mating_force_n)
PEAK_FORCE = Quantity("Peak force", "N", 1, 1.0, lambda cycle: cycle.peak_force or None)
DEPTH = Quantity("Depth", "mm", 2, 0.1, depth_mm)


@dataclass(frozen=True, eq=False)
class Trend:
    """Medians throughout, so that one odd part neither widens the band nor raises a warning."""

    quantity: Quantity
    first: Array  # up to `BASELINE_CYCLES`
    cycles: Array  # the numbers of the newest, oldest first
    values: Array  # theirs

    @property
    def lacking(self) -> int:
        """How many more cycles it takes to judge."""
        return max(BASELINE_CYCLES + RECENT_CYCLES - len(self.values), 0)

    @property
    def baseline(self) -> float:
        return float(np.median(self.first))

    @property
    def tolerance(self) -> float:
        sigma = SIGMA_PER_MAD * float(np.median(np.abs(self.first - self.baseline)))
        return max(BAND_SIGMAS * sigma, self.quantity.least_drift)

    @property
    def running(self) -> Array:
        """The median of each `RECENT_CYCLES` in a row."""
        if len(self.values) < RECENT_CYCLES:
            return np.zeros(0)
        return np.asarray(np.median(np.lib.stride_tricks.sliding_window_view(self.values, RECENT_CYCLES), axis=1))

    @property
    def drifted(self) -> bool:
        return not self.lacking and bool(abs(self.running[-1] - self.baseline) > self.tolerance)

    @property
    def verdict(self) -> str:
        quantity = self.quantity
        if not len(self.values):
            return f"{quantity.name} has not been measured in a good cycle of this revision."
        if self.lacking:
            return f"{quantity.name} is judged from {BASELINE_CYCLES + RECENT_CYCLES} good cycles on."
        then, now = (f"{value:.{quantity.decimals}f} {quantity.unit}" for value in (self.baseline, self.running[-1]))
        if not self.drifted:
            return f"{quantity.name} is steady: {now}, and {then} at first."
        way = "risen" if self.running[-1] > self.baseline else "fallen"
        return f"{quantity.name} has {way} from {then} to {now}. Check the gripper, the fixture and the parts."


def trends_of(history: HistoryReader, which: Selection) -> tuple[Trend, Trend]:
    """Of force and of depth. `which` should be one revision of one job, since another may push differently."""
    first = history.good_cycles(which, BASELINE_CYCLES, newest=False)
    newest = history.good_cycles(which, PLOTTED_CYCLES, newest=True)
    force = MATING_FORCE if any(mating_force_n(stored.cycle) is not None for stored in first) else PEAK_FORCE
    return _trend(force, first, newest), _trend(DEPTH, first, newest)


def _trend(quantity: Quantity, first: Sequence[StoredCycle], newest: Sequence[StoredCycle]) -> Trend:
    def measured(cycles: Sequence[StoredCycle]) -> Array:
        pairs = [(stored.id, value) for stored in cycles if (value := quantity.of(stored.cycle)) is not None]
        return np.array(pairs, float).reshape(-1, 2).T

    baseline = measured(first)[1]
    cycles, values = measured(newest if len(baseline) else ())
    return Trend(quantity, baseline, cycles, values)
