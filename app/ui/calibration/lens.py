"""The page for the lens, with a map of where the board has been."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import cv2
import numpy as np

from app.services.calibration.lens import LensProcedure
from app.services.calibration.moves import BoardAnalyser, why_not_seen
from app.ui.calibration.arm import VisitRunner
from app.ui.calibration.samples import SamplesPresenter, marked
from app.ui.common.importing import offer_import
from app.ui.workbench import Workbench
from core.arrays import Image
from core.calibration import LENS, Markers
from core.calibration.boards import describe_board, read_board
from core.calibration.lens import (
    CAMERA_FILES,
    MIN_PHOTOS,
    PHOTOS_PER_CELL,
    AutoCapture,
    cell_borders,
    least_covered,
    read_camera,
    save_camera,
    save_ros_camera,
)
from core.errors import BadInput, GeneralCause
from core.geometry import Intrinsics
from core.imaging import BLUE, Lines
from core.motion import FrameResult, Needs
from widgets.calibration.pages import FolderForm, LensPage
from widgets.common.dialogs import ask, choose_file, choose_save
from widgets.common.drops import accept_drops, of_kind

UNCOVERED_BRIGHTNESS = 0.35


class LensPresenter(SamplesPresenter[LensProcedure]):
    title, icon, verdict_key = LensProcedure.title, "checkerboard", LENS
    introduction = (
        "This measures how the lens draws the picture. Lock the focus and the zoom first. "
        f"A verdict comes after {MIN_PHOTOS} photos of the board, and about 20 are enough."
    )
    tab: LensPage

    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench, tab := LensPage(), bench.api.calibration.lens)
        self._runner, self._auto_capture, self._coverage = (
            VisitRunner(bench, tab),
            AutoCapture(1),
            self.procedure.coverage,
        )
        tab.by_arm.clicked.connect(self._send_arm)
        offer_import(tab, tab.folder, "the photos of the board", self._ask_about)
        accept_drops(tab, "Drop to use this camera file", lambda paths: self._open(paths[0]), of_kind(CAMERA_FILES))
        tab.open_file.clicked.connect(lambda: choose_file(tab, "Open a camera file", CAMERA_FILES, self._open))
        tab.factory.clicked.connect(lambda: self._take_up(self._factory_lens, "the camera's maker"))
        tab.save_opencv.clicked.connect(lambda: self._export("camera.yml", save_camera))
        tab.save_ros.clicked.connect(lambda: self._export("camera_info.yaml", save_ros_camera))

    def enter(self) -> None:
        self.analyser = BoardAnalyser(self.station.board, self.station.setup.calibration.camera)
        self._auto_capture = AutoCapture((self.station.setup.picture_size or (1, 1))[0])
        self.tab.board.setText(describe_board(self.station.board))
        super().enter()

    def tick(self) -> None:
        super().tick()
        tab, setup, no_more = self.tab, self.station.setup, self.procedure.why_no_more
        lens = setup.calibration.camera
        tab.collect.block(no_more)
        tab.collect.setChecked(tab.collect.isChecked() and not no_more)
        tab.collect.set_kind("plain" if self.procedure.samples and not tab.collect.isChecked() else "primary")
        tab.by_arm.block(no_more or self.station.why_not(Needs()) or why_not_seen(self.seen))
        tab.folder.block(self.station.status().doing or "")
        tab.open_file.block("" if setup.picture_size else setup.why_no_lens)
        tab.factory.block("" if self._factory_lens else "This camera has none.")
        for button in (tab.save_opencv, tab.save_ros):
            button.block("" if lens else "The lens is not calibrated.")
        tab.in_use.setText("{} x {} pixels, focal length {:.1f} px".format(*lens.size, lens.focal) if lens else "None")
        tab.hint.setText(self._hint)

    def leave(self) -> None:
        self.tab.collect.setChecked(False)

    def close(self) -> None:
        self._runner.close()

    def see(self, frame_result: FrameResult) -> None:
        super().see(frame_result)
        caption = ""
        if self.tab.collect.isChecked():
            taken = [sample.value for sample in self.procedure.samples.values()]
            if not (caption := self._auto_capture.why_not(frame_result.result.markers, frame_result.frame.time, taken)):
                self._keep(frame_result)
        if not self.tab.samples.chosen:
            self.tab.canvas.set_caption(caption)

    def show(self, image: Image, markers: Markers | None) -> None:
        cells = np.rint(255 * np.interp(self._coverage, (0, PHOTOS_PER_CELL), (UNCOVERED_BRIGHTNESS, 1)))
        size = image.shape[1], image.shape[0]
        light = cv2.resize(np.dstack([cells.astype(np.uint8)] * 3), size, interpolation=cv2.INTER_NEAREST)
        self.tab.canvas.show_image(
            cv2.multiply(image, light, scale=1 / 255), [Lines(cell_borders(size), BLUE, 1), *marked(markers)]
        )

    def samples_changed(self) -> None:
        self._coverage = self.procedure.coverage

    @property
    def _hint(self) -> str:
        if not (place := least_covered(self._coverage) if self.procedure.samples else "middle"):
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
            self.procedure.add_picture(frame_result.frame.image, markers)

    def _send_arm(self) -> None:
        if self.seen and self.analyser:
            self.tab.collect.setChecked(False)
            self._runner.propose(self.procedure.visits_round(self.seen.target, self.analyser), each=self._keep)

    def _ask_about(self, paths: Sequence[Path]) -> None:
        def read() -> None:
            board = read_board(form.board.path) if form.board.path else self.station.board
            work = partial(self.procedure.import_photos, paths, board)
            self.bench.tasks.submit("Reading the photos", work, self.say_set_aside)

        form = FolderForm(paths, describe_board(self.station.board), len(self.procedure.samples), with_poses=False)
        ask(self.tab, "Calibrate the lens from photos", form, "Import", read)

    def _open(self, path: Path) -> None:
        if not (size := self.station.setup.picture_size):
            raise BadInput(self.station.setup.why_no_lens, GeneralCause.WRONG_USAGE)
        self._take_up(read_camera(path, size), path.name)

    def _take_up(self, camera: Intrinsics | None, source: str) -> None:
        if camera:
            self.save(partial(self.bench.api.calibration.use_lens, camera, source))
            self.enter()

    def _export(self, name: str, write: Callable[[Path, Intrinsics], None]) -> None:
        if camera := self.station.setup.calibration.camera:
            choose_save(self.tab, "Save the camera file", name, lambda path: write(path, camera))
