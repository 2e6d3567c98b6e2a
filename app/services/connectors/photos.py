"""Adding photos to a connector: from a folder with any labels in it, from a video, or from the arm."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from app.services.session import Session
from app.services.wording import counted
from core.arrays import Image
from core.calibration.boards import Board
from core.errors import BadInput, GeneralCause
from core.geometry import Intrinsics, Pose
from core.imaging import PhotoFile, Place, thumbnail_round
from core.landmarks import USUAL_NAMES, Marking, Origin
from core.landmarks.formats import Found, FoundPhoto, read_labelled
from core.motion import CalibratedCell
from core.progress import Progress
from database import Connector, NewPhoto, Workspace
from database.names import tidy


@dataclass(frozen=True)
class ImportedPhotos:
    connector: Connector
    photos: int
    labelled: int
    known: int  # of the photos, those that it had already
    notes: Sequence[str]

    @property
    def summary(self) -> str:
        again = f" {self.known} were there already, and took the new labels unless you had set their own."
        return f"Imported {counted(self.photos, 'photo')}, {self.labelled} with labels.{again if self.known else ''}"


def import_photos(
    workspace: Workspace,
    name: str,
    place: Place,
    progress: Progress,
    placed_by: Board | Path | None,
    camera: Intrinsics | None,
) -> ImportedPhotos:
    connectors, name = workspace.connectors, tidy(name)
    connector = next((connector for connector in connectors.all() if connector.name == name), None)
    settled = connector and any(photo.marking for photo in connectors.album(connector.id)[1])
    landmarks = connector.landmarks if connector and settled else ()
    found = read_labelled(place, name, landmarks, progress.stretch(0, 0.4))
    camera, poses = _placed(found, placed_by, camera, progress.stretch(0.4, 0.7))
    names = found.names or (connector.landmarks if connector else USUAL_NAMES)
    photos = [NewPhoto(one.name, one.read, camera, poses.get(one.name), _marking(one, names)) for one in found.photos]
    if connector and not settled and set(names) != set(connector.landmarks):
        connectors.set_landmarks(connector.id, names, [None] * len(names))
    elif connector and not settled:
        photos = [_in_order(photo, [names.index(name) for name in connector.landmarks]) for photo in photos]
    connector = connector or connectors.create(name, names)
    _, known = connectors.add_photos(connector.id, photos, progress.stretch(0.7, 1))
    renew_thumbnail(workspace, connector.id)
    labelled = sum(photo.marking is not None for photo in photos)
    return ImportedPhotos(connectors.get(connector.id), len(photos), labelled, known, found.notes)


@dataclass
class ArmScene:
    """The wrist camera's photos of a connector that stands still meanwhile. The arm's base stands in for a board."""

    session: Session
    connector_id: int
    calibrated: CalibratedCell
    scene: int | None = None

    def add(self, image: Image, base_from_tool: Pose) -> None:
        connector = self.session.catalog.connectors.get(self.connector_id)
        camera_from_base = (base_from_tool @ self.calibrated.tool_from_camera).inverse()
        photo = NewPhoto(f"{connector.photos + 1:03}.png", image, self.calibrated.camera, camera_from_base)
        with self.session.change(f"Took a photo of '{connector.name}'") as workspace:
            self.scene, _ = workspace.connectors.add_photos(connector.id, [photo], scene=self.scene)
            if not connector.thumbnail:
                renew_thumbnail(workspace, connector.id)


def renew_thumbnail(workspace: Workspace, connector_id: int) -> None:
    """Round the first labelled instance, or else of the middle of the first photo."""
    _, photos = workspace.connectors.album(connector_id)
    labelled = [photo for photo in photos if photo.marking and len(photo.marking.instances)]
    with suppress(BadInput):  # a damaged photo is reported where it is used
        for stored in (labelled or photos)[:1]:
            image = stored.photo.load()
            middle, side = np.divide(image.shape[1::-1], 2), float(min(image.shape[:2]))
            if labelled and stored.marking:
                low, high = np.nanmin(stored.marking.instances[0], 0), np.nanmax(stored.marking.instances[0], 0)
                middle, side = (low + high) / 2, max(1.8 * (high - low).max(), side / 6)
            workspace.connectors.set_thumbnail(connector_id, thumbnail_round(image, middle, side))


def _marking(photo: FoundPhoto, names: Sequence[str]) -> Marking | None:
    if photo.instances is None:
        return None
    return Marking.of(photo.instances.reshape(-1, len(names), 2), Origin.IMPORTED)


def _in_order(photo: NewPhoto, places: Sequence[int]) -> NewPhoto:
    return replace(photo, marking=photo.marking and photo.marking.rearranged(places))


def _placed(
    found: Found, placed_by: Board | Path | None, camera: Intrinsics | None, progress: Progress
) -> tuple[Intrinsics | None, Mapping[str, Pose]]:
    if placed_by is None:
        return None, {}
    from core.calibration import read_poses, survey_board  # which brings SciPy

    photos = [PhotoFile.of(photo.name, photo.read) for photo in found.photos]
    if isinstance(placed_by, Path):
        if camera is None:
            raise BadInput("A poses file needs a camera file with it. Choose one.", GeneralCause.WRONG_USAGE)
        progress.map(lambda photo: camera.require_size(photo.load(), photo.name), photos, "Checking the photos")
        return camera, read_poses(placed_by, [photo.name for photo in photos])
    surveyed = survey_board(photos, placed_by, camera, progress)
    return surveyed.camera, {view.photo.name: view.camera_from_board for view in surveyed.views}
