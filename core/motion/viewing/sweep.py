"""Going round a part or a socket and photographing it."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from core.arrays import Array, Image
from core.geometry import Pose
from core.motion.activity import Activity, Command, Failed, Observation
from core.motion.calibrated_cell import CalibratedCell, pointing_down
from core.motion.travel import Travel, route

PATIENCE = 3.0  # seconds for a frame to come


def look_at_board(calibrated: CalibratedCell) -> Travel:
    return Travel(calibrated, looking_at_board(calibrated), "Moving to the board", calibrated.sweep_speed)


class Sweep(Activity):
    """Takes a photo at rest from each pose, by default those of the dome, then goes `home`, by default to the board.

    `photos` grows as it goes, so that those taken before a stop are not lost. `between` is the rig for the moves
    from one pose to the next, if they need not rise as high as the first.
    """

    def __init__(
        self,
        calibrated: CalibratedCell,
        poses: Sequence[Pose] = (),
        between: CalibratedCell | None = None,
        home: Travel | None = None,
    ) -> None:
        self._poses = poses or dome(calibrated)
        self._travels = [
            Travel((between or calibrated) if n else calibrated, pose) for n, pose in enumerate(self._poses)
        ]
        self._travels.append(home or look_at_board(calibrated))
        for travel in self._travels:
            travel.speed = calibrated.sweep_speed
        self._at_rest_since = np.inf
        self.count = len(self._poses)
        self.photos: list[Image] = []
        self.taken_from: list[Pose] = []  # base_from_tool at each exposure

    @property
    def looking(self) -> bool:
        return self._at_rest_since < np.inf

    @property
    def stops(self) -> Array:
        """(count, 3) where the tip is at each photo."""
        return np.array([pose.translation for pose in self._poses])

    def path(self, start: Pose) -> Array:
        """(n, 3) corners of the tip's whole way, for a preview. Raises `Failed` if a box is in it."""
        poses = [start]
        for travel in self._travels:
            poses += [leg.goal for leg in route(travel.places, poses[-1], travel.goal)]
        return np.array([pose.translation for pose in poses])

    def step(self, seen: Observation) -> Command | None:
        taken = len(self.photos)
        travel = self._travels[taken]
        if taken == self.count:
            self.doing = travel.doing
            return travel.step(seen)
        self.doing = f"Taking photo {taken + 1} of {self.count}"
        if not self.looking and (command := travel.step(seen)):
            return command
        self._at_rest_since = min(self._at_rest_since, seen.arm.time)
        if (
            seen.frame_result
            and seen.frame_result.base_from_tool
            and seen.frame_result.frame.time >= self._at_rest_since
        ):
            self.taken_from.append(seen.frame_result.base_from_tool)
            self.photos.append(seen.frame_result.frame.image)
            self._at_rest_since = np.inf
        elif seen.arm.time - self._at_rest_since > PATIENCE:
            raise Failed("The camera sends no pictures. Check its cable.")
        return Command(self._poses[taken])


# Tilts from straight down in degrees, each with its number of views. They apply to views from the arm's left and right.
RINGS = ((18, 10), (36, 16), (54, 22))
FORE_AND_AFT = 0.6  # the share of that tilt that the arm can reach from beyond the part, and from beside its own base


def looking_at_board(calibrated: CalibratedCell) -> Pose:
    """`base_from_tool` for watching parts: at a slant, and further off to leave them room to move."""
    return _looking(calibrated, np.radians(-24), 0, 1.1 * calibrated.viewing_distance)


def dome(calibrated: CalibratedCell) -> list[Pose]:
    """`base_from_tool` for 48 views round the part, in an order that keeps the moves short."""
    poses = []
    for tilt, count in RINGS:
        for bearing in 2 * np.pi * (np.arange(count) + 0.5) / count:
            outwards, leftwards = np.radians(tilt) * np.array([-FORE_AND_AFT * np.cos(bearing), np.sin(bearing)])
            poses.append(_looking(calibrated, outwards, leftwards))
    return poses


def _looking(calibrated: CalibratedCell, outwards: float, leftwards: float, distance: float | None = None) -> Pose:
    """The camera leans away from the arm's base and to its left by two angles, and keeps the yaw that it was shown."""
    lean = Pose.from_rotvec((-leftwards, outwards, 0), calibrated.teaching_spot)
    return (
        lean
        @ pointing_down((0, 0, distance or calibrated.viewing_distance), calibrated.viewing_yaw)
        @ calibrated.tool_from_camera.inverse()
    )
