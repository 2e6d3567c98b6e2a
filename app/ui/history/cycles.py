"""Looking back: which cycles are listed, what they add up to, and their export."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from datetime import datetime, time, timedelta
from enum import StrEnum
from functools import partial
from pathlib import Path
from typing import TypeVar

from app.services.history import CONFIDENCE, percent, success_rate_lower_bound
from app.services.wording import cause_and_remedy, counted
from app.ui.history.replay import ReplayPresenter, level_of, outcome_of
from app.ui.presenter import Presenter
from app.ui.tasks import Reading
from app.ui.workbench import Workbench
from core.files import MB
from database import Selection, StoredCycle
from database.history import PAGE
from database.records import Summary
from widgets.common import Level, block
from widgets.common.dialogs import ask, choose_save
from widgets.history.cycles import CapForm, CyclesPage
from widgets.history.table import Line

Result = TypeVar("Result")
PERIODS = {"All time": None, "Today": 0, "Last 7 days": 6, "Last 30 days": 29}  # whole days before today
MIN_CYCLES_FOR_BOUND = 30  # with fewer, the bound tells only how few there are


class Scope(StrEnum):
    JOB = "The chosen job"
    REVISION = "Its present revision"
    ALL = "All jobs"


def start_of(period: str) -> datetime | None:
    days, midnight = PERIODS[period], datetime.combine(datetime.now().date(), time())
    return None if days is None else (midnight - timedelta(days)).astimezone()


class CyclesPresenter(Presenter):
    title = "Cycles"

    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench)
        self.tab: CyclesPage = CyclesPage(list(Scope), list(PERIODS))
        self._replay = ReplayPresenter(bench, self.tab)
        self._history = bench.catalog.history
        self._which = Selection()
        self._listed: list[StoredCycle] = []
        self._jobs: list[tuple[int, str]] = []
        self._reading = Reading(bench.tasks)
        self._cap = 0

        tab = self.tab
        for box in (tab.scope, tab.period, tab.cell):
            box.activated.connect(self.refresh)
        tab.search.textChanged.connect(self.refresh)
        tab.search.returnPressed.connect(tab.search.selectAll)  # so that the next scan replaces it
        tab.failures_only.clicked.connect(self.refresh)
        tab.table.chosen.connect(lambda place: self._replay.show(self._listed[place]))
        tab.table.ran_out.connect(self._list_more)
        tab.export.clicked.connect(lambda: choose_save(tab, "Export the cycles", "cycles.csv", self._export))
        tab.cap.clicked.connect(self._ask_cap)

    def go_to_newest(self) -> None:
        """Of the present kind of cell, whatever was sought or chosen before. `refresh` must follow."""
        self.tab.cell.setCurrentIndex(self.bench.station.setup.simulated)
        self.tab.failures_only.setChecked(False)
        self.tab.search.clear()
        self._clear()

    def refresh(self) -> None:
        """A run asks for this after each cycle. Only one reading is under way at a time."""
        which, jobs = self._selection(), [(job.id, job.name) for job in self.bench.jobs]
        for box in (self.tab.scope, self.tab.period, self.tab.cell):
            block(box, "A serial number or lot is sought everywhere." if which.marking else "")
        if (which, jobs) != (self._which, self._jobs):
            self._which, self._jobs = which, jobs
            self._clear()

        def read() -> tuple[list[StoredCycle], Summary, tuple[int, int]]:
            history = self._history
            return history.cycles(which), history.summary(replace(which, failures_only=False)), history.picture_use()

        self._reading.ask(read, self._unless_cleared(lambda result: self._show(*result)))

    def tick(self) -> None:
        self._replay.tick()

    def leave(self) -> None:
        self.tab.play.setChecked(False)

    def _selection(self) -> Selection:
        tab, job = self.tab, self.bench.job
        if marking := tab.search.text().strip():
            return Selection(marking=marking, failures_only=tab.failures_only.isChecked())
        scope = Scope(tab.scope.currentText())
        return Selection(
            job_id=job.id if job and scope is not Scope.ALL else None,
            revision=job.revision if job and scope is Scope.REVISION else None,
            since=start_of(tab.period.currentText()),
            simulated=bool(tab.cell.currentIndex()),
            failures_only=tab.failures_only.isChecked(),
        )

    def _unless_cleared(self, show: Callable[[Result], None]) -> Callable[[Result], None]:
        """What comes back after the list has been cleared is dropped."""
        listed = self._listed
        return lambda got: show(got) if listed is self._listed else None

    def _clear(self) -> None:
        self._listed = []
        self.tab.table.clear()
        self._replay.show(None)

    def _show(self, newest: list[StoredCycle], summary: Summary, picture_use: tuple[int, int]) -> None:
        tab = self.tab
        fresh = [stored for stored in newest if not self._listed or stored.id > self._listed[0].id]
        if len(fresh) == PAGE:  # and there may be more between them and the list
            self._clear()
        first = not self._listed
        self._insert(0, fresh)
        if first and fresh:
            tab.table.expect_more(len(fresh) == PAGE)
            tab.table.selectRow(0)
        tab.export.block("" if self._listed else "No cycle is listed.")
        used, self._cap = picture_use
        tab.cap.setText(f"Pictures: {used / MB:,.0f} of {self._cap / MB:,.0f} MB")
        self._show_summary(summary)

    def _show_summary(self, summary: Summary) -> None:
        tab, good, count = self.tab, summary.good, summary.count
        tab.show_trend(summary.trend)
        tab.cause.setText("")
        if not count:
            tab.rate.set(Level.OFF, "No cycles to count")
            remedy = "Run a job in the Assemble tab, or widen the choice above."
            if self._which.marking:
                remedy = "Give the whole serial number or lot, with its capitals."
            tab.bound.setText(f"{remedy} Dry runs do not count.")
            return
        level = Level.GOOD if good == count else Level.WARNING
        tab.rate.set(level, f"Yield {percent(good / count)}: {good:,} OK, {count - good:,} NG")
        lines = [] if summary.mean_seconds is None else [f"Mean cycle time: {summary.mean_seconds:.1f} s."]
        if count >= MIN_CYCLES_FOR_BOUND:
            bound = percent(success_rate_lower_bound(good, count))
            lines.append(f"Long-run yield: at least {bound} ({percent(CONFIDENCE)} confidence).")
        tab.bound.setText("\n".join(lines))
        for _, cause, times in summary.causes[:1]:
            tab.cause.setText(f"Commonest failure ({counted(times, 'time')}): {cause_and_remedy(cause)[0]}")

    def _list_more(self) -> None:
        def show(older: list[StoredCycle]) -> None:
            self._insert(len(self._listed), older)
            self.tab.table.expect_more(len(older) == PAGE)

        read = partial(self._history.cycles, self._which, before=self._listed[-1].id)
        self.bench.tasks.submit("", lambda _: read(), self._unless_cleared(show))

    def _insert(self, place: int, cycles: list[StoredCycle]) -> None:
        self._listed[place:place] = cycles
        self.tab.table.insert(place, [_line(stored) for stored in cycles])

    def _export(self, path: Path) -> None:
        self.bench.tasks.submit(
            "Exporting the cycles",
            partial(self.bench.api.history.export_csv, self._which, path),
            lambda count: self.bench.say(f"Saved {counted(count, 'cycle')} in {path}.", Level.GOOD),
        )

    def _ask_cap(self) -> None:
        def apply() -> None:
            size = form.megabytes.whole() * MB
            self.bench.tasks.submit("", lambda _: self.bench.api.history.cap_pictures(size))

        form = CapForm(self._cap // MB)
        ask(self.tab, "How much disk may pictures take?", form, "Set the cap", apply)


def _line(stored: StoredCycle) -> Line:
    cycle = stored.cycle
    outcome = outcome_of(cycle if cycle.succeeded else replace(cycle, cause=cause_and_remedy(cycle.cause)[0]))
    outcome += f" · {cycle.unit.serial}" if cycle.unit.serial else ""
    cells = str(stored.id), f"{stored.ended.astimezone():%d %b %H:%M:%S}", f"{cycle.seconds:.1f} s", outcome
    return Line(level_of(cycle), cells, f"{stored.job}: {outcome_of(cycle)}")
