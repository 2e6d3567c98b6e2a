"""A nine-way D-sub socket photographed in the studio, whose renderer P2HNet's pre-training never saw."""

from dataclasses import replace
from functools import partial

import cv2
import numpy as np
from numpy.random import Generator, default_rng

from core.geometry import Intrinsics, Pose
from core.imaging import Photo
from core.landmarks import LabelledPhoto
from core.rendering import RenderSettings, Studio, TexturedSolid, backdrop, camera_at, cuboid, prism, sheet
from core.rendering.solids import Print

CAMERA = Intrinsics.pinhole((640, 480), 617.0)
FACE = np.array([0.0244, 0.0119])  # half as large again as a real one, to span as many pixels as a larger connector
HEIGHT = 0.009
PX_PER_M = 10_000
LANDMARKS = np.array([[-0.0112, 0.005, -HEIGHT], [0.0112, 0.005, -HEIGHT]])  # the insulator's wide corners
STEEL, PLATE, INSULATOR = (180, 178, 175), (70, 90, 60), (35, 35, 40)


def studio_photos(count: int, seed: int, slip: float = 0.0) -> list[LabelledPhoto]:
    """From the paper's range of 0.2 to 0.3 m and any yaw. Labels are off by `slip` pixels, as a standard deviation."""
    rng, studio, socket, photos = default_rng(seed), Studio(CAMERA), _socket(), []
    for number in range(count):
        if number % 5 == 0:
            scene = _surroundings(rng)
        distance, (turn, roll) = rng.uniform(0.2, 0.3), rng.uniform(-np.pi, np.pi, 2)
        target = np.array([*rng.uniform(-0.2, 0.2, 2) * distance, 0])
        pose = camera_at(turn, np.radians(rng.uniform(65, 90)), distance, target, roll)
        look = RenderSettings((*rng.normal(0, 0.5, 2), -1), *rng.uniform((0.3, 0.2, 0.3, 1), (0.7, 0.6, 0.9, 4)))
        _, jpeg = cv2.imencode(".jpg", studio.photo(pose, scene + socket, look, number).image)
        pixels = CAMERA.project(pose.apply(LANDMARKS)) + rng.normal(0, slip, (2, 2))
        photos.append(LabelledPhoto(Photo(f"{number:04}.jpg", partial(cv2.imdecode, jpeg, 1)), pixels[None], pose))
    return photos


def _socket() -> list[TexturedSolid]:
    def texels(points: np.ndarray) -> np.ndarray:
        return np.rint((points + FACE / 2) * PX_PER_M - 0.5).astype(np.int32)

    face = np.full((*np.rint(FACE[::-1] * PX_PER_M).astype(int), 3), STEEL, np.uint8)
    insulator = np.vstack([LANDMARKS[:, :2], LANDMARKS[::-1, :2] * (0.85, -1)])
    cv2.fillConvexPoly(face, texels(insulator), INSULATOR, cv2.LINE_AA)
    for pin in range(9):
        cv2.circle(face, texels(np.array([(pin - 4) * 0.002, (-1) ** pin * 0.0021])).tolist(), 9, (60, 150, 190), -1)
    return [
        _plain(cuboid((0.06, 0.03, 0.002), 0), PLATE),
        _plain(cuboid((0.046, 0.018, 0.003), 0), STEEL),
        _plain(cuboid((*FACE, HEIGHT - 1e-5), 0), STEEL),
        sheet(face, PX_PER_M, (*(-FACE / 2), -HEIGHT)),
        *(_plain(prism(0.003, 0.006, 0, 6), PLATE).moved(Pose.from_translation((x, 0, 0))) for x in (-0.018, 0.018)),
    ]


def _surroundings(rng: Generator) -> list[TexturedSolid]:
    solids = [sheet(backdrop(rng, (640, 640)), 1000, (-0.32, -0.32, 0))]
    for turn in rng.uniform(-np.pi, np.pi, 4):
        place = Pose.from_rotvec((0, 0, turn)) @ Pose.from_translation((rng.uniform(0.07, 0.13), 0, 0))
        solids.append(cuboid(rng.uniform(0.01, 0.035, 3), int(rng.integers(1 << 30))).moved(place))
    return solids


def _plain(solid: TexturedSolid, colour: tuple[int, int, int]) -> TexturedSolid:
    paint = Print(np.full((8, 8, 3), colour, np.uint8))
    return TexturedSolid(tuple(replace(face, print=paint) for face in solid.faces))
