"""Something that the arm does over time, one tick at a time."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from time import perf_counter
from typing import Any

from core.arrays import Array
from core.devices import Body, RobotState
from core.errors import PegwrightError
from core.geometry import Pose
from core.imaging import Frame

PERIOD_S = 0.01  # of the control loop

Analyser = Callable[[Frame], Any]


class Failed(PegwrightError):
    """An activity gave up, and left the arm at rest."""


@dataclass(frozen=True, eq=False)
class FrameResult:
    """A frame, and what was made of it."""

    frame: Frame
    base_from_tool: Pose | None  # at the exposure; None unless the cell's camera took it
    analysis: Analyser | None
    result: Any  # of `analysis(frame)`
    seconds: float  # that the analysis took

    @staticmethod
    def of(frame: Frame, base_from_tool: Pose | None, analysis: Analyser | None) -> FrameResult:
        began = perf_counter()
        result = analysis(frame) if analysis else None
        return FrameResult(frame, base_from_tool, analysis, result, perf_counter() - began)


@dataclass(frozen=True, eq=False)
class Observation:
    arm: RobotState
    holding: bool
    frame_result: FrameResult | None  # the camera's newest, however old
    yields: bool = False  # the arm takes a stiffness
    bodies: Sequence[Body] = ()  # the tool and what it carries, which the guard keeps out of the keep-out boxes
    pose_before: Callable[[float], Pose] | None = None  # base_from_tool, so many seconds before that frame's stamp


@dataclass(frozen=True, eq=False)
class Command:
    base_from_tool: Pose
    stiffness: Array | None = None
    grip: bool | None = None  # True grips and False releases, once each time that it changes
    rest: bool = False  # nothing is sent: the arm stands still, and the activity goes on
    by_hand: bool = False  # the arm goes where a hand pushes it
    free_space: bool = False  # its path keeps well clear of everything, so a guarded cell allows it more speed
    load: Body | None = None  # the shape of what is held. It counts until the gripper is empty, or another is given.
    wrench: Array | None = None  # that a yielding arm exerts besides its spring's, in the tool's axes at the TCP


@dataclass(frozen=True)
class Needs:
    """What a cell must have before the station lets an activity move its arm."""

    layout: bool = True  # home, the table and the boxes; only a hold-to-run move does without
    calibration: bool = True  # of the lens and hand-eye, made or checked in this cell
    within_limits: bool = True  # off to let a hold-to-run move leave the boxes, so that wider ones can be taught
    force_control: bool = False
    cell: str | None = None  # the one where its job was taught or checked


NO_NEEDS = Needs(layout=False, calibration=False)


class Activity:
    """Made for one use. Other threads may read its public fields while it runs."""

    doing = ""  # in a technician's words
    needs = Needs()
    analysis: Analyser | None = None  # that it needs run on each of the camera's frames

    @property
    def wants_frames(self) -> bool:
        """Whether it has a use for frames just now. Running inline, no others are drawn."""
        return False

    def step(self, seen: Observation) -> Command | None:
        """What to do for the next `PERIOD_S`, or None once it is done. Never blocks. Raises `Failed`."""
        raise NotImplementedError

    def end(self, error: PegwrightError | None) -> None:
        """Whoever runs it calls this once, however it has ended."""
