"""A plug and its socket, as a file in resources/connectors describes them.

Both are in millimetres, in the frame of the plug's tip as it enters: z goes in, and the camera is towards +y. MuJoCo
collides convex shapes, so each is a list of convex primitives, or of rings of them.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import Annotated, Any

import mujoco
import numpy as np
from pydantic import AfterValidator, Field

from core.arrays import Array
from core.devices import DataFile
from core.geometry.codec import JsonArray
from core.sim.meshes import add_box, add_flat, add_hull
from resources import RESOURCES

Millimetres = Annotated[float, AfterValidator(lambda length: length / 1000)]  # read in mm, and kept in metres
MillimetreArray = Annotated[JsonArray, AfterValidator(lambda lengths: lengths / 1000)]


class Polygon(DataFile):
    diameter: Millimetres  # across its corners
    sides: int

    def points(self, offset: float) -> Array:
        angles = 2 * np.pi * np.arange(self.sides) / self.sides
        return (self.diameter / 2 + offset) * np.column_stack([np.cos(angles), np.sin(angles)])


class Trapezoid(DataFile):
    """With rounded corners, and its long side at +y."""

    size: MillimetreArray
    radius: Millimetres
    taper_deg: float = 0.0

    def points(self, offset: float) -> Array:
        taper, (wide, side) = np.radians(self.taper_deg), self.size / 2 - self.radius
        narrow = wide - 2 * side * np.tan(taper)
        centres = np.repeat([[wide, side], [-wide, side], [-narrow, -side], [narrow, -side]], 4, axis=0)
        normals = [-taper, np.pi / 2, np.pi + taper, 3 * np.pi / 2, 2 * np.pi - taper]  # of the straight edges
        angles = np.linspace(normals[:-1], normals[1:], 4).T.ravel()
        return centres + (self.radius + offset) * np.column_stack([np.cos(angles), np.sin(angles)])


def _ring(outline: Polygon | Trapezoid, section: Array) -> Array:
    """A section is a z, and how far the outline is moved outwards there."""
    z, offset = section
    return np.insert(outline.points(offset), 2, z, axis=1)


class Primitive(DataFile):
    material: str  # of the cell's scene
    collides: bool = False
    at: MillimetreArray = Field(default_factory=lambda: np.zeros(2))  # x and y of the centre of its copies
    count: int = 1  # of copies along x
    pitch: Millimetres = 0.0

    def add_to(self, model: mujoco.MjSpec, body: mujoco.MjsBody, contact: str | None) -> None:
        """`contact` is the bit of MuJoCo's that a colliding primitive sets."""
        geom = {"material": self.material} | ({contact: 1} if contact and self.collides else {})
        offsets = (np.arange(self.count) - (self.count - 1) / 2) * self.pitch
        copies = [np.array([self.at[0] + offset, self.at[1], 0]) for offset in offsets]
        self._add(model, body, copies, geom)

    def _add(self, model: mujoco.MjSpec, body: mujoco.MjsBody, copies: list[Array], geom: dict[str, Any]) -> None:
        for origin in copies:
            for points in self._hulls():
                add_hull(model, body, origin + points, **geom)

    def _hulls(self) -> Iterator[Array]:
        raise NotImplementedError


class Block(Primitive):
    box: MillimetreArray  # its extent in x, y and z

    def _add(self, model: mujoco.MjSpec, body: mujoco.MjsBody, copies: list[Array], geom: dict[str, Any]) -> None:
        for origin in copies:
            add_box(body, *origin + self.box.T, **geom)


class Tube(Primitive):
    tube: MillimetreArray  # its inner size in x and y
    thickness: Millimetres
    z: MillimetreArray

    def _add(self, model: mujoco.MjSpec, body: mujoco.MjsBody, copies: list[Array], geom: dict[str, Any]) -> None:
        (x, y), wall, (top, bottom) = self.tube / 2, self.thickness, self.z
        for side in (-1, 1):
            end = np.array([(side * x, -y, top), (side * (x + wall), y, bottom)])
            length = np.array([(-x - wall, side * y, top), (x + wall, side * (y + wall), bottom)])
            for origin in copies:
                add_box(body, *origin + end, **geom)
                add_box(body, *origin + length, **geom)


class Cylinder(Primitive):
    cylinder: Millimetres  # its diameter
    z: MillimetreArray

    def _add(self, model: mujoco.MjSpec, body: mujoco.MjsBody, copies: list[Array], geom: dict[str, Any]) -> None:
        size = self.cylinder / 2, np.ptp(self.z) / 2, 0
        for x, y, _ in copies:
            body.add_geom(type=mujoco.mjtGeom.mjGEOM_CYLINDER, pos=(x, y, self.z.mean()), size=size, **geom)


class Face(Primitive):
    """Flat, facing the plug, and only seen."""

    face: Polygon | Trapezoid
    section: MillimetreArray

    def _add(self, model: mujoco.MjSpec, body: mujoco.MjsBody, copies: list[Array], geom: dict[str, Any]) -> None:
        add_flat(model, body, [origin + _ring(self.face, self.section)[::-1] for origin in copies], self.material)


class Loft(Primitive):
    """The convex hull of its sections."""

    loft: Polygon | Trapezoid
    sections: MillimetreArray

    def _hulls(self) -> Iterator[Array]:
        yield np.vstack([_ring(self.loft, section) for section in self.sections])


class Wall(Primitive):
    """Round an opening: one hull for each edge of the outline, whose cross-section the sections give."""

    wall: Polygon | Trapezoid
    sections: MillimetreArray

    def _hulls(self) -> Iterator[Array]:
        rings = np.stack([_ring(self.wall, section) for section in self.sections])
        return (rings[:, [edge - 1, edge]].reshape(-1, 3) for edge in range(rings.shape[1]))


class Extrusion(Primitive):
    """Along y, and symmetric in x."""

    profile: MillimetreArray  # x and z of the corners on one side
    thickness: Millimetres

    def _hulls(self) -> Iterator[Array]:
        yield np.array(
            [(sx * x, sy * self.thickness / 2, z) for x, z in self.profile for sx in (-1, 1) for sy in (-1, 1)]
        )


Primitives = tuple[Block | Tube | Cylinder | Face | Loft | Wall | Extrusion, ...]


class Latch(DataFile):
    depth: Millimetres  # at which it clicks
    holds_n: float


class MatingSpec(DataFile):
    """The contacts' friction, in and out alike. The default has none."""

    force_n: tuple[float, float] = 0, 0  # the least and the most that its peak may be, in pairs of this kind
    depths: MillimetreArray = Field(default_factory=lambda: np.zeros(1))
    shares: tuple[float, ...] = (0,)  # of that peak, at those depths
    latch: Latch | None = None

    def share_at(self, depth: float) -> float:
        return float(np.interp(depth, self.depths, self.shares))


class ConnectorPair(DataFile):
    title: str
    landmarks: MillimetreArray  # (n, 3) on the socket's face
    height: Millimetres  # of that face above the fixture
    depth: Millimetres  # to which the plug goes in
    # Where a chip that blocks the socket lies, from the seated plug's tip.
    obstruction: MillimetreArray = Field(default_factory=lambda: np.array([0, 0, -0.0009]))
    socket: Primitives
    plug: Primitives  # the last is its top, which another plug would meet
    wrong_plug: Primitives = ()  # a narrower one, which could be taken for it
    mating: MatingSpec = MatingSpec()


CONNECTORS = {path.stem: ConnectorPair.load(path) for path in sorted((RESOURCES / "connectors").glob("*.toml"))}
