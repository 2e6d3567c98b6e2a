"""Keeping the chosen job ready to start, so that Start can say what is missing before it is pressed."""

from __future__ import annotations

from app.services.jobs.program import Program, load_program
from app.ui.workbench import Workbench
from core.errors import PegwrightError
from core.jobs.steps import parts_of

LOADING = "The job's models are being loaded."
NO_JOB = "There is no job to run. Add one, with the + beside Jobs."


class JobLoader:
    def __init__(self, bench: Workbench) -> None:
        self._bench = bench
        self._loaded_from: object = None
        self._loading = False
        self.program: Program | None = None
        self.why_not = NO_JOB

    def tick(self) -> None:
        bench, job, station = self._bench, self._bench.job, self._bench.station
        setup, signals = station.setup, station.signals
        used = parts_of(job.steps if job else ())
        if (source := (job, setup, [part for part in bench.parts if part.id in used])) == self._loaded_from:
            return
        self.program, self.why_not, self._loaded_from = None, LOADING if job else NO_JOB, None
        if self._loading or not job:
            return

        def load() -> Program | PegwrightError:
            try:
                return load_program(bench.workspace, job, setup, signals)
            except PegwrightError as error:
                return error

        def loaded(outcome: Program | PegwrightError) -> None:
            self.program, self.why_not = (outcome, "") if isinstance(outcome, Program) else (None, str(outcome))

        def ended() -> None:
            self._loading, self._loaded_from = False, source
            self.tick()  # drops it again, if the job or the cell has changed meanwhile

        self._loading = True
        bench.tasks.submit("", lambda _: load(), loaded, ended)
