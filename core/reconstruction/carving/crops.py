"""The crops of the photos that carving works on, and the masks that come of them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from core.arrays import Array, Image
from core.geometry import Intrinsics, Pose
from core.parts import rays_of
from core.reconstruction.carving.correction import MaskClick, said_by

Window = tuple[slice, slice]  # rows, columns


@dataclass(frozen=True, eq=False)
class Mask:
    """Which pixels of one photo show the part."""

    size: tuple[int, int]  # the photo's width and height
    window: Window
    pixels: Array  # bool, of the window

    def whole(self) -> Array:
        whole = np.zeros(self.size[::-1], bool)
        whole[self.window] = self.pixels
        return whole


@dataclass(frozen=True, eq=False)
class PhotoCrop:
    """A window of one photo, shrunk to the size that the work needs."""

    name: str
    window: Window
    colours: Image  # as YCrCb, since light and shade change Y far more than the others
    camera: Intrinsics
    camera_from_board: Pose

    @staticmethod
    def of(name: str, image: Image, camera: Intrinsics, pose: Pose, window: Window, max_pixels: int) -> PhotoCrop:
        crop = image[window]
        full = np.array(crop.shape[1::-1])
        width, height = np.ceil(full * min(1, np.sqrt(max_pixels / full.prod()))).astype(int).tolist()
        crop = cv2.resize(crop, (width, height), interpolation=cv2.INTER_AREA)
        colours = cv2.cvtColor(crop if crop.ndim == 3 else np.dstack([crop] * 3), cv2.COLOR_BGR2YCrCb)
        shrunk = camera.resampled((width, height), _shrinking(window, (width, height)))
        return PhotoCrop(name, window, colours, shrunk, pose)

    @property
    def shape(self) -> tuple[int, int]:
        return self.camera.size[::-1]

    @property
    def bgr(self) -> Image:
        return cv2.cvtColor(self.colours, cv2.COLOR_YCrCb2BGR)

    @cached_property
    def eye(self) -> Array:
        return self.camera_from_board.inverse().translation

    def ways(self) -> Array:
        """(h, w, 3) each pixel's ray, in the board's axes."""
        rays = rays_of(self.camera, slice(0, self.shape[0]), slice(0, self.shape[1]))
        return cv2.transform(rays, self.camera_from_board.rotation.T)

    def project(self, points: Array) -> Array:
        return self.camera.project(self.camera_from_board.apply(points))

    def from_photo(self, x: float, y: float) -> Array:
        return (_shrinking(self.window, self.camera.size) @ (x, y, 1))[:2]

    def to_photo(self, x: float, y: float) -> Array:
        return np.linalg.solve(_shrinking(self.window, self.camera.size), (x, y, 1))[:2]

    def said_by(self, clicks: Sequence[MaskClick], span: float | None) -> Array:
        """`correction.said_by` for clicks in the photo. `span` is the part's in the cutting's pixels, if known."""
        own = [MaskClick._make((*self.from_photo(x, y), *kind)) for x, y, *kind in clicks]
        return said_by(own, self.colours, span or min(self.shape) / 4)

    def mask(self, odds: Array, size: tuple[int, int]) -> Mask:
        """Where `odds` (h, w) are above zero, at the photo's own `size`."""
        down, across = self.window
        return Mask(size, self.window, cv2.resize(odds, (across.stop - across.start, down.stop - down.start)) > 0)


def whole_of(camera: Intrinsics) -> Window:
    return slice(0, camera.size[1]), slice(0, camera.size[0])


def _shrinking(window: Window, size: tuple[int, int]) -> Array:
    """(3, 3) from a photo's pixels to those of its window at `size`."""
    matrix = np.eye(3)
    for axis, (span, side) in enumerate(zip(window[::-1], size, strict=True)):
        matrix[axis, axis] = side / (span.stop - span.start)
        matrix[axis, 2] = (0.5 - span.start) * matrix[axis, axis] - 0.5
    return matrix
