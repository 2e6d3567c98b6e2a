"""The sequencer of an insertion.

The plug lands a little off centre on purpose, on the socket's rim. That measures the height of the face by touch, so
that "seated" rests on a drop that was felt and not on the camera or the job.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator
from enum import StrEnum

import numpy as np

from core.arrays import Array
from core.assembly.activity import Activity, Command, Failed, Observation
from core.assembly.alignment import Alignment, SocketSpotter
from core.assembly.rig import pointing_down
from core.assembly.touch import Touch, spiral
from core.assembly.travel import COMPLIANT, Travel

HOVER = 0.002
RIM = 0.001  # how far off centre the plug lands
TOUCH_SPEED, SLIDE_SPEED = 0.007, 0.014  # the arm's mass makes a knock of about 1.2 N for each mm/s
LANDING = 0.0005  # before the bottom, the target slows to the speed of a touch
TOUCHED = 2.0  # newtons
MISSED_RIM = 0.0025  # below where the face was seen
DROPPED = 0.001
DEPTH_TOLERANCE = 0.00035
TUG, TUG_TIME = 0.0025, 0.5  # of the target, to each side
MOST_PLAY = 0.0006
TARE_TICKS = 20


class Phase(StrEnum):
    APPROACH = "Moving to the start"
    SERVO = "Aligning by sight"
    CONTACT = "Descending to touch"
    SPIRAL = "Searching by touch"
    INSERT = "Inserting"
    CONFIRM = "Confirming the seat"
    SEATED = "Seated"
    RETREAT = "Backing away"


# Travel and alignment keep their own limits of time, and the spiral's is its radius.
TIME_LIMITS = {Phase.CONTACT: 2.0, Phase.INSERT: 2.0}


class Missed(Failed):
    """Another attempt may succeed."""


class Insertion(Activity):
    """Ends with the plug seated and still held, or else backs away to the start and raises `Failed`."""

    # Each is set on entering the phase that first needs it.
    _landing: Array
    _alignment: Alignment
    _touch: Touch
    _face: float
    _spiral: Iterator[Array]
    _sideways: list[float]

    def __init__(self, spotter: SocketSpotter) -> None:
        self.analysis = self._spotter = spotter
        self._step, self._rig = spotter.step, spotter.rig
        self._unloaded: deque[Array] = deque(maxlen=TARE_TICKS)
        self._failure = ""
        self._entered = 0.0
        self._travel = self._to_start(Phase.APPROACH)
        self.phase = Phase.APPROACH
        self.doing = self.phase
        self.attempt = 1
        self.failed_in: Phase | None = None  # set once it has given up

    @property
    def looking(self) -> bool:
        return self.phase is Phase.SERVO

    def step(self, seen: Observation) -> Command | None:
        if seen.arm.wrench is None:
            raise Failed("This arm has no force reading, so it cannot insert. Use one that has.")
        if not seen.holding:
            raise Failed("The gripper holds no plug. Put one in it.")
        if self.phase is Phase.SEATED:
            return None
        try:
            command = self._act(seen, seen.arm.wrench[:3])
        except Failed as error:
            if self.phase in (Phase.APPROACH, Phase.RETREAT):
                raise
            again = isinstance(error, Missed) and self.attempt < self._step.attempts
            self.attempt += again
            self._failure, self.failed_in = str(error), None if again else self.phase
            self._enter(Phase.APPROACH if again else Phase.RETREAT, seen)
            self._travel = self._to_start(self.phase)
            command = Command(seen.arm.base_from_tool, COMPLIANT)  # takes the load off
        self.doing = self._travel.doing if self.phase is Phase.APPROACH else self.phase
        return command or self.step(seen)

    def _act(self, seen: Observation, force: Array) -> Command | None:
        """A command, or None on entering the next phase."""
        if self.phase not in (Phase.APPROACH, Phase.RETREAT):
            self._check_limits(seen, force)
        if self.phase in (Phase.CONTACT, Phase.SPIRAL, Phase.INSERT, Phase.CONFIRM):
            self._touch.feel(seen.arm.base_from_tool, force)
        match self.phase:
            case Phase.APPROACH:
                command, then = self._travel.step(seen), Phase.SERVO
            case Phase.SERVO:
                self._unloaded.append(force)
                command, then = self._alignment.step(seen), Phase.CONTACT
            case Phase.CONTACT:
                command, then = self._descend(), Phase.SPIRAL
            case Phase.SPIRAL:
                command, then = self._search(), Phase.INSERT
            case Phase.INSERT:
                command, then = self._push(), Phase.CONFIRM
            case Phase.CONFIRM:
                command, then = self._tug(seen.arm.time - self._entered), Phase.SEATED
            case _:
                if command := self._travel.step(seen):
                    return command
                raise Failed(self._failure)
        if command is None:
            self._enter(then, seen)
        return command

    def _enter(self, phase: Phase, seen: Observation) -> None:
        self.phase, self._entered = phase, seen.arm.time
        match phase:
            case Phase.SERVO:
                # The other side next time: an error of sight may be just what carried the plug past the rim.
                self._landing = np.array([0, RIM * (-1) ** self.attempt])
                self._alignment = Alignment(self._spotter, np.append(self._landing, -HOVER), seen)
            case Phase.CONTACT:
                no_load = np.mean(self._unloaded, axis=0)
                self._touch = Touch(self._alignment.base_from_socket, seen.arm.base_from_tool, no_load)
                self._touch.target[:2] = self._landing
            case Phase.SPIRAL:
                self._face = self._touch.place[2]
                self._spiral = spiral(self._landing, self._step.search_radius)
            case Phase.INSERT:
                self._touch.target[:2] = self._touch.place[:2]
            case Phase.CONFIRM:
                self._sideways = [self._touch.place[1]]

    def _check_limits(self, seen: Observation, force: Array) -> None:
        if (newtons := np.linalg.norm(force)) > self._step.force_limit:
            raise Failed(f"The plug met {newtons:.0f} N, more than this job allows. Clear its way to the socket.")
        if seen.arm.time - self._entered > TIME_LIMITS.get(self.phase, np.inf):
            raise Missed(f"{self.phase} took too long. Check that the plug and the socket are clean and straight.")

    def _descend(self) -> Command | None:
        if self._touch.pressing > TOUCHED:
            return None
        if self._touch.place[2] > MISSED_RIM:
            raise Missed("The plug did not touch the socket where the camera saw it. Check the camera's mount.")
        return self._touch.press(self._step.search_force, TOUCH_SPEED)

    def _search(self) -> Command | None:
        if self._drop > DROPPED:
            return None
        if (point := next(self._spiral, None)) is None:
            raise Missed("The plug did not find the socket's opening. Check that the socket is empty and undamaged.")
        self._touch.target[:2] = point
        return self._touch.press(self._step.search_force, SLIDE_SPEED)

    def _push(self) -> Command | None:
        if self._drop > self._step.depth + DEPTH_TOLERANCE:
            raise Missed("The plug went down further than the socket is deep. Check that the socket is firmly fixed.")
        if self._touch.pressing > 0.9 * self._step.seat_force and self._home:
            return None
        if self._touch.pressing > 0.9 * self._step.seat_force and self._touch.still:
            short = (self._step.depth - self._drop) * 1000
            raise Missed(f"The plug stopped {short:.1f} mm short of seated. Clear what blocks the socket.")
        landing = self._touch.target[2] - self._face > self._step.depth - LANDING and self._touch.pressing < TOUCHED
        return self._touch.press(self._step.seat_force, TOUCH_SPEED if landing else SLIDE_SPEED)

    def _tug(self, seconds: float) -> Command | None:
        """A plug that has dropped beside its socket can be as deep as a seated one, but it slides."""
        self._sideways.append(self._touch.place[1])
        if np.ptp(self._sideways) > MOST_PLAY or not self._home:
            raise Missed("The plug is not held by the socket. Check that they are a pair, and the camera's mount.")
        if seconds >= TUG_TIME:
            return None
        self._touch.target[1] = self._sideways[0] + TUG * np.sin(2 * np.pi * seconds / TUG_TIME)
        return self._touch.press(self._step.search_force, SLIDE_SPEED)

    @property
    def _drop(self) -> float:
        return float(self._touch.place[2] - self._face)

    @property
    def _home(self) -> bool:
        return abs(self._drop - self._step.depth) <= DEPTH_TOLERANCE

    def _to_start(self, phase: Phase) -> Travel:
        return Travel(self._rig, pointing_down(self._step.start), phase)
