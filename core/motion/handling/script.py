"""What the steps that handle parts have in common: finding one, planning a way, and watching a held one."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace

import numpy as np

from core.geometry import Pose
from core.motion.activity import Analyser, Command, Failed, Observation
from core.motion.causes import MotionCause
from core.motion.handling.fusion import PoseMeasurement
from core.motion.handling.part_search import GlobalSearch, LocalSearch, PartDetection, PartFinder
from core.motion.handling.world_model import WorldModel
from core.motion.paths import TRANSIT_CLEARANCE_M, is_free, paths
from core.motion.script import Script, Ticks
from core.pose import PoseState

MAX_FRAMES = 6  # before a part counts as not there


@dataclass(frozen=True, eq=False)
class Approach:
    path: list[Pose]  # to where the straight part begins
    goal: Pose

    @property
    def above(self) -> Pose:
        return self.path[-1]


class HandlingScript(Script):
    def __init__(self, world: WorldModel, finder: PartFinder | None) -> None:
        super().__init__(world.calibrated)
        self.world, self._finder = world, finder
        self._carried: int | None = None

    def step(self, seen: Observation) -> Command | None:
        if self._carried is not None and not seen.holding:
            name = self.world.workpieces[self._carried].name
            raise Failed(
                f"The tool has dropped '{name}'. Take it away, and check the tool's grip.", MotionCause.DROPPED
            )
        command = super().step(seen)
        return replace(command, load=load) if command and (load := self.world.load) else command

    @contextmanager
    def carrying(self, part: int) -> Iterator[None]:
        """Meanwhile, an empty gripper ends the cycle."""
        self._carried = part
        try:
            yield
        finally:
            self._carried = None

    def find(self, part: int, expected: Pose | None = None, frames: int = MAX_FRAMES) -> Ticks[PoseMeasurement | str]:
        """A validated measurement of the part, or why there is none. With `expected`, only near that base_from_part."""
        reason = ""
        for _ in range(frames):
            captured = yield from self.capture(self._search(part, expected))
            detection: PartDetection = captured.result
            if detection.blank:
                message = "The camera sees nothing. Uncover its lens, and check the light."
                raise Failed(message, MotionCause.CAMERA_COVERED)
            estimate, tool, reason = detection.estimate, captured.base_from_tool, detection.estimate.explanation
            if estimate.state == PoseState.FOUND and estimate.camera_from_part and tool:
                camera = self.world.calibrated.base_from_camera(tool)
                bounds = estimate.translation_bound, estimate.rotation_bound
                return PoseMeasurement(camera @ estimate.camera_from_part, camera, tool, *bounds)
        return reason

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

    def _search(self, part: int, expected: Pose | None) -> Analyser:
        assert self._finder, "a job that names a part is given one"
        world, cell = self.world, self.world.calibrated
        base_from_camera = cell.base_from_camera(self.here) @ world.estimate.camera_error
        subject = self._finder, part, world.workpieces[part], cell.camera
        if not expected:
            return GlobalSearch(*subject, base_from_camera, cell.table)
        camera_from_base = base_from_camera.inverse()
        occluder = cell.tool.occluder if self._carried is not None else np.empty((0, 3))
        return LocalSearch(*subject, camera_from_base @ expected, (camera_from_base @ self.here).apply(occluder))
