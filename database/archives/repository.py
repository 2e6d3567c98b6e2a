"""Backing up an open workspace, and moving parts, connectors and jobs in and out of it."""

from __future__ import annotations

import shutil
from collections.abc import Callable, Collection
from pathlib import Path, PurePath

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from core.errors import BadInput
from core.files import saved_whole
from core.jobs import Referent, parts_of, references_of
from core.progress import Progress
from database.archives.file import ROWS_SHARE, Archive, Kind
from database.archives.merging import Imported, Merger
from database.archives.packing import pack
from database.archives.soundness import UNSOUND, require_sound
from database.archives.unpacking import unpacked_catalog
from database.causes import WorkspaceCause
from database.errors import DamagedCatalog
from database.folder import scratch_folder
from database.records import Connector, Job, Part
from database.store import Keep, Store, named_files, writer_of
from database.tables import KeyPictureRow, LandmarkModelRow, PartRow
from database.transactions import Transactions

CHECK_SHARE = 0.1  # of a backup's time


class ArchiveReader:
    """Each call may come from any thread. It saves the catalog as of one moment, while work goes on."""

    def __init__(self, catalog: Transactions, store: Store) -> None:
        self._catalog, self._store = catalog, store

    def back_up(self, path: Path, progress: Progress) -> None:
        """It makes the checks of a restore first, so that no backup turns out to be useless when it is needed."""
        with self._catalog.reading() as session:
            try:
                require_sound(session.connection(), progress.stretch(0, CHECK_SHARE))
            except UNSOUND as error:
                raise DamagedCatalog(self._store.folder.parent) from error
            with saved_whole(path) as stream:
                pack(session.connection(), self._store, stream, progress.stretch(CHECK_SHARE, 1))

    def export(self, what: Part | Connector | Job, path: Path, progress: Progress) -> None:
        """A job goes with its parts and connectors, but without its cycles, its cell's places or its calibration."""
        with self._catalog.reading() as session:
            kind, queries = _selection_of(session, what)
            with saved_whole(path) as stream:
                pack(session.connection(), self._store, stream, progress, kind, queries)


class Archives(ArchiveReader):
    def add(self, archive: Archive, cell_of: Callable[[str], str], progress: Progress) -> list[Imported]:
        """All of its parts, connectors and jobs, or none. `cell_of` renames the cell that a job names."""
        with scratch_folder(self._store.folder.parent) as scratch:
            with (
                unpacked_catalog(archive, scratch, progress.stretch(0, ROWS_SHARE)) as there,
                self._store.adding() as keep,
            ):
                there.execute(delete(KeyPictureRow))  # cycles stay with the station that ran them
                names = there.scalars(named_files()).all()
                copying = progress.stretch(ROWS_SHARE, 1).over(names, "Copying the photos and models")
                files = {name: self._copy(archive, name, keep) for name in copying}
                with self._catalog.writing() as here:
                    imported = Merger(there, here, files).merge(cell_of)
            shutil.rmtree(scratch, ignore_errors=True)
        return imported

    def _copy(self, archive: Archive, name: str, keep: Keep) -> str:
        """Under a new name, so that deleting one import never takes a file from another."""
        content, suffix = archive.file(name), PurePath(name).suffix
        return self._store.new_name(suffix) if content is None else keep(suffix, writer_of(content))


def _selection_of(session: Session, what: Part | Connector | Job) -> tuple[Kind, dict[str, str]]:
    match what:
        case Part():
            return "part", _queries([what.id], [])
        case Connector():
            return "connector", _queries([], [what.id])
    return "job", _queries(*_needs_of(session, what)) | {
        "jobs": f"SELECT * FROM jobs WHERE id = {what.id:d}",
        "revisions": f"SELECT * FROM revisions WHERE job_id = {what.id:d} AND number = {what.revision:d}",
    }


def _needs_of(session: Session, job: Job) -> tuple[set[int], set[int]]:
    """Its parts and its connectors."""
    parts, models = parts_of(job.steps), references_of(job.steps, Referent.MODEL)
    if parts - set(session.scalars(select(PartRow.id))):
        message = f"'{job.name}' needs a part that has been deleted. Give its steps another part first."
        raise BadInput(message, WorkspaceCause.NOT_IN_CATALOG)
    trained = session.scalars(select(LandmarkModelRow.connector_id).where(LandmarkModelRow.id.in_(models)))
    return parts, {*trained, *references_of(job.steps, Referent.CONNECTOR)}


def _queries(part_ids: Collection[int], connector_ids: Collection[int]) -> dict[str, str]:
    parts, connectors = (", ".join(f"{number:d}" for number in ids) for ids in (part_ids, connector_ids))
    views, photos = f"FROM views WHERE part_id IN ({parts})", f"FROM photos WHERE connector_id IN ({connectors})"
    lenses = f"SELECT calibration_id {views} UNION SELECT calibration_id {photos}"
    return {
        "calibrations": f"SELECT id, created, camera FROM calibrations WHERE id IN ({lenses})",
        "parts": f"SELECT * FROM parts WHERE id IN ({parts})",
        "views": f"SELECT * {views}",
        "connectors": f"SELECT * FROM connectors WHERE id IN ({connectors})",
        "photos": f"SELECT * {photos}",
        "landmark_models": f"SELECT * FROM landmark_models WHERE connector_id IN ({connectors})",
    }
