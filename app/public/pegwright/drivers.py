"""All that a package needs to add a device to Pegwright: see docs/extending.md."""

from core.devices import (
    Abilities,
    Address,
    ArmDriver,
    ArmReading,
    ArmSettings,
    CameraDriver,
    CameraSettings,
    DeviceCause,
    DriverContext,
    Exposure,
    ForceSensorDriver,
    ForceSensorSettings,
    GripperDriver,
    GripperSettings,
    IoDriver,
    IoReading,
    IoSettings,
    Library,
    Port,
    Reach,
    Refused,
    Tool,
)
from core.errors import DeviceError
from core.geometry import Intrinsics, Pose
from core.imaging import Frame

__all__ = [
    "Abilities", "Address", "ArmDriver", "ArmReading", "ArmSettings", "CameraDriver", "CameraSettings", "DeviceCause",
    "DeviceError", "DriverContext", "Exposure", "ForceSensorDriver", "ForceSensorSettings", "Frame", "GripperDriver",
    "GripperSettings", "Intrinsics", "IoDriver", "IoReading", "IoSettings", "Library", "Port", "Pose", "Reach",
    "Refused", "Tool",
]  # fmt: skip
