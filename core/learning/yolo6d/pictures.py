"""YOLO6D's training pictures: cut-outs turned, scaled, relit, partly covered and pasted on other grounds.

A picture holds several parts, close together: a network that learnt from small crops would rely on their borders.
"""

from __future__ import annotations

from collections.abc import Sequence
from math import cos, exp, log, pi, sin
from random import Random

import cv2
import numpy as np
from numpy.random import Generator

from core.arrays import Array, Image
from core.compiled import kernel
from core.learning.augmentation import Lights
from core.learning.yolo6d import clutter as yolo6d_clutter
from core.learning.yolo6d.cutouts import CUT_SPAN, Cutout, tilted
from core.learning.yolo6d.targets import Pasted, rolls
from core.pose import SPANS

SIDE, SLOTS = 160, 3  # pixels, and places for a part, along each side
FILLED = 0.72  # of the places
COVERED, SHADOWED, SELF_SHADOWED = 0.45, 0.6, 0.5  # of the parts
MAX_TILT = np.radians(13)
SQUASH = 0.035  # off the camera's axis a part looks stretched
TONES = 1024
MIDDLE_GREY = 135  # parts are drawn towards it, or brighter light would wash the shading out of a white one


class Clutter:
    """Drawn beforehand, so that a picture costs a millisecond."""

    def __init__(self, cutouts: Sequence[Cutout], grounds: int, rng: Generator) -> None:
        colours = np.vstack([rng.choice(cutout.image[cutout.mask > 0], 50) for cutout in cutouts])
        self.drawn = [yolo6d_clutter.ground(rng) for _ in range(grounds)]
        self.photographed = [cutout.ground for cutout in cutouts]
        self.distractors = [yolo6d_clutter.distractor(rng, skin, colours) for skin in 3 * self.drawn]
        self.lights = Lights(rng, SIDE, grounds // 2)
        self.tones = [_tone(rng, float(colours.mean()) + 1) for _ in range(TONES)]


class Pictures:
    def __init__(self, cutouts: Sequence[Cutout], tilts: int, clutter: Clutter, rng: Generator) -> None:
        """Each cut-out is also kept from `tilts` other directions, which fill the gaps between the photos."""
        self._clutter, self._random = clutter, Random(int(rng.integers(1 << 32)))
        self._sizes, rotations = [], []
        for cutout in cutouts:
            for number in range(tilts + 1):
                way = rng.uniform(0, 2 * pi)
                tilt = MAX_TILT * np.sqrt(number / max(tilts, 1)) * np.array([cos(way), sin(way)])
                image, rotation = tilted(cutout, tilt)
                if number % 2:  # so that the network does not rely on where the mask happened to cut
                    image[..., 3] = cv2.erode(image[..., 3], np.ones((3, 3), np.uint8))
                self._sizes.append([cv2.resize(image, None, None, 1 / n, 1 / n, cv2.INTER_AREA) for n in (2, 3)])
                rotations.append(rotation)
        self.rotations = np.array(rotations)

    def draw(self) -> tuple[Image, Pasted]:
        random, picture, covers = self._random, self._ground(), []
        parts: list[tuple[float, ...]] = []
        for slot in random.sample(range(SLOTS**2), SLOTS**2):
            x, y = (SIDE / SLOTS * (place + random.uniform(0.3, 0.7)) for place in divmod(slot, SLOTS))
            if parts and random.random() > FILLED:
                if random.random() < 0.6:
                    self._paste_distractor(picture, x, y, random.uniform(25, 75))
                continue
            number, roll = random.randrange(len(self._sizes)), random.uniform(0, 2 * pi)
            span = exp(random.uniform(*map(log, SPANS)))
            shrunk = 2 if span > 1.05 * CUT_SPAN / 3 else 3
            tone = random.choice(self._clutter.tones)
            self._paste(picture, self._sizes[number][shrunk - 2], x, y, span * shrunk / CUT_SPAN, roll, tone)
            parts.append((x, y, span, roll, number))
            if random.random() < COVERED:
                way, off = random.uniform(0, 2 * pi), span * random.uniform(0.08, 0.4)
                covers.append((x + off * cos(way), y + off * sin(way), span * random.uniform(0.3, 0.5) + off / 2))
        for cover in covers:
            self._paste_distractor(picture, *cover)
        table = np.array(parts)
        rotations = rolls(table[:, 3]) @ self.rotations[table[:, 4].astype(int)]
        return self._clutter.lights.relit(picture), Pasted(table[:, :2], table[:, 2], rotations)

    def _ground(self) -> Image:
        """One surface, or a patchwork of up to three."""
        random, picture = self._random, self._surface()
        for _ in range(random.choice([0, 1, 1, 2])):
            corners = np.array([[random.randrange(-SIDE // 2, 3 * SIDE // 2) for _ in "xy"] for _ in range(4)])
            cv2.copyTo(self._surface(), cv2.fillPoly(np.zeros((SIDE, SIDE), np.uint8), [corners], 1), picture)
        return picture

    def _surface(self) -> Image:
        random, clutter = self._random, self._clutter
        photographed = random.random() < 0.12
        source = random.choice(clutter.photographed if photographed else clutter.drawn)
        height, width = source.shape[:2]
        zoom = exp(random.uniform(-0.5, 0.3 if photographed else 0.8))
        at = random.uniform(0.3, 0.7) * width, random.uniform(0.3, 0.7) * height
        warp = cv2.getRotationMatrix2D(at, random.uniform(0, 360), zoom)
        warp[:, 2] += SIDE / 2 - np.array(at)
        surface = cv2.warpAffine(source, warp, (SIDE, SIDE), borderMode=cv2.BORDER_REFLECT)
        if photographed:
            return surface
        colourful = random.choice([0.0, 0.3, 1.0, 1.0])
        mix = colourful * np.eye(3)[random.sample(range(3), 3)] + (1 - colourful) / 3
        return cv2.transform(surface, mix * [[exp(random.gauss(0, 0.03 + 0.2 * colourful))] for _ in range(3)])

    def _paste_distractor(self, picture: Image, x: float, y: float, size: float) -> None:
        random, clutter = self._random, self._clutter
        scale, roll = size / yolo6d_clutter.DISTRACTOR_PX, random.uniform(0, 2 * pi)
        self._paste(picture, random.choice(clutter.distractors), x, y, scale, roll, random.choice(clutter.tones))

    def _paste(self, picture: Image, thing: Image, x: float, y: float, scale: float, roll: float, tone: Array) -> None:
        random, half = self._random, int(scale * len(thing) / 2) + 1
        left, top, middle = int(x) - half, int(y) - half, (len(thing) - 1) / 2
        a, b, c, d = (
            scale * (entry + random.gauss(0, SQUASH)) for entry in (cos(roll), -sin(roll), sin(roll), cos(roll))
        )
        warp = np.array([[a, b, x - left - (a + b) * middle], [c, d, y - top - (c + d) * middle]])
        layer = cv2.warpAffine(thing, warp, (2 * half + 1,) * 2)
        if random.random() < SELF_SHADOWED:  # as when one bit of it stands between the lamp and another
            place = (random.randint(-yolo6d_clutter.DISTRACTOR_PX * 2 // 3, 2 * half - 10) for _ in "xy")
            _shade(layer, random.choice(self._clutter.distractors), next(place), next(place), random.uniform(0.2, 0.6))
        if random.random() < SHADOWED:
            away = (round(random.gauss(0, 0.15 * half)) for _ in "xy")
            _shade(picture, layer, left + next(away), top + next(away), random.uniform(0.1, 0.6))
        _lay(picture, layer, left, top, tone, random.gauss(0, 0.2 / half), random.gauss(0, 0.2 / half))


def _tone(rng: Generator, usual: float) -> Array:
    """(256, 3) gains by grey level. Each face of a plain part has its own level, so each gets its own light."""
    knots = np.geomspace(0.3, 2.2, rng.integers(3, 9)) * usual * rng.uniform(0.85, 1.15)
    gains = np.interp(np.arange(256), knots, rng.normal(0, rng.uniform(0, 0.35), len(knots)))
    flattened = -rng.uniform(-0.2, 0.6) * np.log(np.clip(np.arange(256) / usual, 0.5, 2))
    exposure = rng.normal(rng.uniform(0.3, 1.2) * np.log(MIDDLE_GREY / usual), 0.2)
    return np.exp((gains + flattened)[:, None] + exposure + rng.normal(0, 0.035, 3)).astype(np.float32)


@kernel
def _shade(picture: Image, layer: Image, left: int, top: int, darkness: float) -> None:
    for i in range(max(-top, 0), min(len(layer), len(picture) - top)):
        for j in range(max(-left, 0), min(len(layer), len(picture) - left)):
            if layer[i, j, 3]:
                for channel in range(3):
                    picture[top + i, left + j, channel] *= 1 - darkness * layer[i, j, 3] / 255


@kernel
def _lay(picture: Image, layer: Image, left: int, top: int, tone: Array, across: float, down: float) -> None:
    """`across` and `down` are how fast the light grows."""
    middle = len(layer) / 2
    for i in range(max(-top, 0), min(len(layer), len(picture) - top)):
        for j in range(max(-left, 0), min(len(layer), len(picture) - left)):
            if layer[i, j, 3]:
                cover, light = layer[i, j, 3] / 255, max(1 + across * (j - middle) + down * (i - middle), 0.2)
                level = (np.int64(layer[i, j, 0]) + layer[i, j, 1] + layer[i, j, 2]) // 3
                for channel in range(3):
                    own = min(layer[i, j, channel] * tone[level, channel] * light, 255.0)
                    picture[top + i, left + j, channel] += cover * (own - picture[top + i, left + j, channel])
