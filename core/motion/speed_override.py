"""Slowing or pausing an activity along its own path, by slowing the clock that it sees."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from core.motion.activity import PERIOD_S, Activity, Command, FrameResult, Observation

RAMP_S = 0.5  # from full speed to rest
RESTAMP_S = 0.1  # of lost time, after which a frame that is still the newest is aged by it


class SpeedOverride(Activity):
    def __init__(self, activity: Activity, scale: float = 1.0) -> None:
        self._activity, self._scale, self._rate = activity, scale, scale
        self._ends: tuple[Command, Command] | None = None  # the activity's last two commands
        self._share = 1.0  # of the way from one to the other
        self._ticked: float | None = None
        self._lost_s = 0.0  # by which the activity's clock is behind
        self._stamped: tuple[FrameResult, float, FrameResult] | None = None  # a result, the time lost then, its copy
        self.pausing = False  # from any thread

    @property
    def at_rest(self) -> bool:
        return self._rate == 0

    @property
    def wants_frames(self) -> bool:
        return self._activity.wants_frames

    def halt(self) -> None:
        """Pause with no ramp, for an arm that stands still already."""
        self.pausing, self._rate = True, 0.0

    def step(self, seen: Observation) -> Command | None:
        # A pause waits until the tool touches nothing: a force's zero drifts, and hands may reach in.
        touching = self._ends and self._ends[1].stiffness is not None and not self._ends[1].rest
        wanted = 0.0 if self.pausing and not touching else self._scale
        self._rate = float(np.clip(wanted, self._rate - PERIOD_S / RAMP_S, self._rate + PERIOD_S / RAMP_S))
        if self._ends and self._ends[1].wrench is not None:
            self._rate = self._share = 1.0  # a loop of force is slow already, and at a lower rate it would be unstable
        now = seen.arm.time
        self._lost_s += (1 - self._rate) * (now - (now if self._ticked is None else self._ticked))
        self._ticked = now
        if self.at_rest:
            return Command(seen.arm.base_from_tool, rest=True)
        self._share += self._rate
        if self._share > 1 or not self._ends:
            self._share -= 1
            if (command := self._activity.step(self._in_its_time(seen))) is None:
                return None
            self._ends = self._ends[1] if self._ends and not self._ends[1].rest else command, command
        earlier, later = self._ends
        if self._share == 1:
            return later
        return replace(later, base_from_tool=earlier.base_from_tool.towards(later.base_from_tool, self._share))

    def _in_its_time(self, seen: Observation) -> Observation:
        """A frame keeps its true age, so a pause cannot make a stale one look fresh."""
        if not self._lost_s:
            return seen
        if (newest := seen.frame_result) is not None:
            if not self._stamped or self._stamped[0] is not newest or self._lost_s - self._stamped[1] > RESTAMP_S:
                frame = replace(newest.frame, time=newest.frame.time - self._lost_s)
                self._stamped = newest, self._lost_s, replace(newest, frame=frame)
            newest = self._stamped[2]
        return replace(seen, arm=replace(seen.arm, time=seen.arm.time - self._lost_s), frame_result=newest)
