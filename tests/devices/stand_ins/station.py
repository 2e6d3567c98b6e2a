"""A station at its simplest, which slides the arm sideways: in the test's process, or in one that can be killed."""

from contextlib import closing

from core.devices import Guard, Manipulator
from core.geometry import Pose
from core.motion import PERIOD_S, Activity, Command, ControlLoop

SPEED = 0.1


class Slide(Activity):
    def __init__(self):
        self.target = None

    def step(self, seen):
        self.target = Pose.from_translation((0, SPEED * PERIOD_S, 0)) @ (self.target or seen.arm.base_from_tool)
        return Command(self.target)


def run_station(test, choice, password, clock, limits):
    """One tick for each word from the test."""
    with closing(Manipulator(choice, clock, password)) as arm:
        loop, slide = ControlLoop(Guard(arm, clock, limits), arm.gripper), Slide()
        while True:
            clock.await_reading(arm)
            test.send(loop.tick(slide, None))
            test.recv()
