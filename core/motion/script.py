"""Activities that run straight through, written as generators that yield one command a tick."""

from __future__ import annotations

from collections.abc import Generator, Iterable, Sequence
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
        return next(self._ticks, None)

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
        """In straight lines."""
        yield from self._follow([Segment(waypoint) for waypoint in waypoints])

    def guarded_move(self, goal: Pose) -> Ticks[None]:
        """Slowly, and yielding if the arm can: for where the tool may touch something."""
        yield from self._follow([Segment(goal, GUARDED_SPEED_M_S, COMPLIANT)])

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
        yield from self.wait(SETTLING_TIME_S)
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

    def _follow(self, segments: Sequence[Segment]) -> Ticks[None]:
        yield from self.perform(Travel(self._layout, segments[-1].goal, segments=segments), self.doing)
