"""The sequencer of an insertion: approach, servo, mate and let go, or else back away and try again."""

from __future__ import annotations

from collections import deque
from dataclasses import replace

import numpy as np

from core.arrays import Array
from core.geometry import Pose
from core.motion.activity import Activity, Command, Failed, Needs
from core.motion.causes import MotionCause
from core.motion.cell_layout import CalibratedCell
from core.motion.force_control import HOVER_HEIGHT_M, RIM_OFFSET_M, TARE_TICKS, ForceController, measured_wrench
from core.motion.insertion.alignment import Alignment, NotSeen, Retryable
from core.motion.insertion.mating import WAS_DROPPED, Mating
from core.motion.insertion.parameters import InsertionParameters
from core.motion.insertion.phases import Phase
from core.motion.insertion.socket_detector import SocketDetector
from core.motion.insertion.withdrawal import IN_CONTACT, above_sockets, in_contact, recovery
from core.motion.script import Script, Ticks
from core.motion.travel import COMPLIANT, Travel

# From the start, in the tool's frame: behind where the plug was, from one side, and last from where depth can see.
VIEWPOINTS_M = (0, -0.05, -0.06), (0.03, 0.03, 0), (0, 0, -0.06)
COLLISION_FORCE_N = 5.0  # in what should be free air
UNLOADING_TICKS = 5
RELEASE_TIMEOUT_S = 3.0
LEFT_LATCHED = "It has latched, so it was left in the socket."


class Insertion(Script):
    """Ends with the plug seated, or else backs away to the start and raises `Failed`.

    After a failure the plug is still held, unless it has latched. With no detector it is blind, and searches where the
    socket was demonstrated.
    """

    needs = Needs(force_control=True)

    def __init__(
        self, parameters: InsertionParameters, calibrated: CalibratedCell, detector: SocketDetector | None
    ) -> None:
        super().__init__(above_sockets(calibrated, [parameters]))
        self.analysis = self._detector = detector
        self._parameters = parameters
        self.phase = Phase.APPROACH
        self.doing = self.phase
        self.attempt = 1
        self.mating: Mating | None = None  # of the last attempt that came as far
        self.camera_delay: float | None = None  # beyond what its stamps allow for, as the last alignment found it
        self.seated_at: float | None = None  # the time of the verdict

    @property
    def wants_frames(self) -> bool:
        if self.phase is Phase.CONFIRM and self.mating:
            return self.mating.wants_frames
        return self.phase is Phase.SERVO and self._detector is not None

    def run(self) -> Ticks[None]:
        parameters = self._parameters
        measured_wrench(self.seen)
        if in_contact(self._layout, [parameters], self.here):
            raise Failed(IN_CONTACT, MotionCause.IN_CONTACT)
        if not self.seen.holding:
            raise Failed("The gripper is empty. Put a plug in it.", MotionCause.GRIPPER_EMPTY)
        while True:
            yield from self._travel(Phase.APPROACH, parameters.base_from_start)
            try:
                mating = yield from self._attempt()
                break
            except Failed as failure:
                if self.phase is Phase.LOOK:
                    raise
                yield from self._back_away(failure)
                self.attempt += 1
        self.seated_at = self.seen.arm.time
        if parameters.release:
            yield from self._release(mating)
            above = np.append(self.here.translation[:2], parameters.base_from_start.translation[2])
            yield from self._travel(Phase.LEAVE, Pose(self.here.rotation, above))
        self.phase = self.doing = Phase.SEATED

    def _attempt(self) -> Ticks[Mating]:
        # The other side next time: an error of vision may be just what carried the plug past the rim.
        hover = np.array([0, RIM_OFFSET_M * (-1) ** self.attempt, -HOVER_HEIGHT_M])
        entry, slant, has_slipped = self._parameters.base_from_entry, np.zeros(2), None
        if self._detector:
            aligned, tare = yield from self._align(self._detector, hover)
            entry, slant, has_slipped = aligned.base_from_entry, aligned.line_of_sight[:2], aligned.slip_test()
            self.camera_delay = aligned.delay
        else:
            straight_down = replace(self._layout, free_height=-np.inf, crossing_height=-np.inf)
            tare = yield from self._through_free_air(Travel(straight_down, entry @ Pose.from_translation(hover)))
        controller = ForceController(entry, self.here, tare)
        controller.target[:2] = hover[:2]
        self.mating = mating = Mating(self._layout, self._parameters, controller, slant, has_slipped)
        while command := mating.step(self.seen):
            self.phase = self.doing = mating.phase
            yield command
        return mating

    def _align(self, detector: SocketDetector, hover: Array) -> Ticks[tuple[Alignment, Array]]:
        viewpoints = deque(VIEWPOINTS_M)
        while True:
            alignment = Alignment(detector, hover, self.seen)
            try:
                return alignment, (yield from self._through_free_air(alignment))
            except NotSeen:
                if not viewpoints:
                    raise
            elsewhere = self._parameters.base_from_start @ Pose.from_translation(viewpoints.popleft())
            yield from self._travel(Phase.LOOK, elsewhere)

    def _through_free_air(self, move: Activity) -> Ticks[Array]:
        """It gives the tare: the mean of the last readings of the wrench."""
        self.phase = self.doing = Phase.SERVO
        readings = deque([measured_wrench(self.seen)], TARE_TICKS)
        while True:
            if not self.seen.holding:
                raise Failed(*WAS_DROPPED)
            wrench, tare = measured_wrench(self.seen), np.mean(readings, axis=0)
            if np.linalg.norm((wrench - tare)[:3]) > COLLISION_FORCE_N:
                message = "The plug met something above the socket. Check that the socket is empty and its way clear."
                raise Failed(message, MotionCause.COLLISION)
            readings.append(wrench)
            if not (command := move.step(self.seen)):
                return tare
            yield command

    def _back_away(self, failure: Failed) -> Ticks[None]:
        """It raises the failure, unless another attempt is due."""
        again = isinstance(failure, Retryable) and self.attempt < self._parameters.attempts
        self.phase = self.doing = Phase.APPROACH if again else Phase.RETREAT
        yield from [Command(self.here, COMPLIANT)] * UNLOADING_TICKS
        extraction = recovery(self._layout, [self._parameters])
        try:
            yield from self._run(extraction)
            if extraction.let_go or not again:
                yield from self._travel(Phase.RETREAT, self._parameters.base_from_start)
        except Failed as caught:
            raise Failed(f"{failure} {caught}", failure.cause) from caught
        if extraction.let_go or not again:
            raise Failed(f"{failure} {LEFT_LATCHED}", failure.cause) if extraction.let_go else failure

    def _release(self, mating: Mating) -> Ticks[None]:
        self.phase = self.doing = Phase.RELEASE
        deadline = self.seen.arm.time + RELEASE_TIMEOUT_S
        while self.seen.holding:
            if self.seen.arm.time > deadline:
                message = "The plug is seated, but the gripper did not let go. Check the gripper, then recover."
                raise Failed(message, MotionCause.RELEASE_FAILED)
            yield replace(mating.resting(), grip=False)
            mating.controller.update(self.here, measured_wrench(self.seen))

    def _travel(self, phase: Phase, goal: Pose) -> Ticks[None]:
        self.phase = phase
        yield from self._run(Travel(self._layout, goal, phase))

    def _run(self, move: Activity) -> Ticks[None]:
        """Unlike `perform`, it leaves the frames to the detector."""
        while command := move.step(self.seen):
            self.doing = move.doing
            yield command
