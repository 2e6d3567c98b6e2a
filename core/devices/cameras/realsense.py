"""The RealSense D435: colour, with depth aligned to it."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, Self

import numpy as np

from core.devices.causes import DeviceCause
from core.devices.drivers import FRAME_TIMEOUT_MS, CameraDriver
from core.devices.library import Library
from core.devices.protocols import Exposure
from core.devices.settings import CameraSettings
from core.errors import DeviceError
from core.geometry import Intrinsics
from core.imaging import Frame

if TYPE_CHECKING:
    from pyrealsense2 import composite_frame, context, sensor, stream_profile

rs = Library.of_extra(
    "pyrealsense2", "realsense", "Linux and Windows", repair="Install libusb: on Debian or Ubuntu, libusb-1.0-0."
)

FRAME_RATE_HZ = 30
DEPTH_SIZE_PX = 640, 480  # sees nearest, and is scaled to the colour picture
EXPOSURE_UNIT_S = 1e-4  # on the colour sensor
CLOCK_PERIOD_S = 2**32 * 1e-6  # the camera counts microseconds in 32 bits
NO_NETWORK = '{"dds": false}'


class RealSenseSettings(CameraSettings):
    title = "RealSense D435"
    library = rs

    kind: str = "realsense"

    @classmethod
    def attached(cls) -> list[Self]:
        with _as_device_error():
            return [cls(serial=serial) for serial in _serials(rs.context(NO_NETWORK))]

    def open(self) -> CameraDriver:
        return RealSense(self)


class RealSense(CameraDriver):
    latency_s = 0.05

    def __init__(self, settings: RealSenseSettings) -> None:
        with _as_device_error():
            context = rs.context(NO_NETWORK)
            if settings.serial not in _serials(context):  # or starting would wait 15 s for it
                raise DeviceError(
                    f"The RealSense {settings.serial} is not plugged in. Check its cable.", DeviceCause.CAMERA_ABSENT
                )
            config = rs.config()
            config.enable_device(settings.serial)
            config.enable_stream(rs.stream.color, *settings.size, rs.format.bgr8, FRAME_RATE_HZ)
            config.enable_stream(rs.stream.depth, *DEPTH_SIZE_PX, rs.format.z16, FRAME_RATE_HZ)
            self._pipeline = rs.pipeline(context)
            if not config.can_resolve(self._pipeline):
                raise DeviceError(
                    f"The RealSense cannot give {settings.size[0]} x {settings.size[1]} pixels at {FRAME_RATE_HZ} Hz. "
                    "Choose 640 x 480, 848 x 480 or 1280 x 720, and use a USB 3 port.",
                    DeviceCause.CAMERA_UNSUITABLE,
                )
            for each in config.resolve(self._pipeline).get_device().query_sensors():
                use_own_clock(each)  # before the first frame, or the clock would change between two
            profile = self._pipeline.start(config)
            self._device = profile.get_device()
            self.factory_lens = _lens(profile.get_stream(rs.stream.color))
        self._align = rs.align(rs.stream.color)
        self._number: int | None = None
        self._time: float | None = None

    def grab(self) -> Frame:
        with _as_device_error():
            frames = self._frames()
            if frames.get_color_frame().get_frame_number() == self._number:
                frames = self._frames()  # new depth comes with the last colour picture if one was dropped
            self._number = frames.get_color_frame().get_frame_number()
            frames = self._align.process(frames)
            colour, depth = frames.get_color_frame(), frames.get_depth_frame()
            # Both are copies: the stream freezes once about 16 of its own buffers are held.
            metres = np.asarray(depth.get_data()) * np.float32(depth.get_units())
            self._time = _unwrapped(colour.get_timestamp() / 1000, self._time)
            return Frame(np.array(colour.get_data()), self._time, metres)

    def expose(self, exposure: Exposure) -> None:
        with _as_device_error():
            for sensor in self._device.query_sensors():
                if any(profile.stream_type() == rs.stream.color for profile in sensor.get_stream_profiles()):
                    expose_sensor(sensor, exposure)

    def close(self) -> None:
        with suppress(RuntimeError):  # it may be gone
            self._pipeline.stop()

    def _frames(self) -> composite_frame:
        # Its sibling that raises would first try to restart the camera.
        arrived, frames = self._pipeline.try_wait_for_frames(FRAME_TIMEOUT_MS)
        if not arrived or not frames.get_color_frame() or not frames.get_depth_frame():
            raise DeviceError("The RealSense sends no pictures. Check its cable.", DeviceCause.CAMERA_FAILED)
        return frames


def use_own_clock(sensor: sensor) -> None:
    """The library's global time is a running fit to the computer's clock, and can step back or stand still."""
    if sensor.supports(option := rs.option.global_time_enabled) and not sensor.is_option_read_only(option):
        sensor.set_option(option, 0)


def _unwrapped(stamp: float, last: float | None) -> float:
    return stamp if last is None else stamp + CLOCK_PERIOD_S * round((last - stamp) / CLOCK_PERIOD_S)


def expose_sensor(sensor: sensor, exposure: Exposure) -> None:
    settings = {rs.option.enable_auto_exposure: float(exposure.seconds is None), rs.option.auto_exposure_priority: 0.0}
    if exposure.seconds is not None:
        gains = sensor.get_option_range(rs.option.gain)
        settings[rs.option.exposure] = exposure.seconds / EXPOSURE_UNIT_S
        settings[rs.option.gain] = gains.min + exposure.gain * (gains.max - gains.min)
    for option, value in settings.items():
        if sensor.supports(option):
            limits = sensor.get_option_range(option)
            sensor.set_option(option, min(max(round(value), limits.min), limits.max))


def _serials(context: context) -> list[str]:
    return [device.get_info(rs.camera_info.serial_number) for device in context.query_devices()]


def _lens(stream: stream_profile) -> Intrinsics | None:
    lens = stream.as_video_stream_profile().get_intrinsics()
    if any(lens.coeffs) and lens.model != rs.distortion.brown_conrady:
        return None  # only that model's coefficients mean what OpenCV's do
    matrix = np.array([[lens.fx, 0, lens.ppx], [0, lens.fy, lens.ppy], [0, 0, 1]])
    return Intrinsics((lens.width, lens.height), matrix, np.array(lens.coeffs))


@contextmanager
def _as_device_error() -> Iterator[None]:
    try:
        yield
    except RuntimeError as error:
        raise DeviceError(f"The RealSense failed ({error}). Check its cable.", DeviceCause.CAMERA_FAILED) from error
