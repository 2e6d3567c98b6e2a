"""The step that stands the held part on another."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from math import inf
from typing import TYPE_CHECKING

import numpy as np
from pydantic import Field

from core.arrays import Array
from core.geometry import Pose
from core.jobs.step import Step, part_field
from core.motion import APPROACH_CLEARANCE_M, Failed, MotionCause, Ticks, backed_off, interpolate
from core.motion.handling import RANGE_TOLERANCE_M, PoseMeasurement, seated_poses

if TYPE_CHECKING:
    from core.jobs.cycle import JobCycle
    from core.jobs.program import Plan
    from core.motion.handling import Approach, WorldModel

FALL_TIME_S = 0.3
NEAR_M = 0.004  # within which an error of height could bring contact
RELEASE_HEIGHTS_M = np.arange(0.003, 0.026, 0.001)  # above its seat, at which a part may be let go


@dataclass(frozen=True)
class PlaceResult:
    offset: float  # of the part from its place, as it was then seen


class Place(Step):
    title = "Place"
    summary = "Stand the held part on a seat of a located one, let go, and check that it is there."
    recoverable = (MotionCause.PART_MISPLACED,)

    kind: str = "place"
    part: int = part_field()
    onto: int = part_field("Onto", "The part that has the seat")
    seat: str = Field(
        default="",
        max_length=60,
        title="Seat",
        description="The name of one of the lower part's seats. Left empty, the first is taken.",
    )
    tolerance: float = Field(
        default=0.004,
        ge=0.001,
        le=0.02,
        title="Tolerance",
        description="The cycle fails if the part is then seen further than this from its place",
        json_schema_extra={"unit": "mm"},
    )

    def describe(self, name_of: Callable[[int], str]) -> str:
        return f"Place {name_of(self.part)} on {name_of(self.onto)}"

    def check(self, plan: Plan) -> None:
        plan.require_held(self.part)
        plan.require_located(self.onto)
        plan.require_site(self.onto, "seat", plan.program.workpieces[self.onto].frame.seats, self.seat)
        plan.located.add(self.part)
        plan.let_go()

    def run(self, cycle: JobCycle) -> Ticks[PlaceResult]:
        world, name, lower = cycle.world, cycle.program.name_of(self.part), cycle.program.workpieces[self.onto]
        cycle.doing = f"Placing '{name}' on '{lower.name}'"
        suction = world.calibrated.tool.holds_by == "suction"
        seat = lower.frame.seats[self.seat or next(iter(lower.frame.seats))]
        seats = [world.where(self.onto) @ symmetry @ seat for symmetry in lower.symmetries]
        seats = [each for each in seats if each.rotation[2, 2] > 0]  # a part that is let go stays only on top
        with cycle.carrying(self.part):
            if not (planned := (yield from cycle.first(self._approaches(cycle, seats)))):
                raise Failed(
                    f"There is no free way to put '{name}' on '{lower.name}'. Move it into the open, nearer the arm.",
                    MotionCause.NO_PATH,
                )
            approach, base_from_part = planned
            yield from cycle.move_in(approach.path, approach.goal, _guarded_length(world, approach))
        if not (yield from cycle.grip(False)):
            raise Failed(f"The tool did not let go of '{name}'. Check the tool.", MotionCause.RELEASE_FAILED)
        world.fell_to(base_from_part)
        yield from cycle.wait(FALL_TIME_S)
        yield from cycle.move_out(approach.above, APPROACH_CLEARANCE_M if suction else inf)
        return (yield from self._verify(cycle, base_from_part))

    def _verify(self, cycle: JobCycle, base_from_part: Pose) -> Ticks[PlaceResult]:
        world, name, onto = cycle.world, cycle.program.name_of(self.part), cycle.program.name_of(self.onto)
        cycle.doing = f"Checking that '{name}' is in place"
        if not (path := (yield from cycle.first(cycle.paths_to([world.seen_from(self.onto)], APPROACH_CLEARANCE_M)))):
            raise Failed(f"There is no free way back to look at '{name}'. Clear the cell.", MotionCause.NO_PATH)
        yield from cycle.move(path)
        measurement = yield from cycle.find(
            self.part, base_from_part, occluder=self._sticking_out(world, base_from_part)
        )
        if isinstance(measurement, str):
            message = f"'{name}' was let go, but is not seen on '{onto}'. {measurement} Check it by eye."
            raise Failed(message, MotionCause.PART_MISPLACED)
        if (offset := self._offset(world, measurement, base_from_part)) > self.tolerance:
            message = f"'{name}' rests {1000 * offset:.0f} mm from its place on '{onto}'. Take it away."
            raise Failed(message, MotionCause.PART_MISPLACED)
        world.located(self.part, measurement)
        return PlaceResult(offset)

    def _sticking_out(self, world: WorldModel, base_from_part: Pose) -> Array:
        """The lower part's points that come up through this one and hide its bore, as a bolt's do a nut's."""
        workpiece = world.workpieces[self.part]
        points = world.where(self.onto).apply(world.workpieces[self.onto].surface)
        box, local = workpiece.frame.box, workpiece.upright(base_from_part).inverse().apply(points)
        over = np.all((local[:, :2] > box.low[:2]) & (local[:, :2] < box.high[:2]), axis=1)
        return points[over & (local[:, 2] > box.high[2])]

    def _approaches(self, cycle: JobCycle, seats: Sequence[Pose]) -> Iterator[tuple[Approach, Pose] | None]:
        """Each with the `base_from_part` at which the part should come to rest."""
        world = cycle.world
        everything, others = world.obstacles(), world.obstacles(but=self.onto)
        for seated in (
            seated_poses(world.workpieces[self.part], world.tool_from_part, seats, cycle.here) if seats else ()
        ):
            base_from_part = seated @ world.tool_from_part
            up = max((seat.rotation[:, 2] for seat in seats), key=lambda axis: axis @ -seated.rotation[:, 2])
            goal = _release_pose(world, seated, up)
            above = goal and backed_off(everything, world.bodies, goal, up)
            if goal and above and everything.reachable(poses := interpolate(above, goal)):
                free = others.clear(poses, world.bodies, APPROACH_CLEARANCE_M, table=False)
                for approach in cycle.approaches(above if free else None, goal):
                    yield (approach, base_from_part) if approach else None
            yield None

    def _offset(self, world: WorldModel, measurement: PoseMeasurement, base_from_part: Pose) -> float:
        """How far it was seen from there, less what one picture cannot tell of its distance."""
        workpiece = world.workpieces[self.part]
        centre = workpiece.frame.box.centre
        seen = workpiece.nearest(world.estimate.corrected(measurement), base_from_part).apply(centre)
        error, line_of_sight = seen - base_from_part.apply(centre), seen - measurement.base_from_camera.translation
        line_of_sight /= np.linalg.norm(line_of_sight)
        forgiven = np.clip(error @ line_of_sight, -RANGE_TOLERANCE_M, RANGE_TOLERANCE_M)
        return float(np.linalg.norm(error - forgiven * line_of_sight))


def _guarded_length(world: WorldModel, approach: Approach) -> float:
    """How much of the way in comes so near to something that an error of height could bring contact."""
    obstacles, bodies = world.obstacles(), world.bodies
    near = (pose for pose in interpolate(approach.above, approach.goal) if not obstacles.clear([pose], bodies, NEAR_M))
    return (next(near, approach.goal).inverse() @ approach.goal).distance + NEAR_M


def _release_pose(world: WorldModel, seated: Pose, up: Array) -> Pose | None:
    """Short of the seat, whose height is known to a millimetre or two, and with room for the tool."""
    obstacles, raised = world.obstacles(), (Pose.from_translation(height * up) @ seated for height in RELEASE_HEIGHTS_M)
    return next((pose for pose in raised if obstacles.clear([pose], world.tool, 2 * APPROACH_CLEARANCE_M)), None)
