"""A simulated arm, behind the same controls as the stand-ins for the real ones."""

from contextlib import contextmanager
from types import SimpleNamespace

from core.devices import Guard


class SimulatedController:
    def __init__(self, cell):
        self.cell, self.now, self.wait = cell, cell.now, cell.wait
        self._arm = cell.arm
        self.abilities, self.hand_guide, self.acknowledge = (
            self._arm.abilities,
            self._arm.hand_guide,
            self._arm.acknowledge,
        )
        self.cut = False
        self._heard = self._arm.state()

    @contextmanager
    def connected(self):
        robot = Guard(self, self, self.cell.robot.limits)
        yield SimpleNamespace(robot=robot, gripper=self.cell.gripper)
        robot.stop()

    def trip(self):
        self._arm.trip()

    def state(self):
        self._heard = self._heard if self.cut else self._arm.state()
        return self._heard

    def command(self, *move):
        if not self.cut:
            self._arm.command(*move)

    def stop(self):
        if not self.cut:
            self._arm.stop()
