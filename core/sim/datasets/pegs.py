"""The synthetic set of the paper's section 3.2: a peg above its hole, with all else drawn at random."""

from __future__ import annotations

from contextlib import closing
from itertools import pairwise

import mujoco
import numpy as np
from numpy.random import Generator

from core.arrays import Array
from core.geometry import Pose
from core.landmarks import LabelledPhoto
from core.progress import Progress
from core.rendering import backdrop
from core.sim.datasets.photographer import Photographer
from core.sim.meshes import add_flat, add_picture
from core.sim.scene.clutter import tinted
from core.sim.world import OFF_STAGE, Snapshot

SHAPES = "trapezoid", "square", "convex"
PAIRS = 90  # of a peg and its hole, each of another size
CLUTTER = 12
TEXTURES, TEXTURELESS = 16, 16  # materials
SIZES_M, CLEARANCE_M = (0.010, 0.020), 0.0005
PEG_RADIUS_M, PEG_HEIGHTS_M, PEG_YAWS_RAD = 0.03, (0.005, 0.015), np.radians((0, 5))
DISTANCES_M, ELEVATIONS_RAD, ROLLS_RAD = (0.12, 0.15), np.radians((50, 60)), np.radians((-5, 5))
BEARINGS_RAD = np.radians((-25, 25))  # the paper gives none
SCENE = """
<mujoco>
  <statistic extent="1"/>
  <visual>
    <global offwidth="640" offheight="480"/>
    <quality offsamples="0" shadowsize="0" numslices="20" numstacks="8"/>
    <map znear="0.02" zfar="6"/>
  </visual>
  <default><geom contype="0" conaffinity="0"/></default>
  <worldbody><light name="lamp" type="directional" castshadow="false"/></worldbody>
</mujoco>
"""


def peg_pictures(count: int, seed: int, progress: Progress) -> list[LabelledPhoto]:
    """The shapes take quaternions. The two landmarks are the ends of the hole's edge that is nearest to the camera."""
    rng, photos = np.random.default_rng(seed), []
    model, edges = _built(rng, min(count, PAIRS))
    with closing(Photographer(model, rng)) as photographer:
        for number in progress.over(range(count), "Drawing pegs and holes"):
            pair = number % len(edges)
            _repaint(rng, model)
            photos.append(photographer.photo(_arranged(rng, model, pair), _viewpoint(rng), edges[pair]))
    return photos


def outline(shape: str, rng: Generator) -> Array:
    """(n, 2) corners, anticlockwise from the landmarks' edge. The paper's "convex" is stepped, like an RJ45."""
    depth, narrow = rng.uniform(0.3, 0.9), rng.uniform(0.65, 0.9)
    neck, shoulder = rng.uniform(0.3, 0.6), rng.uniform(0.15, 0.5)
    right_halves: dict[str, list[tuple[float, float]]] = {
        "trapezoid": [(1, -depth), (narrow, depth)],
        "square": [(1, -1), (1, 1)],
        "convex": [(1, -0.8), (1, shoulder), (neck, shoulder), (neck, 0.8)],
    }
    right = np.array(right_halves[shape])
    corners = np.vstack([right, right[::-1] * (-1, 1)])
    return np.roll(corners, 1, axis=0) * rng.uniform(*SIZES_M) / 2


def _built(rng: Generator, pairs: int) -> tuple[mujoco.MjModel, list[Array]]:
    """The model, and each hole's landmarks. A hole's mouth is at the origin, and z is up."""
    spec, edges = mujoco.MjSpec.from_string(SCENE), []
    for number in range(TEXTURES):
        add_picture(spec, f"material {number}", backdrop(rng, (128, 128)))
    for number in range(TEXTURELESS):
        spec.add_material(name=f"material {TEXTURES + number}")
    for pair in range(pairs):
        peg = outline(SHAPES[pair % len(SHAPES)], rng)
        mouth = peg + CLEARANCE_M / 2 * np.sign(peg)
        outside, depth, length = mouth * rng.uniform(1.15, 2.4), rng.uniform(0.003, 0.012), rng.uniform(0.01, 0.035)
        hole = (outside, -depth), (outside, 0), (mouth, 0), (mouth, -depth), (0 * mouth, -depth)
        _add_rings(spec, f"hole {pair}", hole)
        _add_rings(spec, f"peg {pair}", ((peg, 0), (peg, length), (0 * peg, length)))
        edges.append(np.pad(mouth[:2], ((0, 0), (0, 1))))
    kinds = mujoco.mjtGeom.mjGEOM_BOX, mujoco.mjtGeom.mjGEOM_CYLINDER, mujoco.mjtGeom.mjGEOM_ELLIPSOID
    for number in range(CLUTTER):
        body = spec.worldbody.add_body(name=f"clutter {number}", mocap=True)
        body.add_geom(type=kinds[number % len(kinds)], size=rng.uniform(0.002, 0.014, 3))
    return spec.compile(), edges


def _add_rings(spec: mujoco.MjSpec, name: str, rings: tuple[tuple[Array, float], ...]) -> None:
    """A body whose surface runs from each outline at its height to the next. Each band has a material of its own."""
    body = spec.worldbody.add_body(name=name, mocap=True)
    loops = [np.column_stack([corners, np.full(len(corners), height)]) for corners, height in rings]
    for lower, upper in pairwise(loops):
        faces = [np.array([lower[n - 1], lower[n], upper[n], upper[n - 1]]) for n in range(len(lower))]
        faces = [face if upper[:, :2].any() else face[:3] for face in faces]
        uv = [0.5 + 15 * (face[:, :2] + face[:, 2:] * (0.6, 0.8)) for face in faces]
        add_flat(spec, body, faces, "material 0", uv)


def _repaint(rng: Generator, model: mujoco.MjModel) -> None:
    model.geom_matid[:] = rng.integers(model.nmat, size=model.ngeom)
    model.mat_specular[:], model.mat_shininess[:] = rng.uniform(0, 0.9, (2, model.nmat))
    for material in range(model.nmat):
        model.mat_rgba[material, :3] = tinted(rng, 0.5, 1, 0.1) if material < TEXTURES else tinted(rng, 0.05, 0.95, 0.2)


def _arranged(rng: Generator, model: mujoco.MjModel, pair: int) -> Snapshot:
    positions, yaws = np.tile(OFF_STAGE.translation, (model.nmocap, 1)), np.zeros(model.nmocap)

    def put(name: str, radius: float, height: float, yaw: float) -> None:
        index, bearing = model.body(name).mocapid[0], rng.uniform(-np.pi, np.pi)
        positions[index], yaws[index] = (radius * np.cos(bearing), radius * np.sin(bearing), height), yaw

    put(f"hole {pair}", 0, 0, 0)
    put(f"peg {pair}", PEG_RADIUS_M * np.sqrt(rng.random()), rng.uniform(*PEG_HEIGHTS_M), rng.uniform(*PEG_YAWS_RAD))
    for number in rng.choice(CLUTTER, rng.integers(7), replace=False):
        put(f"clutter {number}", rng.uniform(0.035, 0.08), -0.005, rng.uniform(-np.pi, np.pi))
    quaternions = np.column_stack([np.cos(yaws / 2), 0 * yaws, 0 * yaws, np.sin(yaws / 2)])
    return Snapshot(0.0, np.empty(0), positions, quaternions, Pose.identity())


def _viewpoint(rng: Generator) -> Pose:
    """`base_from_camera`. It looks near the hole, not at it."""
    bearing, elevation = rng.uniform(*BEARINGS_RAD), rng.uniform(*ELEVATIONS_RAD)
    direction = np.array([np.sin(bearing) * np.cos(elevation), -np.cos(bearing) * np.cos(elevation), np.sin(elevation)])
    upright = Pose.looking_at(rng.uniform(*DISTANCES_M) * direction, (0, 0, 0), (0, 0, -1))
    return upright @ Pose.from_rotvec((*rng.uniform(-0.15, 0.15, 2), rng.uniform(*ROLLS_RAD)))
