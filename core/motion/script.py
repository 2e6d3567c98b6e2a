"""Activities that run straight through, written as generators that yield one command a tick."""

from __future__ import annotations

from collections.abc import Generator, Iterable, Sequence
from typing import TypeVar

from core.geometry import Pose
from core.motion.activity import Activity, Analyser, Command, Failed, FrameResult, Observation
from core.motion.cell_layout import CellLayout
from core.motion.travel import COMPLIANT, WITHDRAWAL_SPEED, Leg, Travel

Result = TypeVar("Result")
Ticks = Generator[Command, None, Result]

RINGING = 0.15  # seconds for the arm to come to rest before a picture
PATIENCE = 20.0  # seconds for a frame and its analysis
NO_LOOK = "No picture came, or its search took too long. Check the camera's cable, and close other programs."


class Script(Activity):
    """`seen` is the present observation, whenever `run` goes on."""

    seen: Observation

    def __init__(self, places: CellLayout) -> None:
        self._places = places
        self._ticks = self.run()
        self._looking = False

    def run(self) -> Ticks[None]:
        raise NotImplementedError

    @property
    def looking(self) -> bool:
        return self._looking

    @property
    def here(self) -> Pose:
        return self.seen.arm.base_from_tool

    def step(self, seen: Observation) -> Command | None:
        self.seen = seen
        return next(self._ticks, None)

    def rest(self, grip: bool | None = None) -> Command:
        return Command(self.here, grip=grip, rest=True)

    def wait(self, seconds: float, grip: bool | None = None) -> Ticks[None]:
        until = self.seen.arm.time + seconds
        while self.seen.arm.time < until:
            yield self.rest(grip)

    def move(self, corners: Sequence[Pose]) -> Ticks[None]:
        """In straight lines."""
        yield from self._follow([Leg(corner) for corner in corners])

    def creep(self, goal: Pose) -> Ticks[None]:
        """Slowly, and yielding if the arm can: for where the tool may touch something."""
        yield from self._follow([Leg(goal, WITHDRAWAL_SPEED, None if self.seen.arm.wrench is None else COMPLIANT)])

    def _follow(self, legs: Sequence[Leg]) -> Ticks[None]:
        yield from self.perform(Travel(self._places, legs[-1].goal, legs=legs))

    def perform(self, activity: Activity) -> Ticks[None]:
        while command := activity.step(self.seen):
            yield command

    def first(self, attempts: Iterable[Result | None]) -> Ticks[Result | None]:
        """The first that succeeds. One is tried a tick, at rest, so that a long search holds nothing up."""
        for attempt in attempts:
            yield self.rest()
            if attempt is not None:
                return attempt
        return None

    def look(self, analysis: Analyser) -> Ticks[FrameResult]:
        """A frame exposed after the arm has come to rest, and what `analysis` makes of it."""
        yield from self.wait(RINGING)
        since, self.analysis, self._looking = self.seen.arm.time, analysis, True
        yield self.rest()
        while not (
            (frame_result := self.seen.frame_result)
            and frame_result.analysis is analysis
            and frame_result.frame.time >= since - RINGING / 2
        ):
            if self.seen.arm.time - since > PATIENCE:
                raise Failed(NO_LOOK)
            yield self.rest()
        self.analysis, self._looking = None, False
        return frame_result
