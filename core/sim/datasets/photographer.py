"""Labelled photos from the cell's renderer, each in other light and against another backdrop."""

from __future__ import annotations

from functools import partial

import cv2
import mujoco
import numpy as np
from numpy.random import Generator

from core.arrays import Array
from core.geometry import Pose
from core.imaging import Photo
from core.landmarks import LabelledPhoto
from core.rendering import backdrop
from core.sim.devices.opengl_camera import Renderer
from core.sim.scene.clutter import relight
from core.sim.spec import DEFAULT_CELL
from core.sim.world import Snapshot

LENS = DEFAULT_CELL.camera.lens
BACKDROPS = 60
OCCLUSION_MARGIN_M = 0.002  # something this much nearer than a landmark hides it
JPEG = cv2.IMWRITE_JPEG_QUALITY, 95


class Photographer:
    """The model needs a light named "lamp". Photos are kept as JPEG, so that thousands fit in memory."""

    def __init__(self, model: mujoco.MjModel, rng: Generator) -> None:
        self._model, self._rng, self._renderer = model, rng, Renderer(model)
        self._backdrops: list[Array] = []
        self._taken = 0

    def photo(self, snapshot: Snapshot, base_from_camera: Pose, landmarks: Array) -> LabelledPhoto:
        """Of one instance, whose `landmarks` (n, 3) are in the base's frame."""
        rng, camera_from_base = self._rng, base_from_camera.inverse()
        relight(self._model, rng)
        if len(self._backdrops) < BACKDROPS:
            self._backdrops.append(backdrop(rng, LENS.size))
        depth = np.empty(LENS.size[::-1], np.float32)
        image = self._renderer.draw(snapshot, base_from_camera, LENS, depth=depth)
        cv2.copyTo(self._backdrops[rng.integers(len(self._backdrops))], (depth == 0).view(np.uint8), image)
        _, jpeg = cv2.imencode(".jpg", cv2.GaussianBlur(image, (5, 5), rng.uniform(0.4, 0.9)), JPEG)
        pixels = _seen(camera_from_base.apply(landmarks), depth)
        self._taken += 1
        photo = Photo(f"{self._taken:04}.jpg", partial(cv2.imdecode, jpeg, cv2.IMREAD_COLOR))  # type: ignore[arg-type]
        return LabelledPhoto(photo, pixels[None][: int(np.isfinite(pixels).any())])

    def close(self) -> None:
        self._renderer.close()


def _seen(points: Array, depth: Array) -> Array:
    """Their pixels, NaN where one is hidden or outside."""
    pixels = LENS.project(points)
    for pixel, distance in zip(pixels, points[:, 2], strict=True):
        column, row = np.rint(pixel).astype(int)
        inside = 0 <= row < depth.shape[0] and 0 <= column < depth.shape[1]
        if not inside or depth[row, column] < distance - OCCLUSION_MARGIN_M:
            pixel[:] = np.nan
    return pixels
