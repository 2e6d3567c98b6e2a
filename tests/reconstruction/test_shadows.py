"""Cast shadows, on a plate of 100 mm with a round post and a hole, given as exact edgelets."""

import numpy as np
import pytest

from core.geometry import fibonacci_sphere
from core.parts import DistanceField, Edgelets
from core.reconstruction.edges.shadows import cast_shadows

STEP, RADIUS, HEIGHT = 0.001, 0.012, 0.03
TURNS = np.linspace(0, 2 * np.pi, 56, endpoint=False)


def circle(x, y, z, radius=RADIUS, turns=TURNS):
    cos, sin, zero = np.cos(turns), np.sin(turns), 0 * turns
    return np.column_stack([x + radius * cos, y + radius * sin, z + zero, -sin, cos, zero])


def shadow_towards(bearing, length):
    """The far half of the post's rim, as a lamp draws it on the plate."""
    far_half = TURNS[np.cos(TURNS - bearing) > 0]
    return circle(length * np.cos(bearing), length * np.sin(bearing), 0, turns=far_half)


@pytest.fixture(scope="module")
def solid():
    origin = np.array([-0.056, -0.056, -0.016])
    x, y, z = (origin + STEP * np.indices((113, 113, 53)).transpose(1, 2, 3, 0)).transpose(3, 0, 1, 2)
    plate = (np.maximum(np.abs(x), np.abs(y)) < 0.05) & (z > -0.01) & (z < 0)
    return DistanceField.of(plate | ((np.hypot(x, y) < RADIUS) & (z > -0.01) & (z < HEIGHT)), origin, STEP)


@pytest.mark.parametrize("lamps", [[], [(0.3, 0.02)], [(0.3, 0.02), (2.5, 0.028)]])
def test_the_posts_shadows_are_told_from_its_foot_its_rim_and_a_hole(solid, lamps):
    own = np.vstack([circle(0, 0, 0), circle(0, 0, HEIGHT), circle(0.02, -0.03, 0, 0.005, TURNS[::2])])
    rows = np.vstack([own, *(shadow_towards(*lamp) for lamp in lamps)])
    eyes = 0.5 * fibonacci_sphere(0.4)
    eyes = eyes[eyes[:, 2] > 0.2]
    edges = Edgelets(rows[:, :3], rows[:, 3:], 0 * rows[:, :3], np.ones((len(rows), len(eyes)), bool), eyes)
    shadows = cast_shadows(edges, solid)
    assert not shadows[: len(own)].any()
    assert shadows[len(own) :].all()
