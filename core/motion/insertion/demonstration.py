"""Learning an insertion from a plug that a technician has seated once."""

from __future__ import annotations

from collections import deque
from dataclasses import replace

import numpy as np

from core.arrays import Array, Image
from core.calibration import View
from core.geometry import Pose
from core.imaging import Photo
from core.motion.activity import PERIOD_S, Command, Failed, Needs, Observation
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
    measured_force,
)
from core.motion.insertion.alignment import MAX_DELAY_S
from core.motion.insertion.parameters import InsertionParameters
from core.motion.insertion.sequencer import Insertion
from core.motion.insertion.servo import displaced
from core.motion.insertion.withdrawal import Withdrawal, above_sockets, recovery
from core.motion.script import Script, Ticks
from core.motion.travel import Travel
from core.motion.viewing import Sweep, socket_sweep

HANDS_OFF_S, HANDS_OFF_TIMEOUT_S = 2.0, 30.0  # for which the arm must sense nobody
MAX_DRIFT_M, MAX_DRIFT_N = 0.0002, 3.0  # by which its readings may vary meanwhile
MAX_TILT_RAD = np.radians(3)
MIN_DEPTH_M, MAX_DEPTH_M = 0.0025, 0.03
COLUMN_HEIGHTS_M = np.geomspace(HOVER_HEIGHT_M, 0.14, 16)  # of the photos from straight above the socket
FUNNEL_PHOTOS = 32  # from all round
SPEED_SCALE = 0.5
SEAT_FORCE_N, FORCE_LIMIT_N = 12.0, 17.0  # while the mating force is unknown
SEAT_MARGIN_N, MAX_SEAT_FORCE_N = 7.0, 14.0  # the margin is above what the plug met on its way in
PROBE_OFFSET_M, PROBE_TIME_S = 0.002, 0.8  # of the target, to find the walls round the seated plug


class Demonstration(Script):
    """Starts with the plug seated, and ends with it held above the socket.

    It backs out, probes the rim, takes photos, and inserts again slowly. `learnt` then lacks only what a landmark model
    must add: see `with_goal_view`.
    """

    needs = Needs(force_control=True)

    def __init__(self, calibrated: CalibratedCell) -> None:
        super().__init__(calibrated)
        self.calibrated = calibrated
        # For moves straight above the socket, which need not rise first.
        self._low = replace(calibrated, free_height=-np.inf, crossing_height=-np.inf)
        self.photos: list[Image] = []
        self.taken_from: list[Pose] = []  # base_from_tool at each exposure
        self.learnt = InsertionParameters()

    @property
    def views(self) -> list[View]:
        """The photos, posed in the base's frame."""
        return [
            View(Photo(f"{number:03}.png", image.copy), self.calibrated.base_from_camera(pose).inverse())
            for number, (image, pose) in enumerate(zip(self.photos, self.taken_from, strict=True), 1)
        ]

    def step(self, seen: Observation) -> Command | None:
        self._force = measured_force(seen)
        if not seen.holding:
            message = "The gripper is empty. Put a plug in it, and guide that into its socket."
            raise Failed(message, MotionCause.GRIPPER_EMPTY)
        return super().step(seen)

    def run(self) -> Ticks[None]:
        yield from self._await_hands_off()
        seated = _upright(self.here)
        if (seated.inverse() @ self.here).angle > MAX_TILT_RAD:
            raise _failed("The plug is not upright. Lay the socket level, and guide the plug straight down into it.")
        yield from self.perform(Withdrawal(seated.translation[2] + MAX_DEPTH_M + HOVER_HEIGHT_M), "Backing out")
        depth = yield from self._probe_rim(seated)
        entry = seated @ Pose.from_translation((0, 0, -depth))
        trial = InsertionParameters(
            entry=entry, depth=depth, seat_force=SEAT_FORCE_N, force_limit=FORCE_LIMIT_N, release=False
        )
        yield from self.perform(recovery(self.calibrated, [trial]), "Backing out")
        raised = above_sockets(self.calibrated, [trial])
        yield from self._photograph(socket_sweep(raised, entry.translation, FUNNEL_PHOTOS, yaw_of(entry)))

        insertion = Insertion(trial, self.calibrated, None, SPEED_SCALE)
        yield from self.perform(insertion, "Inserting again, slowly")
        depth, force = insertion.depth, min(insertion.mating_force + SEAT_MARGIN_N, MAX_SEAT_FORCE_N)
        tilt_x, tilt_y = insertion.controller.tilt.round(6)
        centred, play = yield from self._probe_walls(insertion.controller)
        entry = _upright(centred) @ Pose.from_translation((0, 0, -depth))

        # Straight after the goal was probed, and nearest first, so that the arm's own error has had no room to change.
        column = [entry @ Pose.from_translation((0, -RIM_OFFSET_M, -height)) for height in COLUMN_HEIGHTS_M]
        yield from self.perform(Withdrawal(entry.translation[2] + HOVER_HEIGHT_M), "Backing out")
        yield from self._photograph(Sweep(self._low, column, last=Travel(self._low, column[-1])))
        self.learnt = InsertionParameters(
            entry=entry,
            depth=round(depth, 6),
            play_x=play[0],
            play=play[1],
            tilt=(tilt_x, tilt_y),
            seat_force=round(force, 1),
        )

    def _await_hands_off(self) -> Ticks[None]:
        self.doing = "Take your hands off the arm: it is about to move"
        readings: deque[Array] = deque(maxlen=round(HANDS_OFF_S / PERIOD_S))
        max_drift = np.repeat([MAX_DRIFT_M, MAX_DRIFT_N], 3)
        for _ in range(round(HANDS_OFF_TIMEOUT_S / PERIOD_S)):
            readings.append(np.concatenate([self.here.translation, self._force]))
            if len(readings) == readings.maxlen and np.all(np.ptp(readings, axis=0) < max_drift):
                return
            yield self.rest()
        raise _failed("The arm is still being touched. Take your hands off it, and try again.")

    def _probe_rim(self, seated: Pose) -> Ticks[float]:
        """How far above `seated` the plug meets the socket when it is off centre."""
        above = seated @ Pose.from_translation((0, -RIM_OFFSET_M, -MAX_DEPTH_M - HOVER_HEIGHT_M))
        yield from self.perform(Travel(self._low, above), "Probing the socket's rim")
        readings = []
        for _ in range(TARE_TICKS):
            readings.append(self._force)
            yield Command(above)
        controller = ForceController(seated, self.here, np.mean(readings, axis=0))
        while controller.axial_force < CONTACT_FORCE_N:
            if controller.position[2] > -MIN_DEPTH_M:
                yield from self.perform(Withdrawal(above.translation[2]), "Backing out")
                raise _failed("The plug was not in a socket. Push it fully home, and try again.")
            yield controller.press(2 * CONTACT_FORCE_N, CONTACT_SPEED_M_S * SPEED_SCALE)
            controller.update(self.here, self._force)
        if controller.position[2] < -MAX_DEPTH_M:
            raise _failed(f"The socket is deeper than {1000 * MAX_DEPTH_M:.0f} mm, or something is in the plug's way.")
        return -float(controller.position[2])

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
                controller.update(self.here, self._force)
            yaw = (controller.base_from_entry.inverse() @ self.here).rotvec[2]
            reached.append(np.append(controller.position, yaw))
        right, left, near, far = reached
        middle = np.append((right + left)[0], (near + far)[1:]) / 2  # lying along a wall, the plug takes its yaw too
        return displaced(controller.base_from_entry, middle), np.abs([right[0] - left[0], near[1] - far[1]]).round(6)


def _upright(base_from_tool: Pose) -> Pose:
    return pointing_down(base_from_tool.translation, yaw_of(base_from_tool))


def _failed(message: str) -> Failed:
    return Failed(message, MotionCause.DEMONSTRATION_FAILED)
