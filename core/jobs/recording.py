"""What the arm did and saw in one cycle, for its history. Other threads may read it while it grows."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from core.arrays import Array
from core.motion import Command, FrameResult, Observation

MAX_KEY_FRAMES = 12
MAX_MARKS = 200
FAILED = "Failed"  # the mark of a failure after which the cycle may go on
RESTING_PERIOD_S = 0.25  # between the trace's rows while the arm stands still


class KeyFrame(NamedTuple):
    seconds: float
    doing: str
    frame_result: FrameResult


class CycleRecording:
    def __init__(self) -> None:
        self._began: float | None = None
        self._rows: list[Array] = []
        self._kept: list[KeyFrame] = []
        self._newest: KeyFrame | None = None
        self._awaiting_detection = True  # in the present phase
        self._resting = False
        self.seconds = 0.0
        self.marks: list[tuple[float, str]] = []  # when each phase began

    @property
    def trace(self) -> Array:
        """(n, 7): seconds, then the TCP's position and the force on it in the base's frame, NaN if none is sensed."""
        return np.array(self._rows[:]).reshape(-1, 7)

    @property
    def peak_force(self) -> float:
        """As the arm read it, noise and bias included."""
        return float(np.linalg.norm(np.nan_to_num(self.trace[:, 4:]), axis=1).max(initial=0))

    @property
    def key_frames(self) -> list[KeyFrame]:
        """The first detection and the last frame of each phase."""
        return _first_and_last(self._kept + ([self._newest] if self._newest else []))

    def observe(self, seen: Observation, doing: str, wants_frames: bool) -> None:
        arm, newest = seen.arm, seen.frame_result
        self._began = arm.time if self._began is None else self._began
        self.seconds = arm.time - self._began
        if not self._resting or self.seconds - self._rows[-1][0] >= RESTING_PERIOD_S:
            force = np.full(3, np.nan) if arm.wrench is None else arm.wrench[:3]
            self._rows.append(np.array([self.seconds, *arm.base_from_tool.translation, *force]))
        if newest and newest.frame.time >= self._began and not (self._kept and newest is self._kept[-1].frame_result):
            self._newest = KeyFrame(newest.frame.time - self._began, str(doing), newest)
            if self._awaiting_detection and wants_frames and newest.result is not None:
                self._keep_newest()
                self._awaiting_detection = False

    def note(self, command: Command, doing: str) -> None:
        self._resting = command.rest
        if (not self.marks or self.marks[-1][1] != doing) and len(self.marks) < MAX_MARKS:
            self.marks.append((self.seconds, str(doing)))
            self._keep_newest()
            self._awaiting_detection = True

    def note_failure(self) -> None:
        self.marks.append((self.seconds, FAILED))

    def _keep_newest(self) -> None:
        if self._newest:
            self._kept, self._newest = _first_and_last([*self._kept, self._newest]), None


def _first_and_last(frames: list[KeyFrame]) -> list[KeyFrame]:
    """Frames are large, and retries could add many."""
    return frames if len(frames) <= MAX_KEY_FRAMES else frames[: MAX_KEY_FRAMES // 2] + frames[-MAX_KEY_FRAMES // 2 :]
