"""The bump check, the touch test and the consistency test, and their saved reports."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from PySide6.QtWidgets import QListWidgetItem

from app.runtime.cell_setup import CellSetup
from app.services.calibration.checks import Check
from app.services.calibration.moves import BoardAnalyser, BoardObservation, Outcome, why_not_seen
from app.services.calibration.part_checks import NO_PART_IN_SIGHT, PartChecks
from app.services.calibration.saving import export_report
from app.ui.calibration.arm import VisitRunner
from app.ui.calibration.samples import marked
from app.ui.common.jog import JogPresenter
from app.ui.presenter import Presenter
from app.ui.workbench import Workbench
from core.calibration import Mount
from core.geometry import Pose
from core.imaging import GREEN, YELLOW, Dots, Frame, Overlay, box_lines
from core.motion import FrameResult, Needs
from core.motion.viewing import BoardPoses, Visits
from database import Part
from database.cells import StoredReport
from widgets.calibration.pages import ChecksPage
from widgets.common import Level
from widgets.common.dialogs import choose_save
from widgets.common.theme import icon

NO_PART = "Choose a part that has been built, in the catalog."
STALE_FRAME = "Waiting for a picture from where the arm is now."
SAME_POSE = 0.002, 0.01  # m and rad
HINTS = {
    Mount.WRIST: "For the two tests, the part lies on the board as when it was taught. Click the point to touch.",
    Mount.FIXED: "For the touch test, the part lies on the board as when it was taught: click the point. For the "
    "others, the arm holds the board or the part.",
}


@dataclass(frozen=True, eq=False)
class _Analyser:
    """An `Analyser` for what any of the three checks needs in sight."""

    board: BoardAnalyser
    part: PartChecks | None

    def __call__(self, frame: Frame) -> tuple[BoardObservation, BoardPoses | None]:
        return self.board(frame), self.part(frame) if self.part else None


class ChecksPresenter(Presenter):
    title, icon = "Checks", "clipboard-check-outline"

    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench)
        self._checks = bench.api.checks
        self._station, self._jog = bench.station, JogPresenter(bench)
        self.tab: ChecksPage = ChecksPage(self._jog.pad)
        self._runner = VisitRunner(bench, tab := self.tab)
        self._analyser: _Analyser | None = None
        self._made_for: tuple[Part | None, CellSetup] | None = None
        self._frame: FrameResult | None = None
        self._board: BoardObservation | None = None
        self._part: BoardPoses | None = None
        self._seen_from: Pose | None = None  # base_from_tool; a search can take so long that the arm has moved on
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
        self._reports = self.bench.catalog.cells.reports(self._station.setup.cell)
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
        elif (frame_result := station.vision.latest) and frame_result is not self._frame:
            self._show_frame(frame_result)
        uncalibrated = "" if setup.unchecked else setup.why_not_calibrated
        gap = self._seen_from and self._seen_from.inverse() @ station.status().base_from_tool
        old = STALE_FRAME if gap and (gap.distance > SAME_POSE[0] or gap.angle > SAME_POSE[1]) else ""
        tab.bump.block(uncalibrated or station.why_not(Visits.needs) or why_not_seen(self._board) or old)
        idle = station.status().doing is None
        tab.hint.setText(tab.bump.why_not if idle and tab.bump.why_not else HINTS[setup.mount])
        part = self.bench.part
        unseen = "" if self._part and self._part.by_part else NO_PART_IN_SIGHT
        why_not = station.why_not(Needs()) or (unseen if part and part.build else NO_PART) or old
        tab.consistency.block(self._checks.why_no_consistency or why_not)
        tab.touch.block(why_not or why_not_seen(self._board))

    def leave(self) -> None:
        self._made_for = None
        self._jog.leave()

    def close(self) -> None:
        self._runner.close()

    def _prepare(self) -> None:
        def watch(checks: PartChecks | None) -> None:
            if self._made_for is wanted:
                self._analyser, self._board, self._part = _Analyser(board, checks), None, None
                self._station.vision.watch(self._analyser)

        part, setup, made = self.bench.part, self._station.setup, self._made_for
        if made and made[0] == part and made[1].version == setup.version:
            return
        self._made_for = wanted = part, setup
        board = self._checks.board_analyser()
        watch(None)
        if part and part.build:
            self.bench.tasks.submit("", lambda _: self._checks.part_analyser(part), watch, uses=part)

    def _show_frame(self, frame_result: FrameResult) -> None:
        self._frame, seen, checks = frame_result, frame_result.result, self._analyser.part if self._analyser else None
        if frame_result.analysis is self._analyser:
            self._board, self._part = board, part = seen
            self._seen_from = frame_result.base_from_tool
        else:  # a test's own analyser
            board, part = (seen if isinstance(seen, kind) else None for kind in (BoardObservation, BoardPoses))
        overlays: list[Overlay] = marked(board.markers if board else None)
        if checks and part and (pose := part.by_part):
            frame, spot = checks.model.frame, checks.camera.project(pose.apply(checks.point))
            overlays.append(box_lines(checks.camera, pose @ frame.board_from_part, frame.box, GREEN))
            overlays += [Dots(spot, YELLOW, 3), Dots(spot, YELLOW, 9, filled=False)]
        self.tab.canvas.show_image(frame_result.frame.image, overlays)

    def _point_at(self, x: float, y: float) -> None:
        if self._analyser and self._analyser.part and self._part and self._station.status().doing is None:
            self._analyser.part.click(np.array([x, y]), self._part)

    def _check_for_bump(self) -> None:
        if self._analyser and self._board:
            self._run(self._checks.bump(self._analyser.board, self._board))

    def _test_touch(self) -> None:
        if self._analyser and self._analyser.part and self._part:
            self._run(self._checks.touch(self._analyser.part, self._part))

    def _test_consistency(self) -> None:
        if self._analyser and self._analyser.part and self._part:
            self._run(self._checks.consistency(self._analyser.part, self._part))

    def _run(self, check: Check) -> None:
        def tell(outcome: Outcome | None) -> None:
            if not outcome:
                self.bench.say("The board is found. Press Bump check again to finish.", Level.GOOD)
            elif outcome.verdict.passed:
                self.bench.say(f"{outcome.kind}: pass. The report is saved under Checks.", Level.GOOD)
            else:
                self.bench.say(self._station.setup.why_not_calibrated, Level.BAD)

        def finish() -> None:
            self.bench.tasks.submit("", lambda _: self._checks.finish(check), tell)

        self._runner.propose(check.visits, done=finish)

    @property
    def _report(self) -> StoredReport | None:
        index = self.tab.reports.currentRow()
        return self._reports[index] if index >= 0 else None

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
