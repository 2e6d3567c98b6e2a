"""Parts, their photos and their models."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import PurePath
from typing import TYPE_CHECKING

from sqlalchemy import delete, func, select, text
from sqlalchemy.orm import Session

from core.errors import BadInput
from core.imaging import PhotoFile
from core.parts import CadModel, PartCause, PartFrame, Symmetry
from core.progress import Progress
from core.reconstruction.carving import MaskClick
from database import names
from database.lookup import calibration_of, free_name, named, numbered
from database.records import Build, NewView, Part, Side, StoredView
from database.store import Keep, Store, keep_picture, read_intact, writer_of
from database.tables import PartRow, ViewRow
from database.transactions import Transactions

if TYPE_CHECKING:
    from core.parts import PartModel

_SILENT = Progress()


class PartReader:
    """Each call is one transaction, and may come from any thread."""

    def __init__(self, catalog: Transactions, store: Store) -> None:
        self._catalog, self._store = catalog, store

    def all(self) -> list[Part]:
        with self._catalog.reading() as session:
            counted = select(PartRow, func.count(ViewRow.id)).outerjoin(ViewRow).group_by(PartRow.id)
            return [self._part(row, photos) for row, photos in session.execute(counted.order_by(PartRow.id))]

    def ever_had_one(self) -> bool:
        """Even if it has been deleted since."""
        with self._catalog.reading() as session:
            return bool(session.scalar(text("SELECT seq FROM sqlite_sequence WHERE name = 'parts'")))

    def get(self, part_id: int) -> Part:
        with self._catalog.reading() as session:
            return self._counted(session, numbered(session, PartRow, part_id))

    def named(self, name: str) -> Part:
        with self._catalog.reading() as session:
            return self._counted(session, named(session, PartRow, name))

    def views(self, part_id: int) -> list[StoredView]:
        """In the order in which they were added."""
        with self._catalog.reading() as session:
            return [self._view(row) for row in _views(session, part_id)]

    def model(self, part_id: int) -> PartModel:
        """With the technician's frame and symmetry, and the trained detector, where there are such."""
        from core.parts import PartModel  # brings Numba, which listing the catalog does not need

        with self._catalog.reading() as session:
            row = numbered(session, PartRow, part_id)
        if row.model_file is None:
            raise BadInput(f"'{row.name}' has not been built yet. Build it first.", PartCause.NOT_BUILT)
        try:
            model = PartModel.load(self._store.path(row.model_file))
        except BadInput as error:
            raise BadInput(
                f"The model of '{row.name}' is missing or damaged. Build the part again.", PartCause.MODEL_DAMAGED
            ) from error
        symmetry = Symmetry.from_dict(row.symmetry) if row.symmetry else model.symmetry
        try:
            detector = read_intact(self._store.path(row.detector_file)) if row.detector_file else model.detector
        except OSError as error:
            raise BadInput(
                f"The detector of '{row.name}' is missing or damaged. Build and train it again.",
                PartCause.MODEL_DAMAGED,
            ) from error
        return replace(model, frame=row.frame or model.frame, symmetry=symmetry, detector=detector)

    def own_frame(self, part_id: int) -> PartFrame | None:
        """The technician's, if the proposed one has been changed."""
        with self._catalog.reading() as session:
            return numbered(session, PartRow, part_id).frame

    def cad(self, part_id: int) -> CadModel | None:
        with self._catalog.reading() as session:
            file = numbered(session, PartRow, part_id).mesh_file
        return CadModel.load(self._store.path(file)) if file else None

    def _counted(self, session: Session, row: PartRow) -> Part:
        session.flush()
        return self._part(row, session.scalar(select(func.count()).where(ViewRow.part_id == row.id)) or 0)

    def _part(self, row: PartRow, photos: int) -> Part:
        return Part(
            id=row.id,
            name=row.name,
            photos=photos,
            build=row.build,
            good=row.good and self._store.has(row.model_file),
            outdated=row.outdated,
            textureless=row.plain,
            trained=row.detector_file is not None,
            own_frame=row.frame is not None,
            frame_edits=row.frame_edits,
            board=row.board,
            thumbnail=self._store.path(row.thumbnail_file) if row.thumbnail_file else None,
            has_mesh=row.mesh_file is not None,
        )

    def _view(self, row: ViewRow) -> StoredView:
        photo = self._store.photo(row.file, row.name)
        camera = row.calibration.camera if row.calibration else None
        pose = row.camera_from_board
        return StoredView(row.id, photo, Side(row.side), row.board, camera, pose, row.set_aside, _clicks(row))


class Parts(PartReader):
    def create(self, name: str) -> Part:
        with self._catalog.writing() as session:
            session.add(row := PartRow(name=free_name(session, PartRow, name)))
            return self._counted(session, row)

    def rename(self, part_id: int, name: str) -> None:
        with self._catalog.writing() as session:
            numbered(session, PartRow, part_id).name = free_name(session, PartRow, name, part_id)

    def delete(self, part_id: int) -> None:
        with self._catalog.writing() as session:
            row = numbered(session, PartRow, part_id)
            photos = session.scalars(select(ViewRow.file).where(ViewRow.part_id == part_id))
            files = [row.model_file, row.detector_file, row.thumbnail_file, row.mesh_file, *photos]
            session.delete(row)
        self._store.remove(files)

    def add_views(self, part_id: int, views: Sequence[NewView], progress: Progress = _SILENT) -> list[StoredView]:
        """All of them or none. A name that the part already has gets a number."""
        with self._store.adding() as keep:
            files = _keep_photos(keep, views, progress)
            with self._catalog.writing() as session:
                rows = _add_views(session, numbered(session, PartRow, part_id), views, files)
                return [self._view(row) for row in rows]

    def remove_views(self, part_id: int, view_ids: Collection[int]) -> None:
        with self._catalog.writing() as session:
            part = numbered(session, PartRow, part_id)
            removal = delete(ViewRow).where(ViewRow.part_id == part_id, ViewRow.id.in_(view_ids))
            files = session.scalars(removal.returning(ViewRow.file)).all()
            part.outdated |= bool(files and part.build)
        self._store.remove(files)

    def set_clicks(self, view_id: int, clicks: Sequence[MaskClick]) -> None:
        """They correct the photo's mask from the next build on."""
        with self._catalog.writing() as session:
            if view := session.get(ViewRow, view_id):
                view.clicks, part = [list(click) for click in clicks], numbered(session, PartRow, view.part_id)
                part.outdated |= bool(part.build)

    def set_frame(self, part_id: int, frame: PartFrame | None) -> None:
        """Needs no rebuild, and outlasts one. None goes back to the frame that the build proposed."""
        with self._catalog.writing() as session:
            part = numbered(session, PartRow, part_id)
            part.frame, part.frame_edits = frame, part.frame_edits + 1

    def set_symmetry(self, part_id: int, symmetry: Symmetry | None) -> None:
        """As the technician has confirmed it. Like the frame, it outlasts a rebuild."""
        with self._catalog.writing() as session:
            part = numbered(session, PartRow, part_id)
            part.symmetry, part.frame_edits = symmetry.as_dict() if symmetry else None, part.frame_edits + 1

    def set_detector(self, part_id: int, build: int, detector: bytes) -> None:
        """It was trained on that `build`, and goes with it."""
        with self._store.adding() as keep:
            file = keep(".onnx", writer_of(detector))
            with self._catalog.writing() as session:
                part = numbered(session, PartRow, part_id)
                if part.build != build:
                    raise BadInput(
                        f"'{part.name}' was built again while its detector trained. Train it again.",
                        PartCause.CHANGED_MEANWHILE,
                    )
                earlier, part.detector_file, part.frame_edits = part.detector_file, file, part.frame_edits + 1
        self._store.remove([earlier])

    def save_build(self, part_id: int, build: Build) -> None:
        with self._store.adding() as keep:
            files = _keep_build(keep, build)
            with self._catalog.writing() as session:
                part = numbered(session, PartRow, part_id)
                earlier = part.model_file, part.detector_file, part.thumbnail_file, part.mesh_file
                _record_build(part, _views(session, part_id), build, files)
        self._store.remove(earlier)

    def add_built(
        self, name: str, views: Sequence[NewView], build: Build, progress: Progress = _SILENT
    ) -> tuple[Part, str | None]:
        """A part with its photos and its model, all at once.

        A part that had the name stays in the catalog under another, which is returned with the new part.
        """
        name, kept_as = names.tidy(name), None
        with self._store.adding() as keep:
            photos, files = _keep_photos(keep, views, progress), _keep_build(keep, build)
            with self._catalog.writing() as session:
                if earlier := session.scalar(select(PartRow).where(PartRow.name == name)):
                    taken = set(session.scalars(select(PartRow.name)))
                    earlier.name = kept_as = names.unused(f"{name[: names.LONGEST - 16]} earlier", taken)
                    session.flush()
                session.add(part := PartRow(name=name))
                session.flush()
                _record_build(part, _add_views(session, part, views, photos), build, files)
                return self._part(part, len(views)), kept_as


def _clicks(view: ViewRow) -> tuple[MaskClick, ...]:
    return tuple(MaskClick(*click) for click in view.clicks or ())


def _views(session: Session, part_id: int) -> Sequence[ViewRow]:
    return session.scalars(select(ViewRow).where(ViewRow.part_id == part_id).order_by(ViewRow.id)).all()


def _add_views(session: Session, part: PartRow, views: Sequence[NewView], files: Sequence[str]) -> list[ViewRow]:
    earlier = session.execute(select(ViewRow.name, ViewRow.side).where(ViewRow.part_id == part.id)).all()
    if all(side != Side.FIRST for _, side in earlier) and not part.mesh_file:  # else they go with the mesh
        part.frame = part.symmetry = None  # measured on the part as it lay in photos that are all gone
    taken = {name for name, _ in earlier}
    calibrations = {camera: calibration_of(session, camera) for camera in {view.camera for view in views} if camera}
    rows = []
    for view, file in zip(views, files, strict=True):
        taken.add(name := names.unused(names.printable(view.name), taken))
        row = ViewRow(part_id=part.id, name=name, file=file, side=view.side, board=view.board)
        row.calibration_id = calibrations[view.camera] if view.camera else None
        row.camera_from_board = view.camera_from_board
        row.clicks = [list(click) for click in view.clicks] or None
        rows.append(row)
    session.add_all(rows)
    session.flush()
    part.outdated |= bool(rows and part.build)
    return rows


def _record_build(part: PartRow, views: Sequence[ViewRow], build: Build, files: tuple[str, str, str | None]) -> None:
    part.model_file, part.thumbnail_file, part.mesh_file = files
    if (moved := build.new_from_old) is None:
        part.frame = part.symmetry = None
    else:
        part.frame = part.frame and replace(part.frame, board_from_part=moved @ part.frame.board_from_part)
        part.symmetry = part.symmetry and Symmetry.from_dict(part.symmetry).moved(moved).as_dict()
    part.plain, part.detector_file = build.model.textureless, None
    part.build += 1
    part.board = build.board
    part.good = bool(build.model.verdict and build.model.verdict.good)
    part.outdated = {view.name for view in views} != {*build.poses, *build.set_aside}  # changed while it was building
    for view in views:
        part.outdated |= _clicks(view) != tuple(build.corrections.get(view.name, ()))
        view.set_aside = build.set_aside.get(view.name, "")
        view.camera_from_board = build.poses.get(view.name, view.camera_from_board)


def _keep_photos(keep: Keep, views: Sequence[NewView], progress: Progress) -> list[str]:
    def keep_photo(view: NewView) -> str:
        if not isinstance(view.source, PhotoFile):
            return keep_picture(keep, view.source)
        return keep(PurePath(view.source.name).suffix.lower(), writer_of(view.source.read()))

    return progress.map(keep_photo, views, "Storing the photos")


def _keep_build(keep: Keep, build: Build) -> tuple[str, str, str | None]:
    mesh_file = keep(".npz", build.cad.save) if build.cad else None
    return keep(".npz", build.model.save), keep_picture(keep, build.thumbnail), mesh_file
