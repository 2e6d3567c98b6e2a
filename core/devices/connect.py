"""Opening the real devices. A vendor's library is imported only when its device is asked for."""

from __future__ import annotations

from core.devices.arms.process import ArmProcess
from core.devices.cameras.checked import CameraDriver, CheckedCamera
from core.devices.choices import ArmChoice, CameraChoice, DahengChoice, RealSenseChoice, UsbChoice
from core.devices.libraries import load, missing
from core.devices.protocols import Clock, LiveCamera
from core.progress import Progress

__all__ = ["attached_cameras", "missing", "open_arm", "open_camera"]


def attached_cameras() -> list[CameraChoice]:
    """Those on USB whose library is there. The network is never searched."""
    from core.devices.cameras import daheng

    cameras: list[CameraChoice] = []
    if not missing(RealSenseChoice):
        from core.devices.cameras import realsense

        cameras += realsense.attached()
    if not missing(DahengChoice):
        cameras += daheng.attached()
    if not missing(UsbChoice):
        from core.devices.cameras import usb

        cameras += usb.attached()
    return cameras


def open_camera(choice: CameraChoice, clock: Clock) -> LiveCamera:
    """It has given one good frame, or `DeviceError` is raised."""
    load(choice)
    return CheckedCamera(lambda: _camera_driver(choice), choice.identity, choice.exposure, clock)


def open_arm(choice: ArmChoice, clock: Clock, password: str = "", progress: Progress | None = None) -> ArmProcess:
    """Bring an arm to readiness, which may take a minute. Put a `Guard` round it. Raises `DeviceError`."""
    load(choice)
    return ArmProcess(choice, clock, password, progress or Progress())


def _camera_driver(choice: CameraChoice) -> CameraDriver:
    match choice:
        case RealSenseChoice():
            from core.devices.cameras.realsense import RealSense

            return RealSense(choice)
        case DahengChoice():
            from core.devices.cameras.daheng import Daheng

            return Daheng(choice)
        case UsbChoice():
            from core.devices.cameras.usb import UsbCamera

            return UsbCamera(choice)
