"""Making a connector's models, and turning one into something that finds landmarks."""

from __future__ import annotations

import shutil
from collections.abc import Callable, Sequence
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from core.errors import BadInput
from core.files import DAMAGE, read_arrays
from core.geometry import evenly
from core.imaging import Photo
from core.landmarks import (
    LabelledPhoto,
    LandmarkFinder,
    LandmarkReport,
    NetworkFinder,
    OrbFinder,
    references_among,
    score,
)
from core.learning import CurvePoint
from core.learning.p2hnet import USUAL_BUDGET, Budget, learn_landmarks
from core.progress import Progress
from database import Connector, LandmarkModel, Method, StoredPhoto, Workspace
from database.errors import WorkspaceError
from database.store import read_intact

ROOM_NEEDED = 20 * 2**20  # bytes: several times a model, with the catalog's log
MAX_SCORED = 60  # photos on which the baseline is measured


def labelled_photos(photos: Sequence[StoredPhoto]) -> list[LabelledPhoto]:
    """Those that are fit to train on."""
    return [
        LabelledPhoto(stored.photo, stored.marking.instances, stored.camera_from_board)
        for stored in photos
        if stored.marking and stored.marking.usable
    ]


def train(
    workspace: Workspace,
    connector_id: int,
    progress: Progress,
    on_point: Callable[[CurvePoint], None] = lambda point: None,
    budget: Budget = USUAL_BUDGET,
) -> LandmarkModel:
    """The connector's next version. However this ends, its labels and earlier versions stay as they were."""
    connectors = workspace.connectors
    connector, photos = connectors.album(connector_id)
    if shutil.disk_usage(workspace.folder).free < ROOM_NEEDED:
        raise WorkspaceError(f"The disk of {workspace.folder} is full, so a model could not be saved. Make room on it.")
    with connectors.scratch_file() as path:
        report = learn_landmarks(labelled_photos(photos), connector.landmarks, path, progress, on_point, budget)
        network = path.read_bytes()
    return connectors.add_model(connector, Method.P2HNET, lambda stream: stream.write(network), report.model_dump())


def freeze_baseline(workspace: Workspace, connector_id: int, progress: Progress) -> LandmarkModel:
    """The ORB baseline as a version, with its own copy of its reference photos, so that no later edit changes it."""
    connector, photos = workspace.connectors.album(connector_id)
    labelled = _some_labelled(connector, photos)
    references = references_among(labelled)
    others = evenly([photo for photo in labelled if photo not in references], MAX_SCORED)
    report = score(OrbFinder(references), others, progress)
    arrays: dict[str, Any] = {f"photo {n}": one.photo.load() for n, one in enumerate(references)}
    arrays |= {f"labels {n}": one.instances for n, one in enumerate(references)}
    write = partial(np.savez_compressed, **arrays)
    return workspace.connectors.add_model(connector, Method.ORB, write, report.model_dump())


def baseline_of(workspace: Workspace, connector_id: int) -> OrbFinder:
    """From the labels as they are now. It needs no training."""
    return OrbFinder(_some_labelled(*workspace.connectors.album(connector_id)))


def networks_of(workspace: Workspace, connector: Connector) -> list[LandmarkModel]:
    return [model for model in workspace.connectors.models(connector.id) if model.method is Method.P2HNET]


def newest_network(workspace: Workspace, connector: Connector) -> LandmarkModel:
    if networks := networks_of(workspace, connector):
        return networks[0]
    raise BadInput(f"'{connector.name}' has not been trained. Use the Train tab, or `pegwright landmarks train`.")


def finder_of(model: LandmarkModel) -> LandmarkFinder:
    try:
        return _finder(model.method, model.file)
    except (BadInput, cv2.error, *DAMAGE) as error:
        raise BadInput(f"The file of {title_of(model)} is missing or damaged. Train it again.") from error


def report_of(model: LandmarkModel) -> LandmarkReport:
    return LandmarkReport.model_validate(model.report)


def title_of(model: LandmarkModel) -> str:
    return f"'{model.connector}' version {model.version}" + " (ORB)" * (model.method is Method.ORB)


def _some_labelled(connector: Connector, photos: Sequence[StoredPhoto]) -> list[LabelledPhoto]:
    if labelled := labelled_photos(photos):
        return labelled
    raise BadInput(f"'{connector.name}' has no labelled photo. Label some in the Annotate tab, or import some.")


@lru_cache(maxsize=4)  # a stored file never changes
def _finder(method: Method, file: Path) -> LandmarkFinder:
    if method is Method.P2HNET:
        return NetworkFinder(read_intact(file))
    arrays = read_arrays(file)
    pairs = [(arrays[f"photo {n}"], arrays[f"labels {n}"]) for n in range(len(arrays) // 2)]
    return OrbFinder([LabelledPhoto(Photo("reference", image.copy), labels) for image, labels in pairs])
