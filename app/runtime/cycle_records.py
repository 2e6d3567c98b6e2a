"""What the history keeps of a run and its cycles."""

from __future__ import annotations

import json
from collections.abc import Callable, Mapping
from functools import cache
from typing import Any

import cv2
from pydantic import TypeAdapter

from app.runtime.cell_setup import CellSetup
from core.errors import PegwrightError
from core.imaging import Overlay, drawn_on
from core.jobs import CycleRecording, JobCycle, Step, walk
from core.motion import FrameResult
from core.motion.handling import PartDetection
from core.motion.insertion import SocketDetection
from database import Cycle, Job, StepResult, Workspace
from database.records import Evidence, KeyPicture

GOOD_WIDTH_PX = 640  # of the pictures of a good cycle; those of a failure keep every pixel
GOOD_QUALITY, FAILURE_QUALITY = 70, 92

_adapter_of: Callable[[type], TypeAdapter[Any]] = cache(TypeAdapter)


def start_run(workspace: Workspace, job: Job, setup: CellSetup) -> int:
    assert setup.version, "only a calibrated cell runs a job"
    return workspace.history.start_run(job, setup.version, simulated=setup.simulated)


def record_of(
    recording: CycleRecording, error: PegwrightError | None, versions: Mapping[str, str], *, dry: bool = False
) -> Cycle:
    """`error` is what ended it, if it did not succeed."""
    pictures = [KeyPicture(when, doing, _jpeg(result, error is None)) for when, doing, result in recording.key_frames]
    evidence, number = Evidence(recording.trace, recording.marks, pictures), int(error.cause) if error else 0
    return Cycle(
        not error, str(error or ""), recording.seconds, recording.peak_force, versions, dry, evidence, error=number
    )


def step_results(cycle: JobCycle) -> tuple[StepResult, ...]:
    return tuple(_result_of(step, cycle) for step in walk(cycle.program.steps))


def overlays_of(frame_result: FrameResult) -> list[Overlay]:
    """None unless a step's analyser made it: between those, another client's may be running."""
    return frame_result.result.overlays if isinstance(frame_result.result, SocketDetection | PartDetection) else []


def _result_of(step: Step, cycle: JobCycle) -> StepResult:
    result = cycle.results.get(step.id)
    fields = {} if result is None else json.loads(_adapter_of(type(result)).dump_json(result))  # NaN becomes null
    if step.id in cycle.completed:
        return StepResult(step.id, step.kind, "done", fields)
    begun = step.id in cycle.failed or any(each is cycle.current for each in walk([step]))
    return StepResult(step.id, step.kind, "failed" if begun else "not run", fields)


def _jpeg(frame_result: FrameResult, good: bool) -> bytes:
    picture = drawn_on(frame_result.frame.image, overlays_of(frame_result))
    if good and (scale := GOOD_WIDTH_PX / picture.shape[1]) < 1:
        picture = cv2.resize(picture, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    quality = [cv2.IMWRITE_JPEG_QUALITY, GOOD_QUALITY if good else FAILURE_QUALITY]
    return cv2.imencode(".jpg", picture, quality)[1].tobytes()
