"""One pass through a job's steps, with a trace of what the arm did."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from core.arrays import Array
from core.assembly.activity import Activity, Command, Observation


class JobCycle(Activity):
    def __init__(self, steps: Sequence[Activity]) -> None:
        self._steps = steps
        self._began: float | None = None
        self._rows: list[Array] = []
        self._number = 0
        self.doing, self.analysis = steps[0].doing, steps[0].analysis

    @property
    def current(self) -> Activity:
        return self._steps[self._number]

    @property
    def looking(self) -> bool:
        return self.current.looking

    @property
    def trace(self) -> Array:
        """(n, 7) so far: seconds since the start, then the tool's place and the force on it in the base's frame."""
        return np.array(self._rows[:]).reshape(-1, 7)

    @property
    def seconds(self) -> float:
        return float(self._rows[-1][0]) if self._rows else 0.0

    @property
    def peak_force(self) -> float:
        """As the arm read it, noise and bias included."""
        return float(np.linalg.norm(self.trace[:, 4:], axis=1).max(initial=0))

    def step(self, seen: Observation) -> Command | None:
        arm = seen.arm
        self._began = arm.time if self._began is None else self._began
        force = np.zeros(3) if arm.wrench is None else arm.wrench[:3]
        self._rows.append(np.array([arm.time - self._began, *arm.base_from_tool.translation, *force]))
        while (command := self.current.step(seen)) is None and self._number + 1 < len(self._steps):
            self._number += 1
        self.doing, self.analysis = self.current.doing, self.current.analysis
        return command
