"""One pass through a job's steps, with a record of what the arm did and saw."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from core.arrays import Array
from core.motion import Activity, Command, FrameResult, Observation

MAX_SIGHTS = 12
MAX_MARKS = 200
RESTING_ROW = 0.25  # seconds between the trace's rows while the arm stands still


class JobCycle(Activity):
    def __init__(self, steps: Sequence[Activity], *, lead_in: bool = False) -> None:
        """With `lead_in`, the first step only gets the arm to the start, and the record begins anew after it."""
        self._steps, self._lead_in = steps, lead_in
        self._began: float | None = None
        self._rows: list[Array] = []
        self._sights: list[tuple[float, str, FrameResult]] = []
        self._newest: tuple[float, str, FrameResult] | None = None
        self._first_of_phase = True
        self._resting = False
        self.number = 0  # of the step that it is at
        self.seconds = 0.0
        self.marks: list[tuple[float, str]] = []  # when it began to do each thing
        self.stepwise = False  # it then rests for one tick after each step, with `between_steps` set
        self.between_steps = False
        self.doing, self.analysis = steps[0].doing, steps[0].analysis

    @property
    def current(self) -> Activity:
        return self._steps[self.number]

    @property
    def looking(self) -> bool:
        return self.current.looking

    @property
    def trace(self) -> Array:
        """(n, 7) so far: seconds since the start, then the tool's place and the force on it in the base's frame.

        The force is NaN on an arm that has no reading.
        """
        return np.array(self._rows[:]).reshape(-1, 7)

    @property
    def peak_force(self) -> float:
        """As the arm read it, noise and bias included."""
        return float(np.linalg.norm(np.nan_to_num(self.trace[:, 4:]), axis=1).max(initial=0))

    @property
    def key_results(self) -> list[tuple[float, str, FrameResult]]:
        """When, doing what, and the sight: the first find and the last frame of each thing that it did."""
        frame_results = self._sights + ([self._newest] if self._newest else [])
        return (
            frame_results
            if len(frame_results) <= MAX_SIGHTS
            else frame_results[: MAX_SIGHTS // 2] + frame_results[-MAX_SIGHTS // 2 :]
        )

    def step(self, seen: Observation) -> Command | None:
        self._note(seen)
        self.between_steps = False
        while (command := self.current.step(seen)) is None and self.number + 1 < len(self._steps):
            self.number += 1
            if self._lead_in and self.number == 1:
                self._begin_anew(seen)
            if self.stepwise:
                self.between_steps, command = True, Command(seen.arm.base_from_tool, rest=True)
                break
        self._resting = bool(command and command.rest)
        self.doing, self.analysis = self.current.doing, self.current.analysis
        if command and (not self.marks or self.marks[-1][1] != self.doing) and len(self.marks) < MAX_MARKS:
            self.marks.append((self.seconds, str(self.doing)))
            self._keep_newest()
            self._first_of_phase = True
        return command

    def _begin_anew(self, seen: Observation) -> None:
        self._began, self._newest, self._resting = None, None, False
        self._rows, self._sights, self.marks = [], [], []
        self._note(seen)

    def _note(self, seen: Observation) -> None:
        arm, frame_result = seen.arm, seen.frame_result
        self._began = arm.time if self._began is None else self._began
        self.seconds = arm.time - self._began
        if not self._resting or self.seconds - self._rows[-1][0] >= RESTING_ROW:
            force = np.full(3, np.nan) if arm.wrench is None else arm.wrench[:3]
            self._rows.append(np.array([self.seconds, *arm.base_from_tool.translation, *force]))
        kept = self._sights[-1][2] if self._sights else None
        if frame_result and frame_result.frame.time >= self._began and frame_result is not kept:
            self._newest = frame_result.frame.time - self._began, str(self.doing), frame_result
            if self._first_of_phase and self.looking and frame_result.result is not None:
                self._keep_newest()
                self._first_of_phase = False

    def _keep_newest(self) -> None:
        if self._newest:
            self._sights.append(self._newest)
            self._newest = None
            del self._sights[MAX_SIGHTS // 2 : -MAX_SIGHTS // 2]  # frames are large, and retries could add many
