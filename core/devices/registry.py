"""Every kind of device, built in or added by a package beside Pegwright, and a cell's choice among them."""

from __future__ import annotations

import logging
from collections.abc import Mapping
from functools import cache, partial
from importlib.metadata import entry_points
from typing import Annotated, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, SerializeAsAny

from core.devices.abilities import Abilities
from core.devices.causes import DeviceCause
from core.devices.settings import (
    ArmSettings,
    CameraSettings,
    DeviceSettings,
    ForceSensorSettings,
    GripperSettings,
    IoSettings,
)
from core.errors import BadInput, DeviceError

ENTRY_POINTS = "pegwright.drivers"

Role = TypeVar("Role", bound=DeviceSettings)

log = logging.getLogger(__name__)


@cache
def _registered() -> dict[str, type[DeviceSettings]]:
    from core.devices import builtin

    kinds = (kind for kind in vars(builtin).values() if isinstance(kind, type) and issubclass(kind, DeviceSettings))
    found = {kind.model_fields["kind"].default: kind for kind in kinds}
    for entry in entry_points(group=ENTRY_POINTS):
        try:
            kind = entry.load()
            if not (issubclass(kind, DeviceSettings) and kind.title):
                raise TypeError("it is not the settings of a device")
            if found.setdefault(kind.model_fields["kind"].default, kind) is not kind:
                raise ValueError("its kind is taken")
        except Exception:  # one broken package must not take the other devices with it
            log.warning("The driver %s does not load", entry.value, exc_info=True)
    return found


def drivers_of(role: type[Role]) -> dict[str, type[Role]]:
    """By their kinds."""
    return {kind: settings for kind, settings in _registered().items() if issubclass(settings, role)}


def attached_cameras() -> list[CameraSettings]:
    """Those on USB whose library is there."""
    usable = (kind for kind in drivers_of(CameraSettings).values() if not kind.why_unavailable())
    return [camera for kind in usable for camera in kind.attached()]


def _of_its_kind(role: type[DeviceSettings], stored: object) -> object:
    if not isinstance(stored, Mapping):
        return stored
    if not (kind := drivers_of(role).get(str(stored.get("kind")))):
        raise DeviceError(
            f"The driver '{stored.get('kind')}' is not installed, or does not load. Install its package and start "
            "again, or choose the devices anew.",
            DeviceCause.DRIVER_MISSING,
        )
    return kind.model_validate(stored)


def _as(role: type[DeviceSettings]) -> BeforeValidator:
    return BeforeValidator(partial(_of_its_kind, role))


class DeviceChoice(BaseModel):
    """With no force sensor or I/O of its own, a cell has the arm's, if the arm has any."""

    model_config = ConfigDict(frozen=True)

    camera: Annotated[SerializeAsAny[CameraSettings] | None, _as(CameraSettings)] = None
    arm: Annotated[SerializeAsAny[ArmSettings] | None, _as(ArmSettings)] = None
    gripper: Annotated[SerializeAsAny[GripperSettings] | None, _as(GripperSettings)] = None
    force_sensor: Annotated[SerializeAsAny[ForceSensorSettings] | None, _as(ForceSensorSettings)] = None
    io: Annotated[SerializeAsAny[IoSettings] | None, _as(IoSettings)] = None

    def abilities(self) -> Abilities:
        """Of the arm with the rest. Raises `BadInput` unless they fit together."""
        if not (self.arm and self.gripper):
            raise BadInput("Choose both an arm and its gripper.", DeviceCause.SETTINGS_INVALID)
        own, (inputs, outputs) = self.arm.abilities, self.gripper.lines
        added = {
            "senses_force": own.senses_force or self.force_sensor is not None,
            "signals": self.io.signals if self.io else own.signals,
            "reserved_outputs": outputs,
            "tool": self.gripper.tool,
        }
        composed = own.model_copy(update=added)
        for line in (*inputs, *outputs):
            if reason := composed.why_no_signal(line, output=False):
                raise BadInput(f"The gripper cannot be wired so. {reason}", DeviceCause.SETTINGS_INVALID)
        return composed
