"""The time until an arm is told to stop: `python -m benchmarks.cell.stop [--count N]`.

Each vendor's real library runs in the arm's own process, against the tests' stand-in on this computer. The time
runs by the wall clock until the stand-in has the stop command. It leaves out the cable and the arm's braking.
"""

from __future__ import annotations

import argparse
from collections.abc import Callable
from contextlib import closing
from queue import SimpleQueue
from time import perf_counter, sleep

import numpy as np

from core.devices import COMMAND_LIFETIME_S, Guard
from core.motion import PERIOD_S
from core.sim import CELLS, Cell
from tests.devices.stand_ins.aubo import AuboController
from tests.devices.stand_ins.controller import Controller
from tests.devices.stand_ins.panda import PandaController

Mishap = Callable[[Controller, Guard, SimpleQueue[float]], float]


def pressed(controller: Controller, robot: Guard, stops: SimpleQueue[float]) -> float:
    sleep(np.random.default_rng().uniform(0, PERIOD_S))  # at any moment of the process's beat
    began = perf_counter()
    robot.stop()
    return stops.get() - began


def stalled(controller: Controller, robot: Guard, stops: SimpleQueue[float]) -> float:
    """From the station's last command, with the cell's clock keeping the wall's time."""
    began, time = perf_counter(), controller.now()
    robot.command(robot.state().base_from_tool, None, time + COMMAND_LIFETIME_S)
    while stops.empty():
        controller.clock.time.value = time + perf_counter() - began
        sleep(0.0005)
    return stops.get() - began


def seconds_to_stop(controller: Controller, robot: Guard, mishap: Mishap) -> float:
    stops: SimpleQueue[float] = SimpleQueue()
    controller.on_stop = lambda: stops.put(perf_counter())
    for _ in range(3):
        robot.command(robot.state().base_from_tool, None, controller.now() + COMMAND_LIFETIME_S)
        controller.wait(PERIOD_S)
    if not controller.moving:
        raise RuntimeError(f"The arm did not start: {robot.latch}")
    seconds = mishap(controller, robot, stops)
    robot.stop()
    robot.reset()
    controller.wait(2 * PERIOD_S)
    return seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=60)
    count = parser.parse_args().count
    PandaController.repeat = 0.001  # as often as a real one sends its state, to which the stop is an answer
    print("| Arm | From | Median, ms | Worst, ms |\n|---|---|---|---|")
    for stand_in, cell in ((PandaController, "panda"), (AuboController, "aubo")):
        with closing(stand_in(Cell(CELLS[cell]))) as controller:
            if lack := controller.arm.why_unavailable():
                print(lack)
                continue
            with controller.connected() as devices:
                for title, mishap in (("Stop", pressed), ("The last command of a stalled station", stalled)):
                    times = 1000 * np.array([seconds_to_stop(controller, devices.robot, mishap) for _ in range(count)])
                    print(f"| {controller.arm.title} | {title} | {np.median(times):.1f} | {times.max():.1f} |")


if __name__ == "__main__":
    main()
