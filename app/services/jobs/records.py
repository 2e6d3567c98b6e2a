"""The models that a job's insertions go by, and the record of what a cycle did."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from functools import cache
from hashlib import sha256
from types import MappingProxyType

import cv2

from app.runtime.cell_setup import CellSetup
from app.services.connectors.models import finder_of, title_of
from core.imaging import Overlay, drawn_on
from core.jobs import JobCycle
from core.jobs.steps import Step, inserts_of
from core.landmarks import LandmarkFinder, NetworkFinder, shipped_network
from core.motion import CalibratedCell, FrameResult
from core.motion.handling import PartSeen
from core.motion.insertion import Insert, SocketDetection, SocketDetector
from database import Cycle, Job, LandmarkModel, Workspace
from database.records import Evidence, KeyPicture, Method

Models = Mapping[int, LandmarkModel]  # by their ids
SHIPPED: Models = MappingProxyType({})  # for a job that has been given none
METHODS = {Method.P2HNET: "network", Method.ORB: "quick match"}  # as the Train tab calls them
GOOD_WIDTH = 640  # of the pictures of a good cycle; those of a failure keep every pixel
GOOD_QUALITY, FAILURE_QUALITY = 70, 92


def models_of(workspace: Workspace, job: Job) -> Models:
    return {step.model: workspace.connectors.model(step.model) for step in inserts_of(job.steps) if step.model}


def spotter_for(step: Insert, calibrated: CalibratedCell, models: Models = SHIPPED) -> SocketDetector:
    return SocketDetector(finder_for(step, models), step, calibrated)


def finder_for(step: Insert, models: Models) -> LandmarkFinder:
    return _finder(step.connector) if step.model is None else finder_of(models[step.model])


def model_title(step: Insert, models: Models) -> str:
    if step.model is None:
        return "the shipped network" if step.landmarks else "no model yet"
    return title_of(models[step.model])


def versions_of(steps: Iterable[Step], models: Models) -> dict[str, str]:
    shipped = [step.connector for step in inserts_of(steps) if step.model is None]
    versions = {f"{connector} (shipped)": f"network {_version(connector)}" for connector in shipped}
    return versions | {
        model.connector: f"{METHODS[model.method]}, version {model.version}" for model in models.values()
    }


def start_run(workspace: Workspace, job: Job, setup: CellSetup) -> int:
    assert setup.version, "Only a calibrated cell runs a job"
    return workspace.history.start_run(job, setup.version, simulated=setup.simulated)


def record_of(cycle: JobCycle, error: BaseException | None, versions: Mapping[str, str], *, dry: bool = False) -> Cycle:
    """`error` is what ended it, if it did not succeed."""
    pictures = [
        KeyPicture(when, doing, _jpeg(frame_result, error is None)) for when, doing, frame_result in cycle.key_results
    ]
    evidence = Evidence(cycle.trace, cycle.marks, pictures)
    return Cycle(error is None, str(error or ""), cycle.seconds, cycle.peak_force, versions, dry, evidence)


def overlays_of(frame_result: FrameResult) -> list[Overlay]:
    """None unless a step's analysis made it: between those, another tab's may be running."""
    return frame_result.result.overlays if isinstance(frame_result.result, SocketDetection | PartSeen) else []


def _jpeg(frame_result: FrameResult, good: bool) -> bytes:
    picture = drawn_on(frame_result.frame.image, overlays_of(frame_result))
    if good and (scale := GOOD_WIDTH / picture.shape[1]) < 1:
        picture = cv2.resize(picture, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    quality = [cv2.IMWRITE_JPEG_QUALITY, GOOD_QUALITY if good else FAILURE_QUALITY]
    return cv2.imencode(".jpg", picture, quality)[1].tobytes()


@cache
def _finder(connector: str) -> LandmarkFinder:
    return NetworkFinder(shipped_network(connector))


@cache
def _version(connector: str) -> str:
    return sha256(shipped_network(connector).read_bytes()).hexdigest()[:12]
