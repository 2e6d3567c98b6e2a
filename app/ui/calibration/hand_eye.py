"""The page for hand-eye."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from app.services.calibration.from_photos import PosedPhotos
from app.services.calibration.hand_eye import HandEyeProcedure
from app.services.calibration.moves import BoardAnalyser, why_not_seen
from app.services.exports import time_stamp
from app.ui.calibration.arm import VisitRunner
from app.ui.calibration.samples import SamplesPresenter
from app.ui.common.importing import offer_import
from app.ui.common.jog import JogPresenter
from app.ui.workbench import Workbench
from core.calibration import HAND_EYE, Mount
from core.calibration.boards import describe_board, read_board
from core.calibration.hand_eye import read_robot_poses
from core.errors import BadInput, GeneralCause
from core.geometry import Pose
from core.motion.viewing import Visits
from widgets.calibration.pages import FolderForm, HandEyePage
from widgets.common import Level
from widgets.common.dialogs import ask, choose_folder

HINTS = {
    Mount.WRIST: "Tape the board to the table. Jog until the camera has all of it in the middle of the picture.",
    Mount.FIXED: "Fix the board to the arm. Jog until it faces the camera, where the work will be.",
}


class HandEyePresenter(SamplesPresenter[HandEyeProcedure]):
    title, icon, verdict_key = HandEyeProcedure.title, "hand-back-right-outline", HAND_EYE
    introduction = (
        "This measures where the camera is, so that the arm can go to what it sees. The arm takes 30 poses round "
        "the one that you show it. Leave the board as it is until you are done."
    )
    tab: HandEyePage

    def __init__(self, bench: Workbench) -> None:
        jog = JogPresenter(bench)
        super().__init__(bench, tab := HandEyePage(jog.pad), bench.api.calibration.hand_eye)
        self._jog, self._runner = jog, VisitRunner(bench, tab)
        tab.find_board.clicked.connect(self._find_board)
        tab.take.clicked.connect(self._go_round)
        tab.add.clicked.connect(self._add_one)
        offer_import(tab, tab.folder, "the photos of the board", self._ask_about)
        tab.export.clicked.connect(lambda: choose_folder(tab, "Choose where to save the samples", self._export))

    def enter(self) -> None:
        self.analyser = BoardAnalyser(self.station.board, self.station.setup.calibration.camera)
        self.tab.hint.setText(HINTS[self.station.setup.mount])
        super().enter()

    def tick(self) -> None:
        super().tick()
        self._jog.tick()
        tab, setup, procedure = self.tab, self.station.setup, self.procedure
        why_not = setup.why_no_lens or self.station.why_not(Visits.needs) or why_not_seen(self.seen)
        tab.find_board.block(why_not)
        tab.find_board.set_kind("plain" if procedure.rough or procedure.samples else "primary")
        tab.take.block(why_not or procedure.why_no_more or ("" if procedure.rough else "Find the board first."))
        tab.take.set_kind("primary" if procedure.rough and not procedure.samples else "plain")
        tab.add.block(why_not or procedure.why_no_more)
        tab.folder.block(setup.why_no_lens or self.station.status().doing or "")
        tab.export.block("" if procedure.kept else "There are no samples.")

    def leave(self) -> None:
        self._jog.leave()

    def close(self) -> None:
        self._runner.close()

    def _find_board(self) -> None:
        def found(rough: Pose) -> None:
            self.procedure.rough = rough if setup is self.station.setup else None
            self.bench.say("The camera's position is roughly known. Now take the poses.", Level.GOOD)

        setup = self.station.setup
        if self.analyser:
            self._runner.find_board(self.analyser, found)

    def _go_round(self) -> None:
        if self.seen and self.analyser:
            visits = self.procedure.visits_round(self.seen.target, self.analyser)
            self._runner.propose(visits, each=self.procedure.add_frame)

    def _add_one(self) -> None:
        if self.analyser:
            self._runner.start(self.procedure.visit_here(self.analyser), each=self.procedure.add_frame)

    def _ask_about(self, paths: Sequence[Path]) -> None:
        def read() -> None:
            if not form.poses.path:
                raise BadInput("Choose the file with the robot's poses.", GeneralCause.WRONG_USAGE)
            board = read_board(form.board.path) if form.board.path else self.station.board
            work = partial(self.procedure.import_photos, paths, board, read_robot_poses(form.poses.path, form.stated))
            self.bench.tasks.submit("Reading the photos", work, imported)

        def imported(posed: PosedPhotos) -> None:
            self.bench.say(f"The robot's poses were read as {posed.convention}.")
            self.say_set_aside(posed.set_aside)

        form = FolderForm(paths, describe_board(self.station.board), len(self.procedure.samples), with_poses=True)
        ask(self.tab, f"Hand-eye for a {self.station.setup.mount} camera, from files", form, "Import", read)

    def _export(self, parent: Path) -> None:
        work = partial(self.procedure.export, folder := parent / f"hand-eye {time_stamp()}")
        self.bench.tasks.submit("Saving the samples", work, lambda _: self.bench.say(f"Saved in {folder}."))
