"""Turning a job into something that the arm can do, and what it did into a record."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import cache
from hashlib import sha256
from types import MappingProxyType

import numpy as np

from app.usecases.landmark_models import finder_of, title_of
from core.assembly.alignment import SocketSeen, SocketSpotter
from core.assembly.cycle import JobCycle
from core.assembly.insertion import Insertion
from core.assembly.rig import Rig
from core.assembly.steps import Step
from core.errors import BadInput
from core.landmarks.finder import Finder, shipped_network
from core.landmarks.network import NetworkFinder
from core.overlays import GREEN, RED, WHITE, Dots, Lines, Overlay
from database import Cycle, Job, LandmarkModel, Workspace

Models = Mapping[int, LandmarkModel]  # by their ids
SHIPPED: Models = MappingProxyType({})  # for a job that has been given none


def models_of(workspace: Workspace, job: Job) -> Models:
    return {step.model: workspace.connectors.model(step.model) for step in job.steps if step.model is not None}


def cycle_of(job: Job, rig: Rig, models: Models = SHIPPED) -> JobCycle:
    if not job.steps:
        raise BadInput(f"The job {job.name} has no steps. Choose another job.")
    return JobCycle([Insertion(spotter_for(step, rig, models)) for step in job.steps])


def spotter_for(step: Step, rig: Rig, models: Models = SHIPPED) -> SocketSpotter:
    finder = finder_for(step, models)
    return SocketSpotter(lambda image: next(iter(finder.find(image)), None), step, rig)


def finder_for(step: Step, models: Models) -> Finder:
    return _finder(step.connector) if step.model is None else finder_of(models[step.model])


def model_title(step: Step, models: Models) -> str:
    return "the shipped network" if step.model is None else title_of(models[step.model])


def record_of(cycle: JobCycle, steps: Sequence[Step], error: BaseException | None, models: Models = SHIPPED) -> Cycle:
    """`error` is what ended it, if it did not succeed."""
    versions = {shipped_network(step.connector).stem: _version(step.connector) for step in steps if step.model is None}
    versions |= {model.connector: f"{model.method} version {model.version}" for model in models.values()}
    return Cycle(error is None, str(error or ""), cycle.seconds, cycle.peak_force, versions)


def save_run(workspace: Workspace, job: Job, rig: Rig, cycle: Cycle) -> None:
    """A run of one cycle."""
    workspace.jobs.record(workspace.jobs.start_run(job, rig.camera, simulated=True), cycle)


def overlays_of(seen: SocketSeen | None) -> list[Overlay]:
    """The socket's landmarks as dots, each joined to the ring that is its target."""
    if seen is None:
        return []
    pairs = np.stack([seen.landmarks.pixels, seen.correction.targets], axis=1)
    overlays: list[Overlay] = [Lines(pairs, WHITE, 1, dashed=True)]
    for pair, colour in zip(pairs, (RED, GREEN), strict=True):
        overlays += [Dots(pair[:1], colour, 4), Dots(pair[1:], colour, 8, filled=False)]
    return overlays


@cache
def _finder(connector: str) -> Finder:
    return NetworkFinder(shipped_network(connector))


@cache
def _version(connector: str) -> str:
    return sha256(shipped_network(connector).read_bytes()).hexdigest()[:12]
