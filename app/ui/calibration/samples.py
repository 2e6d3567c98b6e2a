"""What the lens, hand-eye and tool point have in common: gather samples, drop some, solve, and use the result."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Generic, TypeVar

from app.runtime.station import BUSY
from app.services.calibration.moves import BoardSeen
from app.ui.presenter import Presenter
from app.ui.workbench import Workbench
from core.arrays import Image
from core.calibration import Calibration, CalibrationVerdict, Markers
from core.errors import BadInput
from core.imaging import GREEN, Dots, Overlay, Photo
from core.motion import Analyser, FrameResult
from database.cells import StoredCalibration
from widgets.calibration.pages import SamplesPage
from widgets.common.controls import Level
from widgets.common.dialogs import confirm
from widgets.common.messages import Offer

Value = TypeVar("Value")


@dataclass(frozen=True, eq=False)
class Entry(Generic[Value]):
    value: Value
    photo: Photo | None = None
    markers: Markers | None = None


@dataclass(frozen=True, eq=False)
class Solution:
    verdict: CalibrationVerdict
    misses: Mapping[str, str]  # by the sample's name
    strays: list[str]
    result: Mapping[str, str]  # in a line or two, for under the figures
    put_into: Callable[[Calibration], Calibration]


def marked(markers: Markers | None) -> list[Overlay]:
    return [Dots(markers.pixels, GREEN, 2.5)] if markers else []


class SamplesPresenter(Presenter, Generic[Value]):
    tab: SamplesPage
    sample_word: str  # that names each, with its number
    before_any: str  # in place of a verdict

    def __init__(self, bench: Workbench, page: SamplesPage) -> None:
        super().__init__(bench)
        self.tab, self.station = page, bench.station
        self.entries: dict[str, Entry[Value]] = {}
        self.solution: Solution | None = None
        self.frame_result: FrameResult | None = None  # the newest of the camera, as `analysis` saw it
        self.analysis: Analyser | None = None
        self._belongs_to: Hashable = None
        self._used = False
        self._edition = 0  # of the samples, so that a late answer about earlier ones is ignored
        page.samples.ticked.connect(self.solve)
        page.samples.list.itemSelectionChanged.connect(self._show_chosen)
        page.samples.clear.clicked.connect(
            lambda: confirm(page, "Start again?", "All that is in the list will be forgotten.", "Clear", self.clear)
        )
        page.use.clicked.connect(self._use)

    def solver(self, values: Mapping[str, Value]) -> Callable[[], Solution]:
        """The work for another thread. That raises `BadInput` while the samples are not enough."""
        raise NotImplementedError

    def owner(self) -> Hashable:
        """What the samples were measured with. They are forgotten when it changes."""
        raise NotImplementedError

    def see(self, frame_result: FrameResult) -> None:
        """A new frame of the camera."""
        if not self.tab.samples.chosen:
            seen = frame_result.result
            self.show(frame_result.frame.image, seen.markers if isinstance(seen, BoardSeen) else None)

    def show(self, image: Image, markers: Markers | None) -> None:
        self.tab.canvas.show_image(image, marked(markers))

    @property
    def kept(self) -> dict[str, Value]:
        return {name: self.entries[name].value for name in self.tab.samples.kept}

    @property
    def passed(self) -> bool:
        return bool(self.solution and self.solution.verdict.passed)

    @property
    def next_name(self) -> str:
        return f"{self.sample_word} {len(self.entries) + 1}"

    def enter(self) -> None:
        self.frame_result = None
        if self._belongs_to != (owner := self.owner()):
            self._belongs_to = owner
            self.clear()
        elif not self.entries:
            self._show_in_use()
        self.station.vision.watch(self.analysis)

    def refresh(self) -> None:
        self.tick()

    def tick(self) -> None:
        tab, vision, samples = self.tab, self.station.vision, self.tab.samples
        if trouble := vision.fault or ("" if self.station.devices.camera else self.station.setup.why_no_lens):
            self.frame_result = None
            if not samples.chosen:
                tab.canvas.clear(trouble)
        elif (
            (frame_result := vision.latest)
            and frame_result is not self.frame_result
            and frame_result.analysis is self.analysis
        ):
            self.frame_result = frame_result
            self.see(frame_result)
        busy = "" if self.station.status().doing is None else BUSY
        tab.use.block("It is in use." if self._used else busy if self.solution else "There is no new result yet.")
        samples.live.block("" if samples.chosen else "The live picture is in sight.")
        samples.clear.block(busy if self.entries else "There are none.")

    def unsaved(self) -> str:
        return f"The new calibration under {self.title} is not in use yet." if self.passed and not self._used else ""

    def add(self, entries: Mapping[str, Entry[Value]]) -> None:
        for name, entry in entries.items():
            self.entries[name] = entry
            self.tab.samples.add(name)
        self.solve()

    def replace(self, entries: Mapping[str, Entry[Value]], set_aside: Mapping[str, str]) -> None:
        self.clear()
        self.add(entries)
        if set_aside:
            name, why = next(iter(set_aside.items()))
            others = f" So were {len(set_aside) - 1} more." * (len(set_aside) > 1)
            self.bench.say(f"{name} was set aside: {why}.{others}", Level.WARNING)

    def clear(self) -> None:
        self.entries.clear()
        self.tab.samples.forget()
        self.solution, self._used, self._edition = None, False, self._edition + 1
        self._show_in_use()

    def solve(self) -> None:
        def attempt() -> Solution | str:
            try:
                return work()
            except BadInput as refusal:
                return str(refusal)

        self.solution, self._used, self._edition = None, False, self._edition + 1
        work = self.solver(self.kept)
        self.bench.tasks.submit("", lambda _: attempt(), partial(self._solved, self._edition))

    def save(self, calibration: Calibration, note: str) -> None:
        setup = self.station.setup
        had_hand_eye, earlier = setup.calibration.hand_eye, self.bench.workspace.cells.calibrations(setup.cell)
        undo = Offer("Undo", "Go back to the version before", partial(self._go_back, earlier[0])) if earlier else None
        self.bench.api.calibration.save(calibration, note)
        saved = f"Saved as version {self.station.setup.version}, which is now in use."
        if had_hand_eye and not calibration.hand_eye:
            self.bench.say(f"{saved} Hand-eye depends on the lens: calibrate it again.", Level.WARNING, undo)
        else:
            self.bench.say(saved, Level.GOOD, undo)
        self.bench.reload()

    def _go_back(self, earlier: StoredCalibration) -> None:
        if earlier.cell != self.station.setup.cell:
            raise BadInput("Another cell has been connected since. Its calibrations are under Versions.")
        self.bench.api.calibration.use(earlier)
        self._used = False
        self.bench.cell_changed.emit()  # the page in sight may be another, and still measure with the new lens
        self.bench.reload()

    def _solved(self, edition: int, outcome: Solution | str) -> None:
        if edition != self._edition:
            return
        if isinstance(outcome, str):
            self.tab.verdict.show_none(outcome)
            self.tab.samples.show_misses({}, ())
            return
        self.solution = outcome
        self.tab.verdict.show_verdict(outcome.verdict, "Each sample agrees with all the others.", outcome.result)
        self.tab.samples.show_misses(outcome.misses, outcome.strays)

    def _use(self) -> None:
        def use() -> None:
            if solution is not self.solution or self._belongs_to != self.owner():
                raise BadInput("The samples or the cell have changed since. Look at the verdict again.")
            self.save(
                solution.put_into(self.station.setup.calibration), f"{self.title}, {len(solution.misses)} samples"
            )
            self._used = True

        if not self.solution:
            return
        solution = self.solution
        if solution.verdict.passed:
            use()
        else:
            warning = "The arm will miss by about as much as the figures say, and may hit the work."
            confirm(self.tab, "Use a calibration that has failed?", warning, "Use it anyway", use)

    def _show_in_use(self) -> None:
        if verdict := self.station.setup.calibration.verdicts.get(self.title):
            self.tab.verdict.show_verdict(verdict, "This is the verdict on the calibration in use.")
        else:
            self.tab.verdict.show_none(self.before_any)

    def _show_chosen(self) -> None:
        name = self.tab.samples.chosen
        entry = self.entries.get(name or "")
        self.tab.canvas.set_caption(name if name and entry and entry.photo else "")
        if entry and (photo := entry.photo):
            self.bench.tasks.submit(
                "",
                lambda _: photo.load(),
                lambda image: self.show(image, entry.markers) if self.tab.samples.chosen == name else None,
            )
