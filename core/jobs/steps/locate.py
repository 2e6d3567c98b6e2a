"""The step that finds a part."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from core.geometry import Box, Pose
from core.geometry.codec import JsonPose
from core.jobs.step import Step, part_field
from core.motion import Failed, MotionCause, Ticks

if TYPE_CHECKING:
    from core.jobs.cycle import JobCycle
    from core.jobs.program import Plan


@dataclass(frozen=True)
class LocateResult:
    base_from_part: JsonPose


class Locate(Step):
    title = "Locate"
    summary = "Find a part with the camera, from where the arm stands. Paths avoid it from then on."
    recoverable = (MotionCause.PART_NOT_FOUND,)
    repeatable = skippable = True

    kind: str = "locate"
    part: int = part_field()

    def describe(self, name_of: Callable[[int], str]) -> str:
        return f"Locate {name_of(self.part)}"

    def check(self, plan: Plan) -> None:
        (plan.located.discard if self.policy.skip else plan.located.add)(self.part)

    def run(self, cycle: JobCycle) -> Ticks[LocateResult]:
        world, name = cycle.world, cycle.program.name_of(self.part)
        cycle.doing = f"Looking for '{name}'"
        sighting = yield from cycle.look(self.part)
        if not sighting.found:
            message = f"'{name}' was not found. {sighting.reason} Put it in the camera's view."
            raise Failed(message, MotionCause.PART_NOT_FOUND)
        seen = [*map(world.estimate.corrected, sighting.found)]
        seen += _level_with(seen, sighting.doubtful, world.workpieces[self.part].frame.box)
        world.searched(self.part, sighting.found[0].base_from_camera, seen)
        world.located(self.part, (yield from cycle.refine(self.part, sighting.found[0])))
        return LocateResult(world.where(self.part))


def _level_with(found: Sequence[Pose], doubtful: Sequence[Pose], box: Box) -> list[Pose]:
    """Copies rest on one table or tray. A false fit to some other thing is at whatever distance suits its size."""
    heights = np.array([pose.apply(box.centre)[2] for pose in found])
    return [pose for pose in doubtful if np.abs(heights - pose.apply(box.centre)[2]).min() < box.diagonal / 4]
