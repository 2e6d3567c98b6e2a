"""The one check round every real camera: it gives each frame a time, refuses doubtful ones, and reconnects."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from math import inf
from zlib import crc32

from core.devices.causes import DeviceCause
from core.devices.drivers import CameraDriver
from core.devices.protocols import CameraIdentity, Clock, Exposure, LiveCamera
from core.devices.settings import CameraSettings
from core.errors import DeviceError
from core.geometry import Intrinsics
from core.imaging import Frame

MAX_LATENESS_S = 0.15  # beyond the camera's quickest delivery
MAX_READ_GAP_S = 0.05  # a reader that stays away longer may find old frames waiting
MAX_QUEUED_FRAMES = 8
MAX_CLOCK_DRIFT = 2e-4  # by which a camera's clock may run slow


def open_camera(settings: CameraSettings, clock: Clock) -> LiveCamera:
    """It has given one good frame, or `DeviceError` is raised."""
    settings.require_library()
    return CheckedCamera(settings.open, settings.identity, settings.exposure, clock)


class CheckedCamera:
    """A `LiveCamera`. After any fault, the next `read` opens the camera afresh."""

    def __init__(
        self, connect: Callable[[], CameraDriver], identity: CameraIdentity, exposure: Exposure, clock: Clock
    ) -> None:
        self.identity = identity
        self.factory_lens: Intrinsics | None = None
        self._connect, self._exposure, self._clock = connect, exposure, clock
        self._driver: CameraDriver | None = None
        self._exposed: Exposure | None = None
        self._checksum: int | None = None
        self._read_at = self._stamp = -inf  # by the cell's clock, and by the camera's
        self._offset = inf
        self._read()

    def expose(self, exposure: Exposure) -> None:
        self._exposure = exposure

    def read(self) -> Frame:
        try:
            return self._read()
        except DeviceError as error:
            raise DeviceError(f"{error} It is connected again by itself.", error.cause) from error

    def close(self) -> None:
        driver, self._driver = self._driver, None
        if driver:
            driver.close()

    def _read(self) -> Frame:
        try:
            driver = self._driver or self._opened()
            if (wanted := self._exposure) != self._exposed:
                driver.expose(wanted)
                self._exposed = wanted
            return self._fresh(driver)
        except DeviceError:
            self.close()
            raise

    def _opened(self) -> CameraDriver:
        self._driver = self._connect()
        self.factory_lens = self._driver.factory_lens
        self._exposed, self._stamp, self._offset = None, -inf, inf
        return self._driver

    def _fresh(self, driver: CameraDriver) -> Frame:
        for _ in range(MAX_QUEUED_FRAMES if self._clock.now() - self._read_at > MAX_READ_GAP_S else 1):
            frame = driver.grab()
            self._read_at = self._clock.now()
            self._require_new(frame)
            # The quickest delivery yet ties the camera's clock to the cell's.
            self._offset = min(self._offset + MAX_CLOCK_DRIFT * (frame.time - self._stamp), self._read_at - frame.time)
            self._stamp, due = frame.time, frame.time + self._offset
            if self._read_at - due <= MAX_LATENESS_S:
                return replace(frame, time=due - driver.latency_s)
        raise DeviceError(
            f"The camera's pictures come {(self._read_at - due) * 1000:.0f} ms late. "
            "Give it a port of its own, and close other programs.",
            DeviceCause.CAMERA_LATE,
        )

    def _require_new(self, frame: Frame) -> None:
        (height, width), (wanted_width, wanted_height) = frame.image.shape[:2], self.identity.size
        if (width, height) != self.identity.size:
            raise DeviceError(
                f"The camera gives {width} x {height} pixels, not {wanted_width} x {wanted_height}. "
                "Choose a size that it has.",
                DeviceCause.CAMERA_UNSUITABLE,
            )
        checksum, before = crc32(frame.image.data), self._checksum
        self._checksum = checksum
        # Noise makes any two true pictures differ, unless they are all black or all white.
        if frame.time <= self._stamp or (checksum == before and frame.image.min() < frame.image.max()):
            raise DeviceError("The camera repeats its picture. Check its cable.", DeviceCause.CAMERA_LATE)
