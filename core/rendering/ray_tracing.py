"""Ray tracing a plain part over what the studio has painted, with its highlights, reflections and shadows.

All is in the camera's frame, where a ray is (x, y, 1), so the way along a ray from the camera is a depth.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from core.arrays import Array
from core.compiled import kernel
from core.geometry import Pose, Vector, along, dot, unit
from core.rendering.csg import CsgShape, Finish

SAMPLES = 8  # in a pixel that an edge crosses
CURVED = -1  # in place of a plane's number
SKIN = 1e-6  # a ray starts, and a surface is tested, this far on
REFRACTION = 1.5
CEILING = 170.0  # the grey that a mirror shows where it does not show the table


class Lighting(NamedTuple):
    towards_lamp: tuple[float, ...]  # unit
    ambient: float
    lamp: float
    shadows: bool


class _Scene(NamedTuple):
    table: tuple[float, ...]  # the plane z = 0
    fillet: float


# One array of records, since each array that a kernel hands to another costs as much as the sums do.
MAX_PLANES = 16
_PRIMITIVE = np.dtype(
    [
        ("planes", float, (MAX_PLANES, 4)),
        ("count", np.int64),
        ("quadric", float, (4, 4)),
        ("ball", float, 4),  # the middle and the radius of a ball round it
        ("cuts", np.int64),
        ("span", float, 4),  # scratch: where the ray enters and leaves, and through which planes
    ]
)


def draw(
    part: CsgShape,
    camera_from_board: Pose,
    lighting: Lighting,
    rays: Array,
    focal: float,
    light: Array,
    nearness: Array,
) -> None:
    """Into `light` (h, w, 3) and `nearness` (h, w), which hold what lies behind the part at `rays` (h, w, 2)."""
    if not light.size:
        return
    primitives = np.zeros(len(part.primitives), _PRIMITIVE)
    for record, primitive in zip(primitives, part.moved(camera_from_board).primitives, strict=True):
        middle = primitive.corners.mean(axis=0)
        record["planes"][: len(primitive.planes)], record["count"] = primitive.planes, len(primitive.planes)
        record["quadric"], record["cuts"] = primitive.quadric, primitive.cuts
        record["ball"] = (*middle, np.linalg.norm(primitive.corners - middle, axis=1).max())
    scene = _Scene(tuple(camera_from_board.inverse().matrix[2]), float(part.fillet))
    lighting = lighting._replace(towards_lamp=tuple(camera_from_board.rotation @ lighting.towards_lamp))
    blue, green, red = map(float, part.finish.colour)
    finish = Finish((blue, green, red), *map(float, part.finish[1:]))
    behind, behind_nearness = light.copy(), nearness.copy()
    light[:], nearness[:] = _draw(primitives, scene, finish, lighting, rays.copy(), 1 / focal, behind, behind_nearness)


@kernel
def _draw(
    primitives: Array,
    scene: _Scene,
    finish: Finish,
    lighting: Lighting,
    rays: Array,
    pixel: float,
    behind: Array,
    nearness: Array,
) -> tuple[Array, Array]:
    height, width = nearness.shape
    light, near, kinds = behind.copy(), nearness.copy(), np.zeros((height, width), np.int32)
    for fine in (False, True):
        for row in range(height):
            for column in range(width):
                if fine and not _on_edge(kinds, row, column):
                    continue
                count, total = SAMPLES if fine else 1, (0.0, 0.0, 0.0)
                for sample in range(count):
                    x = rays[row, column, 0] + pixel * ((sample + 0.5) / count - 0.5)
                    y = rays[row, column, 1] + pixel * ((sample * 3 % count + 0.5) / count - 0.5)
                    colour, depth, kind = _seen(
                        primitives,
                        scene,
                        finish,
                        lighting,
                        (x, y, 1.0),
                        1 / nearness[row, column],
                        rays,
                        behind,
                        row,
                        column,
                    )
                    total = along(total, colour, 1 / count)
                    if not fine:
                        near[row, column], kinds[row, column] = 1 / depth, kind
                light[row, column, 0], light[row, column, 1], light[row, column, 2] = total
    return light, near


@kernel
def _on_edge(kinds: Array, row: int, column: int) -> bool:
    for down in range(max(row - 1, 0), min(row + 2, kinds.shape[0])):
        for across in range(max(column - 1, 0), min(column + 2, kinds.shape[1])):
            if kinds[down, across] != kinds[row, column]:
                return True
    return False


@kernel
def _seen(
    primitives: Array,
    scene: _Scene,
    finish: Finish,
    lighting: Lighting,
    ray: Vector,
    farthest: float,
    rays: Array,
    behind: Array,
    row: int,
    column: int,
) -> tuple[Vector, float, int]:
    """The colour and the depth on one ray, and a number that changes at every edge."""
    origin, lamp = (0.0, 0.0, 0.0), (lighting.towards_lamp[0], lighting.towards_lamp[1], lighting.towards_lamp[2])
    depth, primitive, plane = _first_hit(primitives, origin, ray)
    if depth >= farthest:
        shaded = lighting.shadows and farthest < np.inf
        shaded = shaded and _first_hit(primitives, along(along(origin, ray, farthest), lamp, 1e-4), lamp)[0] < np.inf
        full = lighting.ambient + lighting.lamp * max(-dot(_of(scene.table), lamp), 0.0)
        return along(origin, _of(behind[row, column]), lighting.ambient / full if shaded else 1.0), farthest, shaded
    point, way = along(origin, ray, depth), unit(ray)
    normal = _normal(primitives, scene.fillet, primitive, plane, point)
    facing = dot(normal, lamp)
    lit = facing > 0 and not (
        lighting.shadows and _first_hit(primitives, along(point, normal, 10 * SKIN), lamp)[0] < np.inf
    )
    matt = (1 - finish.mirrors - finish.clear) * (lighting.ambient + lighting.lamp * facing * lit)
    glint = finish.gloss * max(dot(normal, unit(along(lamp, way, -1.0))), 0.0) ** finish.sharpness if lit else 0.0
    colour, cosine = along((glint, glint, glint), finish.colour, matt), -dot(way, normal)
    if finish.mirrors:
        mirrored = along(way, normal, 2 * cosine)
        colour = along(colour, _table(scene.table, point, mirrored, rays, behind), finish.mirrors)
    if finish.clear:
        bent = along(way, normal, cosine - np.sqrt(REFRACTION**2 - 1 + cosine**2))
        colour = along(colour, _table(scene.table, point, bent, rays, behind), finish.clear)
    return colour, depth, 2 * (1 + primitive + len(primitives) * (plane + 1)) + lit


@kernel
def _table(table: tuple[float, ...], start: Vector, way: Vector, rays: Array, behind: Array) -> Vector:
    """Where a ray meets the table, as the picture shows it. Beyond the window the table is taken to repeat."""
    reach = -(dot(_of(table), start) + table[3]) / dot(_of(table), way)
    x, y, z = along(start, way, reach)
    height, width = behind.shape[:2]
    if not (0 < reach < 1 and z > 0 and min(height, width) > 1):
        return CEILING, CEILING, CEILING
    column = (x / z - rays[0, 0, 0]) / (rays[0, -1, 0] - rays[0, 0, 0]) * (width - 1)
    row = (y / z - rays[0, 0, 1]) / (rays[-1, 0, 1] - rays[0, 0, 1]) * (height - 1)
    return _of(behind[int(row + 0.5) % height, int(column + 0.5) % width])


@kernel
def _first_hit(primitives: Array, start: Vector, way: Vector) -> tuple[float, int, int]:
    """How far along the ray it first enters the part, through which primitive and plane; or infinity."""
    for number in range(len(primitives)):
        span = primitives[number]["span"]
        span[0], span[1], span[2], span[3] = _span(primitives[number], start, way)
    best, best_primitive, best_plane = np.inf, 0, 0
    for number in range(len(primitives)):
        span, side = primitives[number]["span"], primitives[number]["cuts"]
        if span[0] < span[1] and 0 < span[side] < best:
            for last in range(len(primitives) - 1, -1, -1):
                if primitives[last]["span"][0] < span[side] + SKIN < primitives[last]["span"][1]:
                    if not primitives[last]["cuts"]:
                        best, best_primitive, best_plane = span[side], number, int(span[2 + side])
                    break
    return best, best_primitive, best_plane


@kernel
def _span(primitive: np.void, start: Vector, way: Vector) -> tuple[float, float, float, float]:
    ball, planes, q = primitive["ball"], primitive["planes"], primitive["quadric"]
    off = ball[0] - start[0], ball[1] - start[1], ball[2] - start[2]
    if (dot(off, off) - ball[3] ** 2) * dot(way, way) > dot(off, way) ** 2:
        return 0.0, 0.0, 0.0, 0.0
    enter, leave, entered, left = -np.inf, np.inf, CURVED, CURVED
    if q[0, 0] + q[1, 1] + q[2, 2] > 0:
        slope, value = _quadric(primitive, start, 1.0)
        a, b = _quadric(primitive, way, 0.0)[1] + 1e-18, dot(slope, way)
        if b * b <= a * value:
            return 0.0, 0.0, 0.0, 0.0
        root = np.sqrt(b * b - a * value)
        enter, leave = (-b - root) / a, (-b + root) / a
    for plane in range(primitive["count"]):
        normal = planes[plane, 0], planes[plane, 1], planes[plane, 2]
        outwards = dot(normal, way) + 1e-18
        at = -(dot(normal, start) + planes[plane, 3]) / outwards
        if outwards < 0 and at > enter:
            enter, entered = at, plane
        elif outwards > 0 and at < leave:
            leave, left = at, plane
    return enter, leave, float(entered), float(left)


@kernel
def _normal(primitives: Array, fillet: float, number: int, plane: int, point: Vector) -> Vector:
    primitive = primitives[number]
    normal = _quadric(primitive, point, 1.0)[0] if plane == CURVED else _of(primitive["planes"][plane])
    if fillet:
        normal = (0.0, 0.0, 0.0)
        for other in range(len(primitives)):
            slope, value = _quadric(primitives[other], point, 1.0)
            steepness = np.sqrt(dot(slope, slope))
            normal = along(normal, slope, np.exp(-value / (2 * steepness * fillet)) / steepness)
    return along((0.0, 0.0, 0.0), unit(normal), -1.0 if primitive["cuts"] else 1.0)


@kernel
def _quadric(primitive: np.void, point: Vector, w: float) -> tuple[Vector, float]:
    """Half the gradient, and the value."""
    q, (x, y, z) = primitive["quadric"], point
    slope = (
        q[0, 0] * x + q[0, 1] * y + q[0, 2] * z + q[0, 3] * w,
        q[1, 0] * x + q[1, 1] * y + q[1, 2] * z + q[1, 3] * w,
        q[2, 0] * x + q[2, 1] * y + q[2, 2] * z + q[2, 3] * w,
    )
    return slope, dot(slope, point) + w * (q[3, 0] * x + q[3, 1] * y + q[3, 2] * z + q[3, 3] * w)


@kernel
def _of(values: Array | tuple[float, ...]) -> Vector:
    return np.float64(values[0]), np.float64(values[1]), np.float64(values[2])
