"""The kinds of device that come with Pegwright, one a line."""

from core.devices.arms.aubo import AuboSettings as AuboSettings
from core.devices.arms.panda import PandaSettings as PandaSettings
from core.devices.cameras.daheng import DahengSettings as DahengSettings
from core.devices.cameras.realsense import RealSenseSettings as RealSenseSettings
from core.devices.cameras.usb import UsbSettings as UsbSettings
from core.devices.grippers.franka_hand import FrankaHandSettings as FrankaHandSettings
from core.devices.grippers.suction import SuctionSettings as SuctionSettings
from core.devices.io.modbus import ModbusIoSettings as ModbusIoSettings
