"""Photos with exact truth, drawn with no OpenGL: for tests, benchmarks and training.

part = cuboid((0.10, 0.06, 0.04), seed=1)
studio = Studio(Intrinsics.pinhole((1292, 964), 1600))
views = studio.views(dome(48, 0.6, part.box.centre), [table(seed=2), part])
image = studio.photo(camera_from_board, [table(seed=3), part.moved(board_from_part)]).image
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, partial

import cv2
import numpy as np
from numpy.random import default_rng
from numpy.typing import ArrayLike

from core.arrays import Array, Image
from core.calibration import View
from core.geometry import Intrinsics, Pose
from core.imaging import Frame, Photo
from core.rendering.csg import CsgShape
from core.rendering.raster import cover, paint, samples_round
from core.rendering.ray_tracing import Lighting, draw
from core.rendering.solids import Face, TexturedSolid

GOLDEN_ANGLE = np.pi * (3 - np.sqrt(5))
ELEVATIONS = (np.radians(25), np.radians(80))
EDGE_ON = 1e-9
NOISE_SLACK = 256  # each photo takes its noise from another place in a field this much larger


@dataclass(frozen=True)
class RenderSettings:
    """The light and the sensor."""

    towards_lamp: tuple[float, float, float] = (0.3, -0.4, -0.87)  # in the board's frame
    ambient: float = 0.6
    lamp: float = 0.4
    blur: float = 0.5  # pixels, as a standard deviation
    noise: float = 1.5  # grey levels, likewise
    shadows: bool = True  # cast by plain parts


USUAL = RenderSettings()


class Studio:
    def __init__(self, camera: Intrinsics) -> None:
        self.camera = camera
        width, height = camera.size
        pixels = np.dstack(np.meshgrid(np.arange(width), np.arange(height)))
        self._rays = camera.rays(pixels)[:, :2].reshape(height, width, 2).astype(np.float32)
        across, down = self._rays[..., 0], self._rays[..., 1]
        self._spans = (across.min(axis=0), across.max(axis=0)), (down.min(axis=1), down.max(axis=1))
        self._noise = default_rng(0).standard_normal((height + NOISE_SLACK, width + NOISE_SLACK, 3), np.float32)

    def photo(
        self,
        camera_from_board: Pose,
        solids: Sequence[TexturedSolid | CsgShape],
        settings: RenderSettings = USUAL,
        seed: int = 0,
        depth: bool = False,
    ) -> Frame:
        """`seed` draws the noise. Where there is no solid the picture is black."""
        moved = (
            face.moved(camera_from_board)
            for solid in solids
            if isinstance(solid, TexturedSolid)
            for face in solid.faces
        )
        faces = [face for face in moved if face.normal @ face.origin < -EDGE_ON]
        windows = [self._window(face.corners) for face in faces]
        geometry = [_edges_and_mapping(face) for face in faces]
        seen, nearness = _nothing_seen(self._rays.shape[:2])
        for number, window in enumerate(windows):
            cover(self._rays[window], *geometry[number], number, seen[window], nearness[window])

        # Only the pixels beside an outline are sampled more finely.
        outlines = cv2.morphologyEx(seen, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8)) > 0
        rows, columns = np.divmod(np.flatnonzero(outlines), self.camera.size[0])
        samples = samples_round(self._rays[rows, columns], 1 / self.camera.focal)
        sampled, sampled_nearness = _nothing_seen(samples.shape[:2])
        for number, (down, _) in enumerate(windows):
            band = slice(*np.searchsorted(rows, (down.start, down.stop)))
            cover(samples[band], *geometry[number], number, sampled[band], sampled_nearness[band])

        lamp = camera_from_board.rotation @ settings.towards_lamp / np.linalg.norm(settings.towards_lamp)
        light = np.zeros((*seen.shape, 3), np.float32)
        for number, (face, (down, across)) in enumerate(zip(faces, windows, strict=True)):
            weights = (seen[down, across] == number).astype(np.float32)
            inside = (down.start <= rows) & (rows < down.stop) & (across.start <= columns) & (columns < across.stop)
            weights[rows[inside] - down.start, columns[inside] - across.start] = (sampled[inside] == number).mean(1)
            weights *= settings.ambient + settings.lamp * max(float(face.normal @ lamp), 0)
            _, mapping = geometry[number]
            pixel = 1 / self.camera.focal
            paint(self._rays[down, across], pixel, mapping, *face.print.levels, weights, light[down, across])
        for solid in solids:
            if isinstance(solid, CsgShape):
                self._draw(solid, camera_from_board, settings, light, nearness)
        depths = np.divide(1, nearness, out=nearness, where=nearness > 0) if depth else None
        return Frame(self._sensed(light, settings, seed), 0.0, depths)

    def views(
        self, poses: Sequence[Pose], solids: Sequence[TexturedSolid | CsgShape], settings: RenderSettings = USUAL
    ) -> list[View]:
        """A view for each `camera_from_board`, drawn when it is first loaded and then kept."""

        def draw(number: int) -> Image:
            return self.photo(poses[number], solids, settings, seed=number).image

        return [View(Photo(f"{n:04}.png", cache(partial(draw, n))), pose) for n, pose in enumerate(poses)]

    def _draw(
        self, part: CsgShape, camera_from_board: Pose, settings: RenderSettings, light: Array, nearness: Array
    ) -> None:
        lamp, corners = np.divide(settings.towards_lamp, np.linalg.norm(settings.towards_lamp)), part.corners
        shadows = settings.shadows and part.shadow
        if shadows and lamp[2] < 0:
            corners = np.vstack([corners, corners - np.outer(corners[:, 2] / lamp[2], lamp)])
        window = self._window(camera_from_board.apply(corners))
        lighting = Lighting(tuple(lamp), float(settings.ambient), float(settings.lamp), shadows)
        draw(part, camera_from_board, lighting, self._rays[window], self.camera.focal, light[window], nearness[window])

    def _window(self, corners: Array) -> tuple[slice, slice]:
        """Rows and columns that hold all the corners (n, 3), which are in the camera's frame."""
        if corners[:, 2].min() <= 0:
            return slice(0, self.camera.size[1]), slice(0, self.camera.size[0])
        margin, window = 2 / self.camera.focal, []
        for (low, high), reach in zip(self._spans, (corners[:, :2] / corners[:, 2:]).T, strict=True):
            (touched,) = np.nonzero((high >= reach.min() - margin) & (low <= reach.max() + margin))
            window.append(slice(touched[0], touched[-1] + 1) if len(touched) else slice(0, 0))
        return window[1], window[0]

    def _sensed(self, light: Array, settings: RenderSettings, seed: int) -> Image:
        if settings.blur:
            light = cv2.GaussianBlur(light, (2 * int(2 * settings.blur + 0.99) + 1,) * 2, settings.blur)
        if settings.noise:
            top, left = default_rng(seed).integers(NOISE_SLACK, size=2)
            noise = self._noise[top : top + light.shape[0], left : left + light.shape[1]]
            cv2.scaleAdd(noise, settings.noise, light, light).clip(0, 255, out=light)
        return cv2.convertScaleAbs(light)


def dome(
    count: int, distance: float, target: ArrayLike = (0, 0, 0), elevations: tuple[float, float] = ELEVATIONS
) -> list[Pose]:
    """`camera_from_board` for upright cameras spread evenly over a band of the dome round `target`."""
    heights = np.linspace(np.sin(elevations[0]), np.sin(elevations[1]), count)
    azimuths = np.arange(count) * GOLDEN_ANGLE
    return [
        camera_at(azimuth, np.arcsin(height), distance, target)
        for azimuth, height in zip(azimuths, heights, strict=True)
    ]


def camera_at(
    azimuth: float, elevation: float, distance: float, target: ArrayLike = (0, 0, 0), roll: float = 0
) -> Pose:
    """`camera_from_board` for a camera that looks at `target` from above the table."""
    outwards, down = np.array([np.cos(azimuth), np.sin(azimuth), 0]), np.array([0, 0, 1])
    eye = np.asarray(target) + distance * (np.cos(elevation) * outwards - np.sin(elevation) * down)
    upright = Pose.looking_at(eye, target, np.sin(elevation) * outwards + np.cos(elevation) * down)
    return Pose.from_rotvec((0, 0, roll)) @ upright.inverse()


def _edges_and_mapping(face: Face) -> tuple[Array, Array]:
    # Texel centres are at whole numbers, half a step in from the print's corner.
    camera_from_texel = np.column_stack([*face.steps, face.origin + face.steps.sum(axis=0) / 2])
    return np.cross(face.corners, np.roll(face.corners, -1, axis=0)), np.linalg.inv(camera_from_texel)


def _nothing_seen(shape: tuple[int, ...]) -> tuple[Array, Array]:
    return np.full(shape, -1, np.int16), np.zeros(shape, np.float32)
