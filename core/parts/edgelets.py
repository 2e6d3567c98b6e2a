"""A part's edges in 3D, as edgelets: short and straight.

Each edgelet is the outline of a thin slice of a cylinder. A crease or a hole's rim has no radius and is the same line
from every side; the outline of a curved surface has one, and slides round it as the camera moves.
"""

from __future__ import annotations

from dataclasses import dataclass, field, replace

import numpy as np
from scipy.linalg import block_diag

from core.arrays import Array
from core.compiled import kernel
from core.geometry import Pose, Vector, along, camera_centre, cross, dot, project, row, unit

NEAREST_VIEWS = 3
MIN_SLANT = 0.35  # the sine between an edgelet and the line of sight, below which it has no clear direction


@dataclass(frozen=True, eq=False)
class Edgelets:
    """In the board's frame, ordered so that any first few edgelets are spread over the part."""

    points: Array  # (n, 3) on each edgelet's axis
    tangents: Array  # (n, 3) unit
    bulges: Array  # (n, 3) from the axis to the outline, as the photo that it came from shows it; zero if sharp
    seen: Array  # (n, views) bool
    eyes: Array  # (views, 3) where the photos were taken from
    symmetry_breaking: Array = field(default_factory=lambda: np.zeros((0, 3)))  # on features that break a near symmetry
    bend: float = 1.0  # of the camera's grey levels: 0 if proportional to light, 1 if like its square root

    @property
    def sharp(self) -> Array:
        return np.count_nonzero(self.bulges, axis=1) == 0

    @property
    def on_surface(self) -> Array:
        return self.points + self.bulges

    @property
    def arrays(self) -> tuple[Array, Array, Array, Array, Array]:
        return self.points, self.tangents, self.bulges, self.seen, self.eyes

    def where(self, kept: Array | slice) -> Edgelets:
        return replace(self, **{name: getattr(self, name)[kept] for name in ("points", "tangents", "bulges", "seen")})

    def moved(self, pose: Pose) -> Edgelets:
        turned = self.tangents @ pose.rotation.T, self.bulges @ pose.rotation.T
        return Edgelets(pose.apply(self.points), *turned, self.seen, pose.apply(self.eyes), bend=self.bend)

    def __add__(self, other: Edgelets) -> Edgelets:
        points, tangents, bulges = (np.vstack(both) for both in zip(self.arrays[:3], other.arrays[:3], strict=True))
        return Edgelets(
            points, tangents, bulges, block_diag(self.seen, other.seen), np.r_[self.eyes, other.eyes], bend=self.bend
        )

    def in_sight(self, pose: Array, centre: Vector, count: int, min_views: int = 1) -> tuple[Array, Array, Array]:
        """Up to `count` edgelets as a camera at `pose` (4, 4) sees them: points, tangents, and how many of the nearest
        photos show each."""
        return visible_edgelets(*self.arrays, pose, centre, count, min_views)


@kernel
def outline_point(point: Vector, tangent: Vector, bulge: Vector, eye: Vector) -> Vector:
    """Where the line of sight from `eye` touches an edgelet."""
    radius = np.sqrt(dot(bulge, bulge))
    if radius == 0:
        return point
    across = unit(cross(tangent, along(along(point, bulge, 1.0), eye, -1.0)))
    across = unit(cross(tangent, along(along(point, across, np.copysign(radius, dot(across, bulge))), eye, -1.0)))
    return along(point, across, np.copysign(radius, dot(across, bulge)))


@kernel
def project_edgelet(lens: Array, pose: Array, point: Vector, tangent: Vector) -> tuple[float, float, float, float]:
    """An edgelet's pixel, and the unit normal of its picture."""
    x, y = project(lens, pose, point)
    u, v = project(lens, pose, along(point, tangent, 1e-5))
    length = np.sqrt((u - x) ** 2 + (v - y) ** 2) + 1e-12
    return x, y, (y - v) / length, (u - x) / length


@kernel
def visible_edgelets(
    points: Array,
    tangents: Array,
    bulges: Array,
    seen: Array,
    eyes: Array,
    pose: Array,
    centre: Vector,
    count: int,
    min_views: int,
) -> tuple[Array, Array, Array]:
    eye = camera_centre(pose)
    way, nearness = unit(along(eye, centre, -1.0)), np.empty(len(eyes))
    for photo in range(len(eyes)):
        nearness[photo] = dot(way, unit(along(row(eyes, photo), centre, -1.0)))
    nearest = np.empty(NEAREST_VIEWS, np.int64)
    for rank in range(NEAREST_VIEWS):
        nearest[rank] = np.argmax(nearness)
        nearness[nearest[rank]] = -2
    places, ways, view_counts, found = np.empty((count, 3)), np.empty((count, 3)), np.empty(count, np.int64), 0
    for edgelet in range(len(points)):
        shown, tangent = 0, row(tangents, edgelet)
        for view in nearest:
            shown += seen[edgelet, view]
        if shown < min_views or dot(tangent, way) ** 2 > 1 - MIN_SLANT**2:
            continue
        place = outline_point(row(points, edgelet), tangent, row(bulges, edgelet), eye)
        for axis in range(3):
            places[found, axis], ways[found, axis] = place[axis], tangent[axis]
        view_counts[found], found = shown, found + 1
        if found == count:
            break
    return places[:found], ways[:found], view_counts[:found]
