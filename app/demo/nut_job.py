"""The job that the simulated AUBO cell is laid out for, taught as a technician would teach it."""

from __future__ import annotations

from dataclasses import replace

from app.runtime.cell_setup import SIMULATED_AUBO
from app.services.parts.teaching import teach_new_part
from core.jobs.steps import Locate, MeasureInHand, Pick, Place
from core.parts import site_of, with_grasp, with_seat
from core.progress import Progress
from core.reconstruction.symmetry import propose_symmetry
from core.sim.aubo import BOARD, RIG, clicked_rim, teaching_photos
from database import Job, NewView, Workspace

NUT_JOB = "Put the nut on the bolt"
NAMES = {"nut": "Demo nut", "bolt": "Demo bolt"}


def nut_job(workspace: Workspace, progress: Progress) -> Job:
    """It is added if the workspace lacks it, and so are its parts."""
    if existing := next((job for job in workspace.jobs.all() if job.name == NUT_JOB), None):
        return existing
    nut, bolt = (
        taught_part(workspace, "nut", progress.stretch(0, 0.5)),
        taught_part(workspace, "bolt", progress.stretch(0.5, 1)),
    )
    steps = Locate(part=nut), Locate(part=bolt), Pick(part=nut), MeasureInHand(part=nut), Place(part=nut, onto=bolt)
    return workspace.jobs.create(NUT_JOB, steps, cell=str(SIMULATED_AUBO))


def taught_part(workspace: Workspace, kind: str, progress: Progress) -> int:
    """Photos, Build, the proposed symmetry confirmed, and three points of the hexagon's rim clicked."""
    parts = workspace.parts
    ready = (part for part in parts.all() if part.name == NAMES[kind] and part.build and part.own_frame)
    if part := next(ready, None):
        return part.id
    photos = teaching_photos(kind, progress.stretch(0, 0.2))
    views = [NewView(name, photo, board=BOARD, camera=RIG.camera) for name, photo in photos.items()]
    part = teach_new_part(workspace, NAMES[kind], views, progress.stretch(0.2, 1))[0]
    model = parts.model(part.id)
    assert model.solid and model.edges, "a bare part is taught by its edges"
    proposed = propose_symmetry(model.solid, model.edges).symmetry
    # No photo shows the nut's underside. The technician knows that it is the same as its top.
    model = replace(model, symmetry=replace(proposed, flips=kind == "nut", nearly=None))
    parts.set_symmetry(part.id, model.symmetry)
    site = site_of(clicked_rim(kind, model), model, model.frame)
    parts.set_frame(
        part.id,
        with_grasp(model.frame, "top", site) if kind == "nut" else with_seat(model.frame, "head", site),
    )
    return part.id
