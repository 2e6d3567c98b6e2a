"""Slowing or pausing any activity, by slowing the time that it sees.

The activity is stepped less often and the arm is led between its commands, so it keeps to the same path, and none of
its time limits runs out meanwhile.
"""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from core.assembly.activity import PERIOD, Activity, Command, Observation, Sight

RAMP = 0.5  # seconds from full speed to rest
RESTAMP = 0.1  # seconds lost, after which a sight that is still the newest is aged by them


class Paced(Activity):
    def __init__(self, activity: Activity, pace: float = 1.0) -> None:
        self._activity, self._pace, self._rate = activity, pace, pace
        self._ends: tuple[Command, Command] | None = None  # the activity's last two commands
        self._share = 1.0  # of the way from one to the other
        self._ticked: float | None = None
        self._lost = 0.0  # seconds by which the activity's clock is behind
        self._stamped: tuple[Sight, float, Sight] | None = None  # a sight, the time lost then, and its copy
        self.pausing = False  # from any thread

    @property
    def at_rest(self) -> bool:
        return self._rate == 0

    @property
    def looking(self) -> bool:
        return self._activity.looking

    def halt(self) -> None:
        """Pause with no ramp, for an arm that stands still already."""
        self.pausing, self._rate = True, 0.0

    def step(self, seen: Observation) -> Command | None:
        # A pause waits until the tool touches nothing: a force's zero drifts, and hands may reach in.
        touching = self._ends and self._ends[1].stiffness is not None and not self._ends[1].rest
        wanted = 0.0 if self.pausing and not touching else self._pace
        self._rate = float(np.clip(wanted, self._rate - PERIOD / RAMP, self._rate + PERIOD / RAMP))
        now = seen.arm.time
        self._lost += (1 - self._rate) * (now - (now if self._ticked is None else self._ticked))
        self._ticked = now
        if self.at_rest:
            return Command(seen.arm.base_from_tool, rest=True)
        self._share += self._rate
        if self._share > 1 or not self._ends:
            self._share -= 1
            if (command := self._activity.step(self._as_it_sees(seen))) is None:
                return None
            self._ends = self._ends[1] if self._ends and not self._ends[1].rest else command, command
        earlier, later = self._ends
        if self._share == 1:
            return later
        return replace(later, base_from_tool=earlier.base_from_tool.towards(later.base_from_tool, self._share))

    def _as_it_sees(self, seen: Observation) -> Observation:
        """A frame keeps its true age, so a pause cannot make a stale one look fresh."""
        if not self._lost:
            return seen
        if (sight := seen.sight) is not None:
            if not self._stamped or self._stamped[0] is not sight or self._lost - self._stamped[1] > RESTAMP:
                frame = replace(sight.frame, time=sight.frame.time - self._lost)
                self._stamped = sight, self._lost, replace(sight, frame=frame)
            sight = self._stamped[2]
        return replace(seen, arm=replace(seen.arm, time=seen.arm.time - self._lost), sight=sight)
