"""Pictures with their lenses and poses, packed so that compiled loops can project into them and sample them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import cv2
import numpy as np

from core.arrays import Array, Image
from core.compiled import kernel
from core.geometry import Box, Intrinsics, Pose, packed_intrinsics, project, row, transform
from core.imaging import grey

LEVELS = 4  # pixel i of a level lies on pixel 2 i of the level below
Warp = tuple[float, float, float, float]  # a 2 x 2 matrix, row by row


@dataclass(frozen=True, eq=False)
class Keyframe:
    """The crop of one photo that shows the part."""

    image: Image  # grey for patches; edges may show in colour alone
    camera: Intrinsics
    camera_from_board: Pose

    @staticmethod
    def cut(
        image: Image, camera: Intrinsics, camera_from_board: Pose, corners: Array, margin: int, colour: bool = False
    ) -> Keyframe | None:
        """The crop round `corners` (n, 3), or None when they are out of the picture."""
        lens, pose = packed_intrinsics(camera), camera_from_board.matrix
        left, top, right, bottom = _bounds(lens, pose, corners, margin, *camera.size)
        if right <= left or bottom <= top:
            return None
        matrix = camera.matrix.copy()
        matrix[:2, 2] -= left, top
        crop = replace(camera, size=(right - left, bottom - top), matrix=matrix)
        window = image[top:bottom, left:right]
        return Keyframe(window if colour else grey(window), crop, camera_from_board)

    def halved(self) -> Keyframe:
        image = _halved_as_light(self.image)
        return replace(self, image=image, camera=self.camera.resampled(image.shape[1::-1], np.diag([0.5, 0.5, 1])))

    @property
    def eye(self) -> Array:
        return self.camera_from_board.inverse().translation

    def project(self, points: Array) -> Array:
        return self.camera.project(self.camera_from_board.apply(points))

    def places_of(self, points: Array) -> tuple[Array, Array]:
        """Rows and columns that index the image at the points, or as near as it reaches."""
        columns, rows = np.clip(np.round(self.project(points)), 0, np.subtract(self.camera.size, 1)).astype(int).T
        return rows, columns

    def rays(self, pixels: Array) -> Array:
        """In the board's axes, each one unit deep."""
        return self.camera.rays(pixels) @ self.camera_from_board.rotation

    def span(self, box: Box) -> float:
        """How many pixels the box's diagonal would cover."""
        return self.camera.focal * box.diagonal / float(np.linalg.norm(self.camera_from_board.apply(box.centre)))


class Pyramids(NamedTuple):
    """Keyframes as the compiled loops take them."""

    pixels: Array  # every level of every keyframe, end to end
    layout: Array  # (keyframes, levels, 3): start in `pixels`, width, height
    lenses: Array  # (keyframes, 12)
    poses: Array  # (keyframes, 4, 4) camera_from_board

    @staticmethod
    def of(keyframes: Sequence[Keyframe], exact: bool = True, levels: int = LEVELS) -> Pyramids:
        """Upper levels need not be `exact` if they only lead the way to level 0. One to warp from needs them all."""
        halved = _halved_as_light if exact else cv2.pyrDown
        images, layout, start = [], [], 0
        for keyframe in keyframes:
            image = keyframe.image
            for level in range(levels):
                image = halved(image) if level else image
                images.append(image.ravel())
                layout.append((start, image.shape[1], image.shape[0]))
                start += image.size
        return Pyramids(
            np.concatenate(images),
            np.array(layout, np.int64).reshape(-1, levels, 3),
            np.array([packed_intrinsics(keyframe.camera) for keyframe in keyframes]),
            np.array([keyframe.camera_from_board.matrix for keyframe in keyframes]),
        )


def _halved_as_light(image: Image) -> Image:
    """A lens blurs light, which is about the square of a grey level. Blurring the levels would misplace edges."""
    light = cv2.pyrDown(np.square(image, dtype=np.uint16))
    return cv2.convertScaleAbs(np.sqrt(light, dtype=np.float32))


@kernel
def _bounds(lens: Array, pose: Array, points: Array, margin: int, width: int, height: int) -> tuple[int, int, int, int]:
    left, top, right, bottom = np.inf, np.inf, -np.inf, -np.inf
    for index in range(len(points)):
        x, y, z = transform(pose, row(points, index))
        if z < 1e-6:
            return 0, 0, width, height
        # Far outside the picture a distortion polynomial folds back, so the plain pinhole has a say too.
        for u, v in (project(lens, pose, row(points, index)), (lens[0] * x / z + lens[2], lens[1] * y / z + lens[3])):
            left, top, right, bottom = min(left, u), min(top, v), max(right, u), max(bottom, v)
    return (
        int(min(max(left - margin, 0.0), width)),
        int(min(max(top - margin, 0.0), height)),
        int(min(max(right + margin, 0.0), width)),
        int(min(max(bottom + margin, 0.0), height)),
    )


@kernel
def sample(pixels: Array, place: Array, x: float, y: float, step: Warp, out: Array) -> bool:
    """Fill the square `out` from the level at `place`, centred on (x, y). False if it would leave the picture."""
    side, width = len(out), np.uint64(place[1])
    half = (side - 1) / 2
    reach_x, reach_y = half * (abs(step[0]) + abs(step[1])), half * (abs(step[2]) + abs(step[3]))
    if not (reach_x + 0.01 < x < place[1] - 1.01 - reach_x and reach_y + 0.01 < y < place[2] - 1.01 - reach_y):
        return False
    start, one = np.uint64(place[0]), np.uint64(1)  # unsigned, which spares the test for negative indices
    across_x, across_y = np.float32(step[0]), np.float32(step[2])
    for i in range(side):
        first_x = np.float32(x - half * step[0] + (i - half) * step[1])
        first_y = np.float32(y - half * step[2] + (i - half) * step[3])
        for j in range(side):
            u, v = first_x + np.float32(j) * across_x, first_y + np.float32(j) * across_y
            column, line = np.int32(u), np.int32(v)
            a, b = u - np.float32(column), v - np.float32(line)
            at = start + np.uint64(line) * width + np.uint64(column)
            upper, lower = np.float32(pixels[at]), np.float32(pixels[at + width])
            upper += a * (np.float32(pixels[at + one]) - upper)
            lower += a * (np.float32(pixels[at + width + one]) - lower)
            out[i, j] = upper + b * (lower - upper)
    return True
