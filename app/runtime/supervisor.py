"""One press of Start: the run, and the saving of its cycles."""

from __future__ import annotations

from threading import Lock

from app.services.jobs.program import Program, needs_of
from app.services.jobs.records import record_of, start_run
from core.jobs import JobCycle, JobRun, RunOptions
from database import Cycle, Workspace


class Run:
    def __init__(self, workspace: Workspace, program: Program, options: RunOptions) -> None:
        """Nothing moves until the station is given its `activity`."""
        self._workspace, self._lock = workspace, Lock()
        self._number: int | None = None
        self._noted: JobCycle | None = None  # the newest that the history knows of
        self.program, job = program, program.job
        self.activity = JobRun(program.cycle, options, program.signals, job.handshake, needs_of(job))

    @property
    def unsaved(self) -> bool:
        return bool(self.activity.ended) or self.activity.under_way not in (None, self._noted)

    def save(self) -> list[Cycle]:
        """The cycles that have ended since the last call. If they cannot be kept, no further cycle begins.

        One that is under way is noted, so that it is counted even if the program is killed.
        """
        activity, history, saved = self.activity, self._workspace.history, []
        versions, dry = self.program.versions, activity.options.dry
        with self._lock:
            try:
                while activity.ended:
                    ended = activity.ended.popleft()
                    self._noted = ended.cycle
                    saved.append(record_of(ended.cycle, ended.error, versions, dry=dry))
                    history.record(self._started(), saved[-1])
                if (cycle := activity.under_way) not in (None, self._noted):
                    self._noted = cycle
                    history.begin_cycle(self._started(), versions, dry=dry)
            except Exception:
                activity.finish()
                raise
        return saved

    def _started(self) -> int:
        self._number = self._number or start_run(self._workspace, self.program.job, self.program.setup)
        return self._number
