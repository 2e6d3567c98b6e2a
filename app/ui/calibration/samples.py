"""The page of a calibration procedure: the picture, the samples, the verdict, and using the result."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, ClassVar, Generic, TypeVar

from app.runtime.station import BUSY
from app.services.calibration.moves import BoardAnalyser, BoardObservation
from app.services.calibration.procedure import Procedure, Solution
from app.ui.presenter import Presenter
from app.ui.workbench import Workbench
from core.arrays import Image
from core.calibration import CalibrationCause, Markers
from core.errors import BadInput
from core.imaging import GREEN, Dots, Overlay
from core.motion import FrameResult
from database.cells import StoredCalibration
from widgets.calibration.pages import SamplesPage
from widgets.common import Level
from widgets.common.dialogs import confirm, tell
from widgets.common.messages import Offer

Own = TypeVar("Own", bound=Procedure[Any])


def marked(markers: Markers | None) -> list[Overlay]:
    return [Dots(markers.pixels, GREEN, 2.5)] if markers else []


class SamplesPresenter(Presenter, Generic[Own]):
    tab: SamplesPage
    verdict_key: ClassVar[str]  # in the calibration
    introduction: ClassVar[str]  # in place of a verdict

    def __init__(self, bench: Workbench, page: SamplesPage, procedure: Own) -> None:
        super().__init__(bench)
        self.tab, self.station, self.procedure = page, bench.station, procedure
        self.solution: Solution | None = None
        self.frame_result: FrameResult | None = None  # the newest of the camera, as `analyser` saw it
        self.analyser: BoardAnalyser | None = None
        self._used: Solution | None = None
        self._listed = procedure.samples
        page.samples.ticked.connect(self._solve)
        page.samples.list.itemSelectionChanged.connect(self._show_chosen)
        page.samples.clear.clicked.connect(
            lambda: confirm(
                page, "Start again?", "All that is in the list will be forgotten.", "Clear", procedure.clear
            )
        )
        page.use.clicked.connect(self._use)

    @property
    def passed(self) -> bool:
        return bool(self.solution and self.solution.verdict.passed)

    @property
    def seen(self) -> BoardObservation | None:
        return self.frame_result.result if self.frame_result else None

    def enter(self) -> None:
        self.frame_result = None
        self.procedure.follow_cell()
        if not self.procedure.samples:
            self._show_in_use()
        self.station.vision.watch(self.analyser)

    def refresh(self) -> None:
        self.tick()

    def tick(self) -> None:
        tab, vision, samples = self.tab, self.station.vision, self.tab.samples
        if trouble := vision.fault or ("" if self.station.devices.camera else self.station.setup.why_no_lens):
            self.frame_result = None
            if not samples.chosen:
                tab.canvas.clear(trouble)
        elif (latest := vision.latest) and latest is not self.frame_result and latest.analysis is self.analyser:
            self.frame_result = latest
            self.see(latest)
        if self._listed is not self.procedure.samples:
            self._listed = self.procedure.samples
            samples.show_names(list(self._listed), self.procedure.dropped)
            self._solve()
        busy = "" if self.station.status().doing is None else BUSY
        in_use = "It is in use." if self.solution is self._used else ""
        tab.use.block(in_use or busy if self.solution else "There is no new result yet.")
        samples.live.block("" if samples.chosen else "The live picture is in sight.")
        samples.clear.block(busy if self._listed else "There are none.")

    def unsaved(self) -> str:
        waiting = self.passed and self.solution is not self._used
        return f"The new calibration under {self.title} is not in use yet." if waiting else ""

    def see(self, frame_result: FrameResult) -> None:
        """A new frame of the camera."""
        if not self.tab.samples.chosen:
            self.show(frame_result.frame.image, self.seen.markers if self.seen else None)

    def show(self, image: Image, markers: Markers | None) -> None:
        self.tab.canvas.show_image(image, marked(markers))

    def samples_changed(self) -> None:
        """Some have been added, dropped or forgotten."""

    def say_set_aside(self, set_aside: Mapping[str, str]) -> None:
        lines = [f"{name} was set aside: {why}." for name, why in set_aside.items()]
        if len(lines) == 1:
            self.bench.say(lines[0], Level.WARNING)
        elif lines:
            listing = Offer("Show them", "See each, with its reason", partial(tell, self.tab, "Set aside", lines))
            self.bench.say(f"{lines[0]} So were {len(lines) - 1} more.", Level.WARNING, listing)

    def save(self, change: Callable[[], object]) -> None:
        """Make a change that adds a version of the calibration, and offer the way back."""
        setup = self.station.setup
        earlier = self.bench.catalog.cells.calibrations(setup.cell)
        undo = Offer("Undo", "Go back to the version before", partial(self._go_back, earlier[0])) if earlier else None
        change()
        saved = f"Saved as version {self.station.setup.version}, which is now in use."
        if setup.calibration.hand_eye and not self.station.setup.calibration.hand_eye:
            self.bench.say(f"{saved} Hand-eye depends on the lens: calibrate it again.", Level.WARNING, undo)
        else:
            self.bench.say(saved, Level.GOOD, undo)
        self.bench.reload()

    def _go_back(self, earlier: StoredCalibration) -> None:
        if earlier.cell != self.station.setup.cell:
            raise BadInput(
                "Another cell has been connected since. Its calibrations are under Versions.",
                CalibrationCause.SAMPLES_OUTDATED,
            )
        self.bench.api.calibration.use(earlier)
        self._used = None
        self.bench.cell_changed.emit()  # the page in sight may be another, and still measure with the new lens
        self.bench.reload()

    def _solve(self) -> None:
        def attempt() -> Solution | str:
            try:
                return procedure.solve()
            except BadInput as refusal:
                return str(refusal)

        def show(outcome: Solution | str) -> None:
            if procedure.kept != asked_about:
                return
            if isinstance(outcome, str):
                self.tab.verdict.show_none(outcome)
                self.tab.samples.show_errors({}, ())
                return
            self.solution = outcome
            self.tab.verdict.show_verdict(outcome.verdict, "Each sample agrees with all the others.", outcome.summary)
            self.tab.samples.show_errors(outcome.errors, outcome.outliers)

        procedure, self.solution = self.procedure, None
        procedure.dropped = self.tab.samples.unticked
        asked_about = procedure.kept
        self.samples_changed()
        if procedure.samples:
            self.bench.tasks.submit("", lambda _: attempt(), show)
        else:
            self._show_in_use()

    def _use(self) -> None:
        def use(solution: Solution) -> None:
            self.save(partial(self.procedure.use, solution, despite_failure=True))
            self._used = solution

        if self.solution and self.passed:
            use(self.solution)
        elif self.solution:
            warning = "The arm will be off by about as much as the figures say, and may hit the work."
            confirm(
                self.tab, "Use a calibration that has failed?", warning, "Use it anyway", partial(use, self.solution)
            )

    def _show_in_use(self) -> None:
        if verdict := self.station.setup.calibration.verdicts.get(self.verdict_key):
            self.tab.verdict.show_verdict(verdict, "This is the verdict on the calibration in use.")
        else:
            self.tab.verdict.show_none(self.introduction)

    def _show_chosen(self) -> None:
        name = self.tab.samples.chosen
        sample = self._listed.get(name or "")
        self.tab.canvas.set_caption(name if name and sample and sample.photo else "")
        if sample and (photo := sample.photo):
            self.bench.tasks.submit(
                "",
                lambda _: photo.load(),
                lambda image: self.show(image, sample.markers) if self.tab.samples.chosen == name else None,
            )
