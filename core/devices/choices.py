"""Which camera and which arm, as the catalog stores them. No address has a default, and no password has a place."""

from __future__ import annotations

from typing import Annotated, ClassVar, Literal

from pydantic import BaseModel, ConfigDict, Field, StringConstraints

from core.devices.protocols import Abilities, CameraIdentity, Exposure

Address = Annotated[str, StringConstraints(strip_whitespace=True, pattern=r"^[A-Za-z0-9][A-Za-z0-9.-]{0,252}$")]
Serial = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=200)]
Port = Annotated[int, Field(ge=1, le=65535)]
Pixels = Annotated[int, Field(ge=16, le=8192)]
Offset = Annotated[float, Field(ge=-0.5, le=0.5)]
AUBO_SIGNALS = 16


class Choice(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    title: ClassVar[str]


class _Camera(Choice):
    serial: Serial = Field(title="Serial number")
    size: tuple[Pixels, Pixels] = Field(default=(640, 480), title="Picture size (pixels)")
    exposure: Exposure = Exposure()

    @property
    def identity(self) -> CameraIdentity:
        return CameraIdentity(self.serial, self.size)


class RealSenseChoice(_Camera):
    title = "RealSense D435"
    kind: Literal["realsense"] = "realsense"


class DahengChoice(_Camera):
    title = "Daheng MER2"
    kind: Literal["daheng"] = "daheng"
    size: tuple[Pixels, Pixels] = Field(default=(1292, 964), title="Picture size (pixels)")
    address: Address | None = Field(default=None, title="Address (GigE only)")


class UsbChoice(_Camera):
    title = "USB camera"
    kind: Literal["usb"] = "usb"


class _Arm(Choice):
    abilities: ClassVar[Abilities]

    address: Address = Field(title="Address")
    user: str = Field(default="", title="User")  # whose password is asked for at each connection
    payload: float = Field(default=0.0, ge=0, le=3, title="Payload (kg)")
    payload_centre: tuple[Offset, Offset, Offset] = Field(default=(0, 0, 0), title="Its centre from the flange (m)")


class PandaChoice(_Arm):
    """With no user, the brakes and FCI are left to someone at Desk. The payload is what the hand carries."""

    title = "Franka Panda"
    abilities = Abilities(force=True, hand_guiding=True, holds_by="fingers")
    kind: Literal["panda"] = "panda"
    desk_port: Port = Field(default=443, title="Desk's port")
    grip_force: float = Field(default=40.0, ge=20, le=70, title="Grip force (N)")
    needs_real_time: bool = Field(default=True, title="Needs a real-time kernel")


class AuboChoice(_Arm):
    """The payload is all that the flange carries. With no vacuum switch, suction that is on counts as holding."""

    title = "AUBO i5"
    abilities = Abilities(force=False, hand_guiding=False, holds_by="suction", signals=AUBO_SIGNALS)
    kind: Literal["aubo"] = "aubo"
    port: Port = Field(default=30004, title="Port")
    payload: float = Field(default=0.0, ge=0, le=5, title="Payload (kg)")
    suction_output: int = Field(default=0, ge=0, lt=AUBO_SIGNALS, title="Suction's output")
    vacuum_input: int | None = Field(default=None, ge=0, lt=AUBO_SIGNALS, title="Vacuum switch's input")


CameraChoice = Annotated[RealSenseChoice | DahengChoice | UsbChoice, Field(discriminator="kind")]
ArmChoice = Annotated[PandaChoice | AuboChoice, Field(discriminator="kind")]
CAMERAS = RealSenseChoice, DahengChoice, UsbChoice
ARMS = PandaChoice, AuboChoice
