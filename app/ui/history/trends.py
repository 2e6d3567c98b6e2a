"""Why the chosen job fails, and whether it is about to."""

from __future__ import annotations

from itertools import accumulate

from PySide6.QtCore import Signal

from app.services.wear import Trend, trends_of
from app.services.wording import cause_and_remedy
from app.ui.history.cycles import PERIODS, start_of
from app.ui.presenter import Presenter
from app.ui.tasks import Reading
from app.ui.workbench import Workbench
from database import Selection
from database.records import Summary
from widgets.common import Level
from widgets.history.trends import Bar, TrendsPage


class TrendsPresenter(Presenter):
    title = "Causes and wear"

    judged = Signal(bool)  # whether anything has drifted

    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench)
        self.tab: TrendsPage = TrendsPage(list(PERIODS))
        self._causes, self._wear = Reading(bench.tasks), Reading(bench.tasks)
        self.tab.period.activated.connect(self.refresh)

    def refresh(self) -> None:
        job, simulated = self.bench.job, self.bench.station.setup.simulated
        cells = "simulated" if simulated else "real"
        self.tab.subject.setText(f"{job.name}, in {cells} cells" if job else "There is no job.")
        which = Selection(job.id if job else 0, since=start_of(self.tab.period.currentText()), simulated=simulated)
        self._causes.ask(lambda: self.bench.catalog.history.summary(which), self._show_causes)
        self.judge()

    def judge(self) -> None:
        job, simulated = self.bench.job, self.bench.station.setup.simulated
        which = Selection(job.id if job else 0, job.revision if job else None, simulated=simulated)
        self._wear.ask(lambda: trends_of(self.bench.catalog.history, which), self._show_wear)

    def _show_causes(self, summary: Summary) -> None:
        failed, named = summary.count - summary.good, summary.causes
        rows = [(f"Error {error}: " * bool(error) + cause_and_remedy(text)[0], times) for error, text, times in named]
        if others := failed - sum(times for _, times in rows):
            rows.append(("All other causes", others))
        totals = accumulate(times for _, times in rows)
        bars = [Bar(*row, so_far / failed) for row, so_far in zip(rows, totals, strict=True)]
        self.tab.pareto.show_bars(bars, f"{failed:,} NG in {summary.count:,} cycles" if summary.count else "No cycles")

    def _show_wear(self, trends: tuple[Trend, Trend]) -> None:
        for plot, trend in zip(self.tab.plots, trends, strict=True):
            level = Level.OFF if trend.lacking else Level.WARNING if trend.drifted else Level.GOOD
            plot.verdict.set(level, trend.verdict)
            plot.heading.setText(f"{trend.quantity.name} ({trend.quantity.unit}) by cycle")
            band = None if trend.lacking else (trend.baseline - trend.tolerance, trend.baseline + trend.tolerance)
            plot.show_trend(trend.cycles, trend.values, trend.running, band)
        self.judged.emit(any(trend.drifted for trend in trends))
