"""Which camera and which arm, as the catalog stores them. No address has a default, and no password has a place."""

from __future__ import annotations

from typing import Annotated, ClassVar, Literal

from pydantic import BaseModel, ConfigDict, Field, StringConstraints

from core.devices.protocols import Abilities, CameraIdentity, Exposure

Address = Annotated[str, StringConstraints(strip_whitespace=True, pattern=r"^[A-Za-z0-9][A-Za-z0-9.-]{0,252}$")]
Port = Annotated[int, Field(ge=1, le=65535)]
Pixels = Annotated[int, Field(ge=16, le=8192)]
Offset = Annotated[float, Field(ge=-0.5, le=0.5)]
AUBO_SIGNALS = 16


class _Choice(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    title: ClassVar[str]


class _Camera(_Choice):
    serial: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=200)]
    size: tuple[Pixels, Pixels] = (640, 480)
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
    size: tuple[Pixels, Pixels] = (1292, 964)
    address: Address | None = None  # of a GigE model; None for USB


class UsbChoice(_Camera):
    title = "USB camera"
    kind: Literal["usb"] = "usb"


class _Arm(_Choice):
    abilities: ClassVar[Abilities]

    address: Address
    user: str = ""  # whose password is asked for at each connection
    payload: float = Field(0.0, ge=0, le=3)  # kilograms
    payload_centre: tuple[Offset, Offset, Offset] = (0.0, 0.0, 0.0)  # in the flange's frame


class PandaChoice(_Arm):
    """With no user, the brakes and FCI are left to someone at Desk. The payload is what the hand carries."""

    title = "Franka Panda"
    abilities = Abilities(force=True, hand_guiding=True, holds_by="fingers")
    kind: Literal["panda"] = "panda"
    desk_port: Port = 443
    grip_force: float = Field(40.0, ge=20, le=70)  # newtons
    needs_real_time: bool = True  # off, it runs on any kernel, and stops whenever the computer is late


class AuboChoice(_Arm):
    """The payload is all that the flange carries."""

    title = "AUBO i5"
    abilities = Abilities(force=False, hand_guiding=False, holds_by="suction", signals=AUBO_SIGNALS)
    kind: Literal["aubo"] = "aubo"
    port: Port = 30004
    payload: float = Field(0.0, ge=0, le=5)
    suction_output: int = Field(0, ge=0, lt=AUBO_SIGNALS)
    vacuum_input: int | None = Field(None, ge=0, lt=AUBO_SIGNALS)  # with none, suction that is on counts as holding


CameraChoice = Annotated[RealSenseChoice | DahengChoice | UsbChoice, Field(discriminator="kind")]
ArmChoice = Annotated[PandaChoice | AuboChoice, Field(discriminator="kind")]
CAMERAS = RealSenseChoice, DahengChoice, UsbChoice
ARMS = PandaChoice, AuboChoice
