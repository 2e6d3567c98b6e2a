"""Bare metal, moulded and plaster parts for the studio. Each stands on the table at the board's origin."""

from __future__ import annotations

import numpy as np
from numpy.random import default_rng

from core.geometry import Pose
from core.rendering.csg import (
    PLASTER,
    STEEL,
    ConvexPrimitive,
    CsgShape,
    Finish,
    block,
    ellipsoid,
    plastic,
    polygon,
    raised,
    rod,
)

MM = 0.001
ACROSS_FLATS = 36 * MM  # of the nut, and of the bolt's head
NUT_HEIGHT, NUT_BORE = 21.5 * MM, 26 * MM
HEAD_HEIGHT, SHANK_DIAMETER, SHANK_LENGTH = 15 * MM, 24 * MM, 30 * MM
HOUSING_SIZE = (80 * MM, 50 * MM, 28 * MM)
HOUSING_FINISH = plastic((150, 95, 45))
CHAMFER = 1.6 * MM  # how far down the corners of a hexagon it reaches
ALONG_X = (0, -np.pi / 2, 0)  # turns an upright primitive to point that way


def nut(finish: Finish = STEEL) -> CsgShape:
    """Six-fold, and the same either way up. A corner points along x."""
    return CsgShape((_hexagon(NUT_HEIGHT), -rod(NUT_BORE, 2 * NUT_HEIGHT, (0, 0, MM))), finish)


def bolt(finish: Finish = STEEL) -> CsgShape:
    """Standing on its head, with no thread."""
    return CsgShape((_hexagon(HEAD_HEIGHT), rod(SHANK_DIAMETER, SHANK_LENGTH + MM, (0, 0, MM - HEAD_HEIGHT))), finish)


def housing(finish: Finish = HOUSING_FINISH) -> CsgShape:
    """An open box with a partition, two screw bosses, a cable hole and a notch in its rim."""
    length, width, height = HOUSING_SIZE
    inside = -block((length - 7 * MM, width - 7 * MM, height), (0, 0, -4 * MM))
    partition = block((3 * MM, width - MM, 18 * MM), (14 * MM, 0, -MM))
    feet = np.array([(-31, -16, -1), (31, 16, -1)]) * MM
    bosses = [primitive for foot in feet for primitive in (rod(11 * MM, 23 * MM, foot), -rod(4.5 * MM, height, foot))]
    cable = -rod(12 * MM, 8 * MM).moved(Pose.from_rotvec(ALONG_X, (length / 2 - 6 * MM, -5 * MM, -15 * MM)))
    notch = -block((22 * MM, 10 * MM, height), (-12 * MM, width / 2, -16 * MM))
    return CsgShape((block(HOUSING_SIZE), inside, partition, *bosses, cable, notch), finish)


def bracket(finish: Finish = STEEL) -> CsgShape:
    """A bearing bracket: a tapered foot with a slot and two holes, a bored upright across it, and one gusset."""
    foot = raised(np.array([(-50, -32), (50, -20), (50, 20), (-50, 32)]) * MM, 7 * MM)
    upright = block((9 * MM, 44 * MM, 34 * MM), (-18 * MM, 0, -MM))
    on_axle = Pose.from_rotvec(ALONG_X, (-22.5 * MM, 0, -35 * MM))
    bore = -rod(22 * MM, 12 * MM, (0, 0, MM)).moved(on_axle)
    triangle = raised(np.array([(0, 0), (30, 0), (0, 24)]) * MM, 5 * MM)
    gusset = triangle.moved(Pose.from_rotvec((-np.pi / 2, 0, 0), (-14 * MM, 21 * MM, -6 * MM)))
    holes = [-rod(8 * MM, 9 * MM, (-38 * MM, y * MM, MM)) for y in (-19, 19)]
    slot = [-rod(9 * MM, 9 * MM, (x * MM, -4 * MM, MM)) for x in (22, 38)]
    slot.append(-block((16 * MM, 9 * MM, 9 * MM), (30 * MM, -4 * MM, MM)))
    return CsgShape((foot, upright, rod(44 * MM, 9 * MM).moved(on_axle), bore, gusset, *holes, *slot), finish)


def figure(seed: int = 0, finish: Finish = PLASTER) -> CsgShape:
    """A smooth four-legged animal some 90 mm long, with bumps along its back. Each seed gives another."""
    rng = default_rng([seed, 3])
    shapes = [
        ((28, 15, 16), (0, 0, -32), (0, 0.1, 0)),
        ((16, 7, 8), (27, 2, -44), (0, 0.8, 0.15)),
        ((11, 7, 7), (39, 5, -56), (0, -0.2, 0.4)),
        ((20, 5, 6), (-33, -4, -27), (0, 0.5, 0.3)),
        *(((6.5, 6, 17), (x, y, -17), (0, 0, 0)) for x in (-15, 14) for y in (-10, 10)),
        *(((5.5, 2.5, 8), (x, x % 3 - 1, x * x / 90 - 49), (0, -x / 40, 0)) for x in (-20, -9, 2, 12)),
    ]
    primitives = (
        ellipsoid(rng.uniform(0.9, 1.1, 3) * radii * MM, np.multiply(middle, MM), rng.normal(rotvec, 0.1))
        for radii, middle, rotvec in shapes
    )
    return CsgShape(tuple(primitives), finish, fillet=1.5 * MM)


def _hexagon(height: float) -> ConvexPrimitive:
    """Its corners are turned off at both ends, down to a circle that touches the flats."""
    flat, corner = ACROSS_FLATS / 2, ACROSS_FLATS / np.sqrt(3)
    circles = np.square([(flat, height / 2), (corner, height / 2 - CHAMFER)])
    across, upright = np.linalg.solve(circles, np.ones(2)) ** -0.5
    return polygon(ACROSS_FLATS, 6, height) & ellipsoid((across, across, upright), (0, 0, -height / 2))
