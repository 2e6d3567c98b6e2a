"""Pictures for M_R_Net to learn from, all drawn here. Each kind stands for a kind of real surface."""

import cv2
import numpy as np
from numpy.random import Generator, default_rng

from core.arrays import Array, Image
from core.geometry import Intrinsics, Pose
from core.sim.solids import cuboid, prism, sheet, stepped_box
from core.sim.studio import Look, Studio, camera_at
from core.textures import FONTS, LETTERS, printed

SIDE = 320
MARGIN = 50  # round each spot, for its window and its template
SPOTS = 160  # in each picture
_STUDIO = Studio(Intrinsics.pinhole((SIDE, SIDE), 1600))


def picture_with_spots(seed: int) -> tuple[Image, Array]:
    """A picture, and (SPOTS, 2) whole pixels in it."""
    rng = default_rng([seed, 5])
    picture = _parts(rng) if rng.random() < 0.4 else _slanted(rng, _surface(rng, (2 * SIDE, 2 * SIDE)))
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
    ground = sheet(_surface(rng, (2 * SIDE, 2 * SIDE)), px_per_m, (-SIDE / px_per_m, -SIDE / px_per_m, 0))
    pose = camera_at(0, rng.uniform(0.4, 1.4), rng.uniform(0.25, 1.0), part.box.centre, rng.uniform(0, 7))
    look = Look(ambient=rng.uniform(0.3, 0.7), blur=rng.uniform(0, 0.6), noise=0)
    return _STUDIO.photo(pose, [ground, part], look).image


def _slanted(rng: Generator, surface: Image) -> Image:
    """A flat surface from a random side and distance."""
    px_per_m = 1600 * np.exp(rng.uniform(-0.7, 0.6))
    flat = sheet(surface, px_per_m, (-SIDE / px_per_m, -SIDE / px_per_m, 0))
    pose = camera_at(rng.uniform(0, 7), rng.uniform(0.6, 1.57), 1.0, roll=rng.uniform(0, 7))
    return _STUDIO.photo(pose, [flat], Look(ambient=1, lamp=0, blur=rng.uniform(0, 0.6), noise=0)).image


def _surface(rng: Generator, size: tuple[int, int]) -> Image:
    kinds = (printed, _heap, _heap, _relief, _label)
    surface = kinds[rng.integers(len(kinds))](rng, size)
    grain = 1 + rng.choice([0, 0.02, 0.06, 0.15]) * _fractal(rng, size)[..., None]
    return (surface * grain).clip(0, 255).astype(np.uint8)


def _heap(rng: Generator, size: tuple[int, int]) -> Image:
    """Shapes of all sizes that hide each other, which gives the statistics of natural photos."""
    inks = rng.uniform(0, 255, (rng.integers(3, 30), 3))
    inks += rng.random() ** 2 * (inks.mean(axis=1, keepdims=True) - inks)
    picture = np.full((size[1], size[0], 3), inks[0], np.uint8)
    least = rng.uniform(3, 14)
    for radius in np.minimum(least / np.sqrt(rng.uniform(1e-4, 1, int(size[0] * size[1] / 14 / least**2))), 90):
        turns = np.sort(rng.uniform(0, 2 * np.pi, rng.choice([3, 4, 6, 30])))
        outline = np.column_stack([np.cos(turns), np.sin(turns)]) @ (radius * (np.eye(2) + rng.normal(0, 0.3, (2, 2))))
        corners = (outline + rng.uniform(0, size)).astype(np.int32)
        cv2.fillPoly(picture, [corners], inks[rng.integers(len(inks))].tolist(), cv2.LINE_AA)
    return picture


def _relief(rng: Generator, size: tuple[int, int]) -> Image:
    """One colour with a rough shape under a slanting light: castings, plaster, cloth."""
    height = np.tanh(rng.uniform(0.3, 4) * _fractal(rng, size)) + rng.uniform(0, 0.3) * _fractal(rng, size)
    slope = cv2.Sobel(cv2.GaussianBlur(height, (0, 0), rng.uniform(0.8, 3)), cv2.CV_32F, 1, 0)
    shade = 1 + rng.uniform(0.1, 0.5) * np.tanh(slope / slope.std() / 1.5) + rng.uniform(0, 0.4) * height
    return (shade[..., None] * rng.uniform(70, 180, 3)).clip(0, 255).astype(np.uint8)


def _label(rng: Generator, size: tuple[int, int]) -> Image:
    """Lines of text, bar codes and blocks of cells, where neighbours look alike."""
    picture = np.empty((size[1], size[0], 3), np.uint8)
    top = 0
    while top < size[1]:
        height = int(rng.integers(14, 60))
        band, top = picture[top : top + height], top + height
        paper, ink = rng.permutation([rng.uniform(130, 255, 3), rng.uniform(0, 120, 3)])
        band[:] = paper
        if rng.random() < 0.7:
            text = "".join(rng.choice([*LETTERS, *"aeiounrstlhdg      "], 90))
            font, stroke = FONTS[rng.integers(len(FONTS))], int(rng.integers(1, 2 + height // 14))
            cv2.putText(band, text, (0, int(0.8 * height)), font, height / 36, ink.tolist(), stroke, cv2.LINE_AA)
        else:
            cells = rng.random((rng.integers(1, 5), size[0] // rng.integers(3, 14))).round()
            band[cv2.resize(cells, band.shape[1::-1], interpolation=cv2.INTER_NEAREST) > 0] = ink
    return picture


def _fractal(rng: Generator, size: tuple[int, int]) -> Array:
    """Noise at every scale, with a standard deviation of 1."""
    noise, fall = np.zeros((4, 4), np.float32), rng.uniform(1.0, 1.9)
    for shrink in (64, 32, 16, 8, 4, 2):
        noise = fall * cv2.resize(noise, (size[0] // shrink, size[1] // shrink), interpolation=cv2.INTER_CUBIC)
        noise += rng.standard_normal(noise.shape, np.float32)
    return cv2.resize((noise - noise.mean()) / noise.std(), size, interpolation=cv2.INTER_CUBIC)
