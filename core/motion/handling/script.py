"""What the steps that handle parts have in common: finding one, planning a way, and watching a held one."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace

import numpy as np

from core.arrays import Array
from core.geometry import Pose
from core.motion.activity import Analyser, Command, Failed, Observation
from core.motion.causes import MotionCause
from core.motion.handling.fusion import PoseMeasurement
from core.motion.handling.part_search import GlobalSearch, LocalSearch, PartDetection, PartFinder
from core.motion.handling.ways import bodies_of, is_direct, ways
from core.motion.handling.world_model import WorldModel
from core.motion.paths import TRANSIT_CLEARANCE_M, is_free, lowest_crossing, paths
from core.motion.script import Script, Ticks
from core.motion.travel import GOAL_TOLERANCE
from core.pose import PoseState

NO_POINTS = np.empty((0, 3))
MAX_FRAMES = 6  # before a part counts as not there
REFITS = 4  # now and then a fit settles on neighbouring edges, and is then looser and millimetres out


@dataclass(frozen=True, eq=False)
class Approach:
    path: list[Pose]  # to where the straight part begins
    goal: Pose

    @property
    def above(self) -> Pose:
        return self.path[-1]


@dataclass(frozen=True, eq=False)
class Sighting:
    """What one picture shows of a part."""

    found: list[PoseMeasurement]  # the surest first
    doubtful: list[Pose]  # base_from_part of what may be further copies: to keep clear of, and never to act on
    reason: str  # if none was found


class HandlingScript(Script):
    def __init__(self, world: WorldModel, finder: PartFinder | None) -> None:
        super().__init__(world.calibrated)
        self.world, self._finder = world, finder
        self._carrying = False

    def step(self, seen: Observation) -> Command | None:
        if not seen.holding:
            if self._carrying:
                raise self._dropped(self.world.held)
            self.world.released(seen.arm.base_from_tool)
        command = super().step(seen)
        return replace(command, load=load) if command and (load := self.world.load) else command

    @contextmanager
    def carrying(self, part: int | None = None) -> Iterator[None]:
        """Meanwhile, a drop ends the cycle. With no `part`, that is of whatever the tool holds, if anything."""
        if part is not None and part != self.world.held:
            raise self._dropped(part)
        outer, self._carrying = self._carrying, self.seen.holding
        try:
            yield
        finally:
            self._carrying = outer

    def find(
        self, part: int, expected: Pose, frames: int = MAX_FRAMES, occluder: Array = NO_POINTS
    ) -> Ticks[PoseMeasurement | str]:
        """A validated measurement of the part near that `base_from_part`, or why there is none.

        `occluder` is points (n, 3) in the base's frame, whose convex hull hides some of it.
        """
        sighting = yield from self.look(part, expected, frames, occluder)
        return sighting.found[0] if sighting.found else sighting.reason

    def look(
        self, part: int, expected: Pose | None = None, frames: int = MAX_FRAMES, occluder: Array = NO_POINTS
    ) -> Ticks[Sighting]:
        """In the first of so many frames that shows it. With nothing `expected`, for every copy in the picture."""
        for _ in range(frames):
            captured = yield from self.capture(self._search(part, expected, occluder))
            detection: PartDetection = captured.result
            if detection.blank:
                message = "The camera sees nothing. Uncover its lens, and check the light."
                raise Failed(message, MotionCause.CAMERA_COVERED)
            sighting, tool = Sighting([], [], detection.estimate.explanation), captured.base_from_tool
            for estimate in detection.estimates:
                if not (estimate.camera_from_part and tool):
                    continue
                camera = self.world.calibrated.base_from_camera(tool)
                bounds = estimate.translation_bound, estimate.rotation_bound
                measurement = PoseMeasurement(camera @ estimate.camera_from_part, camera, tool, *bounds)
                if estimate.state == PoseState.FOUND:
                    sighting.found.append(measurement)
                else:
                    sighting.doubtful.append(self.world.estimate.corrected(measurement))
            if sighting.found:
                break
        return sighting

    def refine(self, part: int, best: PoseMeasurement) -> Ticks[PoseMeasurement]:
        """The tightest fit of that copy in a few more frames."""
        for _ in range(REFITS):
            again = yield from self.find(part, self.world.estimate.corrected(best), frames=1)
            if not isinstance(again, str) and again.translation_bound <= best.translation_bound:
                best = again
        return best

    def travel(self, goal: Pose) -> Ticks[None]:
        """From anywhere, round all that is known."""
        if self.here.near(goal, GOAL_TOLERANCE):
            return
        with self.carrying():
            if not (way := (yield from self.first(ways(self.world, self.seen, goal)))):
                message = "A part or a keep-out box is in the way of the tool or the arm, with no way round. Clear it."
                raise Failed(message, MotionCause.NO_PATH)
            yield from self.follow(way)

    def clear_way_to(self, goal: Pose) -> Ticks[None]:
        """For an activity that will go there by itself and knows no parts: go round any that are in its way."""
        if self.world.obstacles().parts and not is_direct(self.world, self.seen, goal):
            yield from self.travel(goal)

    def has_room(self, poses: Sequence[Pose]) -> bool:
        obstacles, bodies = self.world.obstacles(), bodies_of(self.world, self.seen)
        high = min(pose.translation[2] for pose in poses) >= lowest_crossing(obstacles, bodies) - 1e-6
        return high and obstacles.reachable(poses) and obstacles.clear(poses, bodies, TRANSIT_CLEARANCE_M)

    def paths_to(self, goals: Iterable[Pose], margin: float = TRANSIT_CLEARANCE_M) -> Iterator[list[Pose] | None]:
        """For `first`: None for each that is blocked."""
        obstacles, bodies = self.world.obstacles(), self.world.bodies
        for goal in goals:
            if is_free(obstacles, bodies, goal, goal, margin):
                yield from paths(obstacles, bodies, self.here, goal)

    def approaches(self, above: Pose | None, goal: Pose) -> Iterator[Approach | None]:
        yield None
        for path in self.paths_to([above] if above else []):
            yield Approach(path, goal) if path else None

    def _dropped(self, part: int | None) -> Failed:
        what = "what it held" if part is None else f"'{self.world.workpieces[part].name}'"
        return Failed(f"The tool has dropped {what}. Take it away, and check the tool's grip.", MotionCause.DROPPED)

    def _search(self, part: int, expected: Pose | None, occluder: Array) -> Analyser:
        assert self._finder, "a job that names a part is given one"
        world, cell = self.world, self.world.calibrated
        base_from_camera = cell.base_from_camera(self.here) @ world.estimate.camera_error
        subject = self._finder, part, world.workpieces[part], cell.camera
        if not expected:
            return GlobalSearch(*subject, base_from_camera, cell.table)
        camera_from_base = base_from_camera.inverse()
        return LocalSearch(*subject, camera_from_base @ expected, camera_from_base.apply(occluder))
