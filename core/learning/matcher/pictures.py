"""Pictures for M_R_Net to learn from, all drawn here."""

import cv2
import numpy as np
from numpy.random import Generator, default_rng

from core.arrays import Array, Image
from core.geometry import Intrinsics, Pose
from core.rendering import RenderSettings, Studio, any_surface, camera_at, cuboid, prism, sheet, stepped_box

SIDE = 320
MARGIN = 50  # round each spot, for its window and its template
SPOTS = 160  # in each picture
_STUDIO = Studio(Intrinsics.pinhole((SIDE, SIDE), 1600))


def picture_with_spots(seed: int) -> tuple[Image, Array]:
    """A picture, and (SPOTS, 2) whole pixels in it."""
    rng = default_rng([seed, 5])
    picture = _parts(rng) if rng.random() < 0.4 else _slanted(rng, any_surface(rng, (2 * SIDE, 2 * SIDE)))
    return picture, _spots(rng, cv2.cvtColor(picture, cv2.COLOR_BGR2GRAY)[MARGIN:-MARGIN, MARGIN:-MARGIN]) + MARGIN


def _spots(rng: Generator, grey: Image) -> Array:
    """Mostly corners, where teaching puts points. Without edges and blanks, the network would be sure of those too."""
    anywhere = rng.integers(len(grey), size=(SPOTS, 2))
    corners = cv2.goodFeaturesToTrack(grey, SPOTS, 0.002, 7, blockSize=int(rng.choice([3, 5, 9])))
    if corners is None:
        return anywhere
    return np.where(rng.random((SPOTS, 1)) < 0.8, rng.choice(corners.reshape(-1, 2), SPOTS), anywhere).astype(np.int64)


def _parts(rng: Generator) -> Image:
    """Folds, outlines and curved labels."""
    seed, size = int(rng.integers(1 << 30, 1 << 31)), rng.uniform(0.04, 0.13, 3)
    shapes = (lambda: cuboid(size, seed), lambda: stepped_box(size, seed), lambda: prism(size[0] / 2, size[2], seed))
    part = shapes[rng.integers(len(shapes))]().moved(Pose.from_rotvec((0, 0, rng.uniform(0, 7))))
    px_per_m = rng.choice([1000, 100])  # the second is all but blank
    ground = sheet(any_surface(rng, (2 * SIDE, 2 * SIDE)), px_per_m, (-SIDE / px_per_m, -SIDE / px_per_m, 0))
    pose = camera_at(0, rng.uniform(0.4, 1.4), rng.uniform(0.25, 1.0), part.box.centre, rng.uniform(0, 7))
    settings = RenderSettings(ambient=rng.uniform(0.3, 0.7), blur=rng.uniform(0, 0.6), noise=0)
    return _STUDIO.photo(pose, [ground, part], settings).image


def _slanted(rng: Generator, surface: Image) -> Image:
    """A flat surface from a random side and distance."""
    px_per_m = 1600 * np.exp(rng.uniform(-0.7, 0.6))
    flat = sheet(surface, px_per_m, (-SIDE / px_per_m, -SIDE / px_per_m, 0))
    pose = camera_at(rng.uniform(0, 7), rng.uniform(0.6, 1.57), 1.0, roll=rng.uniform(0, 7))
    return _STUDIO.photo(pose, [flat], RenderSettings(ambient=1, lamp=0, blur=rng.uniform(0, 0.6), noise=0)).image
