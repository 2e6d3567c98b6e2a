"""Learning an insertion from a plug that a technician has seated once."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable
from dataclasses import replace
from functools import cached_property

import numpy as np

from core.arrays import Array, Image
from core.calibration import View
from core.geometry import Pose
from core.imaging import Frame, Photo
from core.motion.activity import PERIOD_S, Command, Failed, Needs
from core.motion.causes import MotionCause
from core.motion.cell_layout import CalibratedCell, pointing_down, yaw_of
from core.motion.force_control import (
    CONTACT_FORCE_N,
    CONTACT_SPEED_M_S,
    HOVER_HEIGHT_M,
    MATING_STIFFNESS,
    RIM_OFFSET_M,
    TARE_TICKS,
    ForceController,
    measured_wrench,
)
from core.motion.insertion.alignment import MAX_DELAY_S
from core.motion.insertion.mating import Mating
from core.motion.insertion.parameters import InsertionParameters
from core.motion.insertion.plug_edges import exposed_edges
from core.motion.insertion.servo import displaced
from core.motion.insertion.withdrawal import UNLOADING_S, Withdrawal, above_sockets, recovery
from core.motion.jog import BALANCE_TIME_S, Freedrive
from core.motion.script import Script, Ticks
from core.motion.travel import Travel
from core.motion.viewing import Sweep, socket_sweep

HANDS_OFF_S, HANDS_OFF_TIMEOUT_S = 2.0, 30.0  # for which the arm must sense nobody
MAX_DRIFT_M, MAX_DRIFT_N = 0.0002, 3.0  # by which its readings may vary meanwhile
MAX_TILT_RAD = np.radians(3)
MIN_DEPTH_M, MAX_DEPTH_M = 0.0025, 0.03
COLUMN_HEIGHTS_M = np.geomspace(0.14, HOVER_HEIGHT_M, 16)  # of the photos from straight above the socket
FUNNEL_PHOTOS = 32  # from all round
SPEED_SCALE = 0.5
FIRST_PULL_N = 25.0  # while the plug is unknown: any latch bears this
BY_HAND_TIMEOUT_S = 60.0
EXPOSED_EVERY = 3  # of the photos, so many serve to find the plug's edges
PROBE_OFFSET_M, PROBE_TIME_S = 0.002, 0.8  # of the target, to find the walls round the seated plug


class Demonstration(Script):
    """Starts with the plug seated. It ends with the plug held above the socket, or left in it if it latches.

    It backs out, probes the rim, takes photos, and inserts again slowly. `learnt` then lacks only what a landmark model
    must add: see `with_goal_view`.
    """

    needs = Needs(force_control=True)

    def __init__(self, calibrated: CalibratedCell, ask_for_hand: Callable[[], object] = lambda: None) -> None:
        super().__init__(calibrated)
        self._ask_for_hand = ask_for_hand  # to draw the plug out
        self.calibrated = calibrated
        # For moves straight above the socket, which need not rise first.
        self._low = replace(calibrated, free_height=-np.inf, crossing_height=-np.inf)
        self.photos: list[Image] = []
        self.taken_from: list[Pose] = []  # base_from_tool at each exposure
        self._by_touch, self._seated_photo = InsertionParameters(), np.empty((0, 0, 3), np.uint8)

    @property
    def latched(self) -> bool:
        """Once it has ended: whether the plug was left in the socket."""
        return self._by_touch.latches

    @cached_property
    def learnt(self) -> InsertionParameters:
        """Once it has ended. This takes too long for the arm's thread."""
        camera, mount = self.calibrated.camera, self.calibrated.tool_from_camera
        exposed = exposed_edges(self.photos[::EXPOSED_EVERY], self._seated_photo, camera, mount)
        return InsertionParameters.model_validate(dict(self._by_touch) | {"exposed": exposed.round(6).tolist()})

    @property
    def views(self) -> list[View]:
        """The photos, posed in the base's frame."""
        return [
            View(Photo(f"{number:03}.png", image.copy), self.calibrated.base_from_camera(pose).inverse())
            for number, (image, pose) in enumerate(zip(self.photos, self.taken_from, strict=True), 1)
        ]

    def run(self) -> Ticks[None]:
        yield from self._await_hands_off()
        seated = _upright(self.here)
        if (seated.inverse() @ self.here).angle > MAX_TILT_RAD:
            raise _failed("The plug is not upright. Lay the socket level, and guide the plug straight down into it.")
        yield from self._unplug(seated.translation[2] + MAX_DEPTH_M + HOVER_HEIGHT_M)
        depth = yield from self._probe_rim(seated)
        rough = InsertionParameters(entry=seated @ Pose.from_translation((0, 0, -depth)), depth=depth)
        yield from self.perform(recovery(self.calibrated, [rough]), "Backing out")
        entry, raised = rough.base_from_entry, above_sockets(self.calibrated, [rough])
        yield from self._photograph(socket_sweep(raised, entry.translation, FUNNEL_PHOTOS, yaw_of(entry)))
        # The nearest last, and straight before the goal is probed, so that the arm's own error has no room to change.
        column = [entry @ Pose.from_translation((0, -RIM_OFFSET_M, -height)) for height in COLUMN_HEIGHTS_M]
        yield from self._photograph(Sweep(self._low, column, last=Travel(self._low, column[-1])))

        controller = yield from self._tared(entry, column[-1])
        mating = Mating(self.calibrated, rough, controller, np.zeros(2), speed_scale=SPEED_SCALE)
        try:
            yield from self.perform(mating, "Inserting again, slowly")
        except Failed as failure:
            if failure.cause is not MotionCause.PLUG_SLIPPED:
                raise
            message = "The arm went further than it was shown. Push the plug fully home, and grip it so it cannot slip."
            raise _failed(message) from failure
        depth, (tilt_x, tilt_y) = mating.depth, mating.tilt.round(6)
        centred, play = yield from self._probe_walls(controller)
        self._seated_photo = (yield from self.capture(_no_analysis)).frame.image
        learnt = InsertionParameters(
            entry=_upright(centred) @ Pose.from_translation((0, 0, -depth)),
            depth=round(depth, 6),
            play_x=play[0],
            play=play[1],
            tilt=(tilt_x, tilt_y),
            curve=tuple(mating.forces.round(1)),
            latches=True,  # until it has come out
        )
        extraction = recovery(self.calibrated, [learnt])
        yield from self.perform(extraction, "Pulling, to see whether the plug has latched")
        self._by_touch = learnt.model_copy(update={"latches": extraction.let_go})
        yield from self.perform(Travel(raised, learnt.base_from_start), "Backing out")

    def _unplug(self, height: float) -> Ticks[None]:
        """A plug that resists may be latched, so only a person may pull harder."""
        try:
            yield from self.perform(Withdrawal(height, FIRST_PULL_N), "Backing out")
            return
        except Failed:
            yield from self.wait(UNLOADING_S)
        freedrive, released, asked = Freedrive(), self.seen.arm.time, False
        while self.here.translation[2] < height:
            if (seconds := self.seen.arm.time - released) > BY_HAND_TIMEOUT_S:
                raise _failed("The plug was not drawn out by hand when that was asked for. Try again.")
            if seconds > BALANCE_TIME_S and not asked:
                self.doing = "The plug holds fast. Press its latch if it has one, and lift the arm 4 cm by hand"
                self._ask_for_hand()
                asked = True
            freedrive.hold()
            yield freedrive.step(self.seen) or self.rest()
        yield from self._await_hands_off()

    def _await_hands_off(self) -> Ticks[None]:
        self.doing = "Take your hands off the arm: it is about to move"
        readings: deque[Array] = deque(maxlen=round(HANDS_OFF_S / PERIOD_S))
        max_drift = np.repeat([MAX_DRIFT_M, MAX_DRIFT_N], 3)
        for _ in range(round(HANDS_OFF_TIMEOUT_S / PERIOD_S)):
            if not self.seen.holding:
                message = "The gripper is empty. Put a plug in it, and guide that into its socket."
                raise Failed(message, MotionCause.GRIPPER_EMPTY)
            readings.append(np.concatenate([self.here.translation, measured_wrench(self.seen)[:3]]))
            if len(readings) == readings.maxlen and np.all(np.ptp(readings, axis=0) < max_drift):
                return
            yield self.rest()
        raise _failed("The arm is still being touched. Take your hands off it, and try again.")

    def _probe_rim(self, seated: Pose) -> Ticks[float]:
        """How far above `seated` the plug meets the socket when it is off centre."""
        above = seated @ Pose.from_translation((0, -RIM_OFFSET_M, -MAX_DEPTH_M - HOVER_HEIGHT_M))
        yield from self.perform(Travel(self._low, above), "Probing the socket's rim")
        controller = yield from self._tared(seated, above)
        while controller.axial_force < CONTACT_FORCE_N:
            if controller.position[2] > -MIN_DEPTH_M:
                yield from self.perform(Withdrawal(above.translation[2]), "Backing out")
                raise _failed("The plug was not in a socket. Push it fully home, and try again.")
            yield controller.approach(2 * CONTACT_FORCE_N, CONTACT_SPEED_M_S * SPEED_SCALE)
            controller.update(self.here, measured_wrench(self.seen))
        if controller.position[2] < -MAX_DEPTH_M:
            raise _failed(f"The socket is deeper than {1000 * MAX_DEPTH_M:.0f} mm, or something is in the plug's way.")
        return -float(controller.position[2])

    def _tared(self, base_from_entry: Pose, resting_at: Pose) -> Ticks[ForceController]:
        readings = []
        for _ in range(TARE_TICKS):
            readings.append(measured_wrench(self.seen))
            yield Command(resting_at)
        return ForceController(base_from_entry, self.here, np.mean(readings, axis=0))

    def _photograph(self, sweep: Sweep) -> Ticks[None]:
        sweep.settling_s = MAX_DELAY_S  # the photos are posed by the arm, and a late one may show it still moving
        for command in self.perform(sweep):
            taken = len(self.photos) + len(sweep.photos)
            self.doing = f"Taking photos: {taken} of {FUNNEL_PHOTOS + len(COLUMN_HEIGHTS_M)}"
            yield command
        self.photos, self.taken_from = self.photos + sweep.photos, self.taken_from + sweep.taken_from

    def _probe_walls(self, controller: ForceController) -> Ticks[tuple[Pose, Array]]:
        """`base_from_tool` in the middle of the seated plug's play, and that play in x and y."""
        self.doing, start, reached = "Probing the socket's walls", controller.position[:2].copy(), []
        for direction in (1, 0), (-1, 0), (0, 1), (0, -1):
            for share in np.linspace(0, 3, round(PROBE_TIME_S / PERIOD_S)).clip(max=1):
                controller.target[:2] = start + share * PROBE_OFFSET_M * np.array(direction)
                yield controller.press(CONTACT_FORCE_N, CONTACT_SPEED_M_S, MATING_STIFFNESS)
                controller.update(self.here, measured_wrench(self.seen))
            yaw = (controller.base_from_entry.inverse() @ self.here).rotvec[2]
            reached.append(np.append(controller.position, yaw))
        right, left, near, far = reached
        middle = np.append((right + left)[0], (near + far)[1:]) / 2  # lying along a wall, the plug takes its yaw too
        return displaced(controller.base_from_entry, middle), np.abs([right[0] - left[0], near[1] - far[1]]).round(6)


def _no_analysis(frame: Frame) -> None:
    pass


def _upright(base_from_tool: Pose) -> Pose:
    return pointing_down(base_from_tool.translation, yaw_of(base_from_tool))


def _failed(message: str) -> Failed:
    return Failed(message, MotionCause.DEMONSTRATION_FAILED)
