"""The Daheng MER2, on USB 3 or GigE, through gxipy."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from types import ModuleType
from typing import TYPE_CHECKING, Self

import cv2
from pydantic import Field

from core.devices.causes import DeviceCause
from core.devices.drivers import FRAME_TIMEOUT_MS, CameraDriver
from core.devices.library import Library
from core.devices.protocols import Exposure
from core.devices.settings import Address, CameraSettings, PictureSize
from core.errors import DeviceError
from core.imaging import Frame

if TYPE_CHECKING:
    from gxipy import DeviceManager

# OpenCV's two-letter names begin at the second row's second pixel, so only its four-letter names match the camera's.
TO_BGR = {
    "BayerRG8": cv2.COLOR_BayerRGGB2BGR,
    "BayerGR8": cv2.COLOR_BayerGRBG2BGR,
    "BayerGB8": cv2.COLOR_BayerGBRG2BGR,
    "BayerBG8": cv2.COLOR_BayerBGGR2BGR,
    "Mono8": cv2.COLOR_GRAY2BGR,
}
READOUT_S = 0.025  # roughly
MAX_EXPOSURE_S = 0.5  # well within the wait for a frame
LISTING_MS = 200


def _restore_numpy_compat() -> None:
    """gxipy imports one alias of `int` from a module that NumPy 2.3 removed."""
    compat = ModuleType("numpy.compat")
    vars(compat)["long"] = int
    sys.modules.setdefault(compat.__name__, compat)


gx = Library.of_extra(
    "gxipy",
    "daheng",
    "Linux and Windows",
    repair="Install the Galaxy SDK from Daheng Imaging, then start again.",
    before_import=_restore_numpy_compat,
)


class DahengSettings(CameraSettings):
    title = "Daheng MER2"
    library = gx

    kind: str = "daheng"
    size: PictureSize = (1292, 964)
    address: Address | None = Field(default=None, title="Address", description="Only for a GigE camera: its IP address")

    @classmethod
    def attached(cls) -> list[Self]:
        with _as_device_error():
            return [cls(serial=serial) for serial in _on_usb(gx.DeviceManager())]

    def open(self) -> CameraDriver:
        return Daheng(self)


class Daheng(CameraDriver):
    latency_s = READOUT_S

    def __init__(self, settings: DahengSettings) -> None:
        with _as_device_error():
            self._manager = gx.DeviceManager()  # the library closes when this is dropped
            on_usb = _on_usb(self._manager)
            if settings.address:
                self._camera = self._manager.open_device_by_ip(settings.address)
            elif settings.serial in on_usb:  # or opening would search the network for it
                self._camera = self._manager.open_device_by_sn(settings.serial)
            else:
                raise DeviceError(
                    f"The Daheng {settings.serial} is not plugged in. Check its cable.", DeviceCause.CAMERA_ABSENT
                )
        try:
            with _as_device_error():
                self._start(settings)
        except DeviceError:
            self.close()
            raise

    def grab(self) -> Frame:
        with _as_device_error():
            raw = self._camera.data_stream[0].get_image(FRAME_TIMEOUT_MS)
            if raw is None:
                raise DeviceError("The Daheng sends no pictures. Check its cable.", DeviceCause.CAMERA_FAILED)
            if raw.get_status() != gx.GxFrameStatusList.SUCCESS:
                raise DeviceError(
                    "The Daheng sent an incomplete picture. Give it a USB 3 port or a network card of its own, "
                    "and on GigE keep its packet size within the card's.",
                    DeviceCause.CAMERA_FAILED,
                )
            return Frame(cv2.cvtColor(raw.get_numpy_array(), self._to_bgr), raw.get_timestamp() / self._tick_rate_hz)

    def expose(self, exposure: Exposure) -> None:
        with _as_device_error():
            for automatic in ("ExposureAuto", "GainAuto"):
                self._features.get_enum_feature(automatic).set("Continuous" if exposure.seconds is None else "Off")
            time, gain = map(self._features.get_float_feature, ("ExposureTime", "Gain"))
            if exposure.seconds is not None:
                times, gains = time.get_range(), gain.get_range()
                time.set(float(max(min(min(exposure.seconds, MAX_EXPOSURE_S) * 1e6, times["max"]), times["min"])))
                gain.set(float(gains["min"] + exposure.gain * (gains["max"] - gains["min"])))
            self.latency_s = READOUT_S + time.get() / 1e6 / 2

    def close(self) -> None:
        for step in (self._camera.stream_off, self._camera.close_device):
            with suppress(DeviceError), _as_device_error():  # it may be gone
                step()

    def _start(self, settings: DahengSettings) -> None:
        self._features = features = self._camera.get_remote_device_feature_control()
        if (serial := features.get_string_feature("DeviceSerialNumber").get()) != settings.serial:
            raise DeviceError(
                f"The Daheng at {settings.address} is {serial}, not {settings.serial}. Check the address.",
                DeviceCause.CAMERA_ABSENT,
            )
        pixels = features.get_enum_feature("PixelFormat")
        offered = [entry["symbolic"] for entry in pixels.get_range()]
        if not (layout := next((name for name in TO_BGR if name in offered), None)):
            raise DeviceError(
                f"The Daheng gives only {', '.join(offered)}. Use a model with 8-bit Bayer or Mono.",
                DeviceCause.CAMERA_UNSUITABLE,
            )
        pixels.set(layout)
        self._to_bgr = TO_BGR[layout]
        for offset, extent, wanted in zip(("OffsetX", "OffsetY"), ("Width", "Height"), settings.size, strict=True):
            features.get_int_feature(offset).set(0)
            feature = features.get_int_feature(extent)
            limits = feature.get_range()
            feature.set(max(min(wanted, limits["max"]) // limits["inc"] * limits["inc"], limits["min"]))
        features.get_enum_feature("TriggerMode").set("Off")
        self._tick_rate_hz = features.get_int_feature("TimestampTickFrequency").get()
        stream = self._camera.data_stream[0].get_feature_control()
        if stream.is_implemented("StreamBufferHandlingMode"):
            stream.get_enum_feature("StreamBufferHandlingMode").set("NewestOnly")
        self._camera.stream_on()


def _on_usb(manager: DeviceManager) -> list[str]:
    _, cameras = manager.update_device_list_ex(gx.GxTLClassList.TL_TYPE_U3V, LISTING_MS)
    return [camera["sn"] for camera in cameras]


@contextmanager
def _as_device_error() -> Iterator[None]:
    try:
        yield
    except DeviceError:
        raise
    except Exception as error:  # its errors have no other base in common
        raise DeviceError(f"The Daheng failed ({error}). Check its cable.", DeviceCause.CAMERA_FAILED) from error
