"""Things with no print for the studio: convex primitives, each added to or cut out of those before it.

As with printed solids, the board's z points into the table, so a primitive rises from its `foot` towards -z.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from core.arrays import Array
from core.geometry import Box, Pose, unit_vectors


class Finish(NamedTuple):
    colour: tuple[float, float, float]  # BGR in full light
    gloss: float = 0.0  # grey levels that a highlight adds
    sharpness: float = 20.0  # the highlight's exponent
    mirrors: float = 0.0  # the share of the light that is the table's reflection
    clear: float = 0.0  # the share that comes through


STEEL = Finish((165, 160, 155), gloss=90, sharpness=14, mirrors=0.06)
PLASTER = Finish((215, 225, 230))
MIRROR = Finish((200, 200, 200), gloss=200, sharpness=200, mirrors=0.9)
GLASS = Finish((200, 210, 200), gloss=200, sharpness=200, clear=0.9)


def plastic(colour: tuple[float, float, float]) -> Finish:
    return Finish(colour, gloss=35, sharpness=30)


@dataclass(frozen=True, eq=False)
class ConvexPrimitive:
    """The points p = (x, y, z, 1) for which all of `planes @ p`, and `p @ quadric @ p`, are at most zero."""

    planes: Array  # (k, 4)
    quadric: Array  # (4, 4), all zero for a primitive with flat faces only
    corners: Array  # (n, 3) whose hull holds it
    cuts: bool = False

    def moved(self, pose: Pose) -> ConvexPrimitive:
        back = pose.inverse().matrix
        return ConvexPrimitive(self.planes @ back, back.T @ self.quadric @ back, pose.apply(self.corners), self.cuts)

    def __neg__(self) -> ConvexPrimitive:
        return replace(self, cuts=True)

    def __and__(self, curved: ConvexPrimitive) -> ConvexPrimitive:
        """What this flat-faced primitive shares with a curved one."""
        return replace(self, planes=np.vstack([self.planes, curved.planes]), quadric=curved.quadric)


@dataclass(frozen=True, eq=False)
class CsgShape:
    primitives: tuple[ConvexPrimitive, ...]
    finish: Finish
    fillet: float = 0.0  # over this distance, curved primitives are shaded as if they ran into each other
    shadow: bool = True  # whether it casts one

    @property
    def corners(self) -> Array:
        return np.concatenate([primitive.corners for primitive in self.primitives if not primitive.cuts])

    @property
    def box(self) -> Box:
        return Box.around(self.corners)

    def moved(self, pose: Pose) -> CsgShape:
        return replace(self, primitives=tuple(primitive.moved(pose) for primitive in self.primitives))


def block(size: ArrayLike, foot: ArrayLike = (0, 0, 0)) -> ConvexPrimitive:
    length, width, height = np.asarray(size, float)
    return raised(np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)]) * (length / 2, width / 2), height, foot)


def polygon(across_flats: float, sides: int, height: float, foot: ArrayLike = (0, 0, 0)) -> ConvexPrimitive:
    """A corner points along x."""
    angles, radius = np.arange(sides) * 2 * np.pi / sides, across_flats / 2 / np.cos(np.pi / sides)
    return raised(radius * np.column_stack([np.cos(angles), np.sin(angles)]), height, foot)


def raised(outline: Array, height: float, foot: ArrayLike = (0, 0, 0)) -> ConvexPrimitive:
    """A convex outline (k, 2), clockwise from above."""
    sides = np.roll(outline, -1, axis=0) - outline
    normals = unit_vectors(sides[:, ::-1] * (1, -1))
    walls = np.column_stack([normals, np.zeros(len(outline)), -np.sum(normals * outline, axis=1)])
    base = np.pad(outline, ((0, 0), (0, 1)))
    planes = np.vstack([(0, 0, 1, 0), (0, 0, -1, -height), walls])
    return ConvexPrimitive(planes, np.zeros((4, 4)), np.vstack([base, base - (0, 0, height)])).moved(
        Pose.from_translation(foot)
    )


def rod(diameter: float, height: float, foot: ArrayLike = (0, 0, 0)) -> ConvexPrimitive:
    around = block((diameter, diameter, height))
    upright = ConvexPrimitive(around.planes[:2], np.diag([1, 1, 0, -(diameter**2) / 4]), around.corners)
    return upright.moved(Pose.from_translation(foot))


def ellipsoid(radii: ArrayLike, middle: ArrayLike = (0, 0, 0), rotvec: ArrayLike = (0, 0, 0)) -> ConvexPrimitive:
    radii = np.asarray(radii, float)
    level = ConvexPrimitive(np.zeros((0, 4)), np.diag([*radii**-2, -1]), Box(-radii, radii).corners)
    return level.moved(Pose.from_rotvec(rotvec, middle))
