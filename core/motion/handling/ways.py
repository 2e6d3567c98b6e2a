"""Ways to a taught pose, which may begin or end against something: the plain route, or else a path round the parts."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

from core.devices import Body
from core.geometry import Pose
from core.motion.activity import Observation
from core.motion.collision import Obstacles
from core.motion.handling.world_model import WorldModel
from core.motion.paths import APPROACH_CLEARANCE_M, TRANSIT_CLEARANCE_M, backed_off, interpolate, paths
from core.motion.travel import COMPLIANT, GUARDED_SPEED_M_S, Segment, route


def ways(world: WorldModel, seen: Observation, goal: Pose) -> Iterator[list[Segment] | None]:
    """The shortest first, with None for each that is blocked. Raises `Failed` if the goal is out of bounds."""
    start, bodies, everything = seen.arm.base_from_tool, bodies_of(world, seen), world.obstacles()
    leaving = everything.apart_from(start, bodies, APPROACH_CLEARANCE_M)
    plain = route(world.calibrated, start, goal, bodies)
    if _misses_parts(leaving, everything, bodies, start, plain):
        legs = pairwise([start, *(segment.goal for segment in plain)])
        roomy = (everything.clear(interpolate(*leg), bodies, TRANSIT_CLEARANCE_M) for leg in legs)
        yield [replace(each, free=free and each.stiffness is None) for each, free in zip(plain, roomy, strict=True)]
    yield None
    withdrawn = start if plain[0].stiffness is None else plain[0].goal
    begin, end = (_in_the_open(everything, bodies, pose) for pose in (withdrawn, goal))
    if begin and end and _leg_is_free(leaving, bodies, start, begin) and _leg_is_free(everything, bodies, end, goal):
        out = [] if begin is start else [Segment(begin, GUARDED_SPEED_M_S, COMPLIANT)]
        into = [] if end is goal else [Segment(goal, GUARDED_SPEED_M_S, COMPLIANT)]
        for path in paths(everything, bodies, begin, end):
            yield [*out, *(Segment(pose, free=True) for pose in path), *into] if path else None


def is_direct(world: WorldModel, seen: Observation, goal: Pose) -> bool:
    """Whether the plain route there meets no part."""
    start, bodies, everything = seen.arm.base_from_tool, bodies_of(world, seen), world.obstacles()
    leaving = everything.apart_from(start, bodies, APPROACH_CLEARANCE_M)
    return _misses_parts(leaving, everything, bodies, start, route(world.calibrated, start, goal, bodies))


def bodies_of(world: WorldModel, seen: Observation) -> list[Body]:
    """All that moves with the TCP. Only the guard has a shape for a held thing that is no taught part."""
    return world.bodies if world.load else list(seen.bodies or world.bodies)


def _misses_parts(
    leaving: Obstacles, everything: Obstacles, bodies: Sequence[Body], start: Pose, segments: Sequence[Segment]
) -> bool:
    """It may back away from what it touches, and come close to something on its last line. Elsewhere it keeps clear."""
    for segment in segments:
        poses, way = interpolate(start, segment.goal), segment.goal.translation - start.translation
        if segment.stiffness is not None or (way[2] > 0 and not way[:2].round(6).any()):
            obstacles, margin = leaving, 0.0
        elif segment is segments[-1]:
            obstacles, margin = everything, APPROACH_CLEARANCE_M
        else:
            obstacles, margin = everything, TRANSIT_CLEARANCE_M
        if not obstacles.misses_parts(poses, bodies, margin):
            return False
        start = segment.goal
    return True


def _in_the_open(obstacles: Obstacles, bodies: Sequence[Body], pose: Pose) -> Pose | None:
    if obstacles.clear([pose], bodies, TRANSIT_CLEARANCE_M):
        return pose
    return backed_off(obstacles, bodies, pose, -pose.rotation[:, 2])


def _leg_is_free(obstacles: Obstacles, bodies: Sequence[Body], start: Pose, end: Pose) -> bool:
    poses = interpolate(start, end)
    return obstacles.arm_is_clear(poses) and obstacles.clear(poses, bodies, 0, table=False)
