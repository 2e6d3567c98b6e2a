"""Running the simulated cell with no threads: repeatable, and faster than real time."""

from __future__ import annotations

from collections.abc import Callable

from core.arrays import Image
from core.devices import Stopped
from core.errors import PegwrightError
from core.motion import PERIOD_S, Activity, ControlLoop, Failed, FrameResult
from core.motion.viewing import Sweep
from core.progress import Progress
from core.sim import Cell

Watcher = Callable[[FrameResult | None], object]


def ignore(frame_result: FrameResult | None) -> None:
    pass


def run_inline(cell: Cell, activity: Activity, each_tick: Watcher = ignore) -> None:
    """Run an activity to its end. Raises `Failed` or `Stopped`. `each_tick` is given the newest frame's result."""
    if error := try_inline(cell, activity, each_tick):
        raise error


def try_inline(cell: Cell, activity: Activity, each_tick: Watcher = ignore) -> PegwrightError | None:
    """The same, but it gives what ended the activity, if that did not succeed."""
    loop, frame_result, error = ControlLoop(cell.robot, cell.gripper), None, None
    try:
        while loop.tick(activity, frame_result):
            cell.wait(PERIOD_S)
            if activity.wants_frames and cell.camera.unread > 0:
                frame = cell.camera.read()
                frame_result = FrameResult.of(frame, loop.pose_at(frame.time), activity.analysis)
            each_tick(frame_result)
    except (Failed, Stopped) as failure:
        error = failure
    activity.end(error)
    return error


def photograph_part(cell: Cell, progress: Progress) -> list[Image]:
    """Go round whatever lies on the board. The arm ends up looking at it."""
    sweep = Sweep(cell.calibrated)
    run_inline(cell, sweep, lambda _: progress.report(len(sweep.photos) / sweep.count, "Photographing the part"))
    return sweep.photos
