"""Calibrating hand-eye, from poses that the arm takes or that a file gives."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Mapping, Sequence
from functools import partial
from pathlib import Path

from app.services.calibration.from_photos import Tabled, tabled_samples
from app.services.calibration.moves import BoardLook, going_round, hand_eye_poses, sample_of, why_not_seen
from app.services.calibration.pendant import listed
from app.services.calibration.saving import export_samples, with_hand_eye
from app.services.exports import time_stamp
from app.ui.calibration.arm import Errand
from app.ui.calibration.samples import Entry, SamplesPresenter, Solution
from app.ui.common.importing import offer_import
from app.ui.common.jog import JogPresenter
from app.ui.workbench import Workbench
from core.calibration import HAND_EYE, Mount
from core.calibration.boards import Board, describe_board, read_board
from core.calibration.hand_eye import HandEyeSample, calibrate_hand_eye, read_robot_csv
from core.errors import BadInput
from core.geometry import Pose
from core.imaging import Photo, photos_of_one_camera
from core.motion import FrameResult
from core.motion.viewing import Visits
from core.progress import Progress
from widgets.calibration.pages import FolderForm, HandEyePage
from widgets.common.controls import Level
from widgets.common.dialogs import ask, choose_folder

HINTS = {
    Mount.WRIST: "Tape the board to the table. Jog until the camera has all of it in the middle of the picture.",
    Mount.FIXED: "Fix the board to the arm. Jog until it faces the camera, where the work will be.",
}


class HandEyePresenter(SamplesPresenter[HandEyeSample]):
    title, icon = HAND_EYE, "hand-back-right-outline"
    sample_word = "pose"
    before_any = (
        "This measures where the camera is, so that the arm can go to what it sees. The arm takes 30 poses round "
        "the one that you show it. Leave the board as it is until you are done."
    )
    tab: HandEyePage

    def __init__(self, bench: Workbench) -> None:
        jog = JogPresenter(bench)
        super().__init__(bench, tab := HandEyePage(jog.pad))
        self._jog, self._errand = jog, Errand(bench, tab)
        self._rough: Pose | None = None
        self._imported: Board | None = None  # the board of samples that came from files
        tab.find_board.clicked.connect(self._nod)
        tab.take.clicked.connect(self._go_round)
        tab.add.clicked.connect(self._add_one)
        offer_import(tab, tab.folder, "the photos of the board", self._ask_about)
        tab.export.clicked.connect(lambda: choose_folder(tab, "Choose where to save the samples", self._export))

    def owner(self) -> Hashable:
        setup = self.station.setup
        lens = setup.calibration.camera
        return setup.cell, setup.mount, repr(self.station.board), lens and (*lens.matrix.flat, *lens.distortion)

    def enter(self) -> None:
        self.analysis = BoardLook(self.station.board, self.station.setup.calibration.camera)
        self.tab.hint.setText(HINTS[self.station.setup.mount])
        super().enter()

    def tick(self) -> None:
        super().tick()
        self._jog.tick()
        tab, setup = self.tab, self.station.setup
        why_not = (
            setup.why_no_lens
            or self.station.why_not(Visits.needs)
            or why_not_seen(self.frame_result.result if self.frame_result else None)
        )
        tab.find_board.block(why_not)
        why_not = why_not or ("These samples come from files. Clear them first." if self._imported else "")
        tab.take.block(why_not or ("" if self._rough else "Find the board first."))
        tab.find_board.set_kind("plain" if self._rough or self.entries else "primary")
        tab.take.set_kind("primary" if self._rough and not self.entries else "plain")
        tab.add.block(why_not)
        tab.folder.block(setup.why_no_lens or self.station.status().doing or "")
        tab.export.block("" if tab.samples.kept else "There are no samples.")

    def leave(self) -> None:
        self._jog.leave()

    def close(self) -> None:
        self._errand.close()

    def clear(self) -> None:
        super().clear()
        self._rough = self._imported = None

    def solver(self, values: Mapping[str, HandEyeSample]) -> Callable[[], Solution]:
        return partial(_solution, list(values.values()), self.station.setup.mount)

    def _nod(self) -> None:
        def found(rough: Pose) -> None:
            self._rough = rough if owner == self.owner() else None
            self.bench.say("The camera's place is roughly known. Now take the poses.", Level.GOOD)

        owner = self.owner()
        if self.analysis:
            self._errand.find_board(self.analysis, found)

    def _go_round(self) -> None:
        if self._rough and self.frame_result and self.analysis:
            setup, start = self.station.setup, self.station.status().base_from_tool
            spread = hand_eye_poses(self.station.board)
            visits = going_round(setup, self._rough, start, self.frame_result.result.target, spread, self.analysis)
            self._errand.propose(visits, each=self._keep)

    def _add_one(self) -> None:
        if self.analysis and (places := self.station.setup.places):
            here = self.station.status().base_from_tool
            self._errand.start(Visits(places, here, [here], self.analysis), each=self._keep)

    def _keep(self, frame_result: FrameResult) -> None:
        if sample := sample_of(name := self.next_name, frame_result, self.station.setup):
            self.add({name: Entry(sample, Photo(name, frame_result.frame.image.view), frame_result.result.markers)})

    def _ask_about(self, paths: Sequence[Path]) -> None:
        def read() -> None:
            if not (form.poses.path and (camera := setup.calibration.camera)):
                raise BadInput("Choose the file with the robot's poses.")
            board = read_board(form.board.path) if form.board.path else self.station.board
            table = read_robot_csv(form.poses.path, form.stated)

            def work(progress: Progress) -> tuple[list[Photo], Tabled]:
                photos = photos_of_one_camera(paths, camera)
                return photos, tabled_samples(photos, board, camera, table, setup.mount, progress)

            self.bench.tasks.submit("Reading the photos", work, lambda found: take(board, *found))

        def take(board: Board, photos: list[Photo], tabled: Tabled) -> None:
            named = {photo.name: photo for photo in photos}
            self.bench.say(f"The robot's poses were read as {tabled.convention}.")
            entries = {one.name: Entry(one, named[one.name], tabled.markers[one.name]) for one in tabled.samples}
            self.replace(entries, tabled.set_aside)
            self._imported = board

        setup = self.station.setup
        form = FolderForm(paths, describe_board(self.station.board), len(self.entries), with_poses=True)
        ask(self.tab, f"Hand-eye for a {setup.mount} camera, from files", form, "Import", read)

    def _export(self, parent: Path) -> None:
        folder, board = parent / f"hand-eye {time_stamp()}", self._imported or self.station.board
        photos = {name: entry.photo for name, entry in self.entries.items() if entry.photo}
        if camera := self.station.setup.calibration.camera:
            work = partial(export_samples, folder, list(self.kept.values()), photos, board, camera)
            self.bench.tasks.submit("Saving the samples", work, lambda _: self.bench.say(f"Saved in {folder}."))


def _solution(samples: list[HandEyeSample], mount: Mount) -> Solution:
    solved = calibrate_hand_eye(samples, mount)
    return Solution(
        solved.verdict,
        {name: f"{mm:.2f} mm, {degrees:.2f}°" for name, (mm, degrees) in solved.misses.items()},
        solved.strays,
        {f"From the {mount.stand}": f"{listed(1000 * solved.stand_from_camera.translation, 1)} mm"},
        partial(with_hand_eye, solved=solved),
    )
