"""The sequencer of an insertion.

The plug lands a little off centre on purpose, on the socket's rim. That measures the height of the face by touch, so
"seated" rests on a measured depth. It also tells where along its line of sight the camera saw the socket.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator
from dataclasses import replace
from enum import StrEnum

import numpy as np

from core.arrays import Array
from core.geometry import Pose
from core.motion.activity import Activity, Command, Failed, Needs, Observation
from core.motion.causes import MotionCause
from core.motion.cell_layout import CalibratedCell
from core.motion.force_control import (
    CONTACT_FORCE_N,
    CONTACT_SPEED_M_S,
    HOVER_HEIGHT_M,
    MATING_STIFFNESS,
    RIM_OFFSET_M,
    TARE_TICKS,
    ForceController,
    measured_force,
    spiral,
)
from core.motion.insertion.alignment import Alignment, NotSeen, Retryable
from core.motion.insertion.parameters import InsertionParameters
from core.motion.insertion.socket_detector import SocketDetector
from core.motion.insertion.withdrawal import IN_CONTACT, above_sockets, in_contact
from core.motion.travel import COMPLIANT, Travel

# From the start, in the tool's frame: behind where the plug was, from one side, and last from where depth can see.
VIEWPOINTS_M = (0, -0.05, -0.06), (0.03, 0.03, 0), (0, 0, -0.06)
COLLISION_FORCE_N = 5.0  # in what should be free air
INSERT_SPEED_M_S = 0.014
SLOWDOWN_M = 0.0005  # before the bottom, the target slows to the contact speed
MAX_RIM_DEPTH_M = 0.003  # below where the face was seen
ENTRY_DEPTH_M = 0.001  # below the rim, at which the plug has found the opening
DEPTH_TOLERANCE_M = 0.0003
SEATED_FORCE_SHARE = 0.85  # of the seating force
CHECK_AMPLITUDE_M, CHECK_PERIOD_S = 0.002, 0.4  # of the target, to each side
CHECK_LAGS_S = np.array([0.1, 0])  # of x and y, so that the plug is pushed along one while it is free in the other
PLAY_TOLERANCE_M = 0.0004


class Phase(StrEnum):
    APPROACH = "Moving to the start"
    LOOK = "Rising to look for the socket"
    SERVO = "Aligning by camera"
    CONTACT = "Descending to contact"
    SPIRAL = "Spiral search"
    INSERT = "Inserting"
    CONFIRM = "Checking the seating"
    RELEASE = "Letting go"
    LEAVE = "Leaving the plug seated"
    SEATED = "Seated"
    RETREAT = "Backing away"


TRAVELLING = Phase.APPROACH, Phase.LOOK, Phase.LEAVE, Phase.RETREAT
FORCE_CONTROLLED = Phase.CONTACT, Phase.SPIRAL, Phase.INSERT, Phase.CONFIRM
# Travel and alignment keep their own limits of time, and the spiral's is its radius.
TIMEOUTS_S = {Phase.CONTACT: 2.0, Phase.INSERT: 4.0}
RELEASE_TIMEOUT_S = 3.0

WAS_DROPPED = "The plug was dropped. Find it, and put a plug in the gripper.", MotionCause.DROPPED


class Insertion(Activity):
    """Ends with the plug seated, or else backs away to the start with the plug still held, and raises `Failed`.

    With no detector it is blind, and searches where the socket was shown. `speed_scale` slows all motion in contact.
    """

    needs = Needs(force_control=True)

    # Each is set on entering the phase that first needs it.
    _move: Activity
    _failure: Failed
    _landing: Array
    _face: float
    _spiral: Iterator[Array]
    _lateral: list[Array]
    controller: ForceController

    def __init__(
        self,
        parameters: InsertionParameters,
        calibrated: CalibratedCell,
        detector: SocketDetector | None,
        speed_scale: float = 1.0,
    ) -> None:
        self.analysis = self._detector = detector
        self._parameters, self._calibrated, self._speed_scale = (
            parameters,
            above_sockets(calibrated, [parameters]),
            speed_scale,
        )
        self._tare: deque[Array] = deque(maxlen=TARE_TICKS)
        self._entered: float | None = None
        self._viewpoints_tried = 0
        self.phase = Phase.APPROACH
        self.doing = self.phase
        self.attempt = 1
        self.mating_force = 0.0  # the most that the plug met on its way in
        self.camera_delay: float | None = None  # beyond what its stamps allow for, as the last alignment found it
        self.seated_at: float | None = None  # the time of the verdict

    @property
    def wants_frames(self) -> bool:
        return self.phase is Phase.SERVO and self._detector is not None

    def step(self, seen: Observation) -> Command | None:
        force = measured_force(seen)
        if self._entered is None:
            self._begin(seen)
        if self.phase is Phase.SEATED:
            return None
        try:
            command = self._act(seen, force)
        except Failed as error:
            if self.phase in TRAVELLING or self.phase is Phase.RELEASE:
                raise
            self._enter(self._after(error), seen)
            command = Command(seen.arm.base_from_tool, COMPLIANT)  # takes the load off
        self.doing = self._move.doing if self.phase in TRAVELLING else self.phase
        return command or self.step(seen)

    def _begin(self, seen: Observation) -> None:
        if in_contact(self._calibrated, [self._parameters], seen.arm.base_from_tool):
            raise Failed(IN_CONTACT, MotionCause.IN_CONTACT)
        if not seen.holding:
            raise Failed("The gripper is empty. Put a plug in it.", MotionCause.GRIPPER_EMPTY)
        self._enter(Phase.APPROACH, seen)

    def _act(self, seen: Observation, force: Array) -> Command | None:
        """A command, or None on entering the next phase."""
        self._check(seen)
        if self.phase in FORCE_CONTROLLED:
            self.controller.update(seen.arm.base_from_tool, force)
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
                command, then = self._check_seating(seen), Phase.RELEASE if self._parameters.release else Phase.SEATED
            case Phase.RELEASE:
                command, then = self._release(seen), Phase.LEAVE
            case Phase.LEAVE:
                command, then = self._move.step(seen), Phase.SEATED
            case _:
                if command := self._move.step(seen):
                    return command
                raise self._failure
        if command is None:
            self._enter(then, seen)
        return command

    def _after(self, error: Failed) -> Phase:
        if isinstance(error, NotSeen) and self._viewpoints_tried < len(VIEWPOINTS_M):
            return Phase.LOOK
        if isinstance(error, Retryable) and self.attempt < self._parameters.attempts:
            self.attempt += 1
            return Phase.APPROACH
        self._failure = error
        return Phase.RETREAT

    def _enter(self, phase: Phase, seen: Observation) -> None:
        self.phase, self._entered = phase, seen.arm.time
        parameters, pose = self._parameters, seen.arm.base_from_tool
        match phase:
            case Phase.APPROACH | Phase.RETREAT:
                self._move, self._viewpoints_tried = Travel(self._calibrated, parameters.base_from_start, phase), 0
            case Phase.LOOK:
                elsewhere = parameters.base_from_start @ Pose.from_translation(VIEWPOINTS_M[self._viewpoints_tried])
                self._move, self._viewpoints_tried = (
                    Travel(self._calibrated, elsewhere, phase),
                    self._viewpoints_tried + 1,
                )
            case Phase.SERVO:
                # The other side next time: an error of vision may be just what carried the plug past the rim.
                self._landing = np.array([0, RIM_OFFSET_M * (-1) ** self.attempt])
                self._move = self._approach_to(np.append(self._landing, -HOVER_HEIGHT_M), seen)
                self._tare.clear()
            case Phase.CONTACT:
                entry = self._move.base_from_entry if isinstance(self._move, Alignment) else parameters.base_from_entry
                self.camera_delay = self._move.delay if isinstance(self._move, Alignment) else None
                self.controller = ForceController(entry, pose, np.mean(self._tare, axis=0))
                self.controller.target[:2] = self._landing
            case Phase.SPIRAL:
                self._face = self.controller.position[2]
                slant = self._move.line_of_sight[:2] if isinstance(self._move, Alignment) else np.zeros(2)
                self._spiral = spiral(self._landing, self._face * slant, parameters.search_radius, self._speed_scale)
            case Phase.INSERT:
                self.mating_force = 0.0
            case Phase.CONFIRM:
                self._lateral = [self.controller.position[:2]]
            case Phase.LEAVE:
                above = np.append(pose.translation[:2], parameters.base_from_start.translation[2])
                self._move = Travel(self._calibrated, Pose(pose.rotation, above), phase)

    def _approach_to(self, hover: Array, seen: Observation) -> Activity:
        if self._detector:
            return Alignment(self._detector, hover, seen)
        straight_down = replace(self._calibrated, free_height=-np.inf, crossing_height=-np.inf)
        return Travel(straight_down, self._parameters.base_from_entry @ Pose.from_translation(hover))

    def _check(self, seen: Observation) -> None:
        if not seen.holding and self.seated_at is None and self.phase is not Phase.RETREAT:
            if self.phase not in TRAVELLING:
                raise Failed(*WAS_DROPPED)
            self._failure, self.phase = Failed(*WAS_DROPPED), Phase.RETREAT  # it is on a safe way
        if self.phase in FORCE_CONTROLLED and (force_n := seen.arm.force_n) > self._parameters.force_limit:
            raise Retryable(
                f"The plug met {force_n:.0f} N, more than this job allows. Clear its way to the socket.",
                MotionCause.INSERTION_FORCE,
            )
        if self._seconds(seen) * self._speed_scale > TIMEOUTS_S.get(self.phase, np.inf):
            raise Retryable(
                f"{self.phase} took too long. Check that the plug and the socket are clean and straight.",
                MotionCause.JAMMED,
            )

    def _align(self, seen: Observation, force: Array) -> Command | None:
        """The force is zeroed on the way, by its last readings in free air."""
        if self._tare and np.linalg.norm(force - np.mean(self._tare, axis=0)) > COLLISION_FORCE_N:
            raise Failed(
                "The plug met something above the socket. Check that the socket is empty and its way clear.",
                MotionCause.COLLISION,
            )
        self._tare.append(force)
        return self._move.step(seen)

    def _descend(self) -> Command | None:
        if self.controller.axial_force > CONTACT_FORCE_N:
            return None
        if self.controller.position[2] > MAX_RIM_DEPTH_M:
            raise Retryable(
                "The plug did not touch the socket where it should be. Check the socket and the camera's mount.",
                MotionCause.RIM_MISSED,
            )
        return self.controller.press(self._parameters.search_force, CONTACT_SPEED_M_S * self._speed_scale)

    def _search(self) -> Command | None:
        if self.depth > ENTRY_DEPTH_M:
            return None
        if (point := next(self._spiral, None)) is None:
            raise Retryable(
                "The plug did not find the socket's opening. Check that the socket is empty and undamaged.",
                MotionCause.SEARCH_FAILED,
            )
        self.controller.target[:2] = point
        return self.controller.press(self._parameters.search_force, CONTACT_SPEED_M_S * self._speed_scale)

    def _push(self) -> Command | None:
        controller, parameters = self.controller, self._parameters
        if self.depth > parameters.depth + DEPTH_TOLERANCE_M:
            raise Retryable(
                "The plug went down further than the socket is deep. Check that the socket is firmly fixed.",
                MotionCause.NOT_SEATED,
            )
        pressed = controller.axial_force > SEATED_FORCE_SHARE * parameters.seat_force
        if pressed and self._at_depth:
            if controller.square():
                return None
        elif pressed and controller.stalled:
            short = (parameters.depth - self.depth) * 1000
            raise Retryable(
                f"The socket is blocked: the plug stopped {short:.1f} mm short of seated. Clear it.", MotionCause.JAMMED
            )
        if self.depth < parameters.depth - SLOWDOWN_M:
            self.mating_force = max(self.mating_force, controller.axial_force)
        controller.target[:2] = controller.position[:2]  # the socket's walls lead it now
        landing = (
            controller.target[2] - self._face > parameters.depth - SLOWDOWN_M
            and controller.axial_force < CONTACT_FORCE_N
        )
        return controller.press(
            parameters.seat_force,
            (CONTACT_SPEED_M_S if landing else INSERT_SPEED_M_S) * self._speed_scale,
            MATING_STIFFNESS,
        )

    def _check_seating(self, seen: Observation) -> Command | None:
        """A plug that has dropped beside its socket can be as deep as a seated one, but it slides.

        So does one that is narrower than the socket.
        """
        self._lateral.append(self.controller.position[:2])
        play = np.array([np.inf if self._parameters.play_x is None else self._parameters.play_x, self._parameters.play])
        if np.any(np.ptp(self._lateral, axis=0) > play + PLAY_TOLERANCE_M) or not self._at_depth:
            raise Retryable(
                "The plug is not held by the socket. Check that they are a pair, and the camera's mount.",
                MotionCause.NOT_SEATED,
            )
        if (seconds := self._seconds(seen)) >= CHECK_PERIOD_S + CHECK_LAGS_S.max():
            self.seated_at = seen.arm.time
            return None
        angles = 2 * np.pi * ((seconds - CHECK_LAGS_S) / CHECK_PERIOD_S).clip(0, 1)
        self.controller.target[:2] = self._lateral[0] + CHECK_AMPLITUDE_M * np.sin(angles)
        return self.controller.press(self._parameters.search_force, INSERT_SPEED_M_S, MATING_STIFFNESS)

    def _release(self, seen: Observation) -> Command | None:
        if not seen.holding:
            return None
        if self._seconds(seen) > RELEASE_TIMEOUT_S:
            raise Failed(
                "The plug is seated, but the gripper did not let go. Check the gripper, then recover.",
                MotionCause.RELEASE_FAILED,
            )
        self.controller.target[:2] = self.controller.position[:2]
        return replace(self.controller.press(CONTACT_FORCE_N, INSERT_SPEED_M_S, MATING_STIFFNESS), grip=False)

    def _seconds(self, seen: Observation) -> float:
        """In this phase."""
        return seen.arm.time - (self._entered or 0.0)

    @property
    def depth(self) -> float:
        """Of the plug below the rim, once it has touched that.

        On a tilted socket it touches the rim early, at the highest point. The landmarks tell how wide the rim is.
        """
        rim = np.reshape(self._parameters.landmarks, (-1, 3))
        now, demonstrated = (
            np.abs(np.cross((*tilt, 0), rim)[:, 2]).max(initial=0)
            for tilt in (self.controller.tilt, self._parameters.tilt)
        )
        return float(self.controller.position[2] - self._face - now + demonstrated)

    @property
    def base_from_socket(self) -> Pose:
        """Of the TCP on the socket's face, straight above where it is seated."""
        return self.controller.base_from_entry @ Pose.from_translation((*self.controller.position[:2], self._face))

    @property
    def _at_depth(self) -> bool:
        return abs(self.depth - self._parameters.depth) <= DEPTH_TOLERANCE_M
