"""A DB-25 pair at the tightest fit that its tolerances allow: 0.10 mm a side across, 0.16 mm along.

Both are drawn in the frame of the plug's tip as it enters: z goes in, and the wide edge is at +y.
MuJoCo collides convex shapes, so the plug's shell is a ring of convex pieces.
"""

from __future__ import annotations

import mujoco
import numpy as np

from core.arrays import Array
from core.sim.meshes import add_box, add_flat, add_hull

FEMALE = (0.03851, 0.00803)  # length and width outside
SHELL = (0.03883, 0.00823)  # inside
TAPER = np.radians(10)
CORNER = 0.0024
WALL = 0.0004
DEPTH = 0.0059
FEMALE_HEIGHT = 0.0062
FEMALE_CHAMFER = 0.0003
SHELL_CHAMFER = 0.0001
HEIGHT = 0.007  # of the face above the fixture
PIN_PITCH = (0.00277, 0.00284)
LANDMARKS = np.array([[-0.0168, 0.0037, 0], [0.0168, 0.0037, 0]])  # the ends of the face's long straight edge


def outline(size: tuple[float, float], z: float, grown: float = 0.0) -> Array:
    """(16, 3) points round a D of that size, moved outwards by `grown`."""
    radius = CORNER + (size[1] - FEMALE[1]) / 2
    wide, side = size[0] / 2 - radius, size[1] / 2 - radius
    narrow = wide - 2 * side * np.tan(TAPER)
    centres = np.repeat([[wide, side], [-wide, side], [-narrow, -side], [narrow, -side]], 4, axis=0)
    normals = [-TAPER, np.pi / 2, np.pi + TAPER, 3 * np.pi / 2, 2 * np.pi - TAPER]  # of the straight edges
    angles = np.linspace(normals[:-1], normals[1:], 4).T.ravel()
    flat = centres + (radius + grown) * np.column_stack([np.cos(angles), np.sin(angles)])
    return np.column_stack([flat, np.full(16, z)])


def add_socket(spec: mujoco.MjSpec, body: mujoco.MjsBody) -> None:
    rings = outline(FEMALE, 0, -FEMALE_CHAMFER), outline(FEMALE, FEMALE_CHAMFER), outline(FEMALE, FEMALE_HEIGHT)
    add_hull(spec, body, np.vstack(rings), material="steel", conaffinity=1)
    add_flat(spec, body, [outline(FEMALE, -2e-5, -0.0006)[::-1]], material="insulator")
    turn = np.linspace(2 * np.pi, 0, 10, endpoint=False)
    hole = np.column_stack([0.0007 * np.cos(turn), 0.0007 * np.sin(turn), np.full(10, -4e-5)])
    pins = np.column_stack(
        [(np.arange(25) - 12) * PIN_PITCH[0] / 2, (-1) ** np.arange(25) * PIN_PITCH[1] / 2, np.zeros(25)]
    )
    add_flat(spec, body, [hole + pin for pin in pins], material="holes")
    add_box(body, (-0.0265, -0.00625, FEMALE_HEIGHT), (0.0265, 0.00625, HEIGHT), material="steel", conaffinity=1)
    cylinder = mujoco.mjtGeom.mjGEOM_CYLINDER
    for x in (-0.0235, 0.0235):
        body.add_geom(type=cylinder, pos=(x, 0, 0.0042), size=(0.0025, 0.002, 0), material="plated")
        body.add_geom(type=cylinder, pos=(x, 0, 0.0022), size=(0.0013, 0.00005, 0), material="holes")


def add_plug(spec: mujoco.MjSpec, body: mujoco.MjsBody, solid: bool) -> None:
    rings = np.stack(
        [
            outline(SHELL, -DEPTH),
            outline(SHELL, -SHELL_CHAMFER),
            outline(SHELL, 0, SHELL_CHAMFER),
            outline(SHELL, 0, WALL),
            outline(SHELL, -DEPTH, WALL),
        ]
    )
    for piece in range(16):
        add_hull(spec, body, rings[:, [piece - 1, piece]].reshape(-1, 3), material="plated", contype=solid)
    cap = np.vstack([outline(SHELL, -DEPTH, WALL), outline(SHELL, -DEPTH - 0.002, WALL)])
    add_hull(spec, body, cap, material="plated", contype=solid)
    add_box(body, (-0.0265, -0.00625, -0.0072), (0.0265, 0.00625, -0.0064), material="plated")
    hood = [
        (x * half, y * 0.007, z)
        for half, z in ((0.0215, -0.0072), (0.021, -0.034), (0.01, -0.048))
        for x in (-1, 1)
        for y in (-1, 1)
    ]
    add_hull(spec, body, np.array(hood), material="hood")
