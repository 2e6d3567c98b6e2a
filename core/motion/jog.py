"""Moves that last only as long as a hand holds them down. They need nothing to be taught."""

from __future__ import annotations

import numpy as np

from core.arrays import Array
from core.devices import Limits
from core.geometry import Pose
from core.motion.activity import Activity, Command, Failed, Needs, Observation
from core.motion.cell_layout import clear_run
from core.motion.trajectory import Trajectory
from core.motion.travel import COMPLIANT, FORCE_LIMIT

GRIP = 0.3  # seconds without word from the hand, after which it counts as gone
FASTEST = 0.1
TOUCHING_SPEED = 0.025  # up to this, an arm that can yield does
FARTHEST, MAX_TURN = 1.0, np.pi / 2  # in one press
MORE_FORCE = 3.0  # newtons; a tool that already presses on something may back off
SHORT_OF_EDGE = 0.001
AT_THE_EDGE = "The tool is at the edge of the workspace or of a keep-out box. To go on, tick Jog past the limits."


class DeadMan(Activity):
    """Call `hold` again and again, from any thread, so that the arm stops should the window freeze."""

    def __init__(self) -> None:
        self.held = True
        self._words, self._heard = 0, (-1, 0.0)

    def hold(self) -> None:
        self._words += 1

    def let_go(self) -> None:
        self.held = False

    def _still_held(self, time: float) -> bool:
        """Once it is not, it never is again."""
        if self._words != self._heard[0]:
            self._heard = self._words, time
        if time - self._heard[1] >= GRIP:
            self.held = False
        return self.held


class Jog(DeadMan):
    """Along or about one direction, up to the edge of `limits`. With none, it may go anywhere."""

    doing = "Jogging"

    def __init__(self, direction: Array, speed: float, limits: Limits | None, *, turning: bool = False) -> None:
        """`direction` is a unit vector in the base's frame. A turn is about the tool's tip."""
        super().__init__()
        self.needs = Needs(places=False, calibration=False, fenced=limits is not None)
        self._direction, self._speed, self._limits, self._turning = direction, min(speed, FASTEST), limits, turning
        self._trajectory: Trajectory | None = None
        self._goal, self._most_force = Pose.identity(), FORCE_LIMIT
        self._fenced_in = self._braking = False

    def step(self, seen: Observation) -> Command | None:
        arm, force = seen.arm, seen.arm.newtons
        if self._trajectory is None:
            self._most_force = max(FORCE_LIMIT, force + MORE_FORCE)
            self._trajectory = self._set_off(arm.base_from_tool)
        elif self._trajectory.arrived:
            if self._fenced_in and not self._braking:
                raise Failed(AT_THE_EDGE)
            return None
        if force > self._most_force:
            raise Failed("The tool has met something, so the arm has stopped. Jog it the other way.")
        if not self._still_held(arm.time) and not self._braking:
            self._trajectory.brake()
            self._braking = True
        pose = self._trajectory.advance()
        if not self._turning and (pose.translation - self._goal.translation) @ self._direction > 0:
            pose = self._goal  # braking near the edge aims past it
        return Command(pose, COMPLIANT if arm.wrench is not None and self._speed <= TOUCHING_SPEED else None)

    def _set_off(self, start: Pose) -> Trajectory:
        if self._turning:
            self._goal = Pose((Pose.from_rotvec(MAX_TURN * self._direction) @ start).rotation, start.translation)
        else:
            room, tip = FARTHEST, start.translation
            if self._limits and (clear := clear_run(self._limits, tip, tip + room * self._direction)) < room:
                room, self._fenced_in = max(clear - SHORT_OF_EDGE, 0), True
            self._goal = Pose.from_translation(room * self._direction) @ start
        trajectory = Trajectory(start, self._speed * np.abs(self._direction).max())  # its speed is that of each axis
        trajectory.aim(self._goal)
        return trajectory


class Freedrive(DeadMan):
    """The arm carries its own weight, and goes where a hand pushes it."""

    doing = "Guided by hand"
    needs = Needs(places=False, calibration=False)

    def step(self, seen: Observation) -> Command | None:
        return Command(seen.arm.base_from_tool, by_hand=True) if self._still_held(seen.arm.time) else None
