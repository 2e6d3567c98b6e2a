"""The counts, the yield and the cycle time on the operator's screen."""

from __future__ import annotations

from datetime import datetime

from PySide6.QtCore import QObject, Signal

from app.services.history import percent
from app.ui.tasks import Reading
from app.ui.workbench import Workbench
from database import Selection
from database.records import Summary
from widgets.operator.screen import FIGURES, OperatorScreen

UNKNOWN = "-"


class Counts(QObject):
    """Of the chosen job, since the last New count. They are read from the history, so a restart loses none."""

    begun = Signal()

    def __init__(self, bench: Workbench, screen: OperatorScreen) -> None:
        super().__init__()
        self._bench, self._screen, self._reading = bench, screen, Reading(bench.tasks)
        self.since: datetime | None = None
        screen.new_count.clicked.connect(self._begin_anew)

    def refresh(self) -> None:
        bench, since = self._bench, self.since
        self._screen.since.setText(f"Since {since:%a %d %b, %H:%M}" if since else "All cycles of this job")
        which = Selection(bench.job.id if bench.job else 0, since=since, simulated=bench.station.setup.simulated)
        self._reading.ask(lambda: bench.catalog.history.summary(which), self._show)

    def _begin_anew(self) -> None:
        self.since = datetime.now().astimezone()
        self.begun.emit()
        self.refresh()

    def _show(self, summary: Summary) -> None:
        good, count, seconds = summary.good, summary.count, summary.mean_seconds
        rate, time = percent(good / count) if count else UNKNOWN, UNKNOWN if seconds is None else f"{seconds:.1f} s"
        for name, text in zip(FIGURES, (f"{good:,}", f"{count - good:,}", rate, time), strict=True):
            self._screen.figures[name].setText(text)
