"""Following straight lines without stopping at their corners: each begins while the last is still slowing down."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from itertools import pairwise

import numpy as np
import ruckig

from core.geometry import Pose
from core.motion.activity import PERIOD_S
from core.motion.trajectory import MAX_SPEED_M_S

FAST_SPEED_M_S = 0.49  # in a guarded cell, whose guard allows 0.5
SLOW_SPEED_M_S = np.sqrt(3) * MAX_SPEED_M_S  # in any other, where no axis may pass `MAX_SPEED_M_S` either
MAX_ACCELERATION_M_S2, MAX_JERK_M_S3 = 2.0, 25.0
ANGULAR_SCALE_RAD_M = 4.0  # of each limit of rotation to that of translation
OVERLAP_S = 0.12  # a line's last 7 mm at most, by the limit of jerk, so a corner is cut by less than that
CORNER_POSES = 12  # that are checked of a wide corner
MIN_LINE = 1e-5, 1e-4  # m and rad

RoomFor = Callable[[Sequence[Pose]], bool]


class BlendedPath:
    """From rest to rest. `speed` caps the TCP's, and in proportion its rotation's.

    Where there is `room` for the poses of a wide corner, two lines overlap for as long as one slows and the other
    speeds up. The sum of their speeds is then within the limit of either.
    """

    def __init__(self, poses: Sequence[Pose], speed: float, *, fast: bool, room: RoomFor | None = None) -> None:
        self._start, self._now, self._duration = poses[0], 0.0, 0.0
        self._lines: list[tuple[float, _Line]] = []  # each with the time at which it begins
        for start, end in pairwise(_corners(poses)):
            line, corner = _Line(start, end, speed, fast), self._duration
            overlap = min(line.ramp_s, self._lines[-1][1].ramp_s) if self._lines else 0.0
            self._lines.append((corner - overlap, line))
            times = np.linspace(corner - overlap, corner, CORNER_POSES)
            if overlap > OVERLAP_S and not (room and room([self._at(time) for time in times])):
                self._lines[-1] = corner - OVERLAP_S, line
            self._duration = self._lines[-1][0] + line.seconds

    @property
    def arrived(self) -> bool:
        return self._now >= self._duration

    def advance(self) -> Pose:
        """The pose one `PERIOD_S` further on."""
        self._now += PERIOD_S
        return self._at(self._now)

    def _at(self, seconds: float) -> Pose:
        rotation, position = self._start.rotation, self._start.translation
        for begins, line in self._lines:
            share = line.share_at(seconds - begins)
            rotation = Pose.from_rotvec(share * line.rotation).rotation @ rotation
            position = position + share * line.translation
        return Pose(rotation, position)


def _corners(poses: Sequence[Pose]) -> list[Pose]:
    """Without those that lie on the line between their neighbours."""
    kept = [poses[0]]
    for pose, following in pairwise(poses[1:]):
        before, after = (kept[-1].inverse() @ pose).distance, (pose.inverse() @ following).distance
        if not (before + after and kept[-1].towards(following, before / (before + after)).near(pose, MIN_LINE)):
            kept.append(pose)
    return [*kept, poses[-1]]


class _Line:
    def __init__(self, start: Pose, end: Pose, speed: float, fast: bool) -> None:
        self.translation, self.rotation = end.translation - start.translation, (end @ start.inverse()).rotvec
        length, angle = float(np.linalg.norm(self.translation)), float(np.linalg.norm(self.rotation))
        self._extent = max(length, angle / ANGULAR_SCALE_RAD_M, 1e-9)
        least_s = self._extent / min(speed, FAST_SPEED_M_S if fast else SLOW_SPEED_M_S)
        least_s = max(least_s, (not fast) * max(abs(self.translation)) / MAX_SPEED_M_S)
        limits, profile = ruckig.InputParameter(1), ruckig.Trajectory(1)
        limits.target_position, limits.max_velocity = [self._extent], [self._extent / least_s]
        limits.max_acceleration, limits.max_jerk = [MAX_ACCELERATION_M_S2], [MAX_JERK_M_S3]
        ruckig.Ruckig(1).calculate(limits, profile)
        self.seconds: float = profile.duration
        self.ramp_s = min(self.seconds - least_s, self.seconds / 2)  # in which it speeds up, or slows down
        self._profile = profile

    def share_at(self, seconds: float) -> float:
        if not 0 < seconds < self.seconds:
            return float(seconds > 0)
        return float(self._profile.at_time(seconds)[0][0] / self._extent)
