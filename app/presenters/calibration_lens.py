"""Calibrating the lens, guided by a map of where the board has been."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Mapping, Sequence
from functools import partial
from pathlib import Path

import cv2
import numpy as np

from app.presenters.calibration_arm import Errand
from app.presenters.calibration_samples import Entry, SamplesPresenter, Solution, marked
from app.presenters.importing import offer_import
from app.usecases.calibrate import Sighted, sighted
from app.usecases.calibration_moves import LENS_POSES, BoardLook, going_round, why_not_seen
from app.usecases.calibration_saving import with_lens
from app.workbench import Workbench
from core.arrays import Image
from core.assembly.activity import Needs, Sight
from core.calibration.boards import Board, read_board
from core.calibration.camera_file import CAMERA_FILES, read_camera, save_camera, save_ros_camera
from core.calibration.collector import Collector
from core.calibration.coverage import ENOUGH, GRID, cell_borders, coverage, thinnest
from core.calibration.lens import FEWEST_PHOTOS, MOST_PHOTOS, fit_lens
from core.calibration.stock import described
from core.calibration.version import LENS
from core.calibration.views import Markers, Photo
from core.errors import BadInput
from core.geometry import Intrinsics
from core.overlays import BLUE, Lines
from core.photo_folder import one_cameras
from core.progress import Progress
from widgets.calibration_pages import FolderForm, LensPage
from widgets.dialogs import ask, choose_file, choose_save
from widgets.drops import accept_drops, of_kind

DARKEST = 0.35  # of a cell where the board has not been


class LensPresenter(SamplesPresenter[Markers]):
    title, icon = LENS, "checkerboard"
    sample_word = "photo"
    before_any = (
        "This measures how the lens draws the picture. Lock the focus and the zoom first. "
        f"A verdict comes after {FEWEST_PHOTOS} photos of the board, and about 20 are enough."
    )
    tab: LensPage

    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench, tab := LensPage())
        self._errand = Errand(bench, tab)
        self._size = (1, 1)  # of the photos
        self._collector = Collector(1)
        self._coverage = np.zeros(GRID[::-1], int)
        tab.by_arm.clicked.connect(self._send_arm)
        offer_import(tab, tab.folder, "the photos of the board", self._ask_about)
        accept_drops(tab, "Drop to use this camera file", lambda paths: self._open(paths[0]), of_kind(CAMERA_FILES))
        tab.open_file.clicked.connect(lambda: choose_file(tab, "Open a camera file", CAMERA_FILES, self._open))
        tab.factory.clicked.connect(lambda: self._take_up(self._factory_lens, "Lens, from the camera's maker"))
        tab.save_opencv.clicked.connect(lambda: self._export("camera.yml", save_camera))
        tab.save_ros.clicked.connect(lambda: self._export("camera_info.yaml", save_ros_camera))

    def owner(self) -> Hashable:
        return self.station.setup.cell.camera

    def enter(self) -> None:
        self.analysis = BoardLook(self.station.board, self.station.setup.calibration.camera)
        self._collector = Collector((self.station.setup.picture_size or (1, 1))[0])
        self.tab.board.setText(described(self.station.board))
        super().enter()

    def tick(self) -> None:
        super().tick()
        tab, setup = self.tab, self.station.setup
        lens, doing = setup.calibration.camera, self.station.status().doing
        no_camera = "" if setup.picture_size else setup.why_no_lens
        other_size = "These photos are not this camera's. Clear them first."
        no_more = no_camera or (other_size if self.entries and self._size != setup.picture_size else "")
        tab.collect.block(no_more or ("There are enough." if len(self.entries) >= MOST_PHOTOS else ""))
        tab.collect.setChecked(tab.collect.isChecked() and not tab.collect.why_not)
        tab.collect.set_kind("plain" if self.entries and not tab.collect.isChecked() else "primary")
        tab.by_arm.block(
            no_more or self.station.why_not(Needs()) or why_not_seen(self.sight.result if self.sight else None)
        )
        tab.folder.block(doing or "")
        tab.open_file.block(no_camera)
        tab.factory.block("" if self._factory_lens else "This camera has none.")
        for button in (tab.save_opencv, tab.save_ros):
            button.block("" if lens else "The lens is not calibrated.")
        tab.in_use.setText("{} x {} pixels, focal length {:.1f} px".format(*lens.size, lens.focal) if lens else "None")
        tab.hint.setText(self._hint)

    def leave(self) -> None:
        self.tab.collect.setChecked(False)

    def close(self) -> None:
        self._errand.close()

    def see(self, sight: Sight) -> None:
        super().see(sight)
        collecting, caption = self.tab.collect.isChecked(), ""
        if collecting:
            taken = [entry.value for entry in self.entries.values()]
            if not (caption := self._collector.why_not(sight.result.markers, sight.frame.time, taken)):
                self._keep(sight)
        if not self.tab.samples.chosen:
            self.tab.canvas.set_caption(caption)

    def show(self, image: Image, markers: Markers | None) -> None:
        cells = np.rint(255 * np.interp(self._coverage, (0, ENOUGH), (DARKEST, 1))).astype(np.uint8)
        size = image.shape[1], image.shape[0]
        light = cv2.resize(np.dstack([cells] * 3), size, interpolation=cv2.INTER_NEAREST)
        self.tab.canvas.show_image(
            cv2.multiply(image, light, scale=1 / 255), [Lines(cell_borders(size), BLUE, 1), *marked(markers)]
        )

    def clear(self) -> None:
        super().clear()
        self._coverage[:] = 0

    def solver(self, values: Mapping[str, Markers]) -> Callable[[], Solution]:
        self._coverage = coverage(values.values(), self._size)
        return partial(_solution, values, self._size)

    @property
    def _hint(self) -> str:
        if not (place := thinnest(self._coverage) if self.entries else "middle"):
            return "The whole picture is covered."
        if self.passed and not self.tab.collect.isChecked():
            return f"These are enough. More, with the board at the {place} of the picture, would refine the result."
        return f"Bring the board to the {place} of the picture, tilted by about 30°. The dark cells still need it."

    @property
    def _factory_lens(self) -> Intrinsics | None:
        camera = self.station.devices.camera
        return camera.factory_lens if camera else None

    def _keep(self, sight: Sight) -> None:
        if markers := sight.result.markers:
            image, name = sight.frame.image, self.next_name
            self._size = image.shape[1], image.shape[0]
            self.add({name: Entry(markers, Photo(name, image.view), markers)})

    def _send_arm(self) -> None:
        setup, start = self.station.setup, self.station.status().base_from_tool
        if self.sight and self.analysis and (hand_eye := setup.calibration.hand_eye):
            self.tab.collect.setChecked(False)
            visits = going_round(setup, hand_eye, start, self.sight.result.target, LENS_POSES, self.analysis)
            self._errand.propose(visits, each=self._keep)

    def _ask_about(self, paths: Sequence[Path]) -> None:
        def read() -> None:
            board = read_board(form.board.path) if form.board.path else self.station.board
            self.bench.tasks.submit("Reading the photos", partial(work, board), take)

        def work(board: Board, progress: Progress) -> tuple[list[Photo], Sighted]:
            photos = one_cameras(paths, None)
            return photos, sighted(photos, board, None, progress)

        def take(found: tuple[list[Photo], Sighted]) -> None:
            photos, seen = found
            self._size = seen.size
            shown = [(photo, seen.markers[photo.name]) for photo in photos if photo.name in seen.markers]
            self.replace({photo.name: Entry(markers, photo, markers) for photo, markers in shown}, seen.set_aside)

        form = FolderForm(paths, described(self.station.board), len(self.entries), with_poses=False)
        ask(self.tab, "Calibrate the lens from photos", form, "Import", read)

    def _open(self, path: Path) -> None:
        if self.tab.open_file.why_not:
            raise BadInput(self.tab.open_file.why_not)
        self._take_up(read_camera(path), f"Lens, from {path.name}")

    def _take_up(self, camera: Intrinsics | None, note: str) -> None:
        if camera:
            self.save(with_lens(self.station.setup.calibration, camera, None), note)
            self.enter()

    def _export(self, name: str, write: Callable[[Path, Intrinsics], None]) -> None:
        if camera := self.station.setup.calibration.camera:
            choose_save(self.tab, "Save the camera file", name, lambda path: write(path, camera))


def _solution(sightings: Mapping[str, Markers], size: tuple[int, int]) -> Solution:
    if len(sightings) < FEWEST_PHOTOS:
        raise BadInput(f"A verdict comes after {FEWEST_PHOTOS} photos, and about 20 are enough.")
    lens = fit_lens(sightings, size)
    return Solution(
        judgement := lens.judgement,
        {name: f"{miss:.2f} px" for name, miss in lens.misses.items()},
        lens.strays,
        {"Focal length": f"{lens.camera.focal:.1f} px"},
        lambda calibration: with_lens(calibration, lens.camera, judgement),
    )
