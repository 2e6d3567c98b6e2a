"""Paths that lift, cross and descend, over or round what is known to be in the way."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np

from core.arrays import Array
from core.devices import Body
from core.geometry import Pose
from core.motion.collision import Obstacles

TRANSIT_CLEARANCE_M = 0.012  # kept while crossing: more than a calibration is out
APPROACH_CLEARANCE_M = 0.002  # kept while going straight to or from a part
RESOLUTION_M, RESOLUTION_RAD = 0.008, np.radians(4)  # between the poses that are checked
EXTRA_HEIGHTS_M = 0.0, 0.04, 0.08, 0.14, 0.22
DETOURS_M = 0.0, 0.08, -0.08, 0.16, -0.16
MAX_APPROACH_M = 0.15


def paths(obstacles: Obstacles, bodies: Sequence[Body], start: Pose, goal: Pose) -> Iterator[list[Pose] | None]:
    """Paths from `start` to `goal`, shortest first, with None for each that is blocked.

    None crosses below the taught crossing height, since things that nobody has taught may stand there.
    """
    lowest = max(lowest_crossing(obstacles, bodies), min(start.translation[2], goal.translation[2]))
    candidates = [
        _over(obstacles, start, goal, lowest + higher, detour) for higher in EXTRA_HEIGHTS_M for detour in DETOURS_M
    ]
    for path in sorted(candidates, key=_length):
        margins = APPROACH_CLEARANCE_M, *[TRANSIT_CLEARANCE_M] * (len(path) - 2)  # it may rise from beside something
        segments = zip(pairwise(path), margins, strict=True)
        free = all(is_free(obstacles, bodies, *ends, margin) for ends, margin in segments)
        yield [end for begin, end in pairwise(path) if end is not begin] if free else None


def lowest_crossing(obstacles: Obstacles, bodies: Sequence[Body]) -> float:
    """The TCP's height at which all that hangs from it is above the crossing height."""
    hanging = max([0.0, *(body.tool_from_box.apply(body.box.corners)[:, 2].max() for body in bodies)])
    return obstacles.layout.crossing_height + hanging


def is_free(obstacles: Obstacles, bodies: Sequence[Body], start: Pose, goal: Pose, margin: float) -> bool:
    poses = interpolate(start, goal)
    return obstacles.reachable(poses) and obstacles.clear(poses, bodies, margin)


def interpolate(start: Pose, goal: Pose) -> list[Pose]:
    """Poses along the way that a straight `Trajectory` takes."""
    rotation, translation = (goal @ start.inverse()).rotvec, goal.translation - start.translation
    count = 2 + int(max(np.linalg.norm(translation) / RESOLUTION_M, np.linalg.norm(rotation) / RESOLUTION_RAD))
    return [
        Pose(Pose.from_rotvec(share * rotation).rotation @ start.rotation, start.translation + share * translation)
        for share in np.linspace(0, 1, count)
    ]


def backed_off(obstacles: Obstacles, bodies: Sequence[Body], pose: Pose, direction: Array) -> Pose | None:
    """The nearest pose along the unit vector `direction` that is clear of everything by `TRANSIT_CLEARANCE_M`."""
    for distance in np.arange(2 * TRANSIT_CLEARANCE_M, MAX_APPROACH_M, RESOLUTION_M):
        if obstacles.clear(
            [backed := Pose.from_translation(distance * direction) @ pose],
            bodies,
            TRANSIT_CLEARANCE_M + APPROACH_CLEARANCE_M,
        ):
            return backed
    return None


def _length(path: Sequence[Pose]) -> float:
    return float(sum(np.linalg.norm(b.translation - a.translation) for a, b in pairwise(path)))


def _over(obstacles: Obstacles, start: Pose, goal: Pose, height: float, detour: float) -> list[Pose]:
    lifted, above = (
        end if end.translation[2] >= height else Pose(end.rotation, np.array([*end.translation[:2], height]))
        for end in (start, goal)
    )
    if not detour:
        return [start, lifted, above, goal]
    # A detour also rotates the tool by way of home's attitude, which unwinds it.
    x, y = (goal.translation - start.translation)[:2]
    sideways = np.array([-y, x, 0]) / max(np.hypot(x, y), 1e-9)
    between = Pose(obstacles.layout.home.rotation, (lifted.translation + above.translation) / 2 + detour * sideways)
    return [start, lifted, between, above, goal]
