"""Views of a mesh, which stand in for the photos of a part that has none."""

from __future__ import annotations

from collections.abc import Mapping
from functools import partial

import cv2
import numpy as np

from core.arrays import Array, Image
from core.calibration import View
from core.geometry import Intrinsics, Pose, tangents, unit_vectors
from core.imaging import Photo
from core.parts import Mesh
from core.reconstruction.cad.rasteriser import Raster

SUPERSAMPLING = 2
BACKGROUNDS = (35, 225)  # grey levels: dark behind a light part, and light behind a dark one


def orbit(centre: Array, directions: Array, distance: float) -> list[Pose]:
    """`camera_from_board` for a camera in each of the directions (n, 3) from `centre`."""
    return [Pose.looking_at(centre + distance * way, centre, tangents(tuple(way))[1]).inverse() for way in directions]


def rendered_views(mesh: Mesh, camera: Intrinsics, poses: Mapping[str, Pose]) -> list[View]:
    """A mesh has no colour, so each view gets another, and another lamp."""
    return [
        View(Photo(name, partial(_rendered, mesh, camera, pose, seed)), pose)
        for seed, (name, pose) in enumerate(poses.items())
    ]


def _rendered(mesh: Mesh, camera: Intrinsics, camera_from_board: Pose, seed: int) -> Image:
    rng, (width, height) = np.random.default_rng(seed), camera.size
    zoom = np.array(
        [[SUPERSAMPLING, 0, (SUPERSAMPLING - 1) / 2], [0, SUPERSAMPLING, (SUPERSAMPLING - 1) / 2], [0, 0, 1]]
    )
    faces = Raster.of(
        mesh, camera.resampled((SUPERSAMPLING * width, SUPERSAMPLING * height), zoom), camera_from_board
    ).faces
    lamp = unit_vectors(rng.normal((0, 0, -1), 0.6, (1, 3)))[0] @ camera_from_board.rotation
    level, ambient = rng.uniform(70, 240), rng.uniform(0.3, 0.6)
    colour = level * (1 - rng.choice([0.0, 0.3, 0.9]) * rng.permutation([0, rng.random(), 1]))
    colours = np.outer(ambient + (1 - ambient) * np.maximum(mesh.normals @ lamp, 0), colour)
    levels = np.vstack([colours, [BACKGROUNDS[int(colour.mean() < 150)]] * 3])
    # A lens blurs light, which is about the square of a grey level.
    light = cv2.resize(
        np.square(levels).astype(np.uint16).take(faces, axis=0), camera.size, interpolation=cv2.INTER_AREA
    )
    return cv2.convertScaleAbs(np.sqrt(cv2.GaussianBlur(light, (3, 3), 0.5), dtype=np.float32))
