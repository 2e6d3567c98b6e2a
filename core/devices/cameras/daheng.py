"""The Daheng MER2, on USB 3 or GigE, through gxipy."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from types import ModuleType
from typing import TYPE_CHECKING

import cv2

from core.devices.cameras.checked import PATIENCE_MS
from core.devices.choices import DahengChoice
from core.devices.libraries import load
from core.devices.protocols import Exposure
from core.errors import DeviceError
from core.geometry import Intrinsics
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
READOUT = 0.025  # seconds, roughly
LONGEST_EXPOSURE = 0.5  # well within the wait for a frame
LISTING_MS = 200


def attached() -> list[DahengChoice]:
    gx = load(DahengChoice)
    with _failing():
        return [DahengChoice(serial=serial) for serial in _on_usb(gx, gx.DeviceManager())]


class Daheng:
    """A `CameraDriver`."""

    factory_lens: Intrinsics | None = None

    def __init__(self, choice: DahengChoice) -> None:
        self._gx = gx = load(DahengChoice)
        self.delay = READOUT
        with _failing():
            self._manager = gx.DeviceManager()  # the library closes when this is dropped
            on_usb = _on_usb(gx, self._manager)
            if choice.address:
                self._camera = self._manager.open_device_by_ip(choice.address)
            elif choice.serial in on_usb:  # or opening would search the network for it
                self._camera = self._manager.open_device_by_sn(choice.serial)
            else:
                raise DeviceError(f"The Daheng {choice.serial} is not plugged in. Check its cable.")
        try:
            with _failing():
                self._start(choice)
        except DeviceError:
            self.close()
            raise

    def grab(self) -> Frame:
        with _failing():
            raw = self._camera.data_stream[0].get_image(PATIENCE_MS)
            if raw is None:
                raise DeviceError("The Daheng sends no pictures. Check its cable.")
            if raw.get_status() != self._gx.GxFrameStatusList.SUCCESS:
                raise DeviceError(
                    "The Daheng sent an incomplete picture. Give it a USB 3 port or a network card of its own, "
                    "and on GigE keep its packet size within the card's."
                )
            return Frame(cv2.cvtColor(raw.get_numpy_array(), self._to_bgr), raw.get_timestamp() / self._ticks_a_second)

    def expose(self, exposure: Exposure) -> None:
        with _failing():
            for automatic in ("ExposureAuto", "GainAuto"):
                self._features.get_enum_feature(automatic).set("Continuous" if exposure.seconds is None else "Off")
            time, gain = map(self._features.get_float_feature, ("ExposureTime", "Gain"))
            if exposure.seconds is not None:
                times, gains = time.get_range(), gain.get_range()
                time.set(float(max(min(min(exposure.seconds, LONGEST_EXPOSURE) * 1e6, times["max"]), times["min"])))
                gain.set(float(gains["min"] + exposure.gain * (gains["max"] - gains["min"])))
            self.delay = READOUT + time.get() / 1e6 / 2

    def close(self) -> None:
        for step in (self._camera.stream_off, self._camera.close_device):
            with suppress(DeviceError), _failing():  # it may be gone
                step()

    def _start(self, choice: DahengChoice) -> None:
        self._features = features = self._camera.get_remote_device_feature_control()
        if (serial := features.get_string_feature("DeviceSerialNumber").get()) != choice.serial:
            raise DeviceError(f"The Daheng at {choice.address} is {serial}, not {choice.serial}. Check the address.")
        pixels = features.get_enum_feature("PixelFormat")
        offered = [entry["symbolic"] for entry in pixels.get_range()]
        if not (layout := next((name for name in TO_BGR if name in offered), None)):
            raise DeviceError(f"The Daheng gives only {', '.join(offered)}. Use a model with 8-bit Bayer or Mono.")
        pixels.set(layout)
        self._to_bgr = TO_BGR[layout]
        for offset, extent, wanted in zip(("OffsetX", "OffsetY"), ("Width", "Height"), choice.size, strict=True):
            features.get_int_feature(offset).set(0)
            feature = features.get_int_feature(extent)
            limits = feature.get_range()
            feature.set(max(min(wanted, limits["max"]) // limits["inc"] * limits["inc"], limits["min"]))
        features.get_enum_feature("TriggerMode").set("Off")
        self._ticks_a_second = features.get_int_feature("TimestampTickFrequency").get()
        stream = self._camera.data_stream[0].get_feature_control()
        if stream.is_implemented("StreamBufferHandlingMode"):
            stream.get_enum_feature("StreamBufferHandlingMode").set("NewestOnly")
        self._camera.stream_on()


def _on_usb(gx: ModuleType, manager: DeviceManager) -> list[str]:
    _, cameras = manager.update_device_list_ex(gx.GxTLClassList.TL_TYPE_U3V, LISTING_MS)
    return [camera["sn"] for camera in cameras]


@contextmanager
def _failing() -> Iterator[None]:
    try:
        yield
    except DeviceError:
        raise
    except Exception as error:  # its errors have no other base in common
        raise DeviceError(f"The Daheng failed ({error}). Check its cable.") from error
