"""Any camera that the system drives, through OpenCV."""

from __future__ import annotations

import os
import sys
from math import log2
from pathlib import Path
from typing import TYPE_CHECKING, Self

import cv2

from core.devices.causes import DeviceCause
from core.devices.drivers import CameraDriver
from core.devices.library import Library
from core.devices.protocols import Exposure
from core.devices.settings import CameraSettings
from core.errors import DeviceError
from core.imaging import Frame

if TYPE_CHECKING:
    from cv2_enumerate_cameras.camera_info import CameraInfo

enumerator = Library.of_extra("cv2_enumerate_cameras", "usb", "Linux and Windows")

LINUX = sys.platform == "linux"
BACKEND = cv2.CAP_V4L2 if LINUX else cv2.CAP_MSMF  # the two that stamp their frames
VIDEO_DEVICES = Path("/sys/class/video4linux")
AUTOMATIC, MANUAL = (3, 1) if LINUX else (1, 0)
MAX_GAIN = 255  # OpenCV does not tell a camera's range, and the system clips to it


class UsbSettings(CameraSettings):
    title = "USB camera"
    library = enumerator

    kind: str = "usb"

    @classmethod
    def attached(cls) -> list[Self]:
        return [cls(serial=serial) for serial in _by_serial()]

    def open(self) -> CameraDriver:
        return UsbCamera(self)


class UsbCamera(CameraDriver):
    latency_s = 0.06

    def __init__(self, settings: UsbSettings) -> None:
        if not (found := _by_serial().get(settings.serial)):
            raise DeviceError(
                f"The camera {settings.serial} is not plugged in. Check its cable.", DeviceCause.CAMERA_ABSENT
            )
        os.environ.setdefault("OPENCV_VIDEOIO_V4L_SELECT_TIMEOUT", "2")  # seconds for a frame, in place of ten
        self._capture = cv2.VideoCapture(found.index, found.backend)
        if not self._capture.isOpened():
            raise DeviceError(
                f"The camera {settings.serial} cannot be opened. Close other programs that use it, "
                "and on Linux join the group video.",
                DeviceCause.CAMERA_ABSENT,
            )
        self._capture.set(cv2.CAP_PROP_FRAME_WIDTH, settings.size[0])
        self._capture.set(cv2.CAP_PROP_FRAME_HEIGHT, settings.size[1])
        self._capture.set(cv2.CAP_PROP_BUFFERSIZE, 2)
        self._capture.set(cv2.CAP_PROP_AUTOFOCUS, 0)  # focusing changes the lens that was calibrated

    def grab(self) -> Frame:
        arrived, image = self._capture.read()
        if not arrived:
            raise DeviceError("The camera sends no pictures. Check its cable.", DeviceCause.CAMERA_FAILED)
        return Frame(image, self._capture.get(cv2.CAP_PROP_POS_MSEC) / 1000)

    def expose(self, exposure: Exposure) -> None:
        self._capture.set(cv2.CAP_PROP_AUTO_EXPOSURE, AUTOMATIC if exposure.seconds is None else MANUAL)
        if exposure.seconds is not None:
            # Linux counts in tenths of a millisecond, and Windows in powers of two.
            self._capture.set(cv2.CAP_PROP_EXPOSURE, round(exposure.seconds * 1e4 if LINUX else log2(exposure.seconds)))
            self._capture.set(cv2.CAP_PROP_GAIN, round(exposure.gain * MAX_GAIN))

    def close(self) -> None:
        self._capture.release()


def _by_serial() -> dict[str, CameraInfo]:
    return {
        f"{camera.name} {_serial(camera)}": camera for camera in enumerator.enumerate_cameras(BACKEND) if camera.vid
    }


def _serial(camera: CameraInfo) -> str:
    """A camera that has none is known by the socket that it is plugged into, never by its changing index."""
    if not LINUX:
        return str(camera.path).split("#")[2]
    usb = (VIDEO_DEVICES / f"video{camera.index}" / "device").resolve().parent
    return (usb / "serial").read_text(errors="replace").strip() if (usb / "serial").exists() else f"in port {usb.name}"
