"""Calibrating the lens, guided by a map of where the board has been."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Mapping, Sequence
from functools import partial
from pathlib import Path

import cv2
import numpy as np

from app.services.calibration.from_photos import BoardDetections, detect_boards
from app.services.calibration.moves import LENS_POSES, BoardLook, going_round, why_not_seen
from app.services.calibration.saving import with_lens
from app.ui.calibration.arm import Errand
from app.ui.calibration.samples import Entry, SamplesPresenter, Solution, marked
from app.ui.common.importing import offer_import
from app.ui.workbench import Workbench
from core.arrays import Image
from core.calibration import LENS, Markers
from core.calibration.boards import Board, describe_board, read_board
from core.calibration.lens import (
    CAMERA_FILES,
    ENOUGH,
    GRID,
    MAX_PHOTOS,
    MIN_PHOTOS,
    AutoCapture,
    cell_borders,
    coverage,
    fit_lens,
    read_camera,
    save_camera,
    save_ros_camera,
    thinnest,
)
from core.errors import BadInput
from core.geometry import Intrinsics
from core.imaging import BLUE, Lines, Photo, photos_of_one_camera
from core.motion import FrameResult, Needs
from core.progress import Progress
from widgets.calibration.pages import FolderForm, LensPage
from widgets.common.dialogs import ask, choose_file, choose_save
from widgets.common.drops import accept_drops, of_kind

DARKEST = 0.35  # of a cell where the board has not been


class LensPresenter(SamplesPresenter[Markers]):
    title, icon = LENS, "checkerboard"
    sample_word = "photo"
    before_any = (
        "This measures how the lens draws the picture. Lock the focus and the zoom first. "
        f"A verdict comes after {MIN_PHOTOS} photos of the board, and about 20 are enough."
    )
    tab: LensPage

    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench, tab := LensPage())
        self._errand = Errand(bench, tab)
        self._size = (1, 1)  # of the photos
        self._collector = AutoCapture(1)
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
        self._collector = AutoCapture((self.station.setup.picture_size or (1, 1))[0])
        self.tab.board.setText(describe_board(self.station.board))
        super().enter()

    def tick(self) -> None:
        super().tick()
        tab, setup = self.tab, self.station.setup
        lens, doing = setup.calibration.camera, self.station.status().doing
        no_camera = "" if setup.picture_size else setup.why_no_lens
        other_size = "These photos are not this camera's. Clear them first."
        no_more = no_camera or (other_size if self.entries and self._size != setup.picture_size else "")
        tab.collect.block(no_more or ("There are enough." if len(self.entries) >= MAX_PHOTOS else ""))
        tab.collect.setChecked(tab.collect.isChecked() and not tab.collect.why_not)
        tab.collect.set_kind("plain" if self.entries and not tab.collect.isChecked() else "primary")
        tab.by_arm.block(
            no_more
            or self.station.why_not(Needs())
            or why_not_seen(self.frame_result.result if self.frame_result else None)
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

    def see(self, frame_result: FrameResult) -> None:
        super().see(frame_result)
        collecting, caption = self.tab.collect.isChecked(), ""
        if collecting:
            taken = [entry.value for entry in self.entries.values()]
            if not (caption := self._collector.why_not(frame_result.result.markers, frame_result.frame.time, taken)):
                self._keep(frame_result)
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

    def _keep(self, frame_result: FrameResult) -> None:
        if markers := frame_result.result.markers:
            image, name = frame_result.frame.image, self.next_name
            self._size = image.shape[1], image.shape[0]
            self.add({name: Entry(markers, Photo(name, image.view), markers)})

    def _send_arm(self) -> None:
        setup, start = self.station.setup, self.station.status().base_from_tool
        if self.frame_result and self.analysis and (hand_eye := setup.calibration.hand_eye):
            self.tab.collect.setChecked(False)
            visits = going_round(setup, hand_eye, start, self.frame_result.result.target, LENS_POSES, self.analysis)
            self._errand.propose(visits, each=self._keep)

    def _ask_about(self, paths: Sequence[Path]) -> None:
        def read() -> None:
            board = read_board(form.board.path) if form.board.path else self.station.board
            self.bench.tasks.submit("Reading the photos", partial(work, board), take)

        def work(board: Board, progress: Progress) -> tuple[list[Photo], BoardDetections]:
            photos = photos_of_one_camera(paths, None)
            return photos, detect_boards(photos, board, None, progress)

        def take(found: tuple[list[Photo], BoardDetections]) -> None:
            photos, seen = found
            self._size = seen.size
            shown = [(photo, seen.markers[photo.name]) for photo in photos if photo.name in seen.markers]
            self.replace({photo.name: Entry(markers, photo, markers) for photo, markers in shown}, seen.set_aside)

        form = FolderForm(paths, describe_board(self.station.board), len(self.entries), with_poses=False)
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


def _solution(estimates: Mapping[str, Markers], size: tuple[int, int]) -> Solution:
    if len(estimates) < MIN_PHOTOS:
        raise BadInput(f"A verdict comes after {MIN_PHOTOS} photos, and about 20 are enough.")
    lens = fit_lens(estimates, size)
    return Solution(
        verdict := lens.verdict,
        {name: f"{miss:.2f} px" for name, miss in lens.misses.items()},
        lens.strays,
        {"Focal length": f"{lens.camera.focal:.1f} px"},
        lambda calibration: with_lens(calibration, lens.camera, verdict),
    )
