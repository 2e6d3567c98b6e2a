"""Where a connector's photos come from, and where they go."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import TypeVar

from PySide6.QtCore import QObject, Signal

from app.services.connectors.photos import ImportedPhotos
from app.services.jobs.edits import free_name
from app.services.wording import NO_CONNECTOR, counted
from app.ui.annotate.arm import ArmPresenter
from app.ui.tasks import Task
from app.ui.workbench import Workbench
from core.calibration.boards import read_board
from core.calibration.lens import read_camera
from core.errors import BadInput, GeneralCause
from core.imaging import MEDIA_SUFFIXES, VIDEO_SUFFIXES, Place, is_video
from core.landmarks.formats import LABEL_SUFFIXES
from core.progress import Progress
from database import Connector
from widgets.annotate.forms import ExportForm
from widgets.annotate.tab import AnnotateTab
from widgets.capture.forms import ImportForm
from widgets.common import Level, Text
from widgets.common.dialogs import ask, choose_file, choose_folder, confirm, tell
from widgets.common.drops import accept_drops

Result = TypeVar("Result")
VIDEOS = f"Videos ({' '.join(f'*{suffix}' for suffix in VIDEO_SUFFIXES)})"
REPLACED = "A photo that is there already takes the new labels, unless you have clicked or accepted its own."
MAX_NOTE_CHARACTERS = 160  # in a message


class SourcesPresenter(QObject):
    photos_added = Signal()

    def __init__(self, bench: Workbench, tab: AnnotateTab) -> None:
        super().__init__()
        self._bench, self._tab, self._service = bench, tab, bench.api.connectors
        self._adding: Task | None = None
        self.arm = ArmPresenter(bench, tab, self._add)
        tab.import_folder.clicked.connect(
            lambda: choose_folder(tab, "Choose a folder of photos", lambda folder: self._take([folder]))
        )
        tab.import_video.clicked.connect(
            lambda: choose_file(tab, "Choose a video", VIDEOS, lambda video: self._take([video]))
        )
        accept_drops(tab, "Drop to add to the connector's photos", self._take, _importable)
        tab.export.triggered.connect(lambda: choose_folder(tab, "Choose an empty folder", self._ask_to_export))
        tab.remove.triggered.connect(self._remove)

    @property
    def adding(self) -> str:
        return "Photos are still being added." if self._adding else ""

    def tick(self, live: bool) -> None:
        self._tab.import_folder.block(self.adding)
        self._tab.import_video.block(self.adding)
        self.arm.tick(self.adding if self._bench.connector else NO_CONNECTOR, live)

    def add_connector(self, name: str = "New connector") -> Connector:
        connector = self._service.create(free_name(name, self._bench.connectors))
        self._bench.reload(connector_id=connector.id)
        return connector

    def _take(self, paths: Sequence[Path]) -> None:
        if self.adding:
            raise BadInput(f"{self.adding} Wait for them, and drop these again.", GeneralCause.WRONG_USAGE)
        if all(map(is_video, paths)):
            self._import(paths, paths[0].stem)
        elif len(paths) == 1 and paths[0].is_dir():
            self._ask_to_import(paths[0], paths[0], "The photos")
        elif all(path.is_file() and path.parent == paths[0].parent for path in paths):
            self._ask_to_import(paths, paths[0].parent, counted(len(paths), "file"))
        else:
            raise BadInput(
                "That is a mixture. Drop one folder, some files of one folder, or some videos.",
                GeneralCause.WRONG_USAGE,
            )

    def _add(self, title: str, work: Callable[[Progress], Result], done: Callable[[Result], object]) -> None:
        def added(result: Result) -> None:
            self.photos_added.emit()
            done(result)

        def ended() -> None:
            self._adding = None
            self._bench.reload()

        self._adding = self._bench.tasks.submit(title, work, added, ended, uses=self._bench.connector)

    def _ask_to_import(self, place: Place, folder: Path, what: str) -> None:
        form = ImportForm(folder, f"{what}, and any labels,", "None: the photos have no poses")
        if (connector := self._bench.connector) and connector.labelled and (layout := form.layout()):
            layout.addWidget(Text(REPLACED, "note"))
        ask(self._tab, "Import photos", form, "Import", partial(self._import, place, folder.name, form))

    def _import(self, place: Place, name_if_new: str, form: ImportForm | None = None) -> None:
        placed_by = camera = None
        if form and (placed_by := form.poses.path or (read_board(form.board.path) if form.board.path else None)):
            camera = read_camera(form.camera.path, place) if form.camera.path else None
        connector = self._bench.connector or self.add_connector(name_if_new)
        work = partial(self._service.import_photos, connector.name, place, placed_by=placed_by, camera=camera)
        self._add("Importing", work, self._imported)

    def _imported(self, imported: ImportedPhotos) -> None:
        notes = imported.notes
        if sum(map(len, notes)) <= MAX_NOTE_CHARACTERS:
            self._bench.say(" ".join([imported.summary, *notes]), Level.WARNING if notes else Level.GOOD)
        else:
            self._bench.say(f"{imported.summary} See the notes on it.", Level.WARNING)
            tell(self._tab, "Notes on the import", notes)

    def _ask_to_export(self, folder: Path) -> None:
        if not (connector := self._bench.connector):
            return
        bench, form = self._bench, ExportForm()

        def exported(counts: tuple[int, int]) -> None:
            bench.say(f"Wrote {counted(counts[0], 'photo')}, {counts[1]} with labels, to {folder}.", Level.GOOD)

        def begin() -> None:
            work = partial(self._service.export_labels, connector, folder, form.kind.currentData())
            bench.tasks.submit("Exporting", work, exported)

        ask(self._tab, "Export the labels", form, "Export", begin)

    def _remove(self) -> None:
        bench, chosen = self._bench, self._tab.strip.chosen
        if (connector := bench.connector) and chosen:

            def remove() -> None:
                bench.tasks.submit("", lambda _: self._service.remove_photos(connector, chosen), ended=bench.reload)

            loss = f"{counted(len(chosen), 'photo')} will be removed from '{connector.name}', with any labels."
            confirm(self._tab, "Remove the chosen photos?", f"{loss} This cannot be undone.", "Remove", remove)


def _importable(path: Path) -> bool:
    return path.is_dir() or path.suffix.lower() in (*MEDIA_SUFFIXES, *LABEL_SUFFIXES)
