"""The settings of a device, as the catalog stores them. A subclass is one kind of device, and opens its driver.

Each field with a title is a row of that kind's form. No address has a default, and no password has a place.
"""

from __future__ import annotations

from typing import Annotated, Any, ClassVar, Self

from pydantic import BaseModel, ConfigDict, Field, StringConstraints

from core.devices.abilities import Abilities, Tool
from core.devices.drivers import ArmDriver, CameraDriver, DriverContext, ForceSensorDriver, GripperDriver, IoDriver
from core.devices.library import Library
from core.devices.protocols import CameraIdentity, Exposure, Gripper, Signals
from core.errors import DeviceError

Address = Annotated[str, StringConstraints(strip_whitespace=True, pattern=r"^[A-Za-z0-9][A-Za-z0-9.-]{0,252}$")]
Port = Annotated[int, Field(ge=1, le=65535)]
Serial = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=200)]
Pixels = Annotated[int, Field(ge=16, le=8192)]
PictureSize = Annotated[
    tuple[Pixels, Pixels],
    Field(title="Picture size", description="Width and height in pixels. Another size needs its own calibration."),
]
Offset = Annotated[float, Field(ge=-0.5, le=0.5)]


def payload_up_to(max_kg: float, description: str) -> Any:  # noqa: ANN401
    return Field(
        default=0.0, ge=0, le=max_kg, title="Payload", description=description, json_schema_extra={"unit": "kg"}
    )


class DeviceSettings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    title: ClassVar[str]
    library: ClassVar[Library | None] = None

    kind: str  # a subclass gives it a default, by which it is registered

    @classmethod
    def require_library(cls) -> None:
        if cls.library:
            cls.library.load()

    @classmethod
    def why_unavailable(cls) -> str:
        """What keeps this kind of device from being used on this computer, with the remedy."""
        try:
            cls.require_library()
        except DeviceError as error:
            return str(error)
        return ""


class ArmSettings(DeviceSettings):
    abilities: ClassVar[Abilities]
    usual_gripper: ClassVar[str] = ""  # the kind that its form proposes

    address: Address = Field(title="Address", description="Its controller's IP address or name on the network")
    user: str = Field(
        default="", title="User", description="The account on its controller. The password is asked each time."
    )
    payload: float = payload_up_to(50, "All that the flange carries")
    payload_centre: tuple[Offset, Offset, Offset] = Field(
        default=(0, 0, 0),
        title="Its centre",
        description="The payload's centre of mass, along X, Y and Z from the flange",
        json_schema_extra={"unit": "mm"},
    )

    def open(self, context: DriverContext) -> ArmDriver:
        raise NotImplementedError


class GripperSettings(DeviceSettings):
    tool: ClassVar[Tool]

    def open(self, context: DriverContext) -> GripperDriver:
        """Unless it is `wired_to` the cell's signals."""
        raise NotImplementedError

    @property
    def lines(self) -> tuple[tuple[int, ...], tuple[int, ...]]:
        """The cell's digital inputs and outputs that it uses."""
        return (), ()

    def wired_to(self, signals: Signals) -> Gripper | None:
        """A gripper that is only digital lines gives itself here, and needs no driver."""
        return None


class ForceSensorSettings(DeviceSettings):
    def open(self, context: DriverContext) -> ForceSensorDriver:
        raise NotImplementedError


class IoSettings(DeviceSettings):
    signals: int = Field(
        default=8, ge=1, le=64, title="Lines", description="How many inputs it has, and as many outputs"
    )

    def open(self, context: DriverContext) -> IoDriver:
        raise NotImplementedError


class CameraSettings(DeviceSettings):
    serial: Serial = Field(title="Serial number", description="It is on its label, and ties the calibration to it")
    size: PictureSize = (640, 480)
    exposure: Exposure = Exposure()

    @property
    def identity(self) -> CameraIdentity:
        return CameraIdentity(self.serial, self.size)

    @classmethod
    def attached(cls) -> list[Self]:
        """Those on USB. The network is never searched."""
        return []

    def open(self) -> CameraDriver:
        raise NotImplementedError
