"""The sequencer of an insertion.

The plug lands a little off centre on purpose, on the socket's rim. That measures the height of the face by touch, so
"seated" rests on a drop that was felt. It also tells where along its line of sight the camera saw the socket.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator
from dataclasses import replace
from enum import StrEnum

import numpy as np

from core.arrays import Array
from core.errors import BadInput
from core.geometry import Pose
from core.motion.activity import Activity, Command, Failed, Needs, Observation
from core.motion.calibrated_cell import CalibratedCell
from core.motion.force_control import HOVER, MATING, RIM, TARE_TICKS, TOUCH_SPEED, TOUCHED, ForceController, spiral
from core.motion.insertion.alignment import Alignment, Missed, Unseen
from core.motion.insertion.parameters import Insert
from core.motion.insertion.socket_detector import SocketDetector
from core.motion.insertion.withdrawal import IN_CONTACT, around, in_contact
from core.motion.travel import COMPLIANT, Travel

# From the start, in the tool's frame: behind where the plug was, from one side, and last from where depth can see.
LOOKS = (0, -0.05, -0.06), (0.03, 0.03, 0), (0, 0, -0.06)
BUMP = 5.0  # newtons, in what should be free air
SLIDE_SPEED = 0.014
LANDING = 0.0005  # before the bottom, the target slows to the speed of a touch
MISSED_RIM = 0.003  # below where the face was seen
DROPPED = 0.001
DEPTH_TOLERANCE = 0.0003
TUG, TUG_TIME = 0.002, 0.4  # of the target, to each side
LOOSE = 0.0004  # more play than was shown


class Phase(StrEnum):
    APPROACH = "Moving to the start"
    LOOK = "Rising to look for the socket"
    SERVO = "Aligning by sight"
    CONTACT = "Descending to touch"
    SPIRAL = "Searching by touch"
    INSERT = "Inserting"
    CONFIRM = "Confirming the seat"
    RELEASE = "Letting go"
    LEAVE = "Leaving the plug seated"
    SEATED = "Seated"
    RETREAT = "Backing away"


TRAVELLING = Phase.APPROACH, Phase.LOOK, Phase.LEAVE, Phase.RETREAT
TOUCHING = Phase.CONTACT, Phase.SPIRAL, Phase.INSERT, Phase.CONFIRM
# Travel and alignment keep their own limits of time, and the spiral's is its radius.
TIME_LIMITS = {Phase.CONTACT: 2.0, Phase.INSERT: 4.0}
RELEASE_TIME = 3.0

WAS_DROPPED = "The plug was dropped. Find it, and put a plug in the gripper."


class Insertion(Activity):
    """Ends with the plug seated, or else backs away to the start with the plug still held, and raises `Failed`.

    With no spotter it is blind, and searches where the socket was shown. `pace` slows all that is done by touch.
    """

    needs = Needs(force=True)

    # Each is set on entering the phase that first needs it.
    _move: Activity
    _landing: Array
    _face: float
    _spiral: Iterator[Array]
    _sideways: list[float]
    touch: ForceController

    def __init__(
        self, step: Insert, calibrated: CalibratedCell, spotter: SocketDetector | None, pace: float = 1.0
    ) -> None:
        if step.entry is None:
            raise BadInput(step.missing)
        self.analysis = self._spotter = spotter
        self._step, self._rig, self._pace = step, around(calibrated, [step]), pace
        self._unloaded: deque[Array] = deque(maxlen=TARE_TICKS)
        self._failure = ""
        self._entered: float | None = None
        self._looks = 0
        self.phase = Phase.APPROACH
        self.doing = self.phase
        self.attempt = 1
        self.mating_force = 0.0  # the most that the plug met on its way in
        self.seated_at: float | None = None  # the time of the verdict

    @property
    def looking(self) -> bool:
        return self.phase is Phase.SERVO and self._spotter is not None

    def step(self, seen: Observation) -> Command | None:
        if seen.arm.wrench is None:
            raise Failed("This arm has no force reading, so it cannot insert. Use one that has.")
        if self._entered is None:
            self._begin(seen)
        if self.phase is Phase.SEATED:
            return None
        try:
            command = self._act(seen, seen.arm.wrench[:3])
        except Failed as error:
            if self.phase in TRAVELLING or self.phase is Phase.RELEASE:
                raise
            self._enter(self._after(error), seen)
            command = Command(seen.arm.base_from_tool, COMPLIANT)  # takes the load off
        self.doing = self._move.doing if self.phase in TRAVELLING else self.phase
        return command or self.step(seen)

    def _begin(self, seen: Observation) -> None:
        if in_contact(self._rig, [self._step], seen.arm.base_from_tool):
            raise Failed(IN_CONTACT)
        if not seen.holding:
            raise Failed("The gripper is empty. Put a plug in it.")
        self._enter(Phase.APPROACH, seen)

    def _act(self, seen: Observation, force: Array) -> Command | None:
        """A command, or None on entering the next phase."""
        self._check(seen)
        if self.phase in TOUCHING:
            self.touch.feel(seen.arm.base_from_tool, force)
        match self.phase:
            case Phase.APPROACH | Phase.LOOK:
                command, then = self._move.step(seen), Phase.SERVO
            case Phase.SERVO:
                command, then = self._align(seen, force), Phase.CONTACT
            case Phase.CONTACT:
                command, then = self._descend(), Phase.SPIRAL
            case Phase.SPIRAL:
                command, then = self._search(), Phase.INSERT
            case Phase.INSERT:
                command, then = self._push(), Phase.CONFIRM
            case Phase.CONFIRM:
                command, then = self._tug(seen), Phase.RELEASE if self._step.release else Phase.SEATED
            case Phase.RELEASE:
                command, then = self._release(seen), Phase.LEAVE
            case Phase.LEAVE:
                command, then = self._move.step(seen), Phase.SEATED
            case _:
                if command := self._move.step(seen):
                    return command
                raise Failed(self._failure)
        if command is None:
            self._enter(then, seen)
        return command

    def _after(self, error: Failed) -> Phase:
        if isinstance(error, Unseen) and self._looks < len(LOOKS):
            return Phase.LOOK
        if isinstance(error, Missed) and self.attempt < self._step.attempts:
            self.attempt += 1
            return Phase.APPROACH
        self._failure = str(error)
        return Phase.RETREAT

    def _enter(self, phase: Phase, seen: Observation) -> None:
        self.phase, self._entered = phase, seen.arm.time
        step, pose = self._step, seen.arm.base_from_tool
        match phase:
            case Phase.APPROACH | Phase.RETREAT:
                self._move, self._looks = Travel(self._rig, step.base_from_start, phase), 0
            case Phase.LOOK:
                elsewhere = step.base_from_start @ Pose.from_translation(LOOKS[self._looks])
                self._move, self._looks = Travel(self._rig, elsewhere, phase), self._looks + 1
            case Phase.SERVO:
                # The other side next time: an error of sight may be just what carried the plug past the rim.
                self._landing = np.array([0, RIM * (-1) ** self.attempt])
                self._move = self._way_to(np.append(self._landing, -HOVER), seen)
                self._unloaded.clear()
            case Phase.CONTACT:
                entry = self._move.base_from_entry if isinstance(self._move, Alignment) else step.base_from_entry
                self.touch = ForceController(entry, pose, np.mean(self._unloaded, axis=0))
                self.touch.target[:2] = self._landing
            case Phase.SPIRAL:
                self._face = self.touch.place[2]
                slant = self._move.line_of_sight[:2] if isinstance(self._move, Alignment) else np.zeros(2)
                self._spiral = spiral(self._landing, self._face * slant, step.search_radius, self._pace)
            case Phase.INSERT:
                self.mating_force = 0.0
            case Phase.CONFIRM:
                self._sideways = [self.touch.place[1]]
            case Phase.LEAVE:
                above = np.append(pose.translation[:2], step.base_from_start.translation[2])
                self._move = Travel(self._rig, Pose(pose.rotation, above), phase)

    def _way_to(self, hover: Array, seen: Observation) -> Activity:
        if self._spotter:
            return Alignment(self._spotter, hover, seen)
        straight_down = replace(self._rig, free_height=-np.inf, crossing_height=-np.inf)
        return Travel(straight_down, self._step.base_from_entry @ Pose.from_translation(hover))

    def _check(self, seen: Observation) -> None:
        if not seen.holding and self.seated_at is None and self.phase is not Phase.RETREAT:
            if self.phase not in TRAVELLING:
                raise Failed(WAS_DROPPED)
            self._failure, self.phase = WAS_DROPPED, Phase.RETREAT  # it is on a safe way
        if self.phase in TOUCHING and (newtons := seen.arm.newtons) > self._step.force_limit:
            raise Missed(f"The plug met {newtons:.0f} N, more than this job allows. Clear its way to the socket.")
        if self._seconds(seen) * self._pace > TIME_LIMITS.get(self.phase, np.inf):
            raise Missed(f"{self.phase} took too long. Check that the plug and the socket are clean and straight.")

    def _align(self, seen: Observation, force: Array) -> Command | None:
        """The force is zeroed on the way, by its last readings in free air."""
        if self._unloaded and np.linalg.norm(force - np.mean(self._unloaded, axis=0)) > BUMP:
            raise Failed("The plug met something above the socket. Check that the socket is empty and its way clear.")
        self._unloaded.append(force)
        return self._move.step(seen)

    def _descend(self) -> Command | None:
        if self.touch.pressing > TOUCHED:
            return None
        if self.touch.place[2] > MISSED_RIM:
            raise Missed(
                "The plug did not touch the socket where it should be. Check the socket and the camera's mount."
            )
        return self.touch.press(self._step.search_force, TOUCH_SPEED * self._pace)

    def _search(self) -> Command | None:
        if self.drop > DROPPED:
            return None
        if (point := next(self._spiral, None)) is None:
            raise Missed("The plug did not find the socket's opening. Check that the socket is empty and undamaged.")
        self.touch.target[:2] = point
        return self.touch.press(self._step.search_force, TOUCH_SPEED * self._pace)

    def _push(self) -> Command | None:
        touch, step = self.touch, self._step
        if self.drop > step.depth + DEPTH_TOLERANCE:
            raise Missed("The plug went down further than the socket is deep. Check that the socket is firmly fixed.")
        if touch.pressing > 0.85 * step.seat_force and self._home:
            return None
        if touch.pressing > 0.85 * step.seat_force and touch.still:
            short = (step.depth - self.drop) * 1000
            raise Missed(f"The socket is blocked: the plug stopped {short:.1f} mm short of seated. Clear it.")
        if self.drop < step.depth - LANDING:
            self.mating_force = max(self.mating_force, touch.pressing)
        touch.target[:2] = touch.place[:2]  # the socket's walls lead it now
        landing = touch.target[2] - self._face > step.depth - LANDING and touch.pressing < TOUCHED
        return touch.press(step.seat_force, (TOUCH_SPEED if landing else SLIDE_SPEED) * self._pace, MATING)

    def _tug(self, seen: Observation) -> Command | None:
        """A plug that has dropped beside its socket can be as deep as a seated one, but it slides."""
        self._sideways.append(self.touch.place[1])
        if np.ptp(self._sideways) > self._step.play + LOOSE or not self._home:
            raise Missed("The plug is not held by the socket. Check that they are a pair, and the camera's mount.")
        if (seconds := self._seconds(seen)) >= TUG_TIME:
            self.seated_at = seen.arm.time
            return None
        self.touch.target[1] = self._sideways[0] + TUG * np.sin(2 * np.pi * seconds / TUG_TIME)
        return self.touch.press(self._step.search_force, SLIDE_SPEED, MATING)

    def _release(self, seen: Observation) -> Command | None:
        if not seen.holding:
            return None
        if self._seconds(seen) > RELEASE_TIME:
            raise Failed("The plug is seated, but the gripper did not let go. Check the gripper, then press Recover.")
        self.touch.target[:2] = self.touch.place[:2]
        return replace(self.touch.press(TOUCHED, SLIDE_SPEED, MATING), grip=False)

    def _seconds(self, seen: Observation) -> float:
        """In this phase."""
        return seen.arm.time - (self._entered or 0.0)

    @property
    def drop(self) -> float:
        """From the rim, once the plug has touched it."""
        return float(self.touch.place[2] - self._face)

    @property
    def _home(self) -> bool:
        return abs(self.drop - self._step.depth) <= DEPTH_TOLERANCE
