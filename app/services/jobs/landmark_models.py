"""Giving a job another landmark model: checked against the job, compared with its present one, and reversible."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from app.services.connectors.models import finder_of, labelled_photos, report_of, title_of
from app.services.jobs.demonstration import with_model
from app.services.jobs.edits import replaced
from app.services.jobs.records import finder_for, model_title, models_of
from core.arrays import Array
from core.errors import BadInput
from core.geometry import evenly
from core.jobs.steps import inserts_of
from core.landmarks import LabelledPhoto, LandmarkFinder, LandmarkReport, score, triangulated
from core.motion.insertion import HEIGHT_TOLERANCE, Insert
from core.progress import Progress
from database import Job, LandmarkModel, StoredPhoto, Workspace

PHOTOS = 30  # on which the two models are compared
MIN_AGREEING = 3
SAME_SPOT = 0.0012  # metres between a model's landmark and the job's
SAME_WAY = np.cos(np.radians(30))
WELL_LABELLED = 3.0  # pixels between a model and the labels, within which the labels can speak for it


@dataclass(frozen=True, eq=False)
class ModelOffer:
    job: Job
    place: int  # of the step that would change
    step: Insert  # as it would be
    present_title: str
    present: LandmarkReport  # both on the photos that the offered model did not learn from
    offered_title: str
    offered: LandmarkReport


def insertion_for(job: Job, connector_id: int | None) -> tuple[int, Insert] | None:
    """The step that a connector's models concern, after its place: the one shown with it, or else the first."""
    ready = [(place, step) for place, step in enumerate(job.steps) if isinstance(step, Insert) and not step.missing]
    shown_with = [(place, step) for place, step in ready if step.album and step.album.connector == connector_id]
    return next(iter(shown_with or ready), None)


def offer(workspace: Workspace, job: Job, model: LandmarkModel, progress: Progress) -> ModelOffer:
    """Changes nothing. Raises `BadInput` unless the model finds the job's landmarks on the job's connector."""
    models, title = models_of(workspace, job), title_of(model)
    refused = f"'{job.name}' cannot use {title}"
    if not (insertion := insertion_for(job, model.connector_id)):
        raise BadInput(f"{refused}: it has no insertion that is ready. Show it one in the Assemble tab.")
    place, step = insertion
    connector, stored = workspace.connectors.album(model.connector_id)
    tested = {photo.name for photo in report_of(model).photos}
    held_out = [one for one in labelled_photos(stored) if one.photo.name in tested]
    if connector.landmarks != model.landmarks or not held_out:
        raise BadInput(
            f"{refused}: its landmarks or test photos have changed since, so it cannot be checked. Train again."
        )
    finder, present = finder_of(model), finder_for(step, models)
    offered = score(finder, held_out, progress.stretch(0, 0.2))
    if offered.median is None:
        raise BadInput(f"{refused}: it finds nothing in its own held-out photos. Add photos and train again.")
    if step.album and step.album.connector == model.connector_id:
        new_step = with_model(workspace, step, model)
    else:
        by_labels = offered.median < WELL_LABELLED
        new_step = _carried_over(step, present, model, stored, by_labels, refused, progress.stretch(0.2, 0.8))
    before = score(present, held_out, progress.stretch(0.8, 1))
    return ModelOffer(job, place, new_step, model_title(step, models), before, title, offered)


def _carried_over(
    step: Insert,
    present: LandmarkFinder,
    model: LandmarkModel,
    stored: Sequence[StoredPhoto],
    by_labels: bool,
    refused: str,
    progress: Progress,
) -> Insert:
    """The step with a model that was trained on other photos than those of its showing."""
    if len(model.landmarks) != 2 or len(step.landmarks) != 2:
        raise BadInput(f"{refused}: both must have two landmarks. Or show the job again, and label those photos.")
    places = _places_by(present, finder_of(model), step, evenly(labelled_photos(stored), PHOTOS), progress)
    if places is None and by_labels:
        places = _places_by_arm(stored, model.landmarks, step)
    if places is None:
        raise BadInput(
            f"{refused}: it seems to be for another connector. The job's present model does not find its socket in "
            "these photos. If it is that socket, sweep it with the arm and label those photos too."
        )
    wanted = np.array(step.landmarks)
    if (gap := min(np.linalg.norm(places - wanted[::way], axis=1).max() for way in (1, -1))) > SAME_SPOT:
        raise BadInput(
            f"{refused}: it is for other landmarks or another connector. Its landmarks lie {1000 * gap:.1f} mm from "
            f"the job's, which are {1000 * np.linalg.norm(wanted[0] - wanted[1]):.1f} mm apart. Label the spots that "
            "the Assemble tab marks, and train again."
        )
    # No two people click quite alike, so the job steers by where this model's landmarks were measured to be.
    return Insert.model_validate(step.model_dump() | {"model": model.id, "landmarks": places.round(6).tolist()})


def accept(workspace: Workspace, accepted: ModelOffer) -> Job:
    job = accepted.job
    if workspace.jobs.history(job.id)[0].revision != job.revision:
        raise BadInput(f"'{job.name}' has changed since this comparison. Cancel, and compare again.")
    return _with_model_of(workspace, job, accepted.place, accepted.step)


def earlier_step(workspace: Workspace, job: Job, connector_id: int | None = None) -> Insert | None:
    """As it was with the model that it had before its present one, since it was last shown."""
    if not (insertion := insertion_for(job, connector_id)):
        return None
    steps = (step for earlier in workspace.jobs.history(job.id) for step in inserts_of(earlier.steps))
    entry, model = insertion[1].entry, insertion[1].model
    return next((step for step in steps if step.landmarks and step.entry == entry and step.model != model), None)


def bring_back(workspace: Workspace, job: Job, connector_id: int | None = None) -> Job:
    insertion, earlier = insertion_for(job, connector_id), earlier_step(workspace, job, connector_id)
    if not (insertion and earlier):
        raise BadInput(f"'{job.name}' has never had another model.")
    return _with_model_of(workspace, job, insertion[0], earlier)


def _with_model_of(workspace: Workspace, job: Job, place: int, other: Insert) -> Job:
    if other.model is not None:
        finder_of(workspace.connectors.model(other.model))  # refuses one that is deleted or damaged
    step = job.steps[place].model_copy(update={"model": other.model, "landmarks": other.landmarks, "plug": other.plug})
    return workspace.jobs.revise(job.id, replaced(job, place, step))


def _places_by(
    present: LandmarkFinder, offered: LandmarkFinder, step: Insert, photos: Sequence[LabelledPhoto], progress: Progress
) -> Array | None:
    """The offered landmarks (2, 3) in the job's frame, by where they lie from the present ones in the same photos."""
    shares = []  # as complex numbers: 0 is the first of the present landmarks, and 1 the second
    for labelled in progress.over(photos, "Comparing the landmarks"):
        image = labelled.photo.load()
        known, found = ([one.pixels @ (1, 1j) for one in finder.find(image)] for finder in (present, offered))
        if pairs := [(new - old[0]) / (old[1] - old[0]) for old in known for new in found]:
            shares.append(min(pairs, key=lambda share: abs(share.mean() - 0.5)))
    if len(shares) < MIN_AGREEING:
        return None
    places = np.array(step.landmarks)
    first, second = places[:, :2] @ (1, 1j)
    flat = first + (second - first) * (np.median(np.real(shares), axis=0) + 1j * np.median(np.imag(shares), axis=0))
    return np.column_stack([flat.real, flat.imag, places[:, 2]])


def _places_by_arm(photos: Sequence[StoredPhoto], names: Sequence[str], step: Insert) -> Array | None:
    """The same from labels in the arm's photos, which show how far apart the two are, how high and which way round."""
    places = np.array(step.landmarks)
    wanted = step.base_from_entry.rotation @ (places[1] - places[0])
    for scene in dict.fromkeys(stored.scene for stored in reversed(photos)):
        posed = [stored for stored in photos if stored.scene == scene and stored.camera_from_board]
        labelled = [one for one in labelled_photos(posed) if len(one.instances)]
        if len(labelled) < MIN_AGREEING or not (camera := posed[0].camera):
            continue
        first, second = triangulated(evenly(labelled, PHOTOS), camera, names)[0][0]
        scale = (second - first) @ wanted / (wanted @ wanted)
        stretch = np.linalg.norm(second - first) / np.linalg.norm(wanted)
        higher = first[2] - step.base_from_entry.apply(places[0])[2]
        if abs(higher) < HEIGHT_TOLERANCE and abs(scale) > SAME_WAY * stretch:
            return places.mean(axis=0) + np.copysign(stretch, scale) * (places - places.mean(axis=0))
    return None
