"""Connectors: their photos, their labels, and each version of their landmark model."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from hashlib import sha256
from pathlib import PurePath
from typing import Any

from pydantic import ValidationError
from sqlalchemy import delete, func, select
from sqlalchemy.orm import Session

from core.arrays import Image
from core.errors import BadInput
from core.imaging import PHOTO_SUFFIXES
from core.landmarks import USUAL_NAMES, LandmarkCause, LandmarkReport, Marking, Origin, checked_names
from core.progress import Progress
from database import names
from database.jobs import require_unused
from database.lookup import calibration_of, free_name, named, numbered
from database.records import Connector, LandmarkModel, Method, NewPhoto, StoredPhoto
from database.store import Keep, Store, Writer, as_png, keep_picture, writer_of
from database.tables import ConnectorRow, LandmarkModelRow, PhotoRow
from database.transactions import Transactions

_SILENT = Progress()
_SUFFIXES = {Method.P2HNET: ".onnx", Method.ORB: ".npz"}
_PHOTOS = select(func.count()).where(PhotoRow.connector_id == ConnectorRow.id)
_MODELS = select(func.count()).where(LandmarkModelRow.connector_id == ConnectorRow.id)
_COUNTED = select(
    ConnectorRow,
    _PHOTOS.scalar_subquery(),
    _PHOTOS.where(PhotoRow.usable).scalar_subquery(),
    _MODELS.scalar_subquery(),
)
_NETWORKS = select(LandmarkModelRow).filter_by(method=Method.P2HNET).order_by(LandmarkModelRow.id.desc())


class ConnectorReader:
    """Each call is one transaction, and may come from any thread."""

    def __init__(self, catalog: Transactions, store: Store) -> None:
        self._catalog, self._store = catalog, store

    def all(self) -> list[Connector]:
        with self._catalog.reading() as session:
            return [self._counted(session, *row) for row in session.execute(_COUNTED.order_by(ConnectorRow.id)).all()]

    def get(self, connector_id: int) -> Connector:
        with self._catalog.reading() as session:
            return self._connector(session, numbered(session, ConnectorRow, connector_id))

    def named(self, name: str) -> Connector:
        with self._catalog.reading() as session:
            return self._connector(session, named(session, ConnectorRow, name))

    def album(self, connector_id: int) -> tuple[Connector, list[StoredPhoto]]:
        """The connector and its photos at one moment, in the order in which they were added."""
        with self._catalog.reading() as session:
            connector = self._connector(session, numbered(session, ConnectorRow, connector_id))
            rows = _photos(session, connector_id)
        return connector, [self._photo(row) for row in rows]

    def models(self, connector_id: int) -> list[LandmarkModel]:
        """The newest first."""
        with self._catalog.reading() as session:
            rows = select(LandmarkModelRow).filter_by(connector_id=connector_id).order_by(LandmarkModelRow.id.desc())
            return [self._model(row) for row in session.scalars(rows)]

    def model(self, model_id: int) -> LandmarkModel:
        with self._catalog.reading() as session:
            if row := session.get(LandmarkModelRow, model_id):
                return self._model(row)
        raise BadInput("That model was deleted with its connector. Give the job another.", LandmarkCause.NOT_TRAINED)

    def _connector(self, session: Session, row: ConnectorRow) -> Connector:
        return self._counted(session, *session.execute(_COUNTED.where(ConnectorRow.id == row.id)).one())

    def _counted(self, session: Session, row: ConnectorRow, photos: int, labelled: int, versions: int) -> Connector:
        networks = session.scalars(_NETWORKS.filter_by(connector_id=row.id)).all()
        newest = next((one for one in networks if _passed(one.report)), None)
        trained_at = newest.edits if newest and self._store.has(newest.file) else None
        thumbnail = self._store.path(row.thumbnail_file) if row.thumbnail_file else None
        return Connector(
            row.id, row.name, tuple(row.landmarks), photos, labelled, row.edits, versions, trained_at, thumbnail
        )

    def _photo(self, row: PhotoRow) -> StoredPhoto:
        photo = self._store.photo(row.file, row.name)
        camera = row.calibration.camera if row.calibration else None
        return StoredPhoto(
            row.id, photo, self._store.path(row.file), row.scene, camera, row.camera_from_board, row.marking
        )

    def _model(self, row: LandmarkModelRow) -> LandmarkModel:
        return LandmarkModel(
            id=row.id,
            connector_id=row.connector_id,
            connector=row.connector.name,
            version=row.version,
            method=Method(row.method),
            landmarks=tuple(row.landmarks),
            file=self._store.path(row.file),
            report=row.report,
            created=row.created,
        )


class Connectors(ConnectorReader):
    def create(self, name: str, landmarks: Sequence[str] = USUAL_NAMES) -> Connector:
        with self._catalog.writing() as session:
            row = ConnectorRow(name=free_name(session, ConnectorRow, name), landmarks=list(checked_names(landmarks)))
            session.add(row)
            session.flush()
            return self._connector(session, row)

    def rename(self, connector_id: int, name: str) -> None:
        with self._catalog.writing() as session:
            numbered(session, ConnectorRow, connector_id).name = free_name(session, ConnectorRow, name, connector_id)

    def delete(self, connector_id: int) -> None:
        """With its photos and models, unless a job uses one."""
        with self._catalog.writing() as session:
            row = numbered(session, ConnectorRow, connector_id)
            require_unused(session, session.scalars(select(LandmarkModelRow.id).filter_by(connector_id=row.id)).all())
            photos = session.scalars(select(PhotoRow.file).filter_by(connector_id=connector_id)).all()
            models = session.scalars(select(LandmarkModelRow.file).filter_by(connector_id=connector_id)).all()
            session.delete(row)
        self._store.remove([row.thumbnail_file, *photos, *models])

    def set_landmarks(self, connector_id: int, landmarks: Sequence[str], earlier: Sequence[int | None]) -> None:
        """Each takes over the labels of the landmark that had the place in `earlier`. None is a new one."""
        with self._catalog.writing() as session:
            row = _edited(session, connector_id)
            if list(earlier) != list(range(len(row.landmarks))):
                for photo in _photos(session, connector_id):
                    _mark(photo, photo.marking and photo.marking.rearranged(earlier))
            row.landmarks = list(checked_names(landmarks))

    def set_thumbnail(self, connector_id: int, picture: Image) -> None:
        with self._store.adding() as keep:
            file = keep_picture(keep, picture)
            with self._catalog.writing() as session:
                row = numbered(session, ConnectorRow, connector_id)
                earlier, row.thumbnail_file = row.thumbnail_file, file
        self._store.remove([earlier])

    def add_photos(
        self, connector_id: int, photos: Sequence[NewPhoto], progress: Progress = _SILENT, scene: int | None = None
    ) -> tuple[int, int]:
        """All of them or none. Gives their scene, which is new unless one is given, and how many were there before.

        A file that the connector already has is not added again: it only takes the pose that it brings, and the
        labels unless the technician has set its own.
        """
        with self._store.adding() as keep:
            kept = progress.map(lambda photo: _keep_photo(keep, photo), photos, "Storing the photos")
            with self._catalog.writing() as session:
                row = _edited(session, connector_id)
                spare = _add_photos(session, row, photos, kept, scene := scene or row.edits)
        self._store.remove(spare)
        return scene, len(spare)

    def remove_photos(self, connector_id: int, photo_ids: Collection[int]) -> None:
        with self._catalog.writing() as session:
            _edited(session, connector_id)
            removal = delete(PhotoRow).where(PhotoRow.connector_id == connector_id, PhotoRow.id.in_(photo_ids))
            files = session.scalars(removal.returning(PhotoRow.file)).all()
        self._store.remove(files)

    def mark(self, connector_id: int, markings: Mapping[int, Marking | None]) -> int:
        """By the photos' ids. Gives the connector's new count of edits."""
        with self._catalog.writing() as session:
            row = _edited(session, connector_id)
            if any(marking and marking.hidden.shape[1] != len(row.landmarks) for marking in markings.values()):
                raise BadInput(
                    "The connector's landmarks have just been changed. Try again.", LandmarkCause.NAMES_INVALID
                )
            wanted = select(PhotoRow).where(PhotoRow.connector_id == connector_id, PhotoRow.id.in_(markings))
            for photo in session.scalars(wanted):
                _mark(photo, markings[photo.id])
            return row.edits

    def add_model(self, taught: Connector, method: Method, write: Writer, report: Mapping[str, Any]) -> LandmarkModel:
        """The next version. `taught` is the connector as it was when its labels were read."""
        with self._store.adding() as keep:
            file = keep(_SUFFIXES[method], write)
            with self._catalog.writing() as session:
                version = self._connector(session, numbered(session, ConnectorRow, taught.id)).versions + 1
                row = LandmarkModelRow(connector_id=taught.id, version=version, method=method, file=file)
                row.landmarks, row.edits, row.report = list(taught.landmarks), taught.edits, dict(report)
                session.add(row)
                session.flush()
                return self._model(row)


def _passed(report: object) -> bool:
    """Judged on reading, so that a model from before there were verdicts gets one too."""
    try:
        return LandmarkReport.model_validate(report).passed
    except ValidationError:
        return False


def _edited(session: Session, connector_id: int) -> ConnectorRow:
    row = numbered(session, ConnectorRow, connector_id)
    row.edits += 1
    return row


def _photos(session: Session, connector_id: int) -> Sequence[PhotoRow]:
    return session.scalars(select(PhotoRow).filter_by(connector_id=connector_id).order_by(PhotoRow.id)).all()


def _mark(row: PhotoRow, marking: Marking | None) -> None:
    row.marking, row.usable = marking, bool(marking and marking.usable)


def _keep_photo(keep: Keep, photo: NewPhoto) -> tuple[str, str]:
    """Its file and its digest."""
    content = photo.source() if callable(photo.source) else as_png(photo.source)
    suffix = PurePath(photo.name).suffix.lower()
    file = keep(suffix if suffix in PHOTO_SUFFIXES else ".png", writer_of(content))
    return file, sha256(content).hexdigest()


def _add_photos(
    session: Session, connector: ConnectorRow, photos: Sequence[NewPhoto], kept: Sequence[tuple[str, str]], scene: int
) -> list[str]:
    """Gives the files that turned out to be copies."""
    taken, twins, spare = set[str](), defaultdict[str, dict[str, int]](dict), []
    earlier = select(PhotoRow.id, PhotoRow.name, PhotoRow.digest).filter_by(connector_id=connector.id)
    for photo_id, name, digest in session.execute(earlier):
        taken.add(name)
        twins[digest][name] = photo_id
    calibrations = {camera: calibration_of(session, camera) for camera in {photo.camera for photo in photos} if camera}
    for photo, (file, digest) in zip(photos, kept, strict=True):
        path = PurePath(names.printable(photo.name))
        if alike := twins[digest]:
            row = session.get_one(PhotoRow, alike.pop(path.name, None) or alike.popitem()[1])
            spare.append(file)
        else:
            taken.add(name := names.unused(path.stem, taken, path.suffix))
            session.add(row := PhotoRow(connector_id=connector.id, name=name, file=file, digest=digest, scene=scene))
        if photo.marking and not (row.marking and row.marking.origin in (Origin.CLICKED, Origin.ACCEPTED)):
            _mark(row, photo.marking)
        if photo.camera and photo.camera_from_board:
            row.scene, row.calibration_id = scene, calibrations[photo.camera]
            row.camera_from_board = photo.camera_from_board
    return spare
