"""Someone else's package, which adds an arm, a force sensor and an I/O module through `pegwright.drivers` alone."""

import numpy as np
from pegwright import drivers


class GantrySettings(drivers.ArmSettings):
    title = "Gantry"
    abilities = drivers.Abilities(reach=drivers.Reach(max_distance_m=2.0))

    kind: str = "gantry"

    def open(self, context):
        return Gantry()


class Gantry(drivers.ArmDriver):
    serial = "G-1"

    def power_up(self):
        self.pose = drivers.Pose.from_rotvec((np.pi, 0, 0), (0.5, 0, 0.3))

    def read(self):
        return drivers.ArmReading(self.pose)

    def follow(self, base_from_tool, stiffness, now):
        self.pose = base_from_tool

    def hold(self):
        pass

    def acknowledge(self):
        pass


class LoadCellSettings(drivers.ForceSensorSettings):
    title = "Load cell"

    kind: str = "load-cell"

    def open(self, context):
        return LoadCell()


class LoadCell(drivers.ForceSensorDriver):
    def read(self):
        return np.array([1.0, 0, -5, 0, 0, 0])


class LoopbackSettings(drivers.IoSettings):
    title = "Outputs wired to inputs"

    kind: str = "loopback"

    def open(self, context):
        return Loopback()


class Loopback(drivers.IoDriver):
    bits = 0

    def read(self):
        return drivers.IoReading(self.bits, self.bits)

    def set_output(self, number, on):
        self.bits = self.bits & ~(1 << number) | on << number
