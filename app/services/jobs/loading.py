"""Making a job ready to run in one cell."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from functools import cache
from hashlib import sha256

from app.runtime.cell_setup import CellSetup
from app.runtime.supervisor import LoadedJob, needs_of
from app.services.connectors.models import finder_of, require_passed, title_of
from core.errors import BadInput
from core.imaging import Frame
from core.jobs import JobCause, Program, Referent, Step, inserts_of, mapped, parts_of, references_of, walk
from core.jobs.steps import Insert, Pick
from core.landmarks import LandmarkFinder, NetworkFinder, shipped_network
from core.motion.handling import PartQuery, Workpiece
from core.motion.insertion import above_sockets
from core.pose import PoseEstimate
from database import Catalog, Job, Method

METHODS = {Method.P2HNET: "network", Method.ORB: "quick match"}


def load_job(catalog: Catalog, job: Job, setup: CellSetup) -> LoadedJob:
    """Slow. Raises `BadInput` with the first thing that the job or the cell lacks."""
    if not job.steps:
        raise BadInput("This job has no steps. Add some.", JobCause.JOB_EMPTY)
    if refusal := setup.refusal(needs_of(job)):
        raise refusal
    assert setup.calibrated and setup.abilities
    steps = mapped(job.steps, lambda step: step.for_tcp(setup.calibration.tip))
    parts = {key: catalog.parts.get(key) for key in sorted(parts_of(steps))}
    models = {key: catalog.parts.model(key) for key in parts}
    for part in parts.values():
        if not part.good:
            message = f"'{part.name}' failed its verdict, so no job may use it. Add photos, and build it again."
            raise BadInput(message, JobCause.PART_UNUSABLE)
    workpieces = {key: Workpiece.of(parts[key].name, model) for key, model in models.items()}
    program = Program(
        steps, above_sockets(setup.calibrated, inserts_of(steps)), setup.abilities, workpieces, handshake=job.handshake
    )
    program.check()

    finders = {step.landmark_model: landmark_finder(catalog, step) for step in inserts_of(steps)}
    program = replace(program, landmark_finders=finders)
    if parts:
        from core.parts import require_room_for_tool
        from core.pose import Tracker  # it compiles what finds them

        for pick in (step for step in walk(steps) if isinstance(step, Pick)):
            model = models[pick.part]
            for grasp in [pick.grasp] if pick.grasp else model.frame.grasps:
                require_room_for_tool(model, model.frame, grasp, setup.calibrated.tool.boxes)
        tracker = Tracker({parts[key].name: model for key, model in models.items()}, setup.calibrated.camera)

        def find(frame: Frame, query: PartQuery) -> list[PoseEstimate]:
            subject = parts[query.part].name, frame.image, frame.depth
            if query.start:
                return [tracker.find(*subject, query.start, query.prior)]
            return tracker.find_all(*subject, query.prior)

        program = replace(program, find_part=find)
    builds = {part.name: f"build {part.build}, edit {part.frame_edits}" for part in parts.values()}
    return LoadedJob(job, setup, program, landmark_versions(catalog, steps) | builds)


def landmark_finder(catalog: Catalog, step: Insert) -> LandmarkFinder:
    """Raises `BadInput` for a model that is deleted or damaged, or has failed its verdict."""
    if not step.model:
        return shipped_finder(step.connector)
    require_passed(model := catalog.connectors.model(step.model))
    return finder_of(model)


@cache
def shipped_finder(connector: str) -> LandmarkFinder:
    return NetworkFinder(shipped_network(connector))


def model_title(catalog: Catalog, step: Insert) -> str:
    if step.model:
        return title_of(catalog.connectors.model(step.model))
    return "the shipped network" if step.landmarks else "no model yet"


def landmark_versions(catalog: Catalog, steps: Iterable[Step]) -> dict[str, str]:
    versions = {f"{name} (shipped)": f"network {_digest(name)}" for name in references_of(steps, Referent.NETWORK)}
    models = map(catalog.connectors.model, references_of(steps, Referent.MODEL))
    return versions | {model.connector: f"{METHODS[model.method]}, version {model.version}" for model in models}


@cache
def _digest(connector: str) -> str:
    return sha256(shipped_network(connector).read_bytes()).hexdigest()[:12]
