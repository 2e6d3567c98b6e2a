"""What every simulated camera does to a picture: it comes late, with noise, in light that may change."""

from __future__ import annotations

from collections.abc import Callable
from math import floor

import cv2
import numpy as np
from numpy.random import Generator

from core.arrays import Image
from core.devices import CameraIdentity, Exposure
from core.geometry import Pose
from core.imaging import Frame
from core.sim.disturbances import NOMINAL_DELAY_S, Disturbances
from core.sim.scenario import Scenario
from core.sim.world import TICK_S, Component, Snapshot, World

FRAME_RATE_HZ = 30
EXPOSURE_S = 0.008  # unless another is asked for
MAX_GAIN = 8.0
BLUR_PX = 0.6
NOISE_GREY_LEVELS = 2.0
LIGHT_DRIFT, LIGHT_PERIODS_S, LIGHT_FLICKER = 0.2, (1.5, 6.0), 0.02  # drift and flicker are shares of the brightness
MIN_DEPTH_M = 0.2
DEPTH_NOISE_M = 0.004  # at 1 m; it grows with the square of the distance


class SimCamera(Component):
    """A `LiveCamera` that has a frame drawn only when one is read, from a snapshot. Draw and close on one thread."""

    mishaps = {"lens_covered": "Cover the camera"}  # noqa: RUF012
    wait: Callable[[float], None]  # how `read` lets a tick pass: where a thread runs the cell, it just waits for that

    def __init__(self, world: World) -> None:
        self._world, self._calibrated = world, world.spec.calibrated
        self.factory_lens = lens = self._calibrated.camera
        self.identity = CameraIdentity("simulated", lens.size)
        self._exposure_s, self._gain = EXPOSURE_S, 1.0
        # Each frame takes its noise from another place in this, since fresh noise would cost more than the drawing.
        self._grain = np.random.default_rng(0).standard_normal(lens.size[0] * lens.size[1] * 4, np.float32)
        self._noise = 0.0

    def reset(self, rng: Generator, scenario: Scenario, disturbances: Disturbances) -> None:
        self._rng, self._scenario, self._disturbances = rng.spawn(1)[0], scenario, disturbances
        self._last = self._newest()
        self._drift = 2 * np.pi / self._rng.uniform(*LIGHT_PERIODS_S), self._rng.uniform(0, 2 * np.pi)
        if disturbances.noise != self._noise:
            self._noise = disturbances.noise
            self._speckle = np.rint(self._noise * NOISE_GREY_LEVELS * self._grain).astype(np.int8)

    def base_from_camera(self, snapshot: Snapshot) -> Pose:
        """The true one."""
        return self._calibrated.base_from_camera(snapshot.base_from_tool) @ self._disturbances.hand_eye

    def expose(self, exposure: Exposure) -> None:
        self._exposure_s = exposure.seconds or EXPOSURE_S
        self._gain = MAX_GAIN**exposure.gain if exposure.seconds else 1.0

    @property
    def unread(self) -> int:
        """How many frames have come since the last one that was read. With none, `read` waits."""
        return self._newest() - self._last

    def read(self) -> Frame:
        while self.unread <= 0:
            self.wait(TICK_S)
        self._last = self._newest()
        clean = self.draw(self._last / FRAME_RATE_HZ)
        image, depth = clean.image, clean.depth if self._disturbances.has_depth else None
        if self._scenario.lens_covered:
            image, depth = np.full_like(image, 6), None if depth is None else np.zeros_like(depth)
        if (brightness := self._brightness(clean.time)) != 1:
            image = cv2.convertScaleAbs(image, alpha=brightness)
        start = self._rng.integers(len(self._grain) // 4)
        image = cv2.add(image, self._speckle[start : start + image.size].reshape(image.shape), dtype=cv2.CV_8U)
        if depth is not None:
            depth *= depth >= MIN_DEPTH_M
            depth += (
                self._noise * DEPTH_NOISE_M * depth * depth * self._grain[start:][: depth.size].reshape(depth.shape)
            )
        return Frame(image, self._stamp(clean.time), depth)

    def draw(self, time: float) -> Frame:
        """As it reaches the sensor."""
        raise NotImplementedError

    def overview(self) -> Image:
        raise NotImplementedError

    def close(self) -> None:
        pass

    def _stamp(self, exposure: float) -> float:
        """A driver knows only when a frame came, and what its camera's delay should be."""
        late, jitter = self._disturbances.camera_delay - NOMINAL_DELAY_S, self._disturbances.jitter
        return min(exposure + late + (self._rng.normal(0, jitter) if jitter else 0), self._world.time)

    def _brightness(self, time: float) -> float:
        light, (frequency, phase) = 1.0, self._drift
        if self._disturbances.untidy:
            light = 1 + LIGHT_DRIFT * np.sin(frequency * time + phase) + self._rng.normal(0, LIGHT_FLICKER)
        return float(light * self._gain * self._exposure_s / EXPOSURE_S)

    def _newest(self) -> int:
        return floor((self._world.time - self._disturbances.camera_delay) * FRAME_RATE_HZ + 1e-6)
