"""The bump check, the touch test and the consistency test, and their saved reports."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
from PySide6.QtWidgets import QListWidgetItem

from app.runtime.cell_setup import CellSetup
from app.services.calibration.moves import (
    BUMP_POSES,
    BoardLook,
    BoardSeen,
    Outcome,
    bump_outcome,
    going_round,
    why_not_seen,
)
from app.services.calibration.part_checks import NO_PART_IN_SIGHT, PartChecks
from app.services.calibration.saving import export_report
from app.ui.calibration.arm import Errand
from app.ui.calibration.samples import marked
from app.ui.common.jog import JogPresenter
from app.ui.presenter import Presenter
from app.ui.workbench import Workbench
from core.calibration import Mount
from core.geometry import Pose
from core.imaging import GREEN, YELLOW, Dots, Frame, Overlay, box_lines
from core.motion import FrameResult, Needs
from core.motion.viewing import TwoWays, Visits
from database import Part
from database.cells import StoredReport
from widgets.calibration.pages import ChecksPage
from widgets.common.controls import Level
from widgets.common.dialogs import choose_save
from widgets.common.theme import icon

NO_PART = "Choose a part that has been built, in the catalog."
NOT_HELD = "A fixed camera watches the arm turn the part. Put the part on the tool first."
OLD_LOOK = "Waiting for a picture from where the arm is now."
SAME_POSE = 0.002, 0.01  # metres and radians
HINTS = {
    Mount.WRIST: "For the two tests, the part lies on the board as when it was taught. Click the point to touch.",
    Mount.FIXED: "For the touch test, the part lies on the board as when it was taught: click the point. For the "
    "others, the arm holds the board or the part.",
}


@dataclass(frozen=True, eq=False)
class _Look:
    """An `Analysis` for what any of the three checks needs in sight."""

    board: BoardLook
    part: PartChecks | None

    def __call__(self, frame: Frame) -> tuple[BoardSeen, TwoWays | None]:
        return self.board(frame), self.part(frame) if self.part else None


class ChecksPresenter(Presenter):
    title, icon = "Checks", "clipboard-check-outline"

    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench)
        self._station, self._jog = bench.station, JogPresenter(bench)
        self.tab: ChecksPage = ChecksPage(self._jog.pad)
        self._errand = Errand(bench, tab := self.tab)
        self._look: _Look | None = None
        self._made_for: tuple[Part | None, CellSetup] | None = None
        self._sight: FrameResult | None = None
        self._board: BoardSeen | None = None
        self._part: TwoWays | None = None
        self._seen_from: Pose | None = None  # base_from_tool; a search can take so long that the arm has moved on
        self._rough: tuple[int | None, Pose] | None = None  # with the version of the calibration that it stands in for
        self._reports: list[StoredReport] = []
        tab.bump.clicked.connect(self._check_for_bump)
        tab.touch.clicked.connect(self._test_touch)
        tab.consistency.clicked.connect(self._test_consistency)
        tab.canvas.clicked.connect(self._point_at)
        tab.reports.currentRowChanged.connect(lambda: self._show_report())
        tab.export.clicked.connect(self._export)

    def enter(self) -> None:
        self._made_for = None

    def refresh(self) -> None:
        self._reports = self.bench.workspace.cells.reports(self._station.setup.cell)
        self.tab.reports.clear()
        for report in self._reports:
            level, verdict = (Level.GOOD, "pass") if report.verdict.passed else (Level.BAD, "fail")
            text = f"{report.kind}: {verdict}\n{report.created.astimezone():%Y-%m-%d %H:%M}, version {report.version}"
            self.tab.reports.addItem(QListWidgetItem(icon(*level.value), text))
        self.tab.reports.setCurrentRow(0)
        self._show_report()
        self._prepare()
        self.tick()

    def tick(self) -> None:
        tab, station, setup = self.tab, self._station, self._station.setup
        self._jog.tick()
        if trouble := station.vision.fault or ("" if station.devices.camera else setup.why_no_lens):
            self._board = self._part = None
            tab.canvas.clear(trouble)
        elif (frame_result := station.vision.latest) and frame_result is not self._sight:
            self._see(frame_result)
        uncalibrated = "" if setup.unchecked else setup.why_not_calibrated
        gap = self._seen_from and self._seen_from.inverse() @ station.status().base_from_tool
        old = OLD_LOOK if gap and (gap.distance > SAME_POSE[0] or gap.angle > SAME_POSE[1]) else ""
        tab.bump.block(uncalibrated or station.why_not(Visits.needs) or why_not_seen(self._board) or old)
        idle = station.status().doing is None
        tab.hint.setText(tab.bump.why_not if idle and tab.bump.why_not else HINTS[setup.mount])
        part = self.bench.part
        unseen = "" if self._part and self._part.by_part else NO_PART_IN_SIGHT
        why_not = station.why_not(Needs()) or (unseen if part and part.build else NO_PART) or old
        held = setup.mount is Mount.WRIST or (station.gripper and station.gripper.holding())
        tab.consistency.block(why_not if held else NOT_HELD)
        tab.touch.block(why_not or why_not_seen(self._board))

    def leave(self) -> None:
        self._made_for = None
        self._jog.leave()

    def close(self) -> None:
        self._errand.close()

    def _prepare(self) -> None:
        def watch(checks: PartChecks | None) -> None:
            if self._made_for is wanted:
                self._look, self._board, self._part = _Look(look, checks), None, None
                self._station.vision.watch(self._look)

        part, setup, board, made = self.bench.part, self._station.setup, self._station.board, self._made_for
        if made and made[0] == part and made[1].version == setup.version:
            return
        self._made_for = wanted = part, setup
        look = BoardLook(board, camera := setup.calibration.camera)
        watch(None)
        if part and part.build and camera:
            parts = self.bench.workspace.parts
            self.bench.tasks.submit(
                "", lambda _: PartChecks(part.name, parts.model(part.id), board, camera), watch, uses=part
            )

    def _see(self, frame_result: FrameResult) -> None:
        self._sight, seen, checks = frame_result, frame_result.result, self._look.part if self._look else None
        if frame_result.analysis is self._look:
            self._board, self._part = board, part = seen
            self._seen_from = frame_result.base_from_tool
        else:  # a test's own look
            board, part = (seen if isinstance(seen, kind) else None for kind in (BoardSeen, TwoWays))
        overlays: list[Overlay] = marked(board.markers if board else None)
        if checks and part and (pose := part.by_part):
            frame, spot = checks.model.frame, checks.camera.project(pose.apply(checks.point))
            overlays.append(box_lines(checks.camera, pose @ frame.board_from_part, frame.box, GREEN))
            overlays += [Dots(spot, YELLOW, 3), Dots(spot, YELLOW, 9, filled=False)]
        self.tab.canvas.show_image(frame_result.frame.image, overlays)

    def _point_at(self, x: float, y: float) -> None:
        if self._look and self._look.part and self._part and self._station.status().doing is None:
            self._look.part.click(np.array([x, y]), self._part)

    def _check_for_bump(self) -> None:
        """A calibration that is borrowed or in doubt plans no move, so the board is first found without it."""

        def found(rough: Pose) -> None:
            self._rough = setup.version, rough
            self.bench.say("The board is found. Press Bump check again to finish.", Level.GOOD)

        setup, start = self._station.setup, self._station.status().base_from_tool
        rough = self._rough[1] if self._rough and self._rough[0] == setup.version else None
        if not (self._look and self._board):
            return
        if hand_eye := rough if setup.unchecked else setup.calibration.hand_eye:
            visits = going_round(setup, hand_eye, start, self._board.target, BUMP_POSES, self._look.board)
            self._run(visits, partial(bump_outcome, visits, setup))
        else:
            self._errand.find_board(self._look.board, found)

    def _test_touch(self) -> None:
        if self._look and (checks := self._look.part) and self._part:
            test = checks.touch_test(
                self._station.require_calibrated(), self._station.status().base_from_tool, self._part
            )
            self._run(test, partial(checks.touch_outcome, test))

    def _test_consistency(self) -> None:
        if self._look and (checks := self._look.part) and self._part:
            calibrated = self._station.require_calibrated()
            test = checks.consistency_test(calibrated, self._station.status().base_from_tool, self._part)
            self._run(test, partial(checks.consistency_outcome, test, calibrated))

    def _run(self, test: Visits, outcome_of: Callable[[], Outcome]) -> None:
        def save() -> None:
            outcome, self._rough = outcome_of(), None
            self.bench.api.calibration.save_report(outcome.kind, outcome.verdict, outcome.details)
            passed = outcome.verdict.passed
            words = f"{outcome.kind}: pass. The report is saved under Checks."
            blocked = self._station.setup.why_not_calibrated
            self.bench.say(words if passed else blocked, Level.GOOD if passed else Level.BAD)
            self.bench.reload()

        self._errand.propose(test, done=save)

    @property
    def _report(self) -> StoredReport | None:
        place = self.tab.reports.currentRow()
        return self._reports[place] if place >= 0 else None

    def _show_report(self) -> None:
        tab, report = self.tab, self._report
        tab.export.block("" if report else "There is no report.")
        tab.histograms.setVisible(bool(report and "deviations" in report.details))
        if not report:
            tab.verdict.show_none("Run a check. Its report is saved, with the version of the calibration.")
        elif "deviations" in report.details:
            tab.verdict.show_verdict(report.verdict, f"{report.kind} of '{report.details['part']}', mean deviations.")
            tab.histograms.show_deviations(np.array(report.details["deviations"]))
        else:
            tab.verdict.show_verdict(report.verdict, "The camera is where it was calibrated.")

    def _export(self) -> None:
        if report := self._report:
            name, cell = f"{report.kind} {report.created.astimezone():%Y-%m-%d %H.%M}.csv", self._station.setup.name
            choose_save(self.tab, "Save the report", name, lambda path: export_report(path, report, cell))
