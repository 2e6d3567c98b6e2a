"""Activities that run straight through, written as generators that yield one command a tick."""

from __future__ import annotations

from collections.abc import Generator, Iterable, Sequence
from math import inf
from typing import TypeVar

from core.errors import PegwrightError
from core.geometry import Pose
from core.motion.activity import Activity, Analyser, Command, Failed, FrameResult, Observation
from core.motion.causes import MotionCause
from core.motion.cell_layout import CellLayout
from core.motion.travel import COMPLIANT, GUARDED_SPEED_M_S, Segment, Travel

Result = TypeVar("Result")
Ticks = Generator[Command, None, Result]

SETTLING_TIME_S = 0.15  # for the arm to stop ringing before a picture
CAPTURE_TIMEOUT_S = 20.0  # for a frame and its analysis
GRIP_TIMEOUT_S = 1.2


class Script(Activity):
    """`seen` is the present observation, whenever `run` goes on."""

    seen: Observation

    def __init__(self, layout: CellLayout) -> None:
        self._layout = layout
        self._ticks = self.run()
        self._capturing = False
        self._moved_at: float | None = None  # for all that it knows, until its first tick
        self._performing: Activity | None = None

    def run(self) -> Ticks[None]:
        raise NotImplementedError

    @property
    def wants_frames(self) -> bool:
        return self._capturing or bool(self._performing and self._performing.wants_frames)

    @property
    def here(self) -> Pose:
        return self.seen.arm.base_from_tool

    def step(self, seen: Observation) -> Command | None:
        self.seen = seen
        self._moved_at = seen.arm.time if self._moved_at is None else self._moved_at
        if (command := next(self._ticks, None)) and (not command.rest or command.grip is not None):
            self._moved_at = seen.arm.time
        return command

    def end(self, error: PegwrightError | None) -> None:
        self._ticks.close()

    def rest(self, grip: bool | None = None) -> Command:
        return Command(self.here, grip=grip, rest=True)

    def wait(self, seconds: float) -> Ticks[None]:
        until = self.seen.arm.time + seconds
        while self.seen.arm.time < until:
            yield self.rest()

    def grip(self, closed: bool) -> Ticks[bool]:
        """Whether the gripper has done so."""
        deadline = self.seen.arm.time + GRIP_TIMEOUT_S
        yield self.rest(closed)
        while self.seen.holding != closed and self.seen.arm.time < deadline:
            yield self.rest(closed)
        return self.seen.holding == closed

    def move(self, waypoints: Sequence[Pose]) -> Ticks[None]:
        """Along a path that was planned through free space."""
        yield from self.follow([Segment(waypoint, free=True) for waypoint in waypoints])

    def move_in(self, path: Sequence[Pose], goal: Pose, guarded_m: float) -> Ticks[None]:
        """Along the path, and straight on to the goal. Over the last `guarded_m` it is slow, and yields if it can."""
        near = _short_of(goal, path[-1], guarded_m)
        segments = [Segment(waypoint, free=True) for waypoint in (*path, near)]
        yield from self.follow([*segments, Segment(goal, GUARDED_SPEED_M_S, COMPLIANT)])

    def move_out(self, goal: Pose, guarded_m: float) -> Ticks[None]:
        """Straight back along a way in. Over the first `guarded_m` it is slow, and yields if it can."""
        loose = Segment(_short_of(self.here, goal, guarded_m), GUARDED_SPEED_M_S, COMPLIANT)
        yield from self.follow([loose, Segment(goal, free=True)])

    def follow(self, segments: Sequence[Segment]) -> Ticks[None]:
        travel = Travel(self._layout, segments[-1].goal, speed=inf, segments=segments, room=self.has_room)
        yield from self.perform(travel, self.doing)

    def has_room(self, poses: Sequence[Pose]) -> bool:
        """Whether a corner may be cut through these."""
        return False

    def perform(self, activity: Activity, doing: str = "") -> Ticks[None]:
        """It has the arm and the camera until it ends. Without `doing`, it also says what is being done."""
        self._performing, self.analysis = activity, activity.analysis
        try:
            while command := activity.step(self.seen):
                self.doing = doing or activity.doing
                yield command
        finally:
            self._performing = self.analysis = None

    def first(self, attempts: Iterable[Result | None]) -> Ticks[Result | None]:
        """The first that succeeds. One is tried a tick, at rest, so that a long search holds nothing up."""
        for attempt in attempts:
            yield self.rest()
            if attempt is not None:
                return attempt
        return None

    def capture(self, analyser: Analyser) -> Ticks[FrameResult]:
        """A frame exposed after the arm has come to rest, and what the analyser makes of it."""
        assert self._moved_at is not None
        yield from self.wait(self._moved_at + SETTLING_TIME_S - self.seen.arm.time)
        since, self.analysis, self._capturing = self.seen.arm.time, analyser, True
        try:
            while self.seen.arm.time - since <= CAPTURE_TIMEOUT_S:
                yield self.rest()
                newest = self.seen.frame_result
                if newest and newest.analysis is analyser and newest.frame.time >= since - SETTLING_TIME_S / 2:
                    return newest
        finally:
            self.analysis, self._capturing = None, False
        message = "No picture came, or its search took too long. Check the camera's cable, and close other programs."
        raise Failed(message, MotionCause.NO_FRAME)


def _short_of(end: Pose, towards: Pose, distance: float) -> Pose:
    return end.towards(towards, min(distance / max((end.inverse() @ towards).distance, 1e-9), 1.0))
