"""Things for the studio to photograph, made of flat printed faces.

A new solid stands on the table at the board's origin. The board's z points into the table, so it rises towards -z.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise

import cv2
import numpy as np
from numpy.random import Generator, default_rng
from numpy.typing import ArrayLike

from core.arrays import Array, Image
from core.calibration.boards import Board, board_picture
from core.geometry import Box, Pose
from core.rendering.raster import pyramid
from core.rendering.textures import clouds, printed

TEXELS_PER_M = 3000
TABLE_SIDE = 2.0
TABLE_TEXELS_PER_M = 800
BOARD_MARGIN = 0.02
PAPER = 0.0001  # the table lies this far under the board


@dataclass(frozen=True, eq=False)
class Print:
    picture: Image

    @cached_property
    def levels(self) -> tuple[Array, Array]:
        return pyramid(self.picture)


@dataclass(frozen=True, eq=False)
class Face:
    corners: Array  # (k, 3) of a convex outline, clockwise as seen from outside
    origin: Array  # (3,) the print's top left corner
    steps: Array  # (2, 3) one texel right and one down
    print: Print

    @property
    def normal(self) -> Array:
        """Pointing out."""
        normal = np.cross(self.corners[2] - self.corners[1], self.corners[1] - self.corners[0])
        return normal / np.linalg.norm(normal)

    def moved(self, pose: Pose) -> Face:
        return Face(pose.apply(self.corners), pose.apply(self.origin), self.steps @ pose.rotation.T, self.print)


@dataclass(frozen=True, eq=False)
class TexturedSolid:
    faces: tuple[Face, ...]

    @property
    def corners(self) -> Array:
        return np.concatenate([face.corners for face in self.faces])

    @property
    def box(self) -> Box:
        return Box.around(self.corners)

    def moved(self, pose: Pose) -> TexturedSolid:
        return TexturedSolid(tuple(face.moved(pose) for face in self.faces))

    def mirrored(self) -> TexturedSolid:
        """Shape and print reflected left to right, in the same box."""
        flip, offset = np.array([-1, 1, 1]), np.array([2 * self.box.centre[0], 0, 0])
        return TexturedSolid(
            tuple(
                Face(face.corners[::-1] * flip + offset, face.origin * flip + offset, face.steps * flip, face.print)
                for face in self.faces
            )
        )

    def look_alike(self, seed: int, changed: float = 0.5) -> TexturedSolid:
        """The same shape, with the share `changed` of every print replaced."""
        rng, reprints = default_rng([seed, 1]), {}
        for old in dict.fromkeys(face.print for face in self.faces):
            picture = old.picture.copy()
            height, width = picture.shape[:2]
            picture[: round(changed * height)] = printed(rng, (width, height))[: round(changed * height)]
            reprints[old] = Print(picture)
        return TexturedSolid(tuple(replace(face, print=reprints[face.print]) for face in self.faces))


def cuboid(size: ArrayLike, seed: int) -> TexturedSolid:
    """A printed box of a length, width and height."""
    length, width, height = np.asarray(size, float)
    return _upright(np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)]) * (length / 2, width / 2), height, default_rng(seed))


def stepped_box(size: ArrayLike, seed: int) -> TexturedSolid:
    """A smaller box on a larger one, off centre, so that the part hides some of itself."""
    size = np.asarray(size, float)
    upper = cuboid(size * (0.5, 0.8, 0.45), seed + 1_000_003).moved(Pose.from_translation(size * (0.1, 0, -0.55)))
    return TexturedSolid(cuboid(size * (1, 1, 0.55), seed).faces + upper.faces)


def prism(radius: float, height: float, seed: int, sides: int = 36) -> TexturedSolid:
    """With many sides, a can."""
    angles = np.arange(sides) * 2 * np.pi / sides
    return _upright(radius * np.column_stack([np.cos(angles), np.sin(angles)]), height, default_rng(seed))


def sheet(picture: Image, px_per_m: float, top_left: ArrayLike = (0, 0, 0)) -> TexturedSolid:
    """A picture lying face up. `top_left` is the outer corner of its first pixel."""
    height, width = picture.shape[:2]
    origin, steps = np.asarray(top_left, float), np.eye(2, 3) / px_per_m
    corners = origin + np.array([(0, 0), (width, 0), (width, height), (0, height)]) @ steps
    return TexturedSolid((Face(corners, origin, steps, Print(picture)),))


def board_sheet(board: Board) -> TexturedSolid:
    """The board, printed with a white margin. Move a part to its middle: the origin is its top left corner."""
    margin = round(BOARD_MARGIN * TEXELS_PER_M)
    paper = np.pad(board_picture(board, TEXELS_PER_M), margin, constant_values=255)
    picture = cv2.cvtColor(cv2.convertScaleAbs(paper, alpha=0.85, beta=20), cv2.COLOR_GRAY2BGR)
    return sheet(picture, TEXELS_PER_M, (-BOARD_MARGIN, -BOARD_MARGIN, 0))


def table(seed: int, cluttered: bool = True) -> TexturedSolid:
    """A table top centred on the origin: covered in other print, or nearly blank."""
    rng, size = default_rng([seed, 2]), (round(TABLE_SIDE * TABLE_TEXELS_PER_M),) * 2
    picture = printed(rng, size) if cluttered else clouds(rng, size, [120, 130, 140], [140, 150, 160], cell=60)
    return sheet(picture, TABLE_TEXELS_PER_M, (-TABLE_SIDE / 2, -TABLE_SIDE / 2, PAPER))


def _upright(outline: Array, height: float, rng: Generator) -> TexturedSolid:
    """A convex outline (k, 2), clockwise from above, raised to a height. One label runs round its sides."""
    foot, rise = np.pad(outline, ((0, 0), (0, 1))), np.array([0, 0, -height])
    low, high = foot.min(axis=0), foot.max(axis=0)
    steps, span = np.eye(2, 3) / TEXELS_PER_M, (high - low)[:2]
    faces = [
        Face(foot + rise, low + rise, steps, _new_print(rng, span)),
        Face(foot[::-1], np.array([high[0], low[1], 0]), steps * (-1, 1, 1), _new_print(rng, span)),
    ]
    ring = np.vstack([foot[:1], foot[::-1]])
    lengths = np.linalg.norm(np.diff(ring, axis=0), axis=1)
    label = _new_print(rng, np.array([lengths.sum(), height]))
    for (left, right), length, end in zip(pairwise(ring), lengths, lengths.cumsum(), strict=True):
        along = (right - left) / length
        corners = np.array([left + rise, right + rise, right, left])
        faces.append(Face(corners, right + rise - end * along, np.array([along, (0, 0, 1)]) / TEXELS_PER_M, label))
    return TexturedSolid(tuple(faces))


def _new_print(rng: Generator, size: Array) -> Print:
    width, height = np.ceil(size * TEXELS_PER_M).astype(int).tolist()
    return Print(printed(rng, (width, height)))
