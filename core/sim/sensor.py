"""What every simulated camera does to a picture: it comes late, with noise, in light that may change."""

from __future__ import annotations

from collections.abc import Callable
from math import floor

import cv2
import numpy as np
from numpy.random import Generator

from core.arrays import Image
from core.devices import CameraIdentity, Exposure
from core.geometry import Intrinsics
from core.imaging import Frame
from core.sim.disturbances import Disturbances

RATE = 30  # frames a second
DELAY = 0.05  # from exposure to delivery
POLL = 0.01
SHUTTER = 0.008  # seconds, unless another exposure is asked for
MAX_GAIN = 8.0
BLUR = 0.6  # pixels
NOISE = 2.0  # grey levels
DRIFT, DRIFT_PERIOD = 0.2, (1.5, 6.0)  # of changing light: its share of the brightness, and seconds
FLICKER = 0.02
NEAREST_DEPTH = 0.2
DEPTH_NOISE = 0.004  # metres at 1 m; it grows with the square of the distance


class SimCamera:
    """A `LiveCamera` that has a frame drawn only when one is read. `draw` takes the exposure's time."""

    def __init__(
        self, now: Callable[[], float], lens: Intrinsics, draw: Callable[[float], Frame], covered: Callable[[], bool]
    ) -> None:
        self._now, self._draw, self._covered = now, draw, covered
        self.identity, self.factory_lens = CameraIdentity("simulated", lens.size), lens
        self.shutter, self._gain = SHUTTER, 1.0
        # Each frame takes its noise from another place in this, since fresh noise would cost more than the drawing.
        self._grain = np.random.default_rng(0).standard_normal(lens.size[0] * lens.size[1] * 4, np.float32)
        self._noise = 0.0

    def reset(self, rng: Generator, wait: Callable[[float], None], disturbances: Disturbances) -> None:
        self._rng, self._changing = rng, disturbances.untidy
        self.wait = wait  # how `read` lets a tick pass: where a thread runs the cell, it just waits for that
        self._last = self._newest()
        self._drift = 2 * np.pi / rng.uniform(*DRIFT_PERIOD), rng.uniform(0, 2 * np.pi)
        if disturbances.noise != self._noise:
            self._noise = disturbances.noise
            self._speckle = np.rint(self._noise * NOISE * self._grain).astype(np.int8)

    def expose(self, exposure: Exposure) -> None:
        self.shutter = exposure.seconds or SHUTTER
        self._gain = MAX_GAIN**exposure.gain if exposure.seconds else 1.0

    @property
    def ready(self) -> bool:
        """Whether `read` would return at once."""
        return self.unread > 0

    @property
    def unread(self) -> int:
        """How many frames have come since the last one that was read."""
        return self._newest() - self._last

    def read(self) -> Frame:
        while not self.ready:
            self.wait(POLL)
        self._last = self._newest()
        clean = self._draw(self._last / RATE)
        image, depth = clean.image, clean.depth
        if self._covered():
            image, depth = np.full_like(image, 6), None if depth is None else np.zeros_like(depth)
        if (brightness := self._brightness(clean.time)) != 1:
            image = cv2.convertScaleAbs(image, alpha=brightness)
        start = self._rng.integers(len(self._grain) // 4)
        image = cv2.add(image, self._speckle[start : start + image.size].reshape(image.shape), dtype=cv2.CV_8U)
        if depth is not None:
            depth *= depth >= NEAREST_DEPTH
            depth += self._noise * DEPTH_NOISE * depth * depth * self._grain[start:][: depth.size].reshape(depth.shape)
        return Frame(image, clean.time, depth)

    def close(self) -> None:
        """It holds nothing."""

    def _brightness(self, time: float) -> float:
        pace, phase = self._drift
        light = 1 + DRIFT * np.sin(pace * time + phase) + self._rng.normal(0, FLICKER) if self._changing else 1
        return float(light * self._gain * self.shutter / SHUTTER)

    def _newest(self) -> int:
        return floor((self._now() - DELAY) * RATE + 1e-6)


def through_lens(image: Image, shift: tuple[float, float] = (0, 0)) -> Image:
    """Blurred as by a lens, and moved by up to half a pixel."""
    across, down = (np.exp(-0.5 * ((np.arange(-2, 3) + by) / BLUR) ** 2) for by in shift)
    return cv2.sepFilter2D(image, -1, across / across.sum(), down / down.sum())
