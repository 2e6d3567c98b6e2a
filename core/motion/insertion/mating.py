"""An insertion from just above the socket until the seat is proved: all that is done by touch.

The plug lands a little off centre on purpose, on the socket's rim. That measures the height of the face by touch, so
"seated" rests on a measured depth. It also tells where along its line of sight the camera saw the socket.
"""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from core.arrays import Array, Image
from core.geometry import Pose
from core.motion.activity import PERIOD_S, Command, Failed
from core.motion.causes import MotionCause
from core.motion.cell_layout import CellLayout
from core.motion.force_control import (
    CONTACT_FORCE_N,
    CONTACT_SPEED_M_S,
    MATING_STIFFNESS,
    ForceController,
    measured_wrench,
    spiral,
)
from core.motion.insertion.alignment import FRAME_TIMEOUT_S, MAX_DELAY_S, Retryable
from core.motion.insertion.force_curve import PITCH_M, Envelope, ForceCurve
from core.motion.insertion.parameters import InsertionParameters
from core.motion.insertion.phases import Phase
from core.motion.script import Script, Ticks

INSERT_SPEED_M_S, BOTTOMING_SPEED_M_S = 0.014, 0.005
SLOWDOWN_M = 0.001  # before the bottom
MAX_RIM_DEPTH_M = 0.003  # below where the face was seen
ENTRY_DEPTH_M = 0.001  # below the rim, at which the plug has found the opening
DEPTH_TOLERANCE_M = 0.0003
BOTTOM_ZONE_M = 0.0005  # before the bottom, where a force may be the bottom's, and so is no part of the curve
BREAKAWAY_M = 0.00015  # a force counts as overcome once the plug has gone this much further
MARGIN_N = 6.0  # above the most that the plug has overcome: a bottom bears that, and sliding contacts or fingers do not
PRESSED_WITHIN_N = 1.5
UNKNOWN_RISE_N = 25.0  # that is allowed for while there is no curve yet
OVERLOAD_N = 20.0  # above the force that is asked for
CHECK_AMPLITUDE_M, CHECK_PERIOD_S = 0.002, 0.4  # of the target, to each side
CHECK_LAGS_S = np.array([0.1, 0])  # of x and y, so that the plug is pushed along one while it is free in the other
PLAY_TOLERANCE_M = 0.0004
PULL_SPEED_M_S, MAX_BACKLASH_M, UNLOADING_TICKS = 0.025, 0.0006, 10  # of the pull test
TIMEOUTS_S = {Phase.CONTACT: 2.0, Phase.INSERT: 5.0, Phase.CONFIRM: 3.0}  # the spiral's limit is its radius

WAS_DROPPED = "The plug was dropped. Find it, and put a plug in the gripper.", MotionCause.DROPPED
NOT_HELD = "The plug is not held by the socket. Check that they are a pair, and the camera's mount."


class Mating(Script):
    """Ends with the plug seated and still held, or raises `Failed` where the plug is.

    The controller's target is where to land. `slant` is the x and y of the line of sight to the socket, for a z of 1.
    `has_slipped` judges a picture of the seated plug. `speed_scale` slows all motion.
    """

    def __init__(
        self,
        layout: CellLayout,
        parameters: InsertionParameters,
        controller: ForceController,
        slant: Array,
        has_slipped: Callable[[Image], bool] | None = None,
        speed_scale: float = 1.0,
    ) -> None:
        super().__init__(layout)
        self._parameters, self._slant, self._has_slipped, self._scale = parameters, slant, has_slipped, speed_scale
        self.envelope = Envelope(parameters.curve) if parameters.curve else None
        self._face, self._tilt_at_touch = 0.0, np.zeros(2)
        self._entered = 0.0
        self._last_point: tuple[float, float] | None = None  # depth and force, where the pressing ended
        self.controller, self.curve, self.phase = controller, ForceCurve(), Phase.CONTACT

    @property
    def wants_frames(self) -> bool:
        return bool(self._has_slipped) and self.phase is Phase.CONFIRM and self._seconds > CHECK_PERIOD_S

    @property
    def depth(self) -> float:
        """Of the plug below the rim, once it has touched that.

        On a tilted socket it touches the rim early, at the highest point. The landmarks tell how wide the rim is.
        """
        rim = np.reshape(self._parameters.landmarks, (-1, 3))
        now, demonstrated = (
            np.abs(rim[:, 1] * about_x - rim[:, 0] * about_y).max(initial=0)
            for about_x, about_y in (self.tilt, self._parameters.tilt)
        )
        return float(self.controller.position[2] - self._face - now + demonstrated)

    @property
    def tilt(self) -> Array:
        """About x and y, since the plug touched the rim."""
        return self.controller.tilt - self._tilt_at_touch

    @property
    def mating_force(self) -> float:
        """The most that the plug met on its way in."""
        return self.curve.peak(self._parameters.depth - BOTTOM_ZONE_M)

    @property
    def points(self) -> list[tuple[float, float]]:
        """Depth and force, as far as the plug came."""
        if not self._last_point:
            return []
        return [*((PITCH_M * n, float(force)) for n, force in enumerate(self.forces)), self._last_point]

    @property
    def forces(self) -> Array:
        """Its curve's samples, short of whatever stopped the plug."""
        return self.curve.sampled(self._last_point[0] - BOTTOM_ZONE_M) if self._last_point else np.zeros(0)

    @property
    def base_from_socket(self) -> Pose:
        """Of the TCP on the socket's face, straight above where it is seated."""
        return self.controller.base_from_entry @ Pose.from_translation((*self.controller.position[:2], self._face))

    def run(self) -> Ticks[None]:
        yield from self._land()
        yield from self._search()
        yield from self._press_home()
        self._enter(Phase.CONFIRM)
        yield from self._check_play()
        self._check_curve()
        yield from self._look_again()
        if self._parameters.latches:
            yield from self._pull_test()

    def _land(self) -> Ticks[None]:
        controller, force = self.controller, self._parameters.search_force
        self._enter(Phase.CONTACT)
        while controller.axial_force < CONTACT_FORCE_N:
            if controller.position[2] > MAX_RIM_DEPTH_M:
                message = (
                    "The plug did not touch the socket where it should be. Check the socket and the camera's mount."
                )
                raise Retryable(message, MotionCause.RIM_MISSED)
            yield from self._tick(controller.approach(force, CONTACT_SPEED_M_S * self._scale), force)
        controller.land()
        self._face, self._tilt_at_touch = controller.position[2], controller.tilt

    def _search(self) -> Ticks[None]:
        controller, parameters = self.controller, self._parameters
        self._enter(Phase.SPIRAL)
        landing, force = controller.target[:2].copy(), parameters.search_force
        for point in spiral(landing, self._face * self._slant, parameters.search_radius, self._scale):
            if self.depth > ENTRY_DEPTH_M:
                return
            controller.target[:2] = point
            yield from self._tick(controller.press(force, CONTACT_SPEED_M_S * self._scale), force)
        message = "The plug did not find the socket's opening. Check that the socket is empty and undamaged."
        raise Retryable(message, MotionCause.SEARCH_FAILED)

    def _press_home(self) -> Ticks[None]:
        """It never presses much harder than the plug has needed so far, unless the curve says that more is due."""
        controller, home = self.controller, self._parameters.depth
        self._enter(Phase.INSERT)
        while (depth := self.depth) <= home + DEPTH_TOLERANCE_M:
            self.curve.add(depth, controller.axial_force)
            self._last_point = depth, controller.axial_force
            force = self.curve.peak(min(depth - BREAKAWAY_M, home - BOTTOM_ZONE_M)) + MARGIN_N
            if depth < home - BOTTOM_ZONE_M:
                force = self.envelope.allowed(depth, force) if self.envelope else force + UNKNOWN_RISE_N
            pressed = controller.axial_force > force - PRESSED_WITHIN_N
            if pressed and self._at_depth:
                if controller.square():
                    return
            elif pressed and controller.stalled:
                short = 1000 * (home - depth)
                message = f"The socket is blocked: the plug stopped {short:.1f} mm short of seated. Clear it."
                raise Retryable(message, MotionCause.JAMMED)
            controller.target[:2] = controller.position[:2]  # the socket's walls lead it now
            speed = INSERT_SPEED_M_S if depth < home - SLOWDOWN_M else BOTTOMING_SPEED_M_S
            yield from self._tick(controller.press(force, speed * self._scale, MATING_STIFFNESS), force)
        if self.mating_force < CONTACT_FORCE_N:
            raise Retryable(NOT_HELD, MotionCause.NOT_SEATED)
        raise Failed(  # where the plug now is in the fingers is not known, so there is no second attempt
            "The arm went on where the plug should have stopped. The plug slips in the fingers, or the socket gives "
            "way. Grip harder, and check the socket's fixture.",
            MotionCause.PLUG_SLIPPED,
        )

    def _check_play(self) -> Ticks[None]:
        """A plug that has dropped beside its socket can be as deep as a seated one, but it slides.

        So does one that is narrower than the socket.
        """
        controller, parameters = self.controller, self._parameters
        play = np.array([parameters.play_x, parameters.play])
        reached = [controller.position[:2]]
        for seconds in np.arange(0, CHECK_PERIOD_S + CHECK_LAGS_S.max(), PERIOD_S):
            angles = 2 * np.pi * ((seconds - CHECK_LAGS_S) / CHECK_PERIOD_S).clip(0, 1)
            controller.target[:2] = reached[0] + CHECK_AMPLITUDE_M * np.sin(angles)
            yield from self._tick(controller.press(parameters.search_force, INSERT_SPEED_M_S, MATING_STIFFNESS))
            reached.append(controller.position[:2])
            if np.any(np.ptp(reached, axis=0) > play + PLAY_TOLERANCE_M) or not self._at_depth:
                raise Retryable(NOT_HELD, MotionCause.NOT_SEATED)

    def _check_curve(self) -> None:
        if (envelope := self.envelope) and (at := envelope.breach(forces := self.forces)) is not None:
            raise Failed(
                f"At {1000 * envelope.depths[at]:.1f} mm the plug met {forces[at]:.0f} N, and should have met "
                f"{max(envelope.low[at], 0):.0f} to {envelope.high[at]:.0f} N. Check its contacts and the socket's.",
                MotionCause.OUTSIDE_ENVELOPE,
            )

    def _look_again(self) -> Ticks[None]:
        while self._has_slipped:
            if (newest := self.seen.frame_result) and newest.frame.time > self._entered + MAX_DELAY_S:
                if not self._has_slipped(newest.frame.image):
                    return
                message = "The camera does not see the plug where it was in the fingers. Grip harder."
                raise Failed(message, MotionCause.PLUG_SLIPPED)
            if self._seconds > CHECK_PERIOD_S + FRAME_TIMEOUT_S:
                raise Failed("No picture came of the seated plug. Check the camera's cable.", MotionCause.NO_FRAME)
            yield from self._tick(self.resting())

    def _pull_test(self) -> Ticks[None]:
        """Harder than the contacts alone could hold."""
        controller, force, start = self.controller, self.mating_force + MARGIN_N, self.depth
        while controller.axial_force > PRESSED_WITHIN_N - force:
            if self.depth < start - MAX_BACKLASH_M:
                message = "The plug came out when it was pulled, so it has not latched. Check its latch."
                raise Failed(message, MotionCause.NOT_LATCHED)
            yield from self._tick(controller.press(-force, PULL_SPEED_M_S, MATING_STIFFNESS))
        for _ in range(UNLOADING_TICKS):
            yield from self._tick(self.resting())

    def resting(self) -> Command:
        """Lightly against the bottom."""
        self.controller.target[:2] = self.controller.position[:2]
        return self.controller.press(CONTACT_FORCE_N, INSERT_SPEED_M_S, MATING_STIFFNESS)

    def _tick(self, command: Command, asked: float = np.inf) -> Ticks[None]:
        """Send it, take the next reading, and hold that against the limits. `asked` is the axial force."""
        yield command
        controller, parameters = self.controller, self._parameters
        controller.update(self.here, measured_wrench(self.seen))
        if not self.seen.holding:
            raise Failed(*WAS_DROPPED)
        for value, limit, what in (
            (abs(controller.axial_force), min(parameters.axial_limit, asked + OVERLOAD_N), "{:.0f} N along its axis"),
            (controller.side_force, parameters.side_limit, "{:.0f} N from the side"),
            (controller.torque, parameters.torque_limit, "a torque of {:.1f} Nm"),
        ):
            if value > limit:
                message = f"The plug met {what.format(value)}, more than this job allows. Clear its way to the socket."
                raise Retryable(message, MotionCause.INSERTION_FORCE)
        if self._seconds * self._scale > TIMEOUTS_S.get(self.phase, np.inf):
            message = f"{self.phase} took too long. Check that the plug and the socket are clean and straight."
            raise Retryable(message, MotionCause.JAMMED)

    def _enter(self, phase: Phase) -> None:
        self.phase, self.doing, self._entered = phase, phase, self.seen.arm.time

    @property
    def _seconds(self) -> float:
        """In this phase."""
        return self.seen.arm.time - self._entered

    @property
    def _at_depth(self) -> bool:
        return abs(self.depth - self._parameters.depth) <= DEPTH_TOLERANCE_M
