"""Adding photos to a connector: from a folder with any labels in it, from a video, or from the arm."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from pathlib import Path

import cv2
import numpy as np

from app.services.wording import counted
from core.arrays import Image
from core.calibration.boards import Board
from core.devices.cameras import VideoCamera
from core.errors import BadInput
from core.geometry import Intrinsics, Pose
from core.imaging import Photo, grey, read_image, thumbnail_round
from core.landmarks import USUAL_NAMES, Marking, Origin
from core.landmarks.formats import Found, FoundPhoto, read_folder
from core.motion import CalibratedCell
from core.progress import Progress
from database import Connector, NewPhoto, Workspace
from database.names import tidy

FRAME_GAP = 0.25  # seconds of a video, at least, between two photos
MIN_CHANGE = 2.0  # grey levels, on average, by which a frame must differ from the last one kept
MAX_FRAMES = 500  # that one video gives
FRAMES_AT_ONCE = 8


@dataclass(frozen=True)
class ImportedPhotos:
    connector: Connector
    photos: int
    labelled: int
    known: int  # of the photos, those that it had already
    notes: Sequence[str]

    @property
    def summary(self) -> str:
        again = f" {self.known} were there already, and took the new labels unless you had set theirs in Annotate."
        return f"Imported {counted(self.photos, 'photo')}, {self.labelled} with labels.{again if self.known else ''}"


def import_labelled(
    workspace: Workspace,
    name: str,
    place: Path,
    progress: Progress,
    placed_by: Board | Path | None = None,
    camera: Intrinsics | None = None,
    only: Collection[Path] = (),
) -> ImportedPhotos:
    """Into the connector of that name, which is created if it is new. `placed_by` is a board or a poses file."""
    connectors, name = workspace.connectors, tidy(name)
    connector = next((connector for connector in connectors.all() if connector.name == name), None)
    settled = connector and any(photo.marking for photo in connectors.album(connector.id)[1])
    landmarks = connector.landmarks if connector and settled else ()
    found = read_folder(place, name, landmarks, progress.stretch(0, 0.4), only)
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


def import_video(workspace: Workspace, connector_id: int, path: Path, progress: Progress) -> int:
    """Keeps the frames that show something new, and gives their number. What is stored before a cancel stays."""
    kept, scene = 0, None
    with closing(VideoCamera(path)) as video:
        frames = islice(_new_frames(video, progress), MAX_FRAMES)
        while some := [
            NewPhoto(f"{path.stem} {at:07.2f} s.png", image) for at, image in islice(frames, FRAMES_AT_ONCE)
        ]:
            scene, _ = workspace.connectors.add_photos(connector_id, some, scene=scene)
            kept += len(some)
    renew_thumbnail(workspace, connector_id)
    return kept


@dataclass
class ArmPhotos:
    """The wrist camera's photos of a connector that stands still meanwhile. The arm's base stands in for a board."""

    workspace: Workspace
    connector_id: int
    calibrated: CalibratedCell
    scene: int | None = None

    def add(self, image: Image, base_from_tool: Pose) -> None:
        connectors = self.workspace.connectors
        connector = connectors.get(self.connector_id)
        camera_from_base = (base_from_tool @ self.calibrated.tool_from_camera).inverse()
        photo = NewPhoto(f"{connector.photos + 1:03}.png", image, self.calibrated.camera, camera_from_base)
        self.scene, _ = connectors.add_photos(connector.id, [photo], scene=self.scene)
        if not connector.thumbnail:
            renew_thumbnail(self.workspace, connector.id)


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
    from app.services.parts.capture import placed_by_file  # with the survey, it brings SciPy
    from core.calibration import survey_board

    photos = [Photo(photo.name, partial(_decoded, photo)) for photo in found.photos]
    if isinstance(placed_by, Path):
        return camera, placed_by_file(photos, placed_by, camera, progress)
    surveyed = survey_board(photos, placed_by, camera, progress)
    return surveyed.camera, {view.photo.name: view.camera_from_board for view in surveyed.views}


def _decoded(photo: FoundPhoto) -> Image:
    return read_image(Path(photo.name), photo.read())


def _new_frames(video: VideoCamera, progress: Progress) -> Iterator[tuple[float, Image]]:
    gap, last_time, last = max(FRAME_GAP, video.seconds / MAX_FRAMES), -np.inf, None
    while frame := video.read():
        progress.report(min(frame.time / max(video.seconds, gap), 1), "Reading the video")
        if frame.time - last_time < gap:
            continue
        small = cv2.resize(grey(frame.image), (80, 60), interpolation=cv2.INTER_AREA)
        if last is None or cv2.absdiff(small, last).mean() > MIN_CHANGE:
            last_time, last = frame.time, small
            yield frame.time, frame.image
