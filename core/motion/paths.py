"""Paths that lift, cross and descend, over or round what is known to be in the way."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np

from core.arrays import Array
from core.geometry import Pose
from core.motion.collision import Body, Surroundings

MARGIN = 0.012  # kept while crossing: more than a calibration is out
CLOSE = 0.002  # kept while going straight to or from a part
STRIDE, TURN_STRIDE = 0.008, np.radians(4)  # between the poses that are checked
HIGHER = 0.0, 0.04, 0.08, 0.14, 0.22
ASIDE = 0.0, 0.08, -0.08, 0.16, -0.16
LONGEST_APPROACH = 0.15


def routes(around: Surroundings, bodies: Sequence[Body], start: Pose, goal: Pose) -> Iterator[list[Pose] | None]:
    """Ways from `start` to `goal`, shortest first, with None for each that is blocked.

    None crosses below the taught crossing height, since things that nobody has taught may stand there.
    """
    hanging = max(0.0, *(body.tool_from_box.apply(body.box.corners)[:, 2].max() for body in bodies))
    lowest = max(around.places.crossing_height + hanging, min(start.translation[2], goal.translation[2]))
    ways = [_over(around, start, goal, lowest + higher, aside) for higher in HIGHER for aside in ASIDE]
    for way in sorted(
        ways, key=lambda way: sum(np.linalg.norm(b.translation - a.translation) for a, b in pairwise(way))
    ):
        margins = CLOSE, *[MARGIN] * (len(way) - 2)  # it may start beside something, and rise from there
        free = all(is_free(around, bodies, *leg, margin) for leg, margin in zip(pairwise(way), margins, strict=True))
        yield [end for begin, end in pairwise(way) if end is not begin] if free else None


def is_free(around: Surroundings, bodies: Sequence[Body], start: Pose, goal: Pose, margin: float) -> bool:
    poses = line(start, goal)
    return around.reaches(poses) and around.clear(poses, bodies, margin)


def line(start: Pose, goal: Pose) -> list[Pose]:
    """Poses along the way that a straight `Trajectory` takes."""
    turn, shift = (goal @ start.inverse()).rotvec, goal.translation - start.translation
    count = 2 + int(max(np.linalg.norm(shift) / STRIDE, np.linalg.norm(turn) / TURN_STRIDE))
    return [
        Pose(Pose.from_rotvec(share * turn).rotation @ start.rotation, start.translation + share * shift)
        for share in np.linspace(0, 1, count)
    ]


def backed_off(around: Surroundings, bodies: Sequence[Body], pose: Pose, way: Array) -> Pose | None:
    """The nearest pose along the unit vector `way` that is clear of everything by `MARGIN`."""
    for distance in np.arange(2 * MARGIN, LONGEST_APPROACH, STRIDE):
        if around.clear([backed := Pose.from_translation(distance * way) @ pose], bodies, MARGIN + CLOSE):
            return backed
    return None


def _over(around: Surroundings, start: Pose, goal: Pose, height: float, aside: float) -> list[Pose]:
    lifted, above = (
        end if end.translation[2] >= height else Pose(end.rotation, np.array([*end.translation[:2], height]))
        for end in (start, goal)
    )
    if not aside:
        return [start, lifted, above, goal]
    # A detour also turns the tool by way of home's attitude, which unwinds it.
    x, y = (goal.translation - start.translation)[:2]
    sideways = np.array([-y, x, 0]) / max(np.hypot(x, y), 1e-9)
    between = Pose(around.places.home.rotation, (lifted.translation + above.translation) / 2 + aside * sideways)
    return [start, lifted, between, above, goal]
