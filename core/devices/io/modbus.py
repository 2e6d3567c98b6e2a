"""A digital I/O module on Modbus TCP: its discrete inputs, and its coils as outputs."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

from pydantic import Field

from core.devices.causes import DeviceCause
from core.devices.drivers import DriverContext, IoDriver, IoReading
from core.devices.settings import Address, IoSettings, Port
from core.errors import DeviceError

if TYPE_CHECKING:
    from pymodbus.pdu import ModbusPdu

TIMEOUT_S = 5.0  # the arm stops sooner, as soon as a reading is too old
MAX_FIRST_ADDRESS = 65536 - 64


class ModbusIoSettings(IoSettings):
    title = "Modbus TCP I/O"

    kind: str = "modbus-io"
    address: Address = Field(title="Address", description="The module's IP address or name on the network")
    port: Port = Field(default=502, title="Port", description="Its TCP port")
    unit: int = Field(default=1, ge=0, le=255, title="Unit", description="Its Modbus unit number")
    first_input: int = Field(
        default=0, ge=0, le=MAX_FIRST_ADDRESS, title="First input", description="Input 0's discrete input, from 0"
    )
    first_output: int = Field(
        default=0, ge=0, le=MAX_FIRST_ADDRESS, title="First output", description="Output 0's coil, from 0"
    )

    def open(self, context: DriverContext) -> IoDriver:
        return ModbusIo(self, context)


class ModbusIo(IoDriver):
    """Connecting switches nothing. The first failure ends it, so it never reconnects by itself."""

    def __init__(self, settings: ModbusIoSettings, context: DriverContext) -> None:
        from pymodbus.client import ModbusTcpClient

        self._settings, self._name = settings, f"The I/O module at {settings.address}:{settings.port}"
        self._client = ModbusTcpClient(settings.address, port=settings.port, timeout=TIMEOUT_S, retries=0)
        context.resources.callback(self._client.close)
        if not self._client.connect():
            raise DeviceError(f"{self._name} does not answer. Check its address and cable.", DeviceCause.NO_ANSWER)

    def read(self) -> IoReading:
        settings, client, count = self._settings, self._client, self._settings.signals
        inputs = self._ask(client.read_discrete_inputs, settings.first_input, count=count).bits
        outputs = self._ask(client.read_coils, settings.first_output, count=count).bits
        return IoReading(_as_number(inputs[:count]), _as_number(outputs[:count]))

    def set_output(self, number: int, on: bool) -> None:
        self._ask(self._client.write_coil, self._settings.first_output + number, value=on)

    def _ask(self, request: Callable[..., ModbusPdu], address: int, **fields: Any) -> ModbusPdu:  # noqa: ANN401
        from pymodbus.exceptions import ModbusException

        try:
            response = request(address, device_id=self._settings.unit, **fields)
        except (ModbusException, OSError) as error:
            message = f"{self._name} has stopped answering. Check its cable, and connect again."
            raise DeviceError(message, DeviceCause.LINK_LOST) from error
        if response.isError():
            message = f"{self._name} refuses address {address}. Check its unit, its first addresses and its lines."
            raise DeviceError(message, DeviceCause.SETTINGS_INVALID)
        return response


def _as_number(bits: Sequence[bool]) -> int:
    return sum(bit << place for place, bit in enumerate(bits))
