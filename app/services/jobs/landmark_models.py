"""Giving a job another landmark model: checked against the job, compared with its present one, and reversible."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from app.services.connectors.models import finder_of, labelled_photos, report_of, require_passed, title_of
from app.services.jobs.demonstration import with_model
from app.services.jobs.edits import replaced
from app.services.jobs.loading import landmark_finder, model_title
from core.arrays import Array
from core.errors import BadInput
from core.geometry import evenly
from core.jobs import Step, inserts_of
from core.jobs.steps import Insert
from core.landmarks import LabelledPhoto, LandmarkFinder, LandmarkReport, score, triangulated
from core.motion import MotionCause
from core.motion.insertion import HEIGHT_TOLERANCE_M
from core.progress import Progress
from database import Catalog, Job, LandmarkModel, StoredPhoto

COMPARED_PHOTOS = 30  # on which the two models are compared
MIN_PHOTOS = 3
MAX_LANDMARK_OFFSET_M = 0.0012  # between a model's landmark and the job's
MIN_DIRECTION_COSINE = np.cos(np.radians(30))
MAX_LABEL_ERROR_PX = 3.0  # between a model and the labels, within which the labels can speak for it


@dataclass(frozen=True, eq=False)
class ModelOffer:
    job: Job
    step: Insert  # as it would be
    present_title: str
    present: LandmarkReport  # both on the photos that the offered model did not learn from
    offered_title: str
    offered: LandmarkReport


def insertion_for(job: Job, connector_id: int | None) -> Insert | None:
    """The step that a connector's models concern: the one taught with it, or else the first."""
    ready = [step for step in inserts_of(job.steps) if not step.missing]
    taught_with = [step for step in ready if step.album and step.album.connector == connector_id]
    return next(iter(taught_with or ready), None)


def offer(catalog: Catalog, job: Job, model: LandmarkModel, progress: Progress) -> ModelOffer:
    require_passed(model)
    title = title_of(model)

    def refused(reason: str) -> BadInput:
        return BadInput(f"'{job.name}' cannot use {title}: {reason}", MotionCause.MODEL_UNSUITABLE)

    if not (step := insertion_for(job, model.connector_id)):
        raise refused("it has no insertion that is ready. Demonstrate one.")
    connector, stored = catalog.connectors.album(model.connector_id)
    tested = {photo.name for photo in report_of(model).photos}
    held_out = [one for one in labelled_photos(stored) if one.photo.name in tested]
    if connector.landmarks != model.landmarks or not held_out:
        raise refused("its landmarks or test photos have changed since, so it cannot be checked. Train again.")
    finder = finder_of(model)
    # The present one may have failed its verdict, which is a reason to replace it.
    present = finder_of(catalog.connectors.model(step.model)) if step.model else landmark_finder(catalog, step)
    offered = score(finder, held_out, progress.stretch(0, 0.2))
    if offered.median is None:
        raise refused("it finds nothing in its own held-out photos. Add photos and train again.")
    if step.album and step.album.connector == model.connector_id:
        new_step = with_model(catalog, step, model)
    else:
        by_labels = offered.median < MAX_LABEL_ERROR_PX
        new_step = _carried_over(step, present, model, stored, by_labels, refused, progress.stretch(0.2, 0.8))
    before = score(present, held_out, progress.stretch(0.8, 1))
    return ModelOffer(job, new_step, model_title(catalog, step), before, title, offered)


def _carried_over(
    step: Insert,
    present: LandmarkFinder,
    model: LandmarkModel,
    stored: Sequence[StoredPhoto],
    by_labels: bool,
    refused: Callable[[str], BadInput],
    progress: Progress,
) -> Insert:
    """The step with a model that was trained on other photos than those of its demonstration."""
    if len(model.landmarks) != 2 or len(step.landmarks) != 2:
        raise refused("both must have two landmarks. Or demonstrate the job again, and label those photos.")
    positions = _positions_by(
        present, finder_of(model), step, evenly(labelled_photos(stored), COMPARED_PHOTOS), progress
    )
    if positions is None and by_labels:
        positions = _positions_by_arm(stored, model.landmarks, step)
    if positions is None:
        raise refused(
            "it seems to be for another connector. The job's present model does not find its socket in "
            "these photos. If it is that socket, sweep it with the arm and label those photos too."
        )
    wanted = np.array(step.landmarks)
    if (
        gap := min(np.linalg.norm(positions - wanted[::order], axis=1).max() for order in (1, -1))
    ) > MAX_LANDMARK_OFFSET_M:
        raise refused(
            f"it is for other landmarks or another connector. Its landmarks lie {1000 * gap:.1f} mm from "
            f"the job's, which are {1000 * np.linalg.norm(wanted[0] - wanted[1]):.1f} mm apart. Label the spots that "
            "the job's present model marks, and train again."
        )
    # No two people click quite alike, so the job steers by where this model's landmarks were measured to be.
    return Insert.model_validate(dict(step) | {"model": model.id, "landmarks": positions.round(6).tolist()})


def earlier_step(catalog: Catalog, job: Job, connector_id: int | None = None) -> Insert | None:
    """As it was with the model that it had before its present one, since it was last demonstrated."""
    if not (present := insertion_for(job, connector_id)):
        return None
    steps = (step for earlier in catalog.jobs.history(job.id) for step in inserts_of(earlier.steps))
    alike = (
        step for step in steps if step.landmarks and step.base_from_entry.near(present.base_from_entry, (1e-9, 1e-9))
    )
    found = next((step for step in alike if step.model != present.model), None)
    return found and found.model_copy(update={"id": present.id})


def with_model_of(catalog: Catalog, job: Job, other: Insert) -> tuple[Step, ...]:
    """The job's steps, with only the model of that version of one of them."""
    landmark_finder(catalog, other)  # refuses one that is deleted, damaged or weak
    (step,) = (step for step in inserts_of(job.steps) if step.id == other.id)
    changes = {"model": other.model, "landmarks": other.landmarks, "plug": other.plug}
    return replaced(job.steps, step.model_copy(update=changes))


def _positions_by(
    present: LandmarkFinder, offered: LandmarkFinder, step: Insert, photos: Sequence[LabelledPhoto], progress: Progress
) -> Array | None:
    """The offered landmarks (2, 3) in the job's frame, by their offsets from the present ones in the same photos."""
    shares = []  # as complex numbers: 0 is the first of the present landmarks, and 1 the second
    for labelled in progress.over(photos, "Comparing the landmarks"):
        image = labelled.photo.load()
        known, found = ([one.pixels @ (1, 1j) for one in finder.find(image)] for finder in (present, offered))
        if pairs := [(new - old[0]) / (old[1] - old[0]) for old in known for new in found]:
            shares.append(min(pairs, key=lambda share: abs(share.mean() - 0.5)))
    if len(shares) < MIN_PHOTOS:
        return None
    positions = np.array(step.landmarks)
    first, second = positions[:, :2] @ (1, 1j)
    flat = first + (second - first) * (np.median(np.real(shares), axis=0) + 1j * np.median(np.imag(shares), axis=0))
    return np.column_stack([flat.real, flat.imag, positions[:, 2]])


def _positions_by_arm(photos: Sequence[StoredPhoto], names: Sequence[str], step: Insert) -> Array | None:
    """The same from labels in the arm's photos, which show their spacing, their height and their order."""
    positions = np.array(step.landmarks)
    wanted = step.base_from_entry.rotation @ (positions[1] - positions[0])
    for scene in dict.fromkeys(stored.scene for stored in reversed(photos)):
        posed = [stored for stored in photos if stored.scene == scene and stored.camera_from_board]
        labelled = [one for one in labelled_photos(posed) if len(one.instances)]
        if len(labelled) < MIN_PHOTOS or not (camera := posed[0].camera):
            continue
        first, second = triangulated(evenly(labelled, COMPARED_PHOTOS), camera, names)[0][0]
        scale = (second - first) @ wanted / (wanted @ wanted)
        stretch = np.linalg.norm(second - first) / np.linalg.norm(wanted)
        higher = first[2] - step.base_from_entry.apply(positions[0])[2]
        if abs(higher) < HEIGHT_TOLERANCE_M and abs(scale) > MIN_DIRECTION_COSINE * stretch:
            return positions.mean(axis=0) + np.copysign(stretch, scale) * (positions - positions.mean(axis=0))
    return None
