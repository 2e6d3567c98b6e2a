"""Against pymodbus's own server."""

import asyncio
from contextlib import ExitStack, closing
from threading import Thread

import pytest
from pymodbus.server import ModbusTcpServer
from pymodbus.simulator import DataType, SimData, SimDevice

from core.devices import DeviceCause, DeviceChoice, DriverContext, IoReading, Manipulator
from core.devices.builtin import ModbusIoSettings
from core.errors import DeviceError
from tests.waiting import until

READ_COILS, FIRST_OUTPUT = 1, 16


class Module:
    """Inputs 0 and 9 are on, and output 2."""

    def __init__(self):
        async def serve():
            def bits(address, *on):
                return [SimData(address, values=[line in on for line in range(16)], datatype=DataType.BITS)]

            words = [SimData(0, datatype=DataType.REGISTERS)]
            device = SimDevice(3, simdata=(bits(FIRST_OUTPUT, 2), bits(0, 0, 9), words, words))
            server = ModbusTcpServer(device, address=("127.0.0.1", 0))
            await server.serve_forever(background=True)
            return server

        self.loop = asyncio.new_event_loop()
        self.thread = Thread(target=self.loop.run_forever)
        self.thread.start()
        self.server = self.call(serve())
        port = self.server.transport.sockets[0].getsockname()[1]
        self.settings = ModbusIoSettings(address="127.0.0.1", port=port, unit=3, first_output=FIRST_OUTPUT, signals=10)

    def call(self, coroutine):
        return asyncio.run_coroutine_threadsafe(coroutine, self.loop).result()

    def coil(self, number):
        return self.call(self.server.async_getValues(3, READ_COILS, FIRST_OUTPUT + number))[0]

    def unplug(self):
        self.call(self.server.shutdown())

    def close(self):
        self.unplug()
        self.loop.call_soon_threadsafe(self.loop.stop)
        self.thread.join()
        self.loop.close()


@pytest.fixture
def module():
    with closing(Module()) as module:
        yield module


def cause_of(work):
    with pytest.raises(DeviceError) as raised:
        work()
    return raised.value.cause


def test_it_reads_and_switches_the_right_lines_and_names_each_failure(module):
    with ExitStack() as resources:
        context = DriverContext("", "", lambda *step: None, resources)
        driver = module.settings.open(context)
        assert driver.read() == IoReading(1 << 9 | 1, 1 << 2)
        driver.set_output(9, True)
        driver.set_output(2, False)
        assert (driver.read().outputs, module.coil(9)) == (1 << 9, True)
        wrong = module.settings.model_copy(update={"first_input": 100}).open(context)
        assert cause_of(wrong.read) is DeviceCause.SETTINGS_INVALID
        module.unplug()
        assert cause_of(driver.read) is DeviceCause.LINK_LOST
        assert cause_of(lambda: module.settings.open(context)) is DeviceCause.NO_ANSWER


def test_a_panda_has_signals_through_it_and_faults_when_it_is_lost(panda, module):
    choice = DeviceChoice(arm=panda.arm, gripper=panda.gripper, io=module.settings)
    with closing(Manipulator(choice, panda.clock, panda.password)) as arm:
        assert (arm.abilities.signals, arm.signals.input(9), arm.signals.input(8)) == (10, True, False)
        arm.signals.set_output(5, True)
        until(lambda: module.coil(5) and arm.signals.output(5))
        module.unplug()
        assert "I/O module" in str(until(lambda: arm.state().fault))
