"""The newest result and the counters. They come from the history, so no restart loses one."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cached_property
from typing import Self

import numpy as np
from pydantic import TypeAdapter

from app.runtime.supervisor import CycleSaved
from app.services.history import attempts, depth_mm
from core.calibration.hand_eye import Convention, RotationForm
from core.geometry import Pose
from core.geometry.codec import JsonPose
from database import Catalog, Cycle, Selection

NONE, GOOD, BAD = 0, 1, 2
PLC_POSE = Convention(RotationForm.FIXED_XYZ, "mm", "deg")
FOUND_POSES = "base_from_part", "base_from_socket"  # of the steps' results

_POSE: TypeAdapter[Pose] = TypeAdapter(JsonPose)


@dataclass(frozen=True)
class Results:
    """Of every job, whoever ran it. A dry run is no result."""

    good: int = 0
    bad: int = 0
    job: int = 0
    number: int = 0  # of the newest cycle, in the history
    cycle: Cycle = field(default_factory=lambda: Cycle(False, "", 0, 0))

    @classmethod
    def stored_in(cls, catalog: Catalog) -> Self:
        tallies = catalog.history.tallies().values()
        good, count = sum(good for good, _ in tallies), sum(count for _, count in tallies)
        for newest in catalog.history.cycles(Selection(dry=False), limit=1):
            return cls(good, count - good, newest.job_id, newest.id, newest.cycle)
        return cls()

    def after(self, saved: CycleSaved) -> Results:
        if (cycle := saved.cycle).dry:
            return self
        good, bad = self.good + cycle.succeeded, self.bad + (not cycle.succeeded)
        return Results(good, bad, saved.run.loaded.job.id, saved.number, cycle)

    @cached_property
    def values(self) -> dict[str, object]:
        """By the names of the input registers."""
        cycle = self.cycle
        found = [step.result[name] for step in cycle.steps for name in FOUND_POSES if step.result.get(name)]
        return {
            "results": self.good + self.bad,
            "result": NONE if not self.number else GOOD if cycle.succeeded else BAD,
            "result_error": cycle.error,
            "serial": cycle.unit.serial,
            "good": self.good,
            "bad": self.bad,
            "cycle": self.number,
            "peak_force": cycle.peak_force,
            "depth": depth_mm(cycle) or 0.0,
            "seconds": cycle.seconds,
            "attempts": attempts(cycle) or 0,
            "pose_found": bool(found),
            "pose": tuple(PLC_POSE.numbers(_POSE.validate_python(found[-1])) if found else np.zeros(6)),
        }
