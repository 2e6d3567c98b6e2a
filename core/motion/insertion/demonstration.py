"""Learning an insertion from a plug that a technician has seated once."""

from __future__ import annotations

from collections import deque
from dataclasses import replace

import numpy as np

from core.arrays import Array, Image
from core.calibration import View
from core.geometry import Pose
from core.imaging import Photo
from core.motion.activity import PERIOD_S, Activity, Command, Failed, Needs, Observation
from core.motion.calibrated_cell import CalibratedCell, pointing_down
from core.motion.force_control import HOVER, MATING, RIM, TARE_TICKS, TOUCH_SPEED, TOUCHED, ForceController
from core.motion.hand_guide import coordinates
from core.motion.insertion.parameters import Insert
from core.motion.insertion.sequencer import Insertion
from core.motion.insertion.servo import moved
from core.motion.insertion.withdrawal import Withdrawal, around, recovery
from core.motion.script import Script, Ticks
from core.motion.travel import Travel
from core.motion.viewing.socket_views import socket_sweep
from core.motion.viewing.sweep import Sweep

HANDS_CLEAR = 2.0  # seconds for which the arm must feel nobody
CALM = 0.0002, 3.0  # metres and newtons by which its readings may vary meanwhile
PATIENCE = 30.0
MAX_TILT = np.radians(3)
SHALLOWEST, DEEPEST = 0.0025, 0.03
COLUMN = np.geomspace(HOVER, 0.14, 16)  # heights above the socket, as an insertion sees it
FUNNEL = 32  # photos from all round
PACE = 0.5
SAFE_FORCE, SAFE_LIMIT = 12.0, 17.0  # newtons with which it may press, and at which it gives up
SPARE_FORCE, MAX_SEAT_FORCE = 7.0, 14.0  # above what the plug met on its way in
NUDGE, NUDGE_TIME = 0.002, 0.8  # of the target, to find the walls round the seated plug


class Demonstration(Script):
    """Starts with the plug seated, and ends with it held above the socket.

    It backs out, feels for the rim, takes photos, and inserts again slowly. `learnt` then lacks only what a landmark
    model must add: see `core.motion.insertion.goal_view`.
    """

    needs = Needs(force=True)

    def __init__(self, calibrated: CalibratedCell) -> None:
        super().__init__(calibrated)
        self.calibrated = calibrated
        self._current: Activity | None = None
        self.photos: list[Image] = []
        self.taken_from: list[Pose] = []  # base_from_tool at each exposure
        self.learnt = Insert()

    @property
    def views(self) -> list[View]:
        """The photos, posed in the base's frame."""
        return [
            View(Photo(f"{number:03}.png", image.copy), self.calibrated.base_from_camera(pose).inverse())
            for number, (image, pose) in enumerate(zip(self.photos, self.taken_from, strict=True), 1)
        ]

    @property
    def looking(self) -> bool:
        return bool(self._current and self._current.looking)

    def step(self, seen: Observation) -> Command | None:
        if seen.arm.wrench is None:
            raise Failed("This arm has no force reading, so it cannot insert. Use one that has.")
        if not seen.holding:
            raise Failed("The gripper is empty. Put a plug in it, and guide that into its socket.")
        self._force = seen.arm.wrench[:3]
        return super().step(seen)

    def run(self) -> Ticks[None]:
        yield from self._wait_for_hands()
        seated = _upright(self.here)
        if (seated.inverse() @ self.here).angle > MAX_TILT:
            raise Failed("The plug is not upright. Lay the socket level, and guide the plug straight down into it.")
        yield from self._do(Withdrawal(seated.translation[2] + DEEPEST + HOVER), "Backing out")
        depth = yield from self._feel_for_rim(seated)
        entry = seated @ Pose.from_translation((0, 0, -depth))
        step = _placed(Insert(depth=depth, seat_force=SAFE_FORCE, force_limit=SAFE_LIMIT, release=False), entry)
        places = around(self.calibrated, [step])
        yield from self._do(recovery(self.calibrated, [step]), "Backing out")
        yield from self._photograph(socket_sweep(places, entry.translation, FUNNEL, step.yaw))

        insertion = Insertion(step, self.calibrated, None, PACE)
        yield from self._do(insertion, "Inserting again, slowly")
        depth, force = insertion.drop, min(insertion.mating_force + SPARE_FORCE, MAX_SEAT_FORCE)
        centred, play = yield from self._feel_walls(insertion.touch)
        entry = _upright(centred) @ Pose.from_translation((0, 0, -depth))

        # Straight after the goal was felt, and nearest first, so that the arm's own error has had no room to change.
        column = [entry @ Pose.from_translation((0, -RIM, -height)) for height in COLUMN]
        yield from self._do(Withdrawal(entry.translation[2] + HOVER), "Backing out")
        yield from self._photograph(Sweep(self._free, column, home=Travel(self._free, column[-1])))
        self.learnt = _placed(Insert(depth=round(depth, 6), play=round(play, 6), seat_force=round(force, 1)), entry)

    def _do(self, activity: Activity, doing: str = "") -> Ticks[None]:
        self._current = activity
        while command := activity.step(self.seen):
            self.doing = doing or activity.doing
            yield command
        self._current = None

    def _wait_for_hands(self) -> Ticks[None]:
        self.doing = "Take your hands off the arm: it is about to move"
        readings: deque[Array] = deque(maxlen=round(HANDS_CLEAR / PERIOD_S))
        for _ in range(round(PATIENCE / PERIOD_S)):
            readings.append(np.concatenate([self.here.translation, self._force]))
            if len(readings) == readings.maxlen and np.all(np.ptp(readings, axis=0) < np.repeat(CALM, 3)):
                return
            yield self.rest()
        raise Failed("The arm is still being touched. Take your hands off it, and press Learn again.")

    def _feel_for_rim(self, seated: Pose) -> Ticks[float]:
        """How far above `seated` the plug meets the socket when it is off centre."""
        above = seated @ Pose.from_translation((0, -RIM, -DEEPEST - HOVER))
        yield from self._do(Travel(self._free, above), "Feeling for the socket's rim")
        readings = []
        for _ in range(TARE_TICKS):
            readings.append(self._force)
            yield Command(above)
        touch = ForceController(seated, self.here, np.mean(readings, axis=0))
        while touch.pressing < TOUCHED:
            if touch.place[2] > -SHALLOWEST:
                yield from self._do(Withdrawal(above.translation[2]), "Backing out")
                raise Failed("The plug was not in a socket. Push it fully home, and press Learn again.")
            yield touch.press(2 * TOUCHED, TOUCH_SPEED * PACE)
            touch.feel(self.here, self._force)
        if touch.place[2] < -DEEPEST:
            raise Failed(f"The socket is deeper than {1000 * DEEPEST:.0f} mm, or something is in the plug's way.")
        return -float(touch.place[2])

    def _photograph(self, sweep: Sweep) -> Ticks[None]:
        for command in self._do(sweep):
            self.doing = f"Taking photos: {len(self.photos) + len(sweep.photos)} of {FUNNEL + len(COLUMN)}"
            yield command
        self.photos, self.taken_from = self.photos + sweep.photos, self.taken_from + sweep.taken_from

    def _feel_walls(self, touch: ForceController) -> Ticks[tuple[Pose, float]]:
        """`base_from_tool` in the middle of the seated plug's play, and that play in y."""
        self.doing, start, reached = "Feeling for the socket's walls", touch.place[:2].copy(), []
        for way in (1, 0), (-1, 0), (0, 1), (0, -1):
            for share in np.linspace(0, 3, round(NUDGE_TIME / PERIOD_S)).clip(max=1):
                touch.target[:2] = start + share * NUDGE * np.array(way)
                yield touch.press(TOUCHED, TOUCH_SPEED, MATING)
                touch.feel(self.here, self._force)
            reached.append(np.append(touch.place, (touch.base_from_entry.inverse() @ self.here).rotvec[2]))
        right, left, near, far = reached
        middle = np.append((right + left)[0], (near + far)[1:]) / 2  # lying along a wall, the plug takes its yaw too
        return moved(touch.base_from_entry, middle), abs(near[1] - far[1])

    @property
    def _free(self) -> CalibratedCell:
        """For moves straight above the socket, which need not rise first."""
        return replace(self.calibrated, free_height=-np.inf, crossing_height=-np.inf)


def _upright(base_from_tool: Pose) -> Pose:
    return pointing_down(base_from_tool.translation, coordinates(base_from_tool)[3])


def _placed(step: Insert, base_from_entry: Pose) -> Insert:
    *place, yaw = coordinates(base_from_entry).round(6).tolist()
    return step.model_copy(update={"entry": tuple(place), "yaw": yaw})
