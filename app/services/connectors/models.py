"""Making a connector's models, and turning one into something that finds landmarks."""

from __future__ import annotations

import shutil
from collections.abc import Sequence
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from core.errors import BadInput, GeneralCause
from core.files import DAMAGE, read_arrays
from core.geometry import evenly
from core.imaging import Photo
from core.landmarks import (
    LabelledPhoto,
    LandmarkCause,
    LandmarkFinder,
    LandmarkReport,
    NetworkFinder,
    OrbFinder,
    acceptance_test,
    references_among,
)
from core.learning import OnPoint
from core.learning.p2hnet import STEPS, learn_landmarks
from core.progress import Progress
from database import Catalog, Connector, LandmarkModel, Method, StoredPhoto, Workspace
from database.errors import WorkspaceError
from database.store import read_intact, writer_of

MIN_FREE_BYTES = 20 * 2**20  # several times a model, with the catalog's log
MAX_SCORED = 60  # photos on which the baseline is measured


def labelled_photos(photos: Sequence[StoredPhoto]) -> list[LabelledPhoto]:
    """Those that are fit to train on."""
    return [
        LabelledPhoto(stored.photo, stored.marking.instances, stored.camera_from_board)
        for stored in photos
        if stored.marking and stored.marking.usable
    ]


def train_network(
    workspace: Workspace, connector_id: int, progress: Progress, on_point: OnPoint, steps: int | None
) -> LandmarkModel:
    connector, photos = workspace.connectors.album(connector_id)
    if shutil.disk_usage(workspace.folder).free < MIN_FREE_BYTES:
        raise WorkspaceError(
            f"The disk of {workspace.folder} is full, so a model could not be saved. Make room on it.",
            GeneralCause.FILE_UNWRITABLE,
        )
    trained = learn_landmarks(labelled_photos(photos), connector.landmarks, progress, on_point, steps or STEPS)
    return workspace.connectors.add_model(
        connector, Method.P2HNET, writer_of(trained.onnx), trained.report.model_dump()
    )


def freeze_baseline(workspace: Workspace, connector_id: int, progress: Progress) -> LandmarkModel:
    """The ORB baseline as a version, with its own copy of its reference photos, so that no later edit changes it."""
    connector, photos = workspace.connectors.album(connector_id)
    labelled = _some_labelled(connector, photos)
    references = references_among(labelled)
    others = evenly([photo for photo in labelled if photo not in references], MAX_SCORED)
    report = acceptance_test(OrbFinder(references), others, progress)
    arrays: dict[str, Any] = {f"photo {n}": one.photo.load() for n, one in enumerate(references)}
    arrays |= {f"labels {n}": one.instances for n, one in enumerate(references)}
    write = partial(np.savez_compressed, **arrays)
    return workspace.connectors.add_model(connector, Method.ORB, write, report.model_dump())


def baseline_of(catalog: Catalog, connector_id: int) -> OrbFinder:
    """From the labels as they are now. It needs no training."""
    return OrbFinder(_some_labelled(*catalog.connectors.album(connector_id)))


def networks_of(catalog: Catalog, connector: Connector) -> list[LandmarkModel]:
    return [model for model in catalog.connectors.models(connector.id) if model.method is Method.P2HNET]


def newest_network(catalog: Catalog, connector: Connector) -> LandmarkModel:
    if networks := networks_of(catalog, connector):
        return networks[0]
    raise BadInput(f"'{connector.name}' has not been trained. Train it first.", LandmarkCause.NOT_TRAINED)


def finder_of(model: LandmarkModel, threads: int = 1) -> LandmarkFinder:
    try:
        return _finder(model.method, model.file, threads)
    except (BadInput, cv2.error, *DAMAGE) as error:
        raise BadInput(
            f"The file of {title_of(model)} is missing or damaged. Train it again.", LandmarkCause.MODEL_DAMAGED
        ) from error


def report_of(model: LandmarkModel) -> LandmarkReport:
    return LandmarkReport.model_validate(model.report)


def failure_of(model: LandmarkModel) -> str:
    """Empty if it has passed."""
    faults = report_of(model).faults
    return " ".join([f"{title_of(model)} has failed its test, so no job may use it.", *faults]) if faults else ""


def require_passed(model: LandmarkModel) -> None:
    if failure := failure_of(model):
        raise BadInput(failure, LandmarkCause.MODEL_FAILED)


def title_of(model: LandmarkModel) -> str:
    return f"'{model.connector}' version {model.version}" + " (ORB)" * (model.method is Method.ORB)


def _some_labelled(connector: Connector, photos: Sequence[StoredPhoto]) -> list[LabelledPhoto]:
    if labelled := labelled_photos(photos):
        return labelled
    raise BadInput(f"'{connector.name}' has no labelled photo. Label or import some.", LandmarkCause.TOO_FEW_LABELS)


@lru_cache(maxsize=4)  # a stored file never changes
def _finder(method: Method, file: Path, threads: int) -> LandmarkFinder:
    if method is Method.P2HNET:
        return NetworkFinder(read_intact(file), threads)
    arrays = read_arrays(file)
    pairs = [(arrays[f"photo {n}"], arrays[f"labels {n}"]) for n in range(len(arrays) // 2)]
    return OrbFinder([LabelledPhoto(Photo("reference", image.copy), labels) for image, labels in pairs])
