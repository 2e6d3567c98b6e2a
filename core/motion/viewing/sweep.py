"""Going round a part or a socket and photographing it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from core.arrays import Array, Image
from core.geometry import Pose
from core.motion.activity import Activity, Command, Failed, Observation
from core.motion.causes import MotionCause
from core.motion.cell_layout import CalibratedCell, pointing_down
from core.motion.travel import Travel, route

FRAME_TIMEOUT_S = 3.0

# The dome over the board: tilts from straight down towards the arm's left and right, each with its number of views.
RINGS_DEG = ((18, 10), (36, 16), (54, 22))
RADIAL_TILT_SHARE = 0.6  # of that tilt, which the arm can reach from beyond the part and from beside its own base

# The funnel over a socket: the views that the camera will have while it inserts, and more.
FUNNEL_PHOTOS = 48
FUNNEL_TOP_M = 0.16  # of the plug's tip above the socket
FUNNEL_CLEARANCE_M = 0.003  # above the height at which the plug is free
MAX_YAW_RAD, MAX_TILT_RAD = np.radians(30), np.radians(12)
OFF_CENTRE_SHARE = 0.6  # how far the socket wanders from the centre of the picture towards its edge


def look_at_board(calibrated: CalibratedCell) -> Travel:
    return Travel(calibrated, looking_at_board(calibrated), "Moving to the board", calibrated.sweep_speed)


class Sweep(Activity):
    """Takes a photo at rest from each pose, by default those of the dome, then makes its `last` move: to the board.

    `photos` grows as it goes, so that those taken before a stop are not lost. `between` is the layout for the moves
    from one pose to the next, if they need not rise as high as the first.
    """

    def __init__(
        self,
        calibrated: CalibratedCell,
        poses: Sequence[Pose] = (),
        between: CalibratedCell | None = None,
        last: Travel | None = None,
    ) -> None:
        self._poses = poses or dome(calibrated)
        self._travels = [
            Travel((between or calibrated) if n else calibrated, pose) for n, pose in enumerate(self._poses)
        ]
        self._travels.append(last or look_at_board(calibrated))
        for travel in self._travels:
            travel.speed = calibrated.sweep_speed
        self._at_rest_since, self._settled = np.inf, False
        self.settling_s = 0.0  # between coming to rest and a photo's stamp
        self.count = len(self._poses)
        self.photos: list[Image] = []
        self.taken_from: list[Pose] = []  # base_from_tool at each exposure

    @property
    def wants_frames(self) -> bool:
        return self._settled

    @property
    def stops(self) -> Array:
        """(count, 3) where the TCP is at each photo."""
        return np.array([pose.translation for pose in self._poses])

    def path(self, start: Pose) -> Array:
        """(n, 3) waypoints of the TCP, for a preview. Raises `Failed` if a box is in it."""
        poses = [start]
        for travel in self._travels:
            poses += [segment.goal for segment in route(travel.layout, poses[-1], travel.goal)]
        return np.array([pose.translation for pose in poses])

    def step(self, seen: Observation) -> Command | None:
        taken = len(self.photos)
        travel = self._travels[taken]
        if taken == self.count:
            self.doing = travel.doing
            return travel.step(seen)
        self.doing = f"Taking photo {taken + 1} of {self.count}"
        if self._at_rest_since == np.inf and (command := travel.step(seen)):
            return command
        self._at_rest_since = min(self._at_rest_since, seen.arm.time)
        due = self._at_rest_since + self.settling_s
        self._settled = seen.arm.time >= due
        if (newest := seen.frame_result) and newest.base_from_tool and newest.frame.time >= due:
            self.taken_from.append(newest.base_from_tool)
            self.photos.append(newest.frame.image)
            self._at_rest_since, self._settled = np.inf, False
        elif seen.arm.time - self._at_rest_since > FRAME_TIMEOUT_S:
            raise Failed("The camera sends no pictures. Check its cable.", MotionCause.NO_FRAME)
        return Command(self._poses[taken])


def looking_at_board(calibrated: CalibratedCell) -> Pose:
    """`base_from_tool` for watching parts: at a slant, and further off to leave them room to move."""
    return _looking(calibrated, np.radians(-24), 0, 1.1 * calibrated.viewing_distance)


def dome(calibrated: CalibratedCell) -> list[Pose]:
    """`base_from_tool` for 48 views round the part, in an order that keeps the moves short."""
    poses = []
    for tilt, count in RINGS_DEG:
        for bearing in 2 * np.pi * (np.arange(count) + 0.5) / count:
            outwards, leftwards = np.radians(tilt) * np.array([-RADIAL_TILT_SHARE * np.cos(bearing), np.sin(bearing)])
            poses.append(_looking(calibrated, outwards, leftwards))
    return poses


def _looking(calibrated: CalibratedCell, outwards: float, leftwards: float, distance: float | None = None) -> Pose:
    """The camera tilts away from the arm's base and to its left by two angles, and keeps the yaw that it was shown."""
    tilt = Pose.from_rotvec((-leftwards, outwards, 0), calibrated.teaching_spot)
    return (
        tilt
        @ pointing_down((0, 0, distance or calibrated.viewing_distance), calibrated.viewing_yaw)
        @ calibrated.tool_from_camera.inverse()
    )


def looking_at_socket(calibrated: CalibratedCell, spot: Array, yaw: float = 0.0) -> Pose:
    """`base_from_tool`, from high enough to cross the table, with `spot` in the middle of the picture."""
    return _seeing(calibrated, spot, pointing_down((0, 0, 0), yaw), np.zeros(2), FUNNEL_TOP_M)


def look_at_socket(calibrated: CalibratedCell, spot: Array) -> Travel:
    return Travel(calibrated, looking_at_socket(calibrated, spot), "Moving to the socket")


def socket_sweep(calibrated: CalibratedCell, spot: Array, count: int = FUNNEL_PHOTOS, yaw: float = 0.0) -> Sweep:
    """Down a funnel towards `spot`, a point of the socket's face in the base's frame, and up again."""
    lowest, poses = calibrated.free_height + FUNNEL_CLEARANCE_M - spot[2], []
    for down in np.linspace(0, 1, count):
        angle, width = 2 * np.pi * 4.5 * down, np.sqrt(1 - down)
        radial = np.array([np.cos(angle), np.sin(angle)])
        tilt = Pose.from_rotvec((*(MAX_TILT_RAD * (1 - down) * radial), 0))
        oriented = tilt @ pointing_down((0, 0, 0), yaw + MAX_YAW_RAD * width * np.sin(1.3 * angle))
        height = FUNNEL_TOP_M + down * (lowest - FUNNEL_TOP_M)
        position = _seeing(calibrated, spot, oriented, OFF_CENTRE_SHARE * radial[::-1], height).translation
        # The funnel narrows to the socket itself, so that the plug comes down only where an insertion would take it.
        aside = min(1.0, 2 * (1 - down)) * (position - spot)[:2]
        poses.append(Pose(oriented.rotation, spot + np.array([*aside, height])))
    inside = replace(calibrated, crossing_height=calibrated.free_height)
    return Sweep(
        calibrated, poses, inside, Travel(inside, looking_at_socket(calibrated, spot, yaw), "Rising from the socket")
    )


def spot_under(calibrated: CalibratedCell, base_from_tool: Pose, pixel: Array) -> Array | None:
    """Where the wrist camera's line of sight comes down to the height of a socket's face, if it does."""
    base_from_camera = base_from_tool @ calibrated.tool_from_camera
    eye, direction = base_from_camera.translation, base_from_camera.rotation @ calibrated.camera.rays(pixel)[0]
    return eye + direction * (calibrated.socket_spot[2] - eye[2]) / direction[2] if direction[2] < -0.5 else None


def _seeing(calibrated: CalibratedCell, spot: Array, oriented: Pose, off_centre: Array, height: float) -> Pose:
    """The tool, oriented so and with its tip at `height` above the spot, which shows at a position from -1 to 1."""
    base_from_camera = oriented @ calibrated.tool_from_camera
    direction = base_from_camera.rotation @ calibrated.camera.rays((off_centre + 1) * calibrated.camera.size / 2)[0]
    from_tip = base_from_camera.translation - direction * (height + base_from_camera.translation[2]) / direction[2]
    return Pose(oriented.rotation, spot - from_tip)
